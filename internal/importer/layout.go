package importer

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// layOut turns drafts into files, templates first. It fails if that would
// overwrite a file without --force.
func (j Job) layOut(f *folder, drafts []*draft) ([]output, error) {
	paths, err := j.place(f, drafts)
	if err != nil {
		return nil, err
	}
	var files []output
	add := func(path string, document *yaml.Node) {
		data, encodeErr := encode(document)
		err = errors.Join(err, encodeErr)
		files = append(files, output{File: spec.File{Name: path, Data: data}, replaces: j.Force && exists(path)})
	}
	if !j.NoTemplates {
		for _, t := range f.share(drafts) {
			add(f.claim(filepath.Join(j.Out, "templates"), t.name, exists), t.document())
		}
	}
	for i, d := range drafts {
		add(paths[i], d.document())
	}
	return files, err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// place returns a path for each draft. A service that has a spec keeps its
// file, wherever that has moved to, since a second one would make both invalid.
func (j Job) place(f *folder, drafts []*draft) ([]string, error) {
	var paths, overwritten, definedElsewhere, free []string
	for _, d := range drafts {
		path, defined := f.services[d.specKey()]
		if !defined {
			dir := filepath.Join(j.Out, d.key.Cluster)
			if j.Target != spec.DefaultTarget {
				dir = filepath.Join(j.Out, fileStem(j.Target), d.key.Cluster)
			}
			// A file of this very name that holds no spec is likely a broken one of this service.
			path = f.claim(dir, d.key.Name, func(path string) bool {
				_, namesake := f.specs[strings.ToLower(path)]
				return namesake && !slices.ContainsFunc(f.files, func(file spec.File) bool { return file.Name == path })
			})
		}
		switch {
		case defined && (f.specs[strings.ToLower(path)] > 1 || !within(j.Out, path)):
			definedElsewhere = append(definedElsewhere, fmt.Sprintf("%s (%s)", j.label(d.key), path))
		case !j.Force && exists(path):
			overwritten = append(overwritten, path)
		default:
			free = append(free, j.label(d.key))
		}
		paths = append(paths, path)
	}
	return paths, overwriteError(overwritten, definedElsewhere, free)
}

func overwriteError(overwritten, definedElsewhere, free []string) error {
	var lines []string
	if len(overwritten) > 0 {
		lines = append(lines, "this would overwrite "+joinFirstFew(overwritten)+"; use --force to allow that, or choose another --out")
	}
	if len(definedElsewhere) > 0 {
		lines = append(lines, "there is already a spec for "+joinFirstFew(definedElsewhere)+
			"; --force replaces only a file under --out that holds nothing else, so delete that spec first")
	}
	if len(lines) == 0 {
		return nil
	}
	if len(free) > 0 {
		lines = append(lines, "to import only the others, name them: "+strings.Join(free, " "))
	}
	return errors.New("nothing was written: " + strings.Join(lines, "\n"))
}

// claim reserves a path in dir that holds no spec, and is not one to avoid.
func (f *folder) claim(dir, name string, avoid func(path string) bool) string {
	pathOf := func(stem string) string { return filepath.Join(dir, stem+".yaml") }
	path := pathOf(unused(fileStem(name), func(stem string) bool {
		return f.specs[strings.ToLower(pathOf(stem))] > 0 || avoid(pathOf(stem))
	}))
	f.specs[strings.ToLower(path)]++
	return path
}

// unused returns the first of name, name-2, name-3 and so on that is not used.
func unused(name string, used func(string) bool) string {
	candidate := name
	for n := 2; used(candidate); n++ {
		candidate = fmt.Sprintf("%s-%d", name, n)
	}
	return candidate
}

var unsafeInName = regexp.MustCompile(`^\.|[^\w.-]+|^$`)

// fileStem returns a name that is fit for a file or a template: not hidden, and
// with room for a suffix.
func fileStem(name string) string {
	name = unsafeInName.ReplaceAllString(name, "_")
	return name[:min(len(name), 200)]
}
