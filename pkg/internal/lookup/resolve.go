package lookup

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// Resolved is a spec with the values that the cache had for it.
type Resolved struct {
	// Spec is invalid if a parameter is missing or a SecureString, or has never been read.
	Spec *spec.Service
	// ReadAt is when the oldest value was read. It is zero if one has never been.
	ReadAt time.Time
	// Err is why the last read of a parameter failed, if one did.
	Err error

	declared *spec.Service
	answers  map[string]answer
}

// Resolve makes no call. Spec is the same pointer as in last, unless s or a parameter has changed.
func (c *Cache) Resolve(s *spec.Service, last *Resolved) *Resolved {
	r := &Resolved{ReadAt: time.Now(), declared: s, answers: map[string]answer{}}
	c.mu.Lock()
	for _, v := range s.Lookups {
		reading := c.readings[v.Parameter]
		if !reading.readAt.IsZero() {
			r.answers[v.Parameter] = reading.answer
		}
		if reading.readAt.Before(r.ReadAt) {
			r.ReadAt = reading.readAt
		}
		if reading.err != nil {
			r.Err = cmp.Or(r.Err, fmt.Errorf("cannot read the SSM parameter %s: %w", v.Parameter, reading.err))
		}
	}
	c.mu.Unlock()

	if last != nil && last.declared == s && maps.Equal(last.answers, r.answers) {
		r.Spec = last.Spec
	} else {
		r.Spec = s.Resolve(r.value)
	}
	return r
}

func (r *Resolved) value(v spec.Variable) (string, error) {
	switch a, known := r.answers[v.Parameter]; {
	case !known:
		return "", fmt.Errorf("the SSM parameter %s has not been read", v.Parameter)
	case !a.exists:
		return "", fmt.Errorf("the target %q has no SSM parameter %s; create it, or correct the name", r.declared.Key.Target, v.Parameter)
	case a.Secure:
		return "", fmt.Errorf("the SSM parameter %s is a SecureString, and anyone who can read the task definition would see its value; name it under secrets instead", v.Parameter)
	default:
		return a.Value, nil
	}
}

// ChangedSince returns each parameter whose value is not what it was in last, with its version.
func (r *Resolved) ChangedSince(last *Resolved) []string {
	if last == nil || r.Spec == last.Spec {
		return nil
	}
	var changed []string
	for name, now := range r.answers {
		if before, known := last.answers[name]; known && now.exists && now.Value != before.Value {
			changed = append(changed, fmt.Sprintf("%s (version %d)", name, now.Version))
		}
	}
	slices.Sort(changed)
	return changed
}
