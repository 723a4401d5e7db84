package awsecs

import (
	"slices"

	"github.com/ecsreconciler/ecsreconciler/internal/aws/awscall"
)

var temporaryCodes = []string{"ServiceNotFoundException", "ServiceNotActiveException", "ClusterNotFoundException", "ConflictException"}

// isTemporary reports whether a call failed because of the state that ECS was
// in, and not because the request is wrong. The next read shows what happened.
func isTemporary(err error) bool {
	return isConcurrentRegistration(err) || slices.Contains(temporaryCodes, awscall.Code(err))
}

// isConcurrentRegistration reports whether another registration in the same
// family got in the way.
func isConcurrentRegistration(err error) bool {
	return awscall.MessageContains(err, "Too many concurrent attempts")
}
