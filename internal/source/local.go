package source

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/go-git/go-git/v5/storage/filesystem"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// local is a repository on disk, bare or not, read in place.
type local struct{ store *filesystem.Storage }

func openLocal(dir string) (repository, error) {
	repo, err := git.PlainOpenWithOptions(dir, &git.PlainOpenOptions{EnableDotGitCommonDir: true})
	if err != nil {
		return nil, fmt.Errorf("cannot open the repository: %w; set --git-url to a repository's top folder or to its https:// or ssh:// URL", err)
	}
	// PlainOpen finds the git folder, but takes no options for reading it.
	gitDir := repo.Storer.(*filesystem.Storage).Filesystem()
	return local{filesystem.NewStorageWithOptions(gitDir, cache.NewObjectLRU(objectCacheSize), filesystem.Options{
		LargeObjectThreshold: spec.MaxFileSize,
		MaxOpenDescriptors:   8,
		AlternatesFS:         osfs.New("/"),
	})}, nil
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
