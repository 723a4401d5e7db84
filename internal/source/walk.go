package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// A tree is a hierarchy of files: the disk, or one commit.
type tree interface {
	// list returns the children of a folder, always in the same order.
	list(dir node) ([]node, error)
	// resolve follows every symbolic link in an absolute path.
	resolve(path string) (node, error)
}

// A node is a file, folder or link in a tree.
type node struct {
	// path is absolute and has no links among its folders, so it identifies
	// the node however it was reached.
	path string
	kind fs.FileMode // the type bits only
}

// A match is a node and the way it was reached.
type match struct {
	node
	rel string // from the root of the walk; empty for the root itself
	err error  // why a link could not be followed
}

type walker struct {
	tree  tree
	seen  map[string]bool
	links []match
	files []match
}

// walk returns the spec files at or below root, sorted by rel.
func walk(ctx context.Context, t tree, root node) ([]match, error) {
	if !root.kind.IsDir() {
		return []match{{node: root}}, nil
	}
	w := walker{tree: t, seen: map[string]bool{}}
	if err := w.visit(ctx, match{node: root}); err != nil {
		return nil, err
	}
	// Links come last, so that a file reached twice goes by its own name.
	// Following one can append more.
	for len(w.links) > 0 {
		link := w.links[0]
		w.links = w.links[1:]
		if err := w.follow(ctx, link); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(w.files, func(a, b match) int { return strings.Compare(a.rel, b.rel) })
	return w.files, nil
}

func (w *walker) visit(ctx context.Context, m match) error {
	switch {
	case w.seen[m.path]:
	case m.kind == fs.ModeSymlink:
		w.links = append(w.links, m)
	case m.kind.IsDir():
		w.seen[m.path] = true
		return w.enter(ctx, m)
	case isYAML(m.rel):
		w.seen[m.path] = true
		w.files = append(w.files, m)
	}
	return nil
}

func (w *walker) enter(ctx context.Context, dir match) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	children, err := w.tree.list(dir.node)
	if err != nil {
		return err
	}
	for _, child := range children {
		name := path.Base(child.path)
		if strings.HasPrefix(name, ".") {
			continue
		}
		if err := w.visit(ctx, match{node: child, rel: join(dir.rel, name)}); err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) follow(ctx context.Context, link match) error {
	target, err := w.tree.resolve(link.path)
	switch {
	case err == nil:
		return w.visit(ctx, match{node: target, rel: link.rel})
	case isYAML(link.rel):
		link.err = fmt.Errorf("cannot follow the symbolic link: %w; repair or remove it", reason(err))
		w.files = append(w.files, link)
	case errors.Is(err, fs.ErrPermission):
		// There may be a folder of specs behind it.
		return fmt.Errorf("cannot follow the symbolic link %q: %w; make its target readable or remove it", link.rel, reason(err))
	}
	return nil
}

func isYAML(name string) bool {
	ext := path.Ext(name)
	return strings.EqualFold(ext, ".yaml") || strings.EqualFold(ext, ".yml")
}

// join is path.Join for names that need no cleaning.
func join(dir, name string) string {
	if dir == "" || dir == "/" {
		return dir + name
	}
	return dir + "/" + name
}

// reason drops the system call and path from an error, for messages that
// already name the file.
func reason(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
