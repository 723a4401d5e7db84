package importer

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/ecsreconciler/ecsreconciler/internal/aws/awsecs"
	"github.com/ecsreconciler/ecsreconciler/internal/report"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

func warning(at spec.Position, path, message string) spec.Problem {
	return spec.Problem{Position: at, Path: path, Message: message, Warning: true}
}

// freeText matches the paths of values that can be anything, and finds their field and name.
var freeText = regexp.MustCompile(`(?s)\.(environment|dockerLabels|options|driverOpts)\.(.*)|\.(?:command|entryPoint)$`)

// valueWarnings returns the values that a person should look at before
// committing s. No message holds one.
func (d *draft) valueWarnings(s *spec.Service) []spec.Problem {
	const ifCISetsIt = "; if CI sets it, delete it here and list it in externalFields (or import with --external), or CI's value will be undone"
	var warnings []spec.Problem
	byCI := slices.DeleteFunc(d.definition.Images(), func(i taskdef.Image) bool { return !slices.Contains(s.CIOwned, i.Container) })
	likelyCI := d.likelyCIOwned(s)
	for _, o := range s.Explain() {
		free := freeText.FindStringSubmatch(o.Path)
		tag, isTag := strings.CutPrefix(o.Path, "task.tags.")
		message := ""
		switch {
		case d.isFromFile() && placeholderWarning(o) != "": // a live value is past being filled in
			message = placeholderWarning(o)
			if free != nil && report.LooksSecret(free[2], o.Value) {
				message += "; a secret belongs in secrets"
			}
		case free != nil && report.LooksSecret(free[2], o.Value):
			message = "looks like a secret in plain text; before you commit it, move it to secrets, or delete it here and list it in externalFields"
		case free != nil && holdsImageTag(o.Value, byCI):
			message = "holds the image's tag" + ifCISetsIt
		case free != nil && (free[1] == "environment" || free[1] == "dockerLabels") && isDeployVariable(free[2]):
			message = "looks as if it describes one deploy" + ifCISetsIt
		case isTag && isDeployTag(tag, o.Value):
			message = "looks as if it describes one deploy, and a declared tag is enforced; if CI sets it, delete it here"
		case slices.Contains(likelyCI, o.Path):
			message = "is owned by git, but may be your own build; if CI deploys it, set imageOwner: ci, or its deploys will be undone"
		default:
			continue
		}
		warnings = append(warnings, warning(o.Position, o.Path, message))
	}
	return warnings
}

// likelyCIOwned returns the paths of git's images that could be the team's own.
func (d *draft) likelyCIOwned(s *spec.Service) []string {
	var paths []string
	containers := d.definition.Input().ContainerDefinitions
	baseIsProxy := slices.ContainsFunc(containers, func(c types.ContainerDefinition) bool { return aws.ToString(c.Name) == d.base.Container && isProxy(c) })
	for _, c := range containers {
		name := aws.ToString(c.Name)
		mayBeApplication := !isProxy(c) && (name == d.key.Name || baseIsProxy && isEssential(c) && !isSupport(c)) ||
			d.isLoadBalanced(c) && !stockProxy.MatchString(repositoryOf(c))
		if !slices.Contains(s.CIOwned, name) && (mayBeApplication || mayBeBuiltInHouse(c, d.base)) {
			paths = append(paths, taskdef.ImagePath(name).String())
		}
	}
	return paths
}

// mayBeBuiltInHouse goes by where an image is kept, and how it is tagged.
func mayBeBuiltInHouse(c types.ContainerDefinition, base taskdef.Image) bool {
	image := taskdef.Image{Ref: aws.ToString(c.Image)}
	switch publisher := publisherOf(image.Ref); {
	case publisher != "" && publisher == publisherOf(base.Ref):
		return true
	case !isSupport(c) && strings.ContainsAny(commitID.FindString(tagOf(image)), "abcdef"): // digits alone may be a date
		return true
	default: // AWS keeps its own log router in ECR too
		return inECR(image.Ref) && !inECR(base.Ref) && c.FirelensConfiguration == nil
	}
}

// serviceWarnings returns what is unusual about a live service.
func (d *draft) serviceWarnings(s *spec.Service) []spec.Problem {
	if d.service == nil {
		return nil
	}
	var warnings []spec.Problem
	add := func(message string) { warnings = append(warnings, warning(s.Position, "", message)) }
	if state := d.service.Deployments[0].State; state == "IN_PROGRESS" || state == "FAILED" {
		add("this describes a deployment that is " + state + "; if it is rolled back, import the service again with --force")
	}
	if d.service.Express {
		add("this is an Express Mode service, and an update through Express overwrites what the spec has changed; " +
			"make each change in one place only, or set mode: observe")
	}
	if awsecs.HasShortARN(d.service) {
		add("this service has a short ARN, so ECS cannot tag it and `pause` will fail; " + awsecs.ShortARNRemedy)
	}
	return warnings
}

// A finding is a problem of one service.
type finding struct {
	spec.Problem
	service string
}

var containerInPath = regexp.MustCompile(`^containers\.[^.]+\.`)

// groupFindings returns one problem for each field and message, whichever
// services and containers have it. It is placed at the first, and names the
// services for which it is written elsewhere.
func groupFindings(findings []finding) []spec.Problem {
	slices.SortStableFunc(findings, func(a, b finding) int {
		return cmp.Or(cmp.Compare(a.Position.File, b.Position.File), a.Position.Line-b.Position.Line, cmp.Compare(a.String(), b.String()))
	})
	var groups [][]finding
	places := map[spec.Problem]int{}
	for _, f := range findings {
		id := spec.Problem{Path: f.Path, Message: f.Message, Warning: f.Warning}
		if freeText.MatchString(f.Path) {
			id.Path = containerInPath.ReplaceAllString(f.Path, "")
		}
		if _, seen := places[id]; !seen {
			places[id], groups = len(groups), append(groups, nil)
		}
		groups[places[id]] = append(groups[places[id]], f)
	}
	var problems []spec.Problem
	for _, group := range groups {
		p := group[0].Problem
		var elsewhere []string
		for _, f := range group {
			if f.Path != group[0].Path {
				p.Path = containerInPath.ReplaceAllLiteralString(p.Path, "containers.*.")
			}
			if f.Position != p.Position {
				elsewhere = append(elsewhere, f.service)
			}
		}
		if slices.Sort(elsewhere); len(elsewhere) > 0 {
			p.Message += fmt.Sprintf(" (also in %s)", strings.Join(slices.Compact(elsewhere), ", "))
		}
		problems = append(problems, p)
	}
	return problems
}
