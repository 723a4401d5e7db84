package verify

import (
	"fmt"
	"strings"
)

// A Result has the references that were not found to be present.
type Result struct{ Missing, Unknown []Finding }

// A Finding is what came of checking a reference. Err may quote the resource's name.
type Finding struct {
	Reference
	Err error
}

// WhatIsMissing names the first few missing references, and counts the rest:
//
//	the role web does not exist (task.taskRoleArn), and the parameter at containers.web.secrets.KEY does not exist
func (r Result) WhatIsMissing() string {
	const shown = 3
	var clauses []string
	for _, f := range r.Missing[:min(shown, len(r.Missing))] {
		if f.Shown == "" {
			clauses = append(clauses, fmt.Sprintf("the %s at %s %v", f.Kind, f.Path, f.Err))
		} else {
			clauses = append(clauses, fmt.Sprintf("the %s %s %v (%s)", f.Kind, f.Shown, f.Err, f.Path))
		}
	}
	if more := len(r.Missing) - shown; more > 0 {
		clauses = append(clauses, fmt.Sprint(more, " more cannot be found"))
	}
	return strings.Join(clauses, ", and ")
}
