package revision

import (
	"cmp"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// `deploy --with-spec` registers the spec with new images, and not with those of the live revision.
// The result is ours, but unlike a rollout of ours it is lost if it is overwritten, so a tag tells it apart (S2).
const tagDeploy = TagPrefix + "deploy"

// IsDeploy reports whether `deploy --with-spec` registered r.
func (r *Revision) IsDeploy() bool { return r.RegisteredByReconciler && r.Tags[tagDeploy] != "" }

// Edited returns c with an edit to the external fields of what would be registered on top of it.
// Its drift stays as it is.
func (c *Compared) Edited(s *spec.Service, edit func(taskdef.Definition) taskdef.Definition) *Compared {
	edited, comparison := *c, *c.comparison
	comparison.edited = edit(Request(s, c.Revision))
	comparison.RequestHash = taskdef.Normalize(comparison.edited, taskdef.ScopeOf(c.ARN)).Hash()
	comparison.Problems = s.Check(comparison.edited, c.Definition)
	edited.comparison = &comparison
	return &edited
}

// Request returns what to register for s on top of c.
func (c *Compared) Request(s *spec.Service) taskdef.Definition {
	return cmp.Or(c.edited, Request(s, c.Revision))
}

func (c *Compared) deployTagValue() string {
	if c.edited == (taskdef.Definition{}) {
		return ""
	}
	return "true"
}
