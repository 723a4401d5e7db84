package importer

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/ecsreconciler/ecsreconciler/internal/source"
	"github.com/ecsreconciler/ecsreconciler/internal/yamldoc"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// A folder is what an import must fit in with. Paths and the names of templates
// are keyed in lower case: a repository gets cloned onto every kind of file
// system.
type folder struct {
	files []spec.File
	// specs counts the specs in each file, including those about to be written.
	specs map[string]int
	// services has the file of each service.
	services map[spec.Key]string
	// templateNames has every name in use, and templates those that the import may use.
	templateNames map[string]bool
	templates     []*template
	// usedIn has the names of a template and a cluster, if a service there uses it.
	usedIn map[[2]string]bool
	// unreadable are files too broken to tell what they define.
	unreadable []string
}

// readFolder reads out, or all of specs if out is a part of it.
func readFolder(ctx context.Context, out, specs string) (*folder, error) {
	f := &folder{specs: map[string]int{}, services: map[spec.Key]string{}, templateNames: map[string]bool{}, usedIn: map[[2]string]bool{}}
	if info, err := os.Stat(out); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is a file; set --out to a folder", out)
	}
	root := enclosing(out, specs)
	if _, err := os.Stat(root); errors.Is(err, fs.ErrNotExist) {
		return f, nil
	}
	snapshot, err := source.NewFolder(root).Fetch(ctx)
	if err != nil {
		return nil, interruptedOr(ctx, err)
	}
	f.files = snapshot.Files
	for _, file := range f.files {
		f.note(file, within(out, file.Name))
	}
	set := spec.Load(f.files...)
	for _, s := range slices.Concat(set.Services, set.Tasks) {
		f.services[s.Key] = s.Position.File
	}
	return f, nil
}

// enclosing returns specs if loading it would load out, and otherwise out. The
// result is spelt as a prefix of out, so that the paths of files compare.
func enclosing(out, specs string) string {
	want, err := os.Stat(specs)
	for dir := filepath.Clean(out); err == nil; dir = filepath.Dir(dir) {
		if info, err := os.Stat(dir); err == nil && os.SameFile(info, want) {
			return dir
		}
		if dir == filepath.Dir(dir) || strings.HasPrefix(filepath.Base(dir), ".") {
			break
		}
	}
	return out
}

func within(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

// note records a file's specs. Templates outside the folder being written are
// not for reuse, since that folder may also be loaded alone.
func (f *folder) note(file spec.File, reusable bool) {
	specs := 0
	errs := yamldoc.Each(file.Data, func(document *yaml.Node) {
		kind, name, body := valueAt(document, "kind"), valueAt(get(document, "metadata"), "name"), get(document, "spec")
		if kind != "" {
			specs++
		}
		if kind == "Template" {
			f.templateNames[strings.ToLower(name)] = true
			if t := readTemplate(name, body); t != nil && reusable {
				f.templates = append(f.templates, t)
			}
		} else if templates := get(body, "templates"); templates != nil {
			for _, use := range templates.Content {
				f.usedIn[[2]string{use.Value, valueAt(body, "cluster")}] = true
			}
		}
	})
	f.specs[strings.ToLower(file.Name)] += specs
	if file.Err != nil || len(errs) > 0 {
		f.unreadable = append(f.unreadable, file.Name)
	}
}

// An output is a file to write.
type output struct {
	spec.File
	// replaces says that the file exists.
	replaces bool
}

// save writes every file or, short of a failure to rename, none.
func save(files []output) (err error) {
	var created []string
	defer func() {
		if err != nil {
			for _, path := range created {
				_ = os.Remove(path) // the first failure is the one to report
			}
			err = fmt.Errorf("cannot write the specs: %w; set --out to a writable folder", err)
		}
	}()
	var renames [][2]string
	for _, f := range files {
		path := f.Name
		if f.replaces {
			final, err := filepath.EvalSymlinks(path)
			if err != nil {
				return err
			}
			// The dot keeps a running daemon from reading it.
			path = filepath.Join(filepath.Dir(final), fmt.Sprintf(".import-%d-%d", os.Getpid(), len(renames)))
			renames = append(renames, [2]string{path, final})
		}
		if err := create(path, f.Data); err != nil {
			return err
		}
		created = append(created, path)
	}
	for _, rename := range renames {
		if err := os.Rename(rename[0], rename[1]); err != nil {
			return err
		}
		created = created[:0] // a replaced spec may need a new template
	}
	return nil
}

// create writes a whole new file, or leaves none.
func create(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(path) // the first failure is the one to report
	}
	return err
}
