package service

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
)

// A spec with lookups is given its values at the start of each pass. A cached value may show
// drift, but is read again before it causes a write.
//
// If a parameter has never been read, the rules see an invalid spec, so the service's rollout is
// still followed and its failure still counts. Only the pass's result says that it is an error.

// resolveLookups gives the pass the spec with the values that are cached.
func (p *pass) resolveLookups() {
	p.lookups = p.target.parameters.Resolve(p.declared, p.memory.lookups)
	if changed := p.lookups.ChangedSince(p.memory.lookups); len(changed) > 0 {
		p.log().Info("an SSM parameter has a new value", zap.Strings("parameters", changed))
	}
	p.Spec, p.memory.lookups = p.lookups.Spec, p.lookups
	// The spec is as old as its oldest part (S8, S11).
	if p.FetchedAt = p.sourceFetchedAt; p.lookups.ReadAt.Before(p.FetchedAt) {
		p.FetchedAt = p.lookups.ReadAt
	}
}

// readLookupsBefore reports whether an action must be decided on again, because the values
// behind it were from before this pass. Putting a deploy back (S2) does not wait for SSM. Nor
// does cleaning up, once SSM has been tried: CI would clone a revision that had failed.
func (p *pass) readLookupsBefore(ctx context.Context, a action) (decideAgain bool, err error) {
	switch {
	case p.lookups == nil, !p.lookups.ReadAt.Before(p.startedAt), a.purpose == forRestore, a.purpose == forCleanup && p.lookupsTried:
		return false, nil
	case p.lookupsTried:
		return false, cmp.Or(p.lookups.Err, status.ErrInternal)
	}
	p.target.parameters.ReadSince(ctx, p.declared, p.startedAt)
	p.lookupsTried = true
	p.resolveLookups()
	p.noteSpec()
	if service, ok := history.AsLive(p.service); ok {
		p.noteService(service)
	}
	return true, nil
}

// lookupError returns why the spec lacks a value, or one as fresh as a later wave needs, if
// that is for want of an answer from SSM.
func (p *pass) lookupError() error {
	if p.lookups == nil || !p.lookups.ReadAt.IsZero() && !p.lookups.ReadAt.Before(p.LookupsSince) {
		return nil
	}
	return p.lookups.Err
}

// lookupWarning says that the values are old, if they are.
func (f facts) lookupWarning() []string {
	if f.lookups == nil || f.lookups.Err == nil {
		return nil
	}
	return []string{fmt.Sprintf("%v; until then it is compared with the value of %s, and no change is rolled out", f.lookups.Err, f.lookups.ReadAt.UTC().Format(time.RFC3339))}
}

// parametersOfDrift names the parameters behind the fields that differ, since those can change without a commit.
func (f facts) parametersOfDrift() string {
	if f.lookups == nil {
		return ""
	}
	var names []string
	for _, change := range slices.Concat(f.live.Changes(), f.settings.changes) {
		for _, v := range f.Spec.VariablesAt(change.Path) {
			if v.Parameter != "" && !slices.Contains(names, v.Parameter) {
				names = append(names, v.Parameter)
			}
		}
	}
	if len(names) == 0 {
		return ""
	}
	return ", with values from SSM (" + status.List(names) + ")"
}
