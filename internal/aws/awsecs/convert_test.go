package awsecs

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
)

func TestTheLiveRevision(t *testing.T) {
	const prefix = "arn:aws:ecs:us-east-1:123456789012:task-definition/"
	created := time.Unix(1e9, 0)
	for _, c := range []struct {
		name            string
		change          func(*types.Service, *types.Deployment)
		revision, state string
	}{
		{"is the primary's, which a rollback changes first", func(_ *types.Service, d *types.Deployment) { d.UpdatedAt = new(created.Add(time.Hour)) }, "web:1", "IN_PROGRESS"},
		{"of a service that was just created", func(_ *types.Service, d *types.Deployment) { d.PendingCount = 0 }, "web:1", "IN_PROGRESS"},
		{"of one that has started a task", func(s *types.Service, _ *types.Deployment) { s.Events = []types.ServiceEvent{{}} }, "web:1", "IN_PROGRESS"},
		{"is the service's where there is no rolloutState", func(_ *types.Service, d *types.Deployment) { d.RolloutState = "" }, "web:2", ""},
		{"or where nothing ever updates it", func(*types.Service, *types.Deployment) {}, "web:2", ""},
		{"is not that of a task set left over from another controller", func(s *types.Service, d *types.Deployment) {
			d.PendingCount, s.TaskSets = 0, []types.TaskSet{{Status: new("PRIMARY"), TaskDefinition: new(prefix + "web:3")}}
		}, "web:1", "IN_PROGRESS"},
		{"is the primary task set's", func(s *types.Service, _ *types.Deployment) {
			s.DeploymentController = &types.DeploymentController{Type: "CODE_DEPLOY"}
			s.TaskSets = []types.TaskSet{{Status: new("ACTIVE"), TaskDefinition: new(prefix + "web:4")}, {Status: new("PRIMARY"), TaskDefinition: new(prefix + "web:3")}}
		}, "web:3", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := &types.Service{
				ServiceArn: new("arn:aws:ecs:us-east-1:123456789012:service/prod/web"), TaskDefinition: new("web:2"), CreatedAt: &created,
				Deployments: []types.Deployment{{
					Status: new("PRIMARY"), TaskDefinition: new(prefix + "web:1"), RolloutState: "IN_PROGRESS", PendingCount: 2, CreatedAt: &created, UpdatedAt: &created,
				}},
			}
			c.change(s, &s.Deployments[0])
			if got := serviceOf("prod", s).Deployments[0]; got.Revision != prefix+c.revision || got.State != c.state {
				t.Errorf("got %s, %q; want %s, %q", got.Revision, got.State, c.revision, c.state)
			}
		})
	}
}
