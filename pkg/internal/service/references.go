package service

import (
	"context"
	"fmt"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/verify"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// A change is not rolled out while something that it newly refers to is missing. Its references
// are checked when it is first seen, and again before it starts. So one that waits costs no calls.

// referencesMaxAge is how old a check may be that holds a change, or lets it start.
const referencesMaxAge = time.Minute

// checkedReferences are those of one request, on top of one live revision.
type checkedReferences struct {
	request, liveARN string
	at               time.Time
	// missing is empty if nothing is. unchecked has a warning for each kind that could not be checked.
	missing   string
	unchecked []string
}

// anyReferenceMissing is for a plan that verifies every service.
func anyReferenceMissing(f facts) (status.Verdict, *need) {
	if f.verification != verify.All {
		return notApplicable, nil
	}
	return f.missingReference("no new task can start")
}

// newReferenceMissing is for a change that nothing else rules out.
func newReferenceMissing(f facts) (status.Verdict, *need) {
	if f.verification != verify.Changes || (f.ObserveOnly || f.Manual) && !f.Planning {
		return notApplicable, nil
	}
	return f.missingReference("the change waits")
}

func (f facts) missingReference(consequence string) (status.Verdict, *need) {
	switch c := f.references; {
	case c == nil, c.request != f.live.RequestHash, c.liveARN != f.live.ARN, f.hasSlot && f.notBefore.Sub(c.at) > referencesMaxAge:
		return notApplicable, &need{references: true}
	case c.missing == "":
		return notApplicable, nil
	default:
		return status.Because(status.MissingReference, "%s; %s until that is created or corrected", c.missing, consequence), nil
	}
}

// referenceWarnings says what a plan that verifies every service could not.
func (f facts) referenceWarnings() []string {
	if f.verification != verify.All || f.references == nil {
		return nil
	}
	return f.references.unchecked
}

func (p *pass) verification() verify.Extent {
	switch extent := p.target.Verification; {
	case p.target.checker == nil:
		return verify.Nothing
	case extent == verify.All && !p.Planning:
		return verify.Changes
	default:
		return extent
	}
}

// expireReferences has what was missing checked again. A check of every reference serves one pass.
func (p *pass) expireReferences() {
	if c := p.memory.references; c != nil && (p.target.Verification == verify.All || c.missing != "" && time.Since(c.at) >= referencesMaxAge) {
		p.memory.references = nil
	}
}

// recheckAt returns when a verdict may change with nothing in ECS or git to show it, or zero.
func (p *pass) recheckAt(v status.Verdict) time.Time {
	if v.Code != status.MissingReference {
		return time.Time{}
	}
	return p.memory.references.at.Add(referencesMaxAge)
}

func (p *pass) checkReferences(ctx context.Context) error {
	live := p.facts.liveIfRead()
	request, scope := live.Request(p.Spec), taskdef.ScopeOf(live.ARN)
	refs := verify.Introduced(request, live.Definition, scope)
	if p.facts.verification == verify.All {
		refs = verify.References(request, scope)
	}
	result, err := p.target.checker.Check(ctx, refs)
	if err != nil {
		return err
	}
	checked := &checkedReferences{request: live.RequestHash, liveARN: live.ARN, at: time.Now(), missing: result.WhatIsMissing()}
	var kinds []ecsapi.ResourceKind
	for _, unknown := range result.Unknown {
		if slices.Contains(kinds, unknown.Kind) {
			continue
		}
		kinds = append(kinds, unknown.Kind)
		if err := p.facts.hideValues(unknown.Err); p.facts.verification == verify.All {
			checked.unchecked = append(checked.unchecked, fmt.Sprintf("not every %s could be checked: %v", unknown.Kind, err))
		} else if _, warned := p.target.warnedOfUnchecked.LoadOrStore(unknown.Kind, true); !warned {
			p.log().Warn(fmt.Sprintf("cannot tell whether a new %s exists, so the change goes ahead", unknown.Kind), zap.Error(err))
		}
	}
	p.memory.references = checked
	return nil
}
