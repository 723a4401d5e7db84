package simulation

import (
	"fmt"
	"maps"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// A commit is the config repo: a template that every service uses, and a file for each.
type commit struct {
	id       string
	pushedAt time.Time
	shared   string
	typo     bool // in the template
	files    map[string]file
	// more has further lines of a service's spec.
	more map[string]string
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

// agreesAt reports whether o and other have the same value wherever a and b differ.
func (o owned) agreesAt(other, a, b owned) bool {
	return (a.setting == b.setting || o.setting == other.setting) && (a.shared == b.shared || o.shared == other.shared) && (a.hand == b.hand || o.hand == other.hand)
}

// valid reports whether the commit has a spec without errors for a service.
func (c commit) valid(name string) bool {
	f, ok := c.files[name]
	return ok && !f.unparsable && !c.typo
}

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
	next := commit{id: fmt.Sprint(len(w.commits)), pushedAt: time.Now(), shared: w.head().shared, typo: w.head().typo, files: maps.Clone(w.head().files), more: maps.Clone(w.head().more)}
	change(&next)
	w.commits = append(w.commits, next)
	w.note(service, "commit %s: %s", next.id, what)
}

func (w *world) checkout(c commit) []spec.File {
	clusterKey := "cluster"
	if c.typo {
		clusterKey = "clutser"
	}
	files := []spec.File{{Name: "base.yaml", Data: fmt.Appendf(nil, `
apiVersion: ecsreconciler/v1
kind: Template
metadata: {name: base}
spec:
  %s: %s
  container: {name: app, image: 'app:0', memory: 256, environment: {SHARED: %s}}
`, clusterKey, cluster, c.shared)}}
	for _, s := range w.services {
		if _, ok := c.files[s.Name]; !ok {
			continue
		}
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
  task: {family: %s}
  container: {environment: {SETTING: %s}}
`, s.Name, mode, s.family, c.files[s.Name].setting)
		if data = append(data, c.more[s.Name]...); c.files[s.Name].unparsable {
			data = append(data, "<<<<<<< HEAD\n"...)
		}
		files = append(files, spec.File{Name: s.Name + ".yaml", Data: data})
	}
	return files
}
