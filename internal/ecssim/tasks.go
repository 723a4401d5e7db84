package ecssim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// stoppedTasksKept is how long ECS promises to show a stopped task.
const stoppedTasksKept = time.Hour

// TaskFailure is how the tasks of a revision that is not healthy fail. The zero value is its
// first container exiting with code 1.
type TaskFailure struct {
	// Unplaceable, if set, is why ECS starts no task at all. Only a service event says so.
	Unplaceable string

	StopCode, StoppedReason string // default EssentialContainerExited, in ECS's words
	// Container is the one that fails. Any other ends on SIGTERM, unless the task failed to start.
	Container       string
	ExitCode        int // none if the task failed to start
	ContainerReason string
}

// SetTaskFailure changes how the tasks of deployments that start from now on fail, if they do.
func (s *Sim) SetTaskFailure(f TaskFailure) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.opts.TaskFailure = f
}

// task is one that has stopped. Running tasks are only counted.
type task struct {
	arn        string
	deployment *deployment
	failure    TaskFailure
	stoppedAt  time.Time
}

// failTask has the PRIMARY deployment lose a task, or find no place for one.
func (svc *service) failTask(f TaskFailure, at time.Time) {
	if f.Unplaceable != "" {
		svc.log(at, "was unable to place a task because "+f.Unplaceable+". For more information, see the Troubleshooting section of the Amazon ECS Developer Guide.")
		return
	}
	p := &svc.entries[0]
	p.fails = 1
	arn := fmt.Sprintf("%s/%s", strings.Replace(svc.cluster.arn, ":cluster/", ":task/", 1), lastPart(p.ID))
	svc.cluster.stopped = append(svc.cluster.stopped, task{arn, p.deployment, f, at})
	svc.log(at, "is unable to consistently start tasks successfully.")
}

func (t task) isKept(now time.Time) bool { return now.Sub(t.stoppedAt) < stoppedTasksKept }

type listTasksInput struct {
	Cluster, ServiceName, DesiredStatus string
	paging
}

// listTasks knows only the stopped tasks of one service.
func (s *Sim) listTasks(c *Call, in listTasksInput) (any, error) {
	svc, err := s.findService(in.Cluster, in.ServiceName, c.Time)
	if err != nil {
		return nil, err
	}
	return list[task]{
		key: "taskArns", items: svc.cluster.stopped, pageSize: maxPageSize,
		keep: func(t task) bool {
			return in.DesiredStatus == "STOPPED" && t.deployment.service == svc && t.isKept(c.Time)
		},
		show: func(t task) any { return t.arn },
	}.page(in.paging, &s.opts.Quirks)
}

type describeTasksInput struct {
	Cluster string
	Tasks   []string
}

func (s *Sim) describeTasks(c *Call, in describeTasksInput) (any, error) {
	cluster, err := s.findCluster(in.Cluster)
	if err := cmp.Or(err, checkBatch("tasks", in.Tasks, maxPageSize)); err != nil {
		return nil, err
	}
	tasks, failures := []object{}, []object{}
	for _, arn := range in.Tasks {
		if i := slices.IndexFunc(cluster.stopped, func(t task) bool { return t.arn == arn && t.isKept(c.Time) }); i >= 0 {
			tasks = append(tasks, cluster.stopped[i].render(&s.opts))
		} else if run := s.describeRun(arn, c.Time); run != nil {
			tasks = append(tasks, run)
		} else {
			failures = append(failures, missing(arn))
		}
	}
	return object{"tasks": tasks, "failures": failures}, nil
}

func (t task) render(opts *Options) object {
	f, declared := t.failure, t.deployment.revision.def.Containers
	if f.StopCode == "" {
		f.StopCode, f.StoppedReason = "EssentialContainerExited", "Essential container in task exited"
	}
	var containers []object
	for _, c := range declared {
		container := object{"name": c.Name, "lastStatus": "STOPPED", "exitCode": 143}
		if c.Name == cmp.Or(f.Container, declared[0].Name) {
			container["exitCode"], container["reason"] = cmp.Or(f.ExitCode, 1), f.ContainerReason
		}
		if f.StopCode == "TaskFailedToStart" {
			delete(container, "exitCode")
		}
		containers = append(containers, container)
	}
	return object{
		"taskArn": t.arn, "taskDefinitionArn": t.deployment.Revision, "startedBy": t.deployment.ID, "group": "service:" + t.deployment.service.spec.Name,
		"createdAt": opts.onWire(later(t.stoppedAt, t.deployment.CreatedAt)), "lastStatus": "STOPPED", "desiredStatus": "STOPPED",
		"stopCode": f.StopCode, "stoppedReason": f.StoppedReason, "containers": containers,
	}
}
