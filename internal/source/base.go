package source

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// ReadBase reads the specs that a change is to be compared with. Base is a ref of the repository
// that holds the specs, or else a folder. The specs are those of opts if it has a URL, and
// otherwise those at a path on disk. A commit that lacks their folder has no specs.
func ReadBase(ctx context.Context, base, specs string, opts GitOptions) (Snapshot, error) {
	snapshot, err := readRef(ctx, base, specs, opts)
	if err == nil {
		return snapshot, nil
	}
	if _, statErr := os.Stat(base); statErr == nil {
		return NewFolder(base).Fetch(ctx)
	}
	// The messages are written for the source's own ref.
	message := strings.NewReplacer("--git-ref (source.git.ref)", "it", "--git-ref", "--base").Replace(err.Error())
	return Snapshot{}, fmt.Errorf("--base %q is no folder, and cannot be read from git: %s", base, message)
}

func readRef(ctx context.Context, ref, specs string, opts GitOptions) (Snapshot, error) {
	if opts.Ref = ref; opts.URL == "" {
		top, rel, err := findRepository(specs)
		if err != nil {
			return Snapshot{}, err
		}
		opts.URL, opts.Path = top, filepath.ToSlash(rel)
	}
	git, err := NewGit(opts)
	if err != nil {
		return Snapshot{}, err
	}
	git.pathIsOptional = true
	return git.Fetch(ctx)
}

// findRepository returns the top of the work tree that a path is in, and the path from there.
func findRepository(path string) (top, rel string, err error) {
	at, err := disk{}.resolve(path)
	if err != nil {
		return "", "", err
	}
	for top = at.path; ; top = filepath.Dir(top) {
		if _, err := os.Stat(filepath.Join(top, ".git")); err == nil {
			rel, err = filepath.Rel(top, at.path)
			return top, rel, err
		}
		if top == filepath.Dir(top) {
			return "", "", errors.New("the specs are in no git repository; give a folder that holds the old ones")
		}
	}
}
