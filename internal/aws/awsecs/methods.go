package awsecs

import (
	"github.com/aws/aws-sdk-go-v2/service/ecs"

	"github.com/ecsreconciler/ecsreconciler/internal/aws/awscall"
)

type methods struct {
	CreateService            awscall.Method[ecs.CreateServiceInput, ecs.CreateServiceOutput, ecs.Options]
	DeregisterTaskDefinition awscall.Method[ecs.DeregisterTaskDefinitionInput, ecs.DeregisterTaskDefinitionOutput, ecs.Options]
	DescribeClusters         awscall.Method[ecs.DescribeClustersInput, ecs.DescribeClustersOutput, ecs.Options]
	DescribeServiceRevisions awscall.Method[ecs.DescribeServiceRevisionsInput, ecs.DescribeServiceRevisionsOutput, ecs.Options]
	DescribeServices         awscall.Method[ecs.DescribeServicesInput, ecs.DescribeServicesOutput, ecs.Options]
	DescribeTaskDefinition   awscall.Method[ecs.DescribeTaskDefinitionInput, ecs.DescribeTaskDefinitionOutput, ecs.Options]
	DescribeTasks            awscall.Method[ecs.DescribeTasksInput, ecs.DescribeTasksOutput, ecs.Options]
	ListServiceDeployments   awscall.Method[ecs.ListServiceDeploymentsInput, ecs.ListServiceDeploymentsOutput, ecs.Options]
	ListServices             awscall.Method[ecs.ListServicesInput, ecs.ListServicesOutput, ecs.Options]
	ListTasks                awscall.Method[ecs.ListTasksInput, ecs.ListTasksOutput, ecs.Options]
	RegisterTaskDefinition   awscall.Method[ecs.RegisterTaskDefinitionInput, ecs.RegisterTaskDefinitionOutput, ecs.Options]
	RunTask                  awscall.Method[ecs.RunTaskInput, ecs.RunTaskOutput, ecs.Options]
	TagResource              awscall.Method[ecs.TagResourceInput, ecs.TagResourceOutput, ecs.Options]
	UntagResource            awscall.Method[ecs.UntagResourceInput, ecs.UntagResourceOutput, ecs.Options]
	UpdateService            awscall.Method[ecs.UpdateServiceInput, ecs.UpdateServiceOutput, ecs.Options]
}

func methodsOf(sdk *ecs.Client) methods {
	return methods{
		CreateService:            sdk.CreateService,
		DeregisterTaskDefinition: sdk.DeregisterTaskDefinition,
		DescribeClusters:         sdk.DescribeClusters,
		DescribeServiceRevisions: sdk.DescribeServiceRevisions,
		DescribeServices:         sdk.DescribeServices,
		DescribeTaskDefinition:   sdk.DescribeTaskDefinition,
		DescribeTasks:            sdk.DescribeTasks,
		ListServiceDeployments:   sdk.ListServiceDeployments,
		ListServices:             sdk.ListServices,
		ListTasks:                sdk.ListTasks,
		RegisterTaskDefinition:   sdk.RegisterTaskDefinition,
		RunTask:                  sdk.RunTask,
		TagResource:              sdk.TagResource,
		UntagResource:            sdk.UntagResource,
		UpdateService:            sdk.UpdateService,
	}
}
