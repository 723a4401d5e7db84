package service

import (
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/lookup"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/verify"
)

// Parameters returns the target's SSM parameters. Its Tasks must go by the same values as its services.
func (t *Target) Parameters() *lookup.Cache { return t.parameters }

// Checker returns what checks the target's references, or nil.
func (t *Target) Checker() *verify.Checker { return t.checker }
