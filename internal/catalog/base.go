package catalog

import (
	"context"
	"maps"
	"slices"

	"github.com/ecsreconciler/ecsreconciler/internal/config"
	"github.com/ecsreconciler/ecsreconciler/internal/source"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// ReadBase reads the specs at a git ref or in a folder, in place of the source that cfg names.
func ReadBase(ctx context.Context, cfg config.Config, base string) (Catalog, error) {
	snapshot, err := source.ReadBase(ctx, base, cfg.Specs, cfg.Git)
	if err != nil {
		return Catalog{}, err
	}
	return Catalog{Services: servicesAndTasks(spec.Load(snapshot.Files...)), selector: cfg.Selector}.selected(), nil
}

// ChangedFrom narrows c to the services that base lacks or has otherwise. It also returns
// the keys of those that only c has, and of those that only base has.
func (c Catalog) ChangedFrom(base Catalog) (changed Catalog, added, removed []spec.Key) {
	before := make(map[spec.Key]*spec.Service, len(base.Services))
	for _, s := range base.Services {
		before[s.Key] = s
	}
	c.EarlierWaves = nil // nothing is read that has not changed
	changed = c.filter(func(s *spec.Service) bool {
		old := before[s.Key]
		delete(before, s.Key)
		if old == nil {
			added = append(added, s.Key)
		}
		return old == nil || !s.SameAs(old)
	})
	if !c.HasErrors() { // a file with an error may still hold those that are left
		removed = slices.SortedFunc(maps.Keys(before), spec.Key.Compare)
	}
	return changed, added, removed
}
