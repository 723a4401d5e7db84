package targets

import (
	"context"

	"github.com/ecsreconciler/ecsreconciler/internal/aws/awsecr"
	"github.com/ecsreconciler/ecsreconciler/internal/aws/awsecs"
	"github.com/ecsreconciler/ecsreconciler/internal/aws/awsiam"
	"github.com/ecsreconciler/ecsreconciler/internal/aws/awslogs"
	"github.com/ecsreconciler/ecsreconciler/internal/aws/awssecretsmanager"
	"github.com/ecsreconciler/ecsreconciler/internal/aws/awsssm"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

// FullClient returns a client that can also read stopped tasks and SSM parameters, check
// references and update schedules. All its calls use the ECS client's credentials and endpoint.
func FullClient(client *awsecs.Client, apiShare float64) reconcile.ECS {
	session := client.Session()
	parameters := awsssm.New(session, apiShare)
	return struct {
		*awsecs.Client
		reconcile.TaskReader
		reconcile.ParameterReader
		reconcile.ScheduleClient
		reconcile.ResourceChecker
	}{client, client.Tasks(), parameters, NewSchedules(client, apiShare), checkers{
		reconcile.ResourceImage:     awsecr.New(session, apiShare),
		reconcile.ResourceSecret:    awssecretsmanager.New(session, apiShare),
		reconcile.ResourceParameter: parameters,
		reconcile.ResourceRole:      awsiam.New(session, apiShare),
		reconcile.ResourceLogGroup:  awslogs.New(session, apiShare),
	}}
}

type checkers map[reconcile.ResourceKind]reconcile.ResourceChecker

func (c checkers) CheckResources(ctx context.Context, resources []reconcile.Resource) []error {
	return c[resources[0].Kind].CheckResources(ctx, resources)
}
