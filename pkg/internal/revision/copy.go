package revision

import "github.com/ecsreconciler/ecsreconciler/pkg/taskdef"

// Commit returns the commit of r's spec, or "" if r is not ours. Deployers copy the tag.
func (r *Revision) Commit() string {
	if !r.RegisteredByReconciler {
		return ""
	}
	return r.Tags[tagCommit]
}

// Diff returns what would turn r into a definition, in any field.
func (r *Revision) Diff(to taskdef.Definition) []taskdef.Change {
	return taskdef.Diff(r.canonical(), taskdef.Normalize(to, taskdef.ScopeOf(r.ARN)))
}
