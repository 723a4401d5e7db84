package oneshot

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/ecsreconciler/ecsreconciler/internal/console"
	"github.com/ecsreconciler/ecsreconciler/internal/report"
	"github.com/ecsreconciler/ecsreconciler/internal/suggest"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// RenderOptions adjust [Job.Render].
type RenderOptions struct {
	// Images are CONTAINER=REF.
	Images []string
	// Vars are NAME=VALUE, and take the place of lookups.
	Vars []string
	// Explain lists each value and its origin in place of the JSON.
	Explain bool
}

// Render prints the registration request of each valid service. Having printed
// them it returns [console.ErrFailed] if the specs have an error.
func (j Job) Render(ctx context.Context, opts RenderOptions) error {
	found, err := j.readMatching(ctx)
	if err != nil {
		return err
	}
	var lookupProblems []spec.Problem
	if found.Services, lookupProblems, err = withVars(found, opts.Vars); err != nil {
		return err
	}
	problems := offlineProblems(found, lookupProblems)
	j.Err.Problems(problems)
	valid := slices.DeleteFunc(slices.Clone(found.Services), (*spec.Service).Invalid)
	if len(valid) > 0 {
		if err := j.render(valid, opts); err != nil {
			return err
		}
	}
	if len(errorsOf(problems)) > 0 {
		return console.ErrFailed
	}
	return nil
}

func (j Job) render(services []*spec.Service, opts RenderOptions) error {
	images, err := parseImages(opts.Images, services)
	if err != nil {
		return err
	}
	encoder := json.NewEncoder(j.Out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	for i, s := range services {
		if opts.Explain && i > 0 {
			fmt.Fprintln(j.Out)
		}
		if opts.Explain {
			err = j.explain(s, images)
		} else {
			err = encoder.Encode(j.request(s, images))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// parseImages returns each image by its container, which one of services must have.
func parseImages(flags []string, services []*spec.Service) (map[string]string, error) {
	var containers []string
	for _, s := range services {
		for _, image := range s.Definition.Images() {
			containers = append(containers, image.Container)
		}
	}
	slices.Sort(containers)
	images := map[string]string{}
	for _, flag := range flags {
		container, ref, _ := strings.Cut(flag, "=")
		switch {
		case container == "" || ref == "":
			return nil, fmt.Errorf("--image %q: write it as CONTAINER=REF, like %s=example/app:1.2", flag, containers[0])
		case !slices.Contains(containers, container):
			return nil, fmt.Errorf("--image: no container is named %q; %s", container, suggest.For(container, slices.Compact(containers)))
		case cmp.Or(images[container], ref) != ref:
			return nil, fmt.Errorf("--image: the container %q has two images; give one", container)
		}
		images[container] = ref
	}
	return images, nil
}

// request returns what to register for s, and warns of each image that it lacks.
func (j Job) request(s *spec.Service, images map[string]string) taskdef.Definition {
	def := s.Definition.WithFamily(cmp.Or(s.Definition.Family(), s.Key.Name))
	for _, image := range def.Images() {
		if ref, given := images[image.Container]; given {
			def, _ = def.WithImage(taskdef.Image{Container: image.Container, Ref: ref})
		} else if image.Ref == "" {
			j.Err.Linef("warning: %s: the container %s has no image, so ECS would refuse this; add --image %[2]s=REF", report.Name(s.Key), image.Container)
		}
	}
	return def
}

// explain lists the values of s, each with the place where it was written.
func (j Job) explain(s *spec.Service, images map[string]string) error {
	fmt.Fprintln(j.Out, report.Name(s.Key))
	table := tabwriter.NewWriter(j.Out, 0, 0, 2, ' ', 0)
	// The value is last, so that a long one does not push the others out of sight.
	row := func(origin, path, value string) {
		fmt.Fprintf(table, "  %s\t%s = %s\n", report.Clean(origin), report.Clean(path), report.Clean(value))
	}
	if s.Definition.Family() == "" {
		row("the service's name", "task.family", s.Key.Name)
	}
	given := map[string]bool{}
	for _, image := range s.Definition.Images() {
		if ref, ok := images[image.Container]; ok {
			path := taskdef.ImagePath(image.Container).String()
			given[path] = true
			row("--image", path, ref)
		}
	}
	for _, o := range s.Explain() {
		if given[o.Path] {
			continue
		}
		row(place(o.Position, o.Template), o.Path, o.Value)
		for _, v := range s.VariablesAt(o.Path) {
			what := "  uses vars." + v.Name
			if v.Parameter != "" {
				what += ", which --var gave in place of the SSM parameter " + v.Parameter
			}
			fmt.Fprintf(table, "  %s\t%s\n", report.Clean(place(v.Position, v.Template)), report.Clean(what))
		}
	}
	return table.Flush()
}

func place(at spec.Position, template string) string {
	if template == "" {
		return at.String()
	}
	return fmt.Sprintf("%s (template %s)", at, template)
}
