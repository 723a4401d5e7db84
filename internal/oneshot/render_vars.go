package oneshot

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/internal/catalog"
	"github.com/ecsreconciler/ecsreconciler/internal/suggest"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// withVars gives each lookup its value from a --var flag. A service that lacks one comes back
// invalid, and its errors are among the problems.
func withVars(found catalog.Catalog, flags []string) (resolved []*spec.Service, problems []spec.Problem, err error) {
	values, err := parseVars(flags, found)
	if err != nil {
		return nil, nil, err
	}
	for _, s := range found.Services {
		s = s.Resolve(func(v spec.Variable) (string, error) {
			if value, ok := values[v.Name]; ok {
				return value, nil
			}
			return "", fmt.Errorf("is in the SSM parameter %s, and render does not call AWS; add --var %s=VALUE", v.Parameter, v.Name)
		})
		resolved, problems = append(resolved, s), append(problems, s.Problems...)
	}
	return resolved, problems, nil
}

// parseVars returns each value by its variable, which one of the services must look up.
func parseVars(flags []string, found catalog.Catalog) (map[string]string, error) {
	var lookups []string
	for _, s := range found.Services {
		for _, v := range s.Lookups {
			lookups = append(lookups, v.Name)
		}
	}
	slices.Sort(lookups)
	// A spec with an error may have any lookup, and that error is the one to report.
	allKnown := !found.HasErrors() && !slices.ContainsFunc(found.Services, (*spec.Service).Invalid)

	values := map[string]string{}
	for _, flag := range flags {
		name, value, ok := strings.Cut(flag, "=")
		switch earlier, repeated := values[name]; {
		case !ok:
			return nil, errors.New("--var: write it as NAME=VALUE")
		case allKnown && len(lookups) == 0:
			return nil, errors.New("--var: no variable of these services comes from SSM; set the others in spec.vars")
		case allKnown && !slices.Contains(lookups, name):
			return nil, fmt.Errorf("--var: no variable %q comes from SSM; %s", name, suggest.For(name, slices.Compact(lookups)))
		case repeated && earlier != value:
			return nil, fmt.Errorf("--var: the variable %q has two values; give one", name)
		}
		values[name] = value
	}
	return values, nil
}
