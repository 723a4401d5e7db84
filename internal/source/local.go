package source

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-git/go-billy/v5"
	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/format/config"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/go-git/go-git/v5/storage/filesystem"
	"github.com/go-git/go-git/v5/storage/filesystem/dotgit"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// local is a repository on disk, bare or not, read in place.
type local struct{ store *filesystem.Storage }

// openLocal does without git.PlainOpen, which refuses extensions that make no
// difference to a reader of commits, such as the one a sparse checkout sets.
func openLocal(dir string) (repository, error) {
	gitDir := findGitDir(dir)
	if _, err := gitDir.Stat("HEAD"); err != nil {
		return nil, fmt.Errorf("cannot open the repository: %w; set --git-url to a repository's top folder or to its https:// or ssh:// URL", reason(err))
	}
	if err := checkFormat(gitDir); err != nil {
		return nil, err
	}
	return local{filesystem.NewStorageWithOptions(gitDir, cache.NewObjectLRU(objectCacheSize), filesystem.Options{
		LargeObjectThreshold: spec.MaxFileSize,
		MaxOpenDescriptors:   8,
		AlternatesFS:         osfs.New("/"),
	})}, nil
}

// findGitDir returns the git folder of a work tree, a linked work tree or a
// bare repository.
func findGitDir(dir string) billy.Filesystem {
	dotGit := filepath.Join(dir, ".git")
	if linked, ok := readPointer(dotGit, "gitdir:"); ok {
		dir = linked
	} else if _, err := os.Stat(dotGit); err == nil {
		dir = dotGit
	}
	if common, ok := readPointer(filepath.Join(dir, "commondir"), ""); ok {
		return dotgit.NewRepositoryFilesystem(osfs.New(dir), osfs.New(common))
	}
	return osfs.New(dir)
}

// readPointer returns the path that a file holds after prefix.
func readPointer(file, prefix string) (string, bool) {
	data, err := os.ReadFile(file)
	target := strings.TrimSpace(strings.TrimPrefix(string(data), prefix))
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(file), target)
	}
	return target, err == nil
}

// checkFormat refuses the formats in which the repository would look empty or damaged.
func checkFormat(gitDir billy.Filesystem) error {
	var settings config.Config
	if file, err := gitDir.Open("config"); err == nil {
		defer file.Close()
		_ = config.NewDecoder(file).Decode(&settings) // Nothing else in it matters.
	}
	for key, supported := range map[string]string{"objectFormat": "sha1", "refStorage": "files"} {
		if format := settings.Section("extensions").Option(key); format != "" && format != supported {
			return fmt.Errorf("the %s format is not supported; drop --git-url and point --specs at a checkout", format)
		}
	}
	return nil
}

func (l local) lookup(name plumbing.ReferenceName) (plumbing.Hash, error) {
	ref, err := storer.ResolveReference(l.store, name)
	if errors.Is(err, plumbing.ErrReferenceNotFound) {
		return plumbing.ZeroHash, nil
	}
	if err != nil {
		return plumbing.ZeroHash, fmt.Errorf("cannot read %s: %w; check the repository with git fsck", name, err)
	}
	return ref.Hash(), nil
}

func (l local) fetch(context.Context, plumbing.Hash) (objects, error) {
	return objects{get: func(id plumbing.Hash) (plumbing.EncodedObject, error) {
		return l.store.EncodedObject(plumbing.AnyObject, id)
	}}, nil
}

func (l local) close() { _ = l.store.Close() }
