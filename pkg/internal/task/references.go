package task

import (
	"context"
	"fmt"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/verify"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// A Task has no health check, so a mistyped secret would show only at its next run. What a
// change newly refers to is checked just before it is registered, and in a plan.

// missingLasts is how long a reference that was missing goes unchecked.
const missingLasts = time.Minute

// canVerify is false for a new family that follows no service, since nothing then says which account it is in.
func (p *pass) canVerify() bool {
	return p.target.Checker != nil && p.target.Verification != verify.Nothing && p.next.ARN != ""
}

func (p *pass) verifyNewReferences(ctx context.Context, w write) error {
	if !p.canVerify() {
		return nil
	}
	result, err := p.target.Checker.Check(ctx, verify.Introduced(revision.Request(w.spec, p.next), p.next.Definition, taskdef.ScopeOf(p.next.ARN)))
	if len(result.Missing) > 0 {
		verdict := status.Because(status.MissingReference, "%s; the change waits until that is created or corrected", result.WhatIsMissing())
		p.memory.writes.blocked[w.id], p.result.PendingRollout = blockedWrite{verdict, time.Now().Add(missingLasts)}, nil
	}
	return err
}

// verifyAllReferences is for a plan that verifies everything.
func (p *pass) verifyAllReferences(ctx context.Context) error {
	if !p.canVerify() || !p.Planning || p.target.Verification != verify.All {
		return nil
	}
	result, err := p.target.Checker.Check(ctx, verify.References(revision.Request(p.withImages, p.next), taskdef.ScopeOf(p.next.ARN)))
	if p.missingReferences = result.WhatIsMissing(); len(result.Unknown) > 0 {
		unknown := result.Unknown[0]
		p.result.Warnings = append(p.result.Warnings, fmt.Sprintf("not every %s could be checked: %v", unknown.Kind, p.hideValues(unknown.Err)))
	}
	return err
}

func anyReferenceMissing(f facts) status.Verdict {
	if f.missingReferences == "" {
		return notApplicable
	}
	return status.Because(status.MissingReference, "%s; the task cannot start until that is created or corrected", f.missingReferences)
}
