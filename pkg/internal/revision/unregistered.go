package revision

import "github.com/ecsreconciler/ecsreconciler/pkg/spec"

// CompareUnregistered is [Store.Compare] for content that ECS does not have, such as a revision with
// another image put in. The result is for [Registration.From]. Its ARN only gives the account and region.
func CompareUnregistered(r *Revision, with *spec.Service) *Compared {
	return &Compared{Revision: r, comparison: compare(with, r)}
}
