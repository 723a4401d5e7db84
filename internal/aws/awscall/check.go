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

// WithOption returns a method of an SDK client that is always called with an option, such as another region.
func WithOption[In, Out, SDKOption any](send func(context.Context, In, ...SDKOption) (Out, error), option SDKOption) func(context.Context, In, ...SDKOption) (Out, error) {
	return func(ctx context.Context, in In, _ ...SDKOption) (Out, error) { return send(ctx, in, option) }
}
