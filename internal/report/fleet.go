// Package report presents statuses as text, JSON and Markdown.
package report

import (
	"github.com/ecsreconciler/ecsreconciler/internal/sourcestatus"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

// A Fleet is everything there is to say about the managed services at one moment.
type Fleet struct {
	Source   sourcestatus.Status
	Services []reconcile.Status
	Stats    reconcile.Stats
	// Base is nil unless Services are only those whose specs differ from another version's.
	Base *Base
	// OnlyNamed says that Services are only those that a person named.
	OnlyNamed bool
}

// OnlyNamedNote is what a plan of named services says about the others.
const OnlyNamedNote = "This plan did not look at the other services, so it cannot show a halt or an earlier wave that they cause. Run `ecsreconciler plan` without names for that."
