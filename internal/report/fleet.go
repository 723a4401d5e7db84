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
}
