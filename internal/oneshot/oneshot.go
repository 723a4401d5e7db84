// Package oneshot does the work of the commands that run once and end, such as
// plan, apply and deploy.
package oneshot

import "errors"

// ErrChanges is returned by a plan that has printed changes.
var ErrChanges = errors.New("there are changes")

// The formats of a result.
const (
	Text     = "text"
	JSON     = "json"
	Markdown = "markdown"
	GitHub   = "github"
)
