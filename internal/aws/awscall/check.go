package awscall

import (
	"context"
	"errors"

	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

// CheckEach checks resources one at a time. Once a call has hung, the rest get its error.
func CheckEach(ctx context.Context, resources []reconcile.Resource, check func(context.Context, reconcile.Resource) error) []error {
	errs := make([]error, len(resources))
	for i, r := range resources {
		if i > 0 && errors.Is(errs[i-1], context.DeadlineExceeded) {
			errs[i] = errs[i-1]
		} else {
			errs[i] = check(ctx, r)
		}
	}
	return errs
}
