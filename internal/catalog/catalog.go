// Package catalog reads a source and picks out the specs that a process or a
// command is about: by label selector, and by name.
package catalog

import (
	"context"
	"slices"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/config"
	"github.com/ecsreconciler/ecsreconciler/internal/source"
	"github.com/ecsreconciler/ecsreconciler/internal/sourcestatus"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// A Catalog is the chosen services of one snapshot.
type Catalog struct {
	// Services is sorted by key, and includes invalid ones. It also has the Tasks, whose keys say so.
	Services []*spec.Service
	// EarlierWaves are the services outside the selector that may hold some of these.
	EarlierWaves []*spec.Service
	// Source has the problems of these services, and those that belong to no service.
	Source sourcestatus.Status

	selector config.Selector
}

// Specs returns c as a reconciler takes it.
func (c Catalog) Specs() reconcile.Specs {
	services, tasks := c.Split()
	return reconcile.Specs{
		Services: services, Tasks: tasks, EarlierWaves: c.EarlierWaves, SourceError: c.errorOfNoService(),
		Commit: c.Source.Revision, FetchedAt: c.Source.FetchedAt,
	}
}

// Split returns c's services and its Tasks apart.
func (c Catalog) Split() (services, tasks []*spec.Service) {
	for _, s := range c.Services {
		if s.Key.IsTask() {
			tasks = append(tasks, s)
		} else {
			services = append(services, s)
		}
	}
	return services, tasks
}

func servicesAndTasks(set *spec.Set) []*spec.Service {
	if len(set.Tasks) == 0 {
		return set.Services
	}
	return slices.SortedFunc(slices.Values(slices.Concat(set.Services, set.Tasks)), func(a, b *spec.Service) int { return a.Key.Compare(b.Key) })
}

// HasErrors reports whether any of the problems is more than a warning.
func (c Catalog) HasErrors() bool {
	return slices.ContainsFunc(c.Source.Problems, spec.Problem.IsError)
}

// Open returns the source that cfg names. It reads nothing yet.
func Open(cfg config.Config) (source.Source, error) {
	if cfg.Git.URL == "" {
		return source.NewFolder(cfg.Specs), nil
	}
	git, err := source.NewGit(cfg.Git)
	if err != nil {
		return nil, err
	}
	return git, nil
}

// Read reads the source that cfg names, once.
func Read(ctx context.Context, cfg config.Config) (Catalog, error) {
	src, err := Open(cfg)
	if err != nil {
		return Catalog{}, err
	}
	return NewReader(src, cfg).Read(ctx)
}

// A Reader reads one source again and again, and parses only what changed. It
// is not safe for concurrent use.
type Reader struct {
	source        source.Source
	selector      config.Selector
	waves         config.Waves
	notifications []config.Notification
	loader        spec.Loader
}

// NewReader returns a Reader of the services in src that match cfg's selector.
func NewReader(src source.Source, cfg config.Config) *Reader {
	return &Reader{source: src, selector: cfg.Selector, waves: cfg.Waves, notifications: cfg.Notifications}
}

// Read fetches and loads the source. It fails only if the fetch does.
func (r *Reader) Read(ctx context.Context) (Catalog, error) {
	// The snapshot may be as old as the start of the fetch (S11).
	began := time.Now()
	snapshot, err := r.source.Fetch(ctx)
	if err != nil {
		return Catalog{}, err
	}
	set := r.loader.Load(snapshot.Files)
	all := Catalog{
		Services: servicesAndTasks(set),
		Source: sourcestatus.Status{
			Name: r.source.String(), Revision: snapshot.Revision, Author: snapshot.Author, Subject: snapshot.Subject,
			FetchedAt: began, Problems: slices.Concat(set.Problems, unmatchedSelectors(set.Services, r.waves, r.notifications)),
		},
		selector: r.selector,
	}
	c := all.selected()
	c.EarlierWaves = c.earlierWaves(all.Services, r.waves)
	return c, nil
}

// selected narrows c to its selector's services.
func (c Catalog) selected() Catalog { return c.filter(c.selector.MayInclude) }

// earlierWaves returns those of all that the selector leaves out, and that may hold one of c's.
func (c Catalog) earlierWaves(all []*spec.Service, waves config.Waves) []*spec.Service {
	last, followed := 0, map[spec.Key]bool{}
	for _, s := range c.Services {
		if last = max(last, waves.IndexOf(s)); s.Task != nil {
			for _, from := range s.Task.ImagesFrom {
				followed[from.Service] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(s *spec.Service) bool {
		return c.selector.MayInclude(s) || waves.IndexOf(s) >= last && !followed[s.Key]
	})
}

// errorOfNoService returns the first error that none of c's services has, or "".
func (c Catalog) errorOfNoService() string {
	if !c.HasErrors() {
		return ""
	}
	orphans := c.filter(func(*spec.Service) bool { return false }).Source.Problems
	if i := slices.IndexFunc(orphans, spec.Problem.IsError); i >= 0 {
		return orphans[i].String()
	}
	return ""
}

// filter drops services, and the problems that only they have.
func (c Catalog) filter(keep func(*spec.Service) bool) Catalog {
	kept := make([]*spec.Service, 0, len(c.Services))
	wanted := map[spec.Problem]bool{}
	for _, s := range c.Services {
		keeping := keep(s)
		if keeping {
			kept = append(kept, s)
		}
		for _, p := range s.Problems {
			wanted[p] = wanted[p] || keeping
		}
	}
	c.Services = kept
	c.Source.Problems = slices.DeleteFunc(slices.Clone(c.Source.Problems), func(p spec.Problem) bool {
		isWanted, owned := wanted[p]
		return owned && !isWanted
	})
	return c
}
