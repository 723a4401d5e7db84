package budget

import (
	"iter"
	"strings"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// Two changes are alike if they share a path, or one's path lies under the other's.

// AnyPath stands for a change whose paths are not known. It is like every other.
const AnyPath = ""

// Alike reports whether two changes are.
func Alike(a, b []string) bool {
	index := newChangeIndex()
	index.put(spec.Key{}, withoutTimes(a))
	like, _ := index.like(b, 1)
	return len(like) > 0
}

// A changeIndex finds the services that have a change like another, in a time that does
// not depend on how many services there are.
type changeIndex struct {
	paths  map[spec.Key]map[string]time.Time
	places map[place]*placeServices
}

// A place is a path, or everything that lies under it.
type place struct {
	path  string
	under bool
}

type placeServices struct {
	keys set
	// latest is the latest of their times.
	latest time.Time
}

func newChangeIndex() changeIndex {
	return changeIndex{map[spec.Key]map[string]time.Time{}, map[place]*placeServices{}}
}

// put replaces a service's paths, each of which may have a time. It returns those of its
// old paths that no service changes any more.
func (x changeIndex) put(key spec.Key, paths map[string]time.Time) (ended []string) {
	var left []place
	for path := range x.paths[key] {
		for p := range placesOf(path, true) {
			delete(x.places[p].keys, key)
			left = append(left, p)
		}
	}
	if delete(x.paths, key); len(paths) > 0 {
		x.paths[key] = paths
	}
	for path, t := range paths {
		for p := range placesOf(path, true) {
			if x.places[p] == nil {
				x.places[p] = &placeServices{keys: set{}}
			}
			x.places[p].keys[key], x.places[p].latest = true, later(x.places[p].latest, t)
		}
	}
	for _, p := range left {
		if services := x.places[p]; services != nil && len(services.keys) == 0 {
			if delete(x.places, p); !p.under {
				ended = append(ended, p.path)
			}
		}
	}
	return ended
}

// like returns the services whose changes are like one of some paths, and the latest of their
// times. It returns no more than limit services.
func (x changeIndex) like(paths []string, limit int) (keys set, latest time.Time) {
	if len(x.paths) == 0 {
		return nil, latest
	}
	keys = set{}
	add := func(p place) {
		services := x.places[p]
		if services == nil {
			return
		}
		latest = later(latest, services.latest)
		for key := range services.keys {
			if len(keys) == limit {
				return
			}
			keys[key] = true
		}
	}
	for _, path := range paths {
		add(place{path, true})
		for p := range placesOf(path, false) {
			add(p)
		}
	}
	return keys, latest
}

// placesOf yields a path, and then each path above it with under set as given.
func placesOf(path string, under bool) iter.Seq[place] {
	return func(yield func(place) bool) {
		for more := yield(place{path: path}); more && path != AnyPath; more = yield(place{path, under}) {
			path = path[:max(0, strings.LastIndexByte(path, '.'))]
		}
	}
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
