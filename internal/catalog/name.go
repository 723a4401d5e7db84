package catalog

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/internal/suggest"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// ParseName reads [[target/]cluster/]name. The parts that it lacks stay empty.
func ParseName(name string) (spec.Key, error) {
	parts := strings.Split(name, "/")
	if len(parts) > 3 || slices.Contains(parts, "") {
		return spec.Key{}, fmt.Errorf("%q is not a service's name; write it as [[target/]cluster/]name", name)
	}
	parts = append(make([]string, 3-len(parts)), parts...)
	return spec.Key{Target: parts[0], Cluster: parts[1], Name: parts[2]}, nil
}

// spellings returns the names that match a key, shortest first.
func spellings(k spec.Key) [3]string {
	return [3]string{k.Name, k.Cluster + "/" + k.Name, k.String()}
}

func withShortName(k spec.Key) spec.Key {
	k.Name = k.ShortName()
	return k
}

// Matching narrows c to every service that one of names matches. Without names it
// returns all of c.
func (c Catalog) Matching(names []string) (Catalog, error) { return c.named(names, false) }

// Exactly is Matching for a write: it refuses a name that matches several services.
func (c Catalog) Exactly(names []string) (Catalog, error) { return c.named(names, true) }

func (c Catalog) named(names []string, unique bool) (Catalog, error) {
	if len(names) == 0 {
		return c, nil
	}
	c.EarlierWaves = nil // they hold nothing that a person names
	index := c.index()
	chosen := map[spec.Key]bool{}
	var errs []error
	for _, name := range names {
		keys := index[name]
		switch {
		case len(keys) == 0:
			errs = append(errs, c.unknown(name))
		case len(keys) > 1 && unique:
			errs = append(errs, Ambiguous(name, keys))
		}
		for _, key := range keys {
			chosen[key] = true
		}
	}
	return c.filter(func(s *spec.Service) bool { return chosen[s.Key] }), errors.Join(errs...)
}

func (c Catalog) index() map[string][]spec.Key {
	index := map[string][]spec.Key{}
	for _, s := range c.Services {
		for _, name := range spellings(s.Key) {
			index[name] = append(index[name], s.Key)
		}
	}
	// A Task also goes by its name without "task:", unless that is a service's.
	short := map[string][]spec.Key{}
	for _, s := range c.Services {
		for _, name := range spellings(withShortName(s.Key)) {
			if index[name] == nil {
				short[name] = append(short[name], s.Key)
			}
		}
	}
	maps.Copy(index, short)
	return index
}

// Ambiguous returns the error for a name that matches all of keys.
func Ambiguous(name string, keys []spec.Key) error {
	full := make([]string, len(keys))
	for i, key := range keys {
		full[i] = key.String()
	}
	return fmt.Errorf("%q matches %d services; name one of %s", name, len(keys), strings.Join(full, ", "))
}

func (c Catalog) unknown(name string) error {
	where := c.Source.Name
	if selector := c.selector.String(); selector != "" {
		where += " with the labels " + selector
	}
	key, err := ParseName(name)
	if _, statErr := os.Stat(name); statErr == nil {
		return fmt.Errorf("no service in %s is named %q; to read the specs at that path, pass it to --specs", where, name)
	} else if err != nil {
		return err
	}
	// Suggest a name of the same form or, if only the cluster or target is wrong, the right one.
	var known, namesakes []string
	for _, s := range c.Services {
		spelled := spellings(s.Key)[strings.Count(name, "/")]
		known = append(known, spelled)
		if s.Key.ShortName() == key.ShortName() {
			namesakes = append(namesakes, spelled)
		}
	}
	if len(namesakes) > 0 {
		known = namesakes
	}
	slices.Sort(known)
	return fmt.Errorf("no service in %s is named %q; %s", where, name, suggest.For(name, slices.Compact(known)))
}

// Complete returns, for each service, its shortest name that begins with
// prefix and matches no other service.
func (c Catalog) Complete(prefix string) []string {
	index := c.index()
	var names []string
	for _, s := range c.Services {
		for _, name := range spellings(s.Key) {
			if len(index[name]) == 1 && strings.HasPrefix(name, prefix) {
				names = append(names, name)
				break
			}
		}
	}
	return names
}
