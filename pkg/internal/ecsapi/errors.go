package ecsapi

import (
	"errors"
	"fmt"
)

// The kinds of error that a client tells apart. Package reconcile says which call returns each.
var (
	ErrNotFound  = errors.New("no such task definition")
	ErrNoHistory = errors.New("no service-deployment history")
	ErrRefused   = errors.New("ECS refused the request")
	ErrDenied    = errors.New("access denied")
	// ErrCredentials is also ErrDenied.
	ErrCredentials = fmt.Errorf("%w: no valid credentials", ErrDenied)
	// ErrNotConnected is also ErrDenied.
	ErrNotConnected = fmt.Errorf("%w: not connected", ErrDenied)
)

// MayHaveTakenEffect reports whether a write that returned err failed in a way
// that leaves its result unknown, as a lost reply does.
func MayHaveTakenEffect(err error) bool {
	return err != nil && !errors.Is(err, ErrRefused) && !errors.Is(err, ErrDenied)
}

// LacksPermission reports whether a policy denied a call. Unlike credentials that have
// expired, that will not pass by itself.
func LacksPermission(err error) bool {
	return errors.Is(err, ErrDenied) && !errors.Is(err, ErrCredentials)
}
