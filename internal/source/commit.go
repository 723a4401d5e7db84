package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// maxLinks is how many symbolic links one path may pass through, as on Linux.
const maxLinks = 40

var (
	errOutside   = errors.New("it leads out of the repository")
	errLinkLoop  = errors.New("too many levels of symbolic links")
	errSubmodule = errors.New("it leads into a submodule, and those are not fetched")
	errTooLarge  = fmt.Errorf("the file is larger than %d MiB; split it", spec.MaxFileSize>>20)
)

// A commit is a tree whose "/" is the root of the repository.
type commit struct {
	id              plumbing.Hash
	author, subject string
	objects         objects
	entries         map[string]object.TreeEntry // by path, for the folders listed so far
	folders         map[string][]node
	// damage is a failure to read an object. It fails the whole snapshot, even
	// where the walk would take it for a dangling link.
	damage error
}

// openCommit opens the commit with this id, or the one that this tag is on.
func openCommit(objs objects, id plumbing.Hash) (*commit, error) {
	c := &commit{id: id, objects: objs, entries: map[string]object.TreeEntry{}, folders: map[string][]node{}}
	obj, err := objs.get(id)
	if errors.Is(err, plumbing.ErrObjectNotFound) {
		return nil, noSuchCommit(id)
	}
	if err != nil {
		return nil, c.damaged(id, err)
	}
	switch obj.Type() {
	case plumbing.TagObject:
		var tag object.Tag
		if err := tag.Decode(obj); err != nil {
			return nil, c.damaged(id, err)
		}
		return openCommit(objs, tag.Target)
	case plumbing.CommitObject:
		var decoded object.Commit
		if err := decoded.Decode(obj); err != nil {
			return nil, c.damaged(id, err)
		}
		subject, _, _ := strings.Cut(strings.TrimSpace(decoded.Message), "\n")
		c.author, c.subject = decoded.Author.Name, strings.Clone(subject)
		c.entries["/"] = object.TreeEntry{Mode: filemode.Dir, Hash: decoded.TreeHash}
		return c, nil
	default:
		return nil, commitError{fmt.Errorf("%s is a %s; set --git-ref to a branch, a tag on a commit or a commit id", id, obj.Type())}
	}
}

func noSuchCommit(id plumbing.Hash) error {
	return fmt.Errorf("the repository has no commit %s; push it or correct --git-ref", id)
}

// specFiles returns the spec files at root, and their content by blob id. It
// takes content from known where it can.
func (c *commit) specFiles(ctx context.Context, root string, known map[plumbing.Hash][]byte) ([]spec.File, map[plumbing.Hash][]byte, error) {
	top, err := c.resolve("/" + root)
	if c.damage != nil {
		return nil, nil, c.damage
	}
	if err != nil {
		return nil, nil, commitError{fmt.Errorf("cannot read %q in commit %s: %w; set --specs to a folder or file in the repository", root, c.id, err)}
	}
	matches, err := walk(ctx, c, top)
	if err != nil {
		return nil, nil, err
	}
	files := make([]spec.File, 0, len(matches))
	blobs := make(map[plumbing.Hash][]byte, len(matches))
	for _, m := range matches {
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
		file := spec.File{Name: path.Join(root, m.rel)}
		id := c.entries[m.path].Hash
		switch {
		case m.err != nil:
			file.Err = m.err
		case !m.kind.IsRegular():
			file.Err = errSubmodule
		case blobs[id] != nil:
			file.Data = blobs[id]
		case known[id] != nil:
			file.Data = known[id]
		default:
			file.Data, file.Err = c.blob(id)
		}
		if file.Err == nil {
			blobs[id] = file.Data
		}
		files = append(files, file)
	}
	return files, blobs, c.damage
}

func (c *commit) blob(id plumbing.Hash) ([]byte, error) {
	obj, err := c.objects.get(id)
	switch {
	case errors.Is(err, plumbing.ErrObjectNotFound) && c.objects.omitsLarge:
		return nil, errTooLarge
	case err != nil:
		return nil, c.damaged(id, err)
	case obj.Size() > spec.MaxFileSize:
		return nil, errTooLarge
	}
	r, err := obj.Reader()
	if err != nil {
		return nil, c.damaged(id, err)
	}
	defer r.Close()
	data := make([]byte, obj.Size())
	if _, err := io.ReadFull(r, data); err != nil {
		return nil, c.damaged(id, err)
	}
	return data, nil
}

func (c *commit) damaged(id plumbing.Hash, err error) error {
	c.damage = fmt.Errorf("cannot read object %s: %w; check that the repository is complete with git fsck", id, err)
	return c.damage
}

func (c *commit) list(dir node) ([]node, error) {
	if nodes, ok := c.folders[dir.path]; ok {
		return nodes, nil
	}
	id := c.entries[dir.path].Hash
	obj, err := c.objects.get(id)
	if err != nil {
		return nil, c.damaged(id, err)
	}
	var decoded object.Tree
	if err := decoded.Decode(obj); err != nil {
		return nil, c.damaged(id, err)
	}
	nodes := make([]node, len(decoded.Entries))
	for i, e := range decoded.Entries {
		nodes[i] = node{path: join(dir.path, e.Name), kind: kindOf(e.Mode)}
		c.entries[nodes[i].path] = e
	}
	c.folders[dir.path] = nodes
	return nodes, nil
}

func kindOf(mode filemode.FileMode) fs.FileMode {
	switch mode {
	case filemode.Dir:
		return fs.ModeDir
	case filemode.Symlink:
		return fs.ModeSymlink
	case filemode.Submodule:
		return fs.ModeIrregular
	default:
		return 0
	}
}

// resolve goes one name at a time, as a kernel does: ".." after a link is the
// parent of the link's target.
func (c *commit) resolve(name string) (node, error) {
	at := node{path: "/", kind: fs.ModeDir}
	rest := strings.Split(name, "/")
	for links := 0; len(rest) > 0; {
		next, err := c.step(at, rest[0])
		if err != nil {
			return node{}, err
		}
		rest = rest[1:]
		if next.kind != fs.ModeSymlink {
			at = next
			continue
		}
		if links++; links > maxLinks {
			return node{}, errLinkLoop
		}
		target, err := c.blob(c.entries[next.path].Hash)
		if err != nil {
			return node{}, err
		}
		if path.IsAbs(string(target)) {
			return node{}, errOutside
		}
		rest = append(strings.Split(string(target), "/"), rest...)
	}
	return at, nil
}

// step returns what one name means in dir, without following a link.
func (c *commit) step(dir node, name string) (node, error) {
	switch {
	case !dir.kind.IsDir():
		return node{}, fs.ErrNotExist
	case name == "" || name == ".":
		return dir, nil
	case name == ".." && dir.path == "/":
		return node{}, errOutside
	case name == "..":
		return node{path: path.Dir(dir.path), kind: fs.ModeDir}, nil
	}
	if _, err := c.list(dir); err != nil {
		return node{}, err
	}
	child := join(dir.path, name)
	entry, ok := c.entries[child]
	switch {
	case !ok:
		return node{}, fs.ErrNotExist
	case entry.Mode == filemode.Submodule:
		return node{}, errSubmodule
	}
	return node{path: child, kind: kindOf(entry.Mode)}, nil
}
