package awsecs

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/ecsreconciler/ecsreconciler/internal/aws/awscall"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

// maxTaskPages bounds the reading of stopped tasks, which come a hundred to a page.
const maxTaskPages = 5

// Tasks reads the tasks of a client's account and region.
type Tasks Client

var _ reconcile.TaskReader = (*Tasks)(nil)

// Tasks returns a reader that shares the client's quotas.
func (c *Client) Tasks() *Tasks { return (*Tasks)(c) }

// StoppedTasks returns those of a service that ECS still has, or the first 500.
func (c *Tasks) StoppedTasks(ctx context.Context, service *reconcile.Service) ([]reconcile.StoppedTask, error) {
	var tasks []reconcile.StoppedTask
	in := &ecs.ListTasksInput{Cluster: &service.Cluster, ServiceName: &service.Name, DesiredStatus: types.DesiredStatusStopped}
	for range maxTaskPages {
		listed, err := awscall.Do(ctx, c.calls, awscall.Idempotent("ListTasks", c.buckets.tasks), c.api.ListTasks, in)
		if err != nil {
			return nil, err
		}
		if len(listed.TaskArns) > 0 {
			out, err := awscall.Do(ctx, c.calls, awscall.Idempotent("DescribeTasks", c.buckets.tasks), c.api.DescribeTasks,
				&ecs.DescribeTasksInput{Cluster: &service.Cluster, Tasks: listed.TaskArns})
			if err != nil {
				return nil, err
			}
			for i := range out.Tasks {
				tasks = append(tasks, stoppedTaskOf(&out.Tasks[i]))
			}
		}
		if in.NextToken = listed.NextToken; in.NextToken == nil {
			break
		}
	}
	return tasks, nil
}

func stoppedTaskOf(in *types.Task) reconcile.StoppedTask {
	task := reconcile.StoppedTask{
		Deployment: text(in.StartedBy), Revision: text(in.TaskDefinitionArn), CreatedAt: aws.ToTime(in.CreatedAt),
		StopCode: string(in.StopCode), Reason: text(in.StoppedReason),
	}
	for _, c := range in.Containers {
		container := reconcile.StoppedContainer{Name: text(c.Name), Reason: text(c.Reason)}
		if c.ExitCode != nil {
			container.ExitCode = new(int(*c.ExitCode))
		}
		task.Containers = append(task.Containers, container)
	}
	return task
}
