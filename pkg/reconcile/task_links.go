package reconcile

import (
	"maps"
	"slices"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/budget"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/service"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// taskLinks tells Tasks what the passes of services have found. The Reconciler's lock guards it.
type taskLinks struct {
	followed map[spec.Key]*followedService
	// tasks has the Task of each family, and services those that run it.
	tasks    map[family]spec.Key
	services map[family][]spec.Key
	familyOf map[spec.Key]family
}

type family struct{ target, name string }

// A followedService is a managed service that some Tasks take an image from.
type followedService struct {
	followers []spec.Key
	// waiting are those that have asked for its progress since that last changed.
	waiting map[spec.Key]bool

	// These are from its last pass in this run. described is nil if that read nothing.
	spec      *spec.Service
	startedAt time.Time
	described *ecsapi.Service
	progress  budget.Progress
}

func newTaskLinks() taskLinks {
	return taskLinks{services: map[family][]spec.Key{}, familyOf: map[spec.Key]family{}}
}

// linkTasks is for after the entries have changed.
func (r *Reconciler) linkTasks(removed []spec.Key) {
	l, before := &r.links, r.links.followed
	l.followed, l.tasks = map[spec.Key]*followedService{}, map[family]spec.Key{}
	for _, key := range removed {
		l.setFamily(key, family{})
	}
	for _, e := range r.sorted {
		if e.spec.Task == nil {
			continue
		}
		l.tasks[family{e.spec.Key.Target, e.spec.Task.Family}] = e.spec.Key
		for _, from := range e.spec.Task.ImagesFrom {
			if r.entries[from.Service] == nil {
				continue
			}
			if l.followed[from.Service] == nil {
				f := followedService{waiting: map[spec.Key]bool{}}
				if known := before[from.Service]; known != nil {
					f = *known
				}
				f.followers, l.followed[from.Service] = nil, &f
			}
			l.followed[from.Service].followers = append(l.followed[from.Service].followers, e.spec.Key)
		}
	}
}

// forgetPasses is for the start of a run, since services may have changed in any way since the last.
func (l *taskLinks) forgetPasses() {
	for _, f := range l.followed {
		*f = followedService{followers: f.followers, waiting: map[spec.Key]bool{}}
	}
}

// setFamily reports whether a service has come to run another family. The zero family is none.
func (l *taskLinks) setFamily(key spec.Key, f family) bool {
	before := l.familyOf[key]
	if before == f {
		return false
	}
	l.services[before] = slices.DeleteFunc(l.services[before], func(other spec.Key) bool { return other == key })
	if len(l.services[before]) == 0 {
		delete(l.services, before)
	}
	if delete(l.familyOf, key); f != (family{}) {
		l.familyOf[key], l.services[f] = f, append(l.services[f], key)
	}
	return true
}

// record takes in a service's pass, and returns the Tasks for which it has news.
func (l *taskLinks) record(p *startedPass, result service.Result) (news []spec.Key) {
	key := p.job.Spec.Key
	if live, ok := history.AsLive(result.Described); ok {
		name, _ := ecsapi.SplitRevision(live.Primary().Revision)
		if task, taken := l.tasks[family{key.Target, name}]; l.setFamily(key, family{key.Target, name}) && taken {
			news = append(news, task)
		}
	} else if result.Err == nil {
		l.setFamily(key, family{})
	}
	f := l.followed[key]
	if f == nil || !p.job.ReportsProgress || result.Interrupted() {
		return news
	}
	described := result.Described
	if result.Err != nil {
		described = nil
	}
	if !f.startedAt.IsZero() && described != nil && (f.described == nil || whatTasksFollow(f.described) != whatTasksFollow(described)) {
		news = append(news, f.followers...)
	}
	if f.spec != p.job.Spec || f.progress.Stuck != result.Progress.Stuck || !slices.Equal(f.progress.Unfinished, result.Progress.Unfinished) {
		news = slices.AppendSeq(news, maps.Keys(f.waiting))
		clear(f.waiting)
	}
	f.spec, f.startedAt, f.described, f.progress = p.job.Spec, p.startedAt, described, *result.Progress
	slices.SortFunc(news, spec.Key.Compare)
	return news
}

// whatTasksFollow returns a service's last completed revision, and its pause.
func whatTasksFollow(s *ecsapi.Service) [2]string {
	var completed ecsapi.Deployment
	if live, ok := history.AsLive(s); ok {
		completed, _ = live.LastCompleted()
	}
	return [2]string{completed.Revision, s.Tags[PauseTag]}
}

func (r *Reconciler) describedServices(e *entry) map[string]*ecsapi.Service {
	described := map[string]*ecsapi.Service{}
	for _, from := range imagesFrom(e) {
		if f := r.links.followed[from.Service]; f != nil {
			described[from.Service.Name] = f.described
		}
	}
	return described
}

func (r *Reconciler) followsLaterWave(e *entry) bool {
	return slices.ContainsFunc(imagesFrom(e), func(from spec.ImageFrom) bool {
		return r.entries[from.Service] != nil && r.entries[from.Service].wave > e.wave
	})
}

func imagesFrom(e *entry) []spec.ImageFrom {
	if e.spec.Task == nil {
		return nil
	}
	return e.spec.Task.ImagesFrom
}

// holdsTask reports whether a Task is waiting for a service.
func (r *Reconciler) holdsTask(key spec.Key) bool {
	f := r.links.followed[key]
	return f != nil && slices.ContainsFunc(f.followers, func(task spec.Key) bool { return r.entries[task].verdict.Code == CodeWaitingForService })
}

// taskFleet answers one Task's questions.
type taskFleet struct {
	*Reconciler
	task spec.Key
}

func (t taskFleet) Progress(key spec.Key, notBefore time.Time) budget.Progress {
	t.mu.Lock()
	defer t.mu.Unlock()
	f := t.links.followed[key]
	if f == nil {
		return budget.Progress{}
	}
	f.waiting[t.task] = true
	if f.spec != t.entries[key].spec || f.startedAt.Before(notBefore) {
		f.spec = nil // so that its next pass is news
		t.loop.EnqueueChanged(t.loopKey(key))
		return budget.Progress{Unfinished: []string{budget.AnyPath}}
	}
	return f.progress
}

func (t taskFleet) ServiceRunning(name string) (spec.Key, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	services := t.links.services[family{t.task.Target, name}]
	if len(services) == 0 {
		return spec.Key{}, false
	}
	return slices.MinFunc(services, spec.Key.Compare), true
}
