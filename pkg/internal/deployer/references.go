package deployer

import (
	"context"
	"fmt"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/verify"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// checkReferences fails if a definition newly refers to something that is known to be missing.
func (d *Deployer) checkReferences(ctx context.Context, live *revision.Revision, def taskdef.Definition) error {
	if d.Checker == nil {
		return nil
	}
	result, err := d.Checker.Check(ctx, verify.Introduced(def, live.Definition, taskdef.ScopeOf(live.ARN)))
	if err != nil {
		return err
	}
	if len(result.Missing) > 0 {
		return failedError{fmt.Errorf("%s; create or correct that, and run this again", result.WhatIsMissing())}
	}
	warned := map[ecsapi.ResourceKind]bool{}
	for _, unknown := range result.Unknown {
		if !warned[unknown.Kind] {
			warned[unknown.Kind] = true
			d.warn("cannot tell whether a new %s exists, so this goes ahead: %v", unknown.Kind, status.HideValues(unknown.Err, def))
		}
	}
	return nil
}
