package simulation

import (
	"fmt"
	"maps"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// A commit is the config repo: a template that every service uses, and a file for each.
type commit struct {
	at     time.Time
	shared string
	files  map[string]file
}

type file struct {
	setting    string
	unparsable bool
}

// A content is all that can differ between two revisions in this world. It is
// read off the simulator's JSON, so it owes nothing to the normalizer.
type content struct {
	image string
	owned
}

// owned is the part that git owns. No spec has the variable that hand edits set.
type owned struct{ setting, shared, hand string }

func (c commit) wants(name string) owned {
	return owned{setting: c.files[name].setting, shared: c.shared}
}

func (w *world) contentOf(arn string) content {
	r, _ := w.sim.Revision(arn)
	variable := func(name string) string { value, _ := r.Variable("app", name); return value }
	return content{r.Image("app"), owned{variable("SETTING"), variable("SHARED"), variable("HAND")}}
}

func (w *world) head() commit { return w.commits[len(w.commits)-1] }

func (w *world) push(service, what string, change func(*commit)) {
	next := commit{at: time.Now(), shared: w.head().shared, files: maps.Clone(w.head().files)}
	change(&next)
	w.commits = append(w.commits, next)
	w.note(service, "commit %d: %s", len(w.commits)-1, what)
}

func (w *world) checkout(c commit) []spec.File {
	files := []spec.File{{Name: "base.yaml", Data: fmt.Appendf(nil, `
apiVersion: ecsreconciler/v1
kind: Template
metadata: {name: base}
spec:
  cluster: %s
  container: {name: app, memory: 256, environment: {SHARED: %s}}
`, cluster, c.shared)}}
	for _, s := range w.services {
		mode := spec.Enforce
		if s.observed {
			mode = spec.Observe
		}
		data := fmt.Appendf(nil, `
apiVersion: ecsreconciler/v1
kind: Service
metadata: {name: %s}
spec:
  templates: [base]
  mode: %s
  container: {environment: {SETTING: %s}}
`, s.Name, mode, c.files[s.Name].setting)
		if c.files[s.Name].unparsable {
			data = append(data, "<<<<<<< HEAD\n"...)
		}
		files = append(files, spec.File{Name: s.Name + ".yaml", Data: data})
	}
	return files
}
