package importer

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/ecsreconciler/ecsreconciler/internal/report"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// review loads the folder as it will be, and returns what to tell the user
// about the new specs. An error means that one does not say what it should.
func review(existing *folder, files []output, drafts []*draft) []spec.Problem {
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
	for _, s := range spec.Load(all...).Services {
		loaded[s.Key] = s
	}
	for _, d := range drafts {
		problems = append(problems, d.review(loaded[d.key])...)
	}
	// What is wrong with a template is wrong with each of its users.
	slices.SortFunc(problems, func(a, b spec.Problem) int {
		return cmp.Or(cmp.Compare(a.Position.File, b.Position.File), a.Position.Line-b.Position.Line, cmp.Compare(a.String(), b.String()))
	})
	return slices.Compact(problems)
}

func warning(at spec.Position, path, message string) spec.Problem {
	return spec.Problem{Position: at, Path: path, Message: message, Warning: true}
}

func (d *draft) review(s *spec.Service) []spec.Problem {
	switch {
	case s == nil:
		return []spec.Problem{{Message: "the spec of " + d.key.Name + " does not load; run `ecsreconciler validate` to see why"}}
	case s.Invalid() && d.service == nil:
		return asWarnings(s.Problems)
	case s.Invalid():
		return s.Problems
	}
	desired := s.Definition.Adopt(d.definition, s.External, taskdef.Scope{})
	objections := s.Check(desired, d.definition)
	if d.service == nil {
		objections = s.CheckOffline()
	}
	problems := slices.Concat(s.Problems, asWarnings(objections), d.warnings(s))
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

// freeText matches the paths of values that can be anything, and finds their names.
var freeText = regexp.MustCompile(`(?s)\.(?:environment|dockerLabels|options|driverOpts)\.(.*)|\.(?:command|entryPoint)$`)

// warnings returns what a person should look at before committing s. No message
// holds a value.
func (d *draft) warnings(s *spec.Service) []spec.Problem {
	var warnings []spec.Problem
	byCI := slices.DeleteFunc(d.definition.Images(), func(i taskdef.Image) bool { return !slices.Contains(s.CIOwned, i.Container) })
	likelyCI := d.likelyCIOwned(s)
	for _, o := range s.Explain() {
		name := freeText.FindStringSubmatch(o.Path)
		tag, isTag := strings.CutPrefix(o.Path, "task.tags.")
		message := ""
		switch {
		case name != nil && report.LooksSecret(name[1], o.Value):
			message = "looks like a secret in plain text; before you commit it, move it to secrets, or delete it here and list it in externalFields"
		case name != nil && namesImage(o.Value, byCI):
			message = "holds the image's tag; if CI sets it, delete it here and list it in externalFields, or CI's value will be undone"
		case isTag && perDeploy(tag, o.Value):
			message = "looks as if it describes one deploy, and a declared tag is enforced; if CI sets it, delete it here"
		case slices.Contains(likelyCI, o.Path):
			message = "is owned by git, since its registry is not the base container's; if CI deploys it, set imageOwner: ci, or its deploys will be undone"
		default:
			continue
		}
		warnings = append(warnings, warning(o.Position, o.Path, message))
	}
	if d.service != nil {
		if state := d.service.Deployments[0].State; state == "IN_PROGRESS" || state == "FAILED" {
			warnings = append(warnings, warning(s.Position, "", fmt.Sprintf(
				"this describes a deployment that is %s; if it is rolled back, import %s again with --force", state, d.key.Name)))
		}
	}
	return warnings
}

// likelyCIOwned returns the paths of git's images that look like the
// application's, as when the load balancer's container is a stock proxy.
func (d *draft) likelyCIOwned(s *spec.Service) []string {
	private := func(image string) bool { return strings.Contains(registry(image), ".dkr.ecr.") }
	privateBase := slices.ContainsFunc(d.definition.Images(), func(i taskdef.Image) bool {
		return slices.Contains(s.CIOwned, i.Container) && private(i.Ref)
	})
	var paths []string
	for _, c := range d.definition.Input().ContainerDefinitions {
		name := aws.ToString(c.Name)
		inHouse := !privateBase && private(aws.ToString(c.Image)) && c.FirelensConfiguration == nil
		if !slices.Contains(s.CIOwned, name) && (name == d.key.Name || inHouse) {
			paths = append(paths, taskdef.ImagePath(name).String())
		}
	}
	return paths
}
