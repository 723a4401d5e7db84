package importer

import (
	"slices"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// review loads the folder as it will be, and returns what to tell the user
// about the new specs. An error means that one does not say what it should.
func (j Job) review(existing *folder, files []output, drafts []*draft) []spec.Problem {
	var all []spec.File
	written := map[string]bool{}
	for _, f := range files {
		all, written[f.Name] = append(all, f.File), true
	}
	for _, f := range existing.files {
		if !written[f.Name] {
			all = append(all, f)
		}
	}
	var problems []spec.Problem
	for _, name := range existing.unreadable {
		if !written[name] {
			problems = append(problems, warning(spec.Position{File: name, Line: 1, Column: 1}, "",
				"cannot be read, and may define a service or template that now has a second spec; fix it, and run `ecsreconciler validate`"))
		}
	}
	loaded := map[spec.Key]*spec.Service{}
	set := spec.Load(all...)
	for _, s := range slices.Concat(set.Services, set.Tasks) {
		loaded[s.Key] = s
	}
	var findings []finding
	for _, d := range drafts {
		for _, p := range d.review(loaded[d.specKey()]) {
			findings = append(findings, finding{p, j.label(d.key)})
		}
	}
	return slices.Concat(problems, groupFindings(findings))
}

func (d *draft) review(s *spec.Service) []spec.Problem {
	switch {
	case s == nil:
		return []spec.Problem{{Message: "the spec of " + d.key.Name + " does not load; run `ecsreconciler validate` to see why"}}
	case s.Invalid() && d.isFromFile():
		return asWarnings(s.Problems)
	case s.Invalid():
		return s.Problems
	}
	desired := s.Definition.Adopt(d.definition, s.External, taskdef.Scope{})
	objections := s.Check(desired, d.definition)
	if d.isFromFile() {
		objections = s.CheckOffline()
	}
	values := d.valueWarnings(s)
	// Of a placeholder, ECS's rules can only say that it is no ARN or image.
	objections = slices.DeleteFunc(objections, func(o spec.Problem) bool {
		return slices.ContainsFunc(values, func(v spec.Problem) bool { return v.Path == o.Path && strings.HasPrefix(v.Message, holdsPlaceholder) })
	})
	problems := slices.Concat(s.Problems, asWarnings(objections), values, d.serviceWarnings(s), d.taskWarnings(s))
	for _, change := range taskdef.Diff(taskdef.Normalize(d.definition, taskdef.Scope{}), taskdef.Normalize(desired, taskdef.Scope{})) {
		problems = append(problems, spec.Problem{Position: s.Position, Path: change.Path, Message: "could not be written as it is; correct it before you enforce this spec"})
	}
	return problems
}

// asWarnings downgrades errors that the imported definition already had. The user
// fixes them in the new spec.
func asWarnings(problems []spec.Problem) []spec.Problem {
	problems = slices.Clone(problems)
	for i := range problems {
		problems[i].Warning = true
	}
	return problems
}
