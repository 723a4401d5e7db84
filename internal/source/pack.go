package source

import (
	"context"
	"fmt"
	"io"

	"github.com/go-git/go-billy/v5"
	"github.com/go-git/go-billy/v5/memfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

const (
	// maxPackSize makes a huge repository an error, where it would otherwise
	// exhaust the memory of a small task.
	maxPackSize     = 128 << 20
	objectCacheSize = 8 * cache.MiByte
)

// objects is a store of git objects.
type objects struct {
	get func(plumbing.Hash) (plumbing.EncodedObject, error)
	// omitsLarge is set if the server left out blobs above spec.MaxFileSize.
	omitsLarge bool
}

// readPack keeps a pack in memory as it came, so that files which are not
// specs stay compressed.
func readPack(ctx context.Context, r io.Reader, limit int64) (objects, error) {
	mem := memfs.New()
	file, err := mem.Create("pack")
	if err != nil {
		return objects{}, err
	}
	size, err := io.Copy(file, io.LimitReader(r, limit+1))
	if err != nil {
		return objects{}, err
	}
	if size > limit {
		return objects{}, commitError{fmt.Errorf("the download exceeds %d MiB; keep the specs in a smaller repository, or point --specs at a checkout", limit>>20)}
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return objects{}, err
	}
	index, err := indexPack(interruptible{file, ctx})
	if err != nil {
		return objects{}, err
	}
	pack := packfile.NewPackfileWithCache(index, mem, file, cache.NewObjectLRU(objectCacheSize), spec.MaxFileSize)
	return objects{get: pack.Get}, nil
}

func indexPack(pack io.ReadSeeker) (idxfile.Index, error) {
	var w idxfile.Writer
	parser, err := packfile.NewParser(packfile.NewScanner(pack), &w)
	if err != nil {
		return nil, err
	}
	if _, err := parser.Parse(); err != nil {
		return nil, err
	}
	return w.Index()
}

// interruptible is a file whose reads fail once ctx ends.
type interruptible struct {
	billy.File
	ctx context.Context
}

func (f interruptible) Read(p []byte) (int, error) {
	if err := f.ctx.Err(); err != nil {
		return 0, err
	}
	return f.File.Read(p)
}
