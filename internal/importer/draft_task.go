package importer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// serviceWith returns the service whose base image matches, or "". Of several, the one whose name starts most like the Task's.
func (d *draft) serviceWith(matches func(taskdef.Image) bool) string {
	best, longest := "", -1
	for _, name := range slices.Sorted(maps.Keys(d.task.services)) {
		common := 0
		for common < min(len(name), len(d.key.Name)) && name[common] == d.key.Name[common] {
			common++
		}
		if matches(d.task.services[name]) && common > longest {
			best, longest = name, common
		}
	}
	return best
}

// imageFrom names a service only if that runs the very same image, so that an import changes nothing.
func (d *draft) imageFrom() string {
	return d.serviceWith(func(i taskdef.Image) bool { return i.Ref == d.base.Ref })
}

// taskDocument returns the Task, given what its spec would be as a Service's.
func (d *draft) taskDocument(body *yaml.Node) *yaml.Node {
	flow := func(pairs ...string) *yaml.Node {
		n := mapping()
		for pair := range slices.Chunk(pairs, 2) {
			if pair[1] != "" {
				n.Content = append(n.Content, text(pair[0]), text(spec.Escape(pair[1])))
			}
		}
		n.Style = yaml.FlowStyle
		return n
	}
	unless := func(usual, value string) string {
		if value == usual {
			return ""
		}
		return value
	}
	if service := d.imageFrom(); service != "" {
		container := cmp.Or(take(body, "container"), mapping())
		put(container, "imageFrom", flow("service", service, "container", unless(d.base.Container, d.task.services[service].Container)))
		put(body, "container", container)
	}
	schedules := sequence()
	for _, s := range d.task.schedules {
		group := "group"
		if s.Kind == spec.EventBridgeRule {
			group = "eventBus"
		}
		schedules.Content = append(schedules.Content, flow(string(s.Kind), s.Name, group, unless(spec.DefaultGroup, s.Group)))
	}
	body.Content = append(body.Content, text("schedules"), schedules)
	return document("Task", d.key.Name, body)
}

// taskWarnings returns what enforcing a Task would change, and what it could have.
func (d *draft) taskWarnings(s *spec.Service) []spec.Problem {
	if d.task == nil {
		return nil
	}
	var warnings []spec.Problem
	for _, schedule := range d.task.schedules {
		if pin := d.task.pins[schedule]; pin != "" && pin != d.task.latest {
			warnings = append(warnings, warning(s.Position, "", fmt.Sprintf("the %s runs %s, and this spec is of %s, the latest; enforcing it points the %s there", schedule, pin, d.task.latest, schedule.Kind)))
		}
	}
	if like := d.serviceWith(func(i taskdef.Image) bool { return i.Repository() == d.base.Repository() }); like != "" && d.imageFrom() == "" {
		warnings = append(warnings, warning(s.Position, "", fmt.Sprintf("the service %s runs another tag of this image; to follow it, add imageFrom: {service: %[1]s, container: %s}", like, d.task.services[like].Container)))
	}
	return warnings
}
