package ecsapi

import "errors"

// The kinds of error that a client tells apart. Package reconcile says which call returns each.
var (
	ErrNotFound  = errors.New("no such task definition")
	ErrNoHistory = errors.New("no service-deployment history")
	ErrRefused   = errors.New("ECS refused the request")
	ErrDenied    = errors.New("access denied")
)

// MayHaveTakenEffect reports whether a write that returned err failed in a way
// that leaves its result unknown, as a lost reply does.
func MayHaveTakenEffect(err error) bool {
	return err != nil && !errors.Is(err, ErrRefused) && !errors.Is(err, ErrDenied)
}
