package demo

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/ecsreconciler/ecsreconciler/examples"
	"github.com/ecsreconciler/ecsreconciler/internal/source"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// A commit is the spec files at one moment, sorted by name. It never changes.
type commit []spec.File

func exampleSpecs() (commit, error) {
	var files commit
	err := fs.WalkDir(examples.FS, "specs", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := examples.FS.ReadFile(name)
		files = append(files, spec.File{Name: strings.TrimPrefix(name, "specs/"), Data: data})
		return err
	})
	return files, err
}

func (c commit) text(file string) string {
	for _, f := range c {
		if f.Name == file {
			return string(f.Data)
		}
	}
	return ""
}

func (c commit) with(file, text string) commit {
	next := slices.Clone(c)
	for i := range next {
		if next[i].Name == file {
			next[i].Data = []byte(text)
		}
	}
	return next
}

func (c commit) Fetch(context.Context) (source.Snapshot, error) {
	hash := sha256.New()
	for _, f := range c {
		hash.Write(f.Data)
	}
	return source.Snapshot{Files: c, Revision: fmt.Sprintf("%.6x", hash.Sum(nil))}, nil
}

func (commit) String() string { return "examples/specs" }

// A branch is a source in memory whose commit can be replaced.
type branch struct{ head atomic.Pointer[commit] }

func (b *branch) Fetch(ctx context.Context) (source.Snapshot, error) { return b.head.Load().Fetch(ctx) }
func (b *branch) String() string                                     { return b.head.Load().String() }
