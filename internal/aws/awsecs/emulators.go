package awsecs

// This file has the allowances for emulators of ECS, where they differ from it.

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/ecsreconciler/ecsreconciler/internal/aws/awscall"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// hasFrozenRolloutState recognizes an emulator, such as moto, that gives a
// service's first deployment a rolloutState and never touches it again. ECS cannot
// get a task or a result without logging an event and updating the deployment.
func hasFrozenRolloutState(in *types.Service) bool {
	if len(in.Deployments) != 1 || len(in.Events) > 0 {
		return false
	}
	d := in.Deployments[0]
	created := aws.ToTime(cmp.Or(in.CreatedAt, d.CreatedAt))
	return d.UpdatedAt != nil && d.UpdatedAt.Sub(created).Abs() < 100*time.Millisecond &&
		(d.RolloutState == types.DeploymentRolloutStateCompleted || d.RolloutState == types.DeploymentRolloutStateInProgress && d.PendingCount > 0)
}

// settingsOf leaves out a frozen deployment, which keeps the settings that the service began with.
func settingsOf(in *types.Service) taskdef.Settings {
	if hasFrozenRolloutState(in) {
		service := *in
		service.Deployments, in = nil, &service
	}
	return taskdef.SettingsOf(in)
}

// revisionARN expands family:number, which an emulator may echo as it was sent.
func revisionARN(ref, serviceARN string) string {
	scope, err := arn.Parse(serviceARN)
	if err != nil || arn.IsARN(ref) || !strings.Contains(ref, ":") {
		return ref
	}
	scope.Resource = "task-definition/" + ref
	return scope.String()
}

// isUnimplemented reports whether the endpoint lacks an operation. Some emulators
// say so with a bare HTTP 500, where ECS would name an error; that counts only if
// the operation has never worked.
func isUnimplemented(err error, hasWorked bool) bool {
	code, status := awscall.Code(err), awscall.HTTPStatus(err)
	return slices.Contains([]string{"UnknownOperationException", "InvalidAction", "NotImplemented"}, code) ||
		status == http.StatusNotImplemented ||
		status == http.StatusInternalServerError && (code == "HTTP500" || code == "UnknownError") && !hasWorked
}
