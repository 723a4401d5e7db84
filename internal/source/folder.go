package source

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

var errNotRegular = errors.New("not a regular file")

// A Folder is a Source on the local disk.
type Folder struct {
	root string
	last map[string]content // by File.Name
	buf  bytes.Buffer
}

type content struct {
	data []byte
	sum  [sha256.Size]byte
}

// NewFolder returns the source for a folder, or for one file whatever its
// extension. File names begin with path.
func NewFolder(path string) *Folder {
	return &Folder{root: path}
}

// String returns the path.
func (f *Folder) String() string { return f.root }

// Fetch reads the folder. A file that cannot be read is a File with Err. A
// folder that cannot be listed fails the Fetch, since nobody can tell which
// services it holds.
func (f *Folder) Fetch(ctx context.Context) (Snapshot, error) {
	root, err := disk{}.resolve(f.root)
	if err != nil {
		return Snapshot{}, fmt.Errorf("cannot read specs from %q: %w; set --specs to a readable folder or file", f.root, reason(err))
	}
	matches, err := walk(ctx, disk{}, root)
	if err != nil {
		return Snapshot{}, err
	}

	files := make([]spec.File, 0, len(matches))
	next := make(map[string]content, len(matches))
	revision := sha256.New()
	var line []byte
	for _, m := range matches {
		if err := ctx.Err(); err != nil {
			return Snapshot{}, err
		}
		name := filepath.Join(f.root, m.rel)
		c, err := f.load(name, m)
		files = append(files, spec.File{Name: name, Data: c.data, Err: err})
		if err == nil {
			next[name] = c
		}
		line = append(append(append(line[:0], m.rel...), 0), c.sum[:]...)
		revision.Write(line)
	}
	f.last = next
	return Snapshot{Files: files, Revision: hex.EncodeToString(revision.Sum(nil)[:6])}, nil
}

// load returns a file's content, which is the previous one if nothing changed.
// It compares bytes because timestamps miss edits: they are coarse, and tools
// such as rsync and tar set them.
func (f *Folder) load(name string, m match) (content, error) {
	if m.err != nil {
		return content{}, m.err
	}
	if err := f.read(m.node); err != nil {
		return content{}, fmt.Errorf("cannot read the file: %w; make it a readable file or remove it", reason(err))
	}
	data := f.buf.Bytes()
	if c, ok := f.last[name]; ok && bytes.Equal(c.data, data) {
		return c, nil
	}
	return content{data: bytes.Clone(data), sum: sha256.Sum256(data)}, nil
}

// read fills f.buf.
func (f *Folder) read(n node) error {
	if !n.kind.IsRegular() {
		return errNotRegular
	}
	// The file may have become a FIFO since it was listed.
	file, err := os.OpenFile(n.path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return errNotRegular
	}
	f.buf.Reset()
	_, err = f.buf.ReadFrom(io.LimitReader(file, spec.MaxFileSize+1))
	return err
}

// disk is the local file system as a tree.
type disk struct{}

func (disk) list(dir node) ([]node, error) {
	entries, err := os.ReadDir(dir.path)
	if err != nil {
		return nil, fmt.Errorf("cannot list the folder %q: %w; make it readable or move it out of the specs", dir.path, reason(err))
	}
	nodes := make([]node, len(entries))
	for i, e := range entries {
		nodes[i] = node{path: join(dir.path, e.Name()), kind: e.Type()}
	}
	return nodes, nil
}

func (disk) resolve(path string) (node, error) {
	if !filepath.IsAbs(path) {
		// Not filepath.Abs, which removes ".." before links are followed.
		wd, err := os.Getwd()
		if err != nil {
			return node{}, err
		}
		path = join(wd, path)
	}
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return node{}, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return node{}, err
	}
	return node{path: path, kind: info.Mode().Type()}, nil
}
