package reconcile

import (
	"context"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/deployer"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// A History is a service's latest deployments. Its fields are those of [deployer.History]:
//
//	Deployments  []HistoryEntry  // newest first
//	Warning      string          // why some may be missing, if ECS's history was denied or incomplete
type History = deployer.History

// A HistoryEntry is one deployment, by anyone. It holds no value but images. Its fields
// are those of [deployer.HistoryEntry]:
//
//	Time      time.Time
//	Revision  string           // family:number
//	By        string           // who registered the revision
//	Commit    string           // of its spec, if we registered it
//	Result    DeploymentResult
//	Reason    string           // why it failed
//	Images    []taskdef.Image
//	Previous  string           // the revision that it replaced, if that is known
//	Paths     []string         // where the two differ
type HistoryEntry = deployer.HistoryEntry

// A DeploymentResult is what came of a deployment.
type DeploymentResult = deployer.Result

// The results.
const (
	ResultInProgress DeploymentResult = deployer.InProgress
	ResultSucceeded  DeploymentResult = deployer.Succeeded
	ResultSuperseded DeploymentResult = deployer.Superseded
	ResultFailed     DeploymentResult = deployer.Failed // and it stayed the service's target
	ResultRolledBack DeploymentResult = deployer.RolledBack
)

// History reads up to limit of a service's latest deployments from ECS. The service needs no
// spec. Nothing is cached: it takes about three calls, and one for each revision.
func (r *Reconciler) History(ctx context.Context, key spec.Key, limit int) (History, error) {
	d, err := r.newDeployer(key, nil)
	if err != nil {
		return History{}, err
	}
	return d.History(ctx, limit)
}
