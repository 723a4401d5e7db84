package spec

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/tree"
)

// TaskPrefix starts the name in a Task's [Key]. No ECS service has a colon in its name,
// so a Task and a Service of one name have different keys.
const TaskPrefix = "task:"

// IsTask reports whether k identifies a Task, and not a service.
func (k Key) IsTask() bool { return strings.HasPrefix(k.Name, TaskPrefix) }

// ShortName returns k's name as metadata.name has it.
func (k Key) ShortName() string { return strings.TrimPrefix(k.Name, TaskPrefix) }

// A Task is what a document of kind Task has beyond a Service's fields. It keeps a family of
// task definitions up to date, for cron jobs and one-off tasks.
type Task struct {
	// Container is the name of the base container.
	Family, Container string
	// ImagesFrom is in the order of the containers.
	ImagesFrom []ImageFrom
	Schedules  []Schedule
}

// An ImageFrom has one of a Task's containers run the image of a service's container.
type ImageFrom struct {
	Container string
	// Service is in the Task's target and cluster.
	Service          Key
	ServiceContainer string
	Position         Position
}

// A ScheduleKind says which AWS service a schedule is in.
type ScheduleKind string

// The kinds of schedule.
const (
	EventBridgeRule   ScheduleKind = "rule"
	SchedulerSchedule ScheduleKind = "schedule"
)

// DefaultGroup is the event bus, or the schedule group, of a schedule that names none.
const DefaultGroup = "default"

// A Schedule starts a Task. Only the revision that it runs is ours.
type Schedule struct {
	Kind ScheduleKind
	// Group is a rule's event bus, or a schedule's group.
	Group, Name string
}

// String returns "rule nightly" or "schedule reports/nightly".
func (s Schedule) String() string {
	return string(s.Kind) + " " + strings.TrimPrefix(s.Group+"/", DefaultGroup+"/") + s.Name
}

var (
	imageFromType = objectType("imageFrom", textType("service"), textType("container"))
	schedulesType = collectionType("schedules", tree.List, objectType("", textType("rule"), textType("eventBus"), textType("schedule"), textType("group")))
)

// defineTask takes imageFrom out of the merged containers, and gives a Task its family.
// It returns nil for a Service.
func (r *resolver) defineTask(root *tree.Node, layers []*tree.Node) *Task {
	isTask, task := r.doc.kind == kindTask, &Task{Container: root.All("containers")[0].Key}
	for _, c := range root.All("containers") {
		switch from := c.Get("imageFrom"); {
		case from == nil:
		case isTask:
			task.ImagesFrom = append(task.ImagesFrom, r.imageFrom(c.Key, from))
			c.Ensure("imageOwner").Text = ownerCI
		default:
			r.errorf(from.Pos, "containers."+c.Key+".imageFrom", "is only for kind: Task; move it out of this Service and its templates")
		}
		c.DeleteFunc(func(field *tree.Node) bool { return field.Key == "imageFrom" })
	}
	schedules := last(layers, "schedules")
	if !isTask {
		if len(schedules.All()) > 0 {
			r.errorf(schedules.Pos, "spec.schedules", "is only for kind: Task; move it out of this Service and its templates")
		}
		return nil
	}
	if r.expandAt("spec.schedules", schedules) {
		task.Schedules = r.schedules(schedules.Items)
	}
	family := root.Get("task").Ensure("family")
	if family.Text == "" {
		family.Text, family.Pos = r.key.Name, cmp.Or(layers[len(layers)-1].Get("metadata", "name"), root).Pos
	}
	task.Family = r.knownOffline("task.family", family)
	return task
}

func (r *resolver) imageFrom(container string, n *tree.Node) ImageFrom {
	path := "containers." + container + ".imageFrom"
	from := ImageFrom{
		Container: container, Position: position(r.report.layers, n.Pos),
		Service:          Key{r.key.Target, r.key.Cluster, r.knownOffline(path+".service", n.Get("service"))},
		ServiceContainer: cmp.Or(r.knownOffline(path+".container", n.Get("container")), container),
	}
	if r.blames(path + ".service") {
		return from
	}
	if from.Service.Name == "" {
		r.errorf(n.Pos, path+".service", "is required; set it to the name of a service in this cluster")
	} else if err := ecsName.check(from.Service.Name); err != nil {
		r.errorf(n.Get("service").Pos, path+".service", "%v", err)
	}
	return from
}

// knownOffline returns the text of a value that may be absent, and may not come from SSM.
func (r *resolver) knownOffline(path string, n *tree.Node) string {
	if n != nil && r.isLookedUp(n) {
		r.errorf(n.Pos, path, "comes from SSM, and must be known without AWS; write it out")
	}
	return n.Str()
}

func (r *resolver) schedules(items []*tree.Node) []Schedule {
	var schedules []Schedule
	for _, n := range items {
		s, otherKind := Schedule{EventBridgeRule, cmp.Or(n.Str("eventBus"), DefaultGroup), n.Str("rule")}, n.Str("schedule")+n.Str("group")
		if s.Name == "" {
			s, otherKind = Schedule{SchedulerSchedule, cmp.Or(n.Str("group"), DefaultGroup), n.Str("schedule")}, n.Str("eventBus")
		}
		switch {
		case s.Name == "" || otherKind != "":
			r.errorf(n.Pos, "spec.schedules", "write {rule: NAME} with an optional eventBus, or {schedule: NAME} with an optional group")
		case !ownName.allows(s.Name):
			r.errorf(n.Pos, "spec.schedules", "%v", ownName.check(s.Name))
		case !slices.Contains(schedules, s):
			schedules = append(schedules, s)
		}
	}
	return schedules
}

// sameAs leaves out where things are written. Either may be nil.
func (t *Task) sameAs(other *Task) bool {
	if t == nil || other == nil {
		return t == other
	}
	return slices.Equal(t.Schedules, other.Schedules) && slices.EqualFunc(t.ImagesFrom, other.ImagesFrom, func(a, b ImageFrom) bool {
		a.Position = b.Position
		return a == b
	})
}
