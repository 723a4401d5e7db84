package report

import (
	"slices"

	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// A Base is the version of the specs that a plan was narrowed by.
type Base struct {
	// Added and Removed are sorted.
	Added, Removed []spec.Key
	// Unchanged counts the services that were not checked.
	Unchanged int
}

// AwaitsCreation reports whether a service is missing because its spec is new. The same pull
// request may well create it, so that is no error.
func (f Fleet) AwaitsCreation(s *reconcile.Status) bool {
	if f.Base == nil || s.State != reconcile.Missing {
		return false
	}
	_, added := slices.BinarySearchFunc(f.Base.Added, s.Key, spec.Key.Compare)
	return added
}

// A keyList is some services under a title.
type keyList struct {
	title string
	keys  []spec.Key
}

// lists returns those of the added and the removed specs that are not empty. b may be nil.
func (b *Base) lists() []keyList {
	if b == nil {
		return nil
	}
	lists := []keyList{{"Added", b.Added}, {"No longer managed", b.Removed}}
	return slices.DeleteFunc(lists, func(l keyList) bool { return len(l.keys) == 0 })
}

func (l keyList) names() []string {
	names := make([]string, len(l.keys))
	for i, key := range l.keys {
		names[i] = Name(key)
	}
	return names
}

// summary returns the end of a plan's summary. reported counts the plan's services and errors.
func (b *Base) summary(reported int) string {
	var line string
	if reported == 0 && len(b.Removed) == 0 {
		line = " No spec differs from the base."
	}
	if len(b.Removed) > 0 {
		line += " " + Count(len(b.Removed), "spec") + " removed."
	}
	if b.Unchanged > 0 {
		line += " Not checked: " + Count(b.Unchanged, "unchanged service") + "."
	}
	return line
}
