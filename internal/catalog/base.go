package catalog

import (
	"context"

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
	r := Reader{selector: cfg.Selector}
	return Catalog{Services: spec.Load(snapshot.Files...).Services}.filter(r.selects), nil
}

// ChangedFrom narrows c to the services that base lacks or has otherwise. It also returns
// the keys of those that only c has, and of those that only base has.
func (c Catalog) ChangedFrom(base Catalog) (changed Catalog, added, removed []spec.Key) {
	before := make(map[spec.Key]*spec.Service, len(base.Services))
	for _, s := range base.Services {
		before[s.Key] = s
	}
	changed = c.filter(func(s *spec.Service) bool {
		old := before[s.Key]
		delete(before, s.Key)
		if old == nil {
			added = append(added, s.Key)
		}
		return old == nil || !s.SameAs(old)
	})
	for _, s := range base.Services {
		// A file with an error may still hold it.
		if before[s.Key] != nil && !c.HasErrors() {
			removed = append(removed, s.Key)
		}
	}
	return changed, added, removed
}
