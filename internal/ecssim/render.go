package ecssim

import (
	"slices"
	"strings"
)

// The JSON shapes of a service. They are structs because DescribeServices is the
// call that a reconciler makes most.

type serviceJSON struct {
	ServiceArn               string             `json:"serviceArn"`
	ServiceName              string             `json:"serviceName"`
	ClusterArn               string             `json:"clusterArn"`
	Status                   string             `json:"status"`
	TaskDefinition           string             `json:"taskDefinition,omitempty"`
	DesiredCount             int                `json:"desiredCount"`
	RunningCount             int                `json:"runningCount"`
	PendingCount             int                `json:"pendingCount"`
	LaunchType               string             `json:"launchType"`
	Exec                     bool               `json:"enableExecuteCommand"`
	SchedulingStrategy       string             `json:"schedulingStrategy"`
	ResourceManagementType   string             `json:"resourceManagementType"`
	CreatedAt                epoch              `json:"createdAt"`
	LoadBalancers            []loadBalancerJSON `json:"loadBalancers"`
	DeploymentController     controllerJSON     `json:"deploymentController"`
	DeploymentConfiguration  configurationJSON  `json:"deploymentConfiguration"`
	Deployments              []deploymentJSON   `json:"deployments"`
	TaskSets                 []object           `json:"taskSets,omitempty"`
	CurrentServiceDeployment string             `json:"currentServiceDeployment,omitempty"`
	Events                   []event            `json:"events"`
	Tags                     []tag              `json:"tags,omitempty"`
}

type loadBalancerJSON struct {
	LoadBalancer
	TargetGroupArn   string `json:"targetGroupArn,omitempty"`
	LoadBalancerName string `json:"loadBalancerName,omitempty"`
}

type controllerJSON struct {
	Type string `json:"type"`
}

type configurationJSON struct {
	Breaker               *breakerJSON `json:"deploymentCircuitBreaker"`
	MaximumPercent        int          `json:"maximumPercent"`
	MinimumHealthyPercent int          `json:"minimumHealthyPercent"`
	Strategy              string       `json:"strategy"`
	LifecycleHooks        []object     `json:"lifecycleHooks,omitempty"`
}

type breakerJSON struct {
	Enable   bool `json:"enable"`
	Rollback bool `json:"rollback"`
}

type deploymentJSON struct {
	ID                 string       `json:"id"`
	Status             string       `json:"status"`
	TaskDefinition     string       `json:"taskDefinition"`
	DesiredCount       int          `json:"desiredCount"`
	PendingCount       int          `json:"pendingCount"`
	RunningCount       int          `json:"runningCount"`
	FailedTasks        int          `json:"failedTasks"`
	CreatedAt          epoch        `json:"createdAt"`
	UpdatedAt          epoch        `json:"updatedAt"`
	RolloutState       string       `json:"rolloutState,omitempty"`
	RolloutStateReason string       `json:"rolloutStateReason,omitempty"`
	ServiceConnect     *connectJSON `json:"serviceConnectConfiguration,omitempty"`
	Volumes            []object     `json:"volumeConfigurations,omitempty"`
}

type connectJSON struct {
	Enabled  bool              `json:"enabled"`
	Services []connectPortJSON `json:"services"`
}

type connectPortJSON struct {
	PortName string `json:"portName"`
}

// renderStruct is all of a service that has no settings stored.
func (svc *service) renderStruct(st *state, withTags bool) *serviceJSON {
	spec := &svc.spec
	out := &serviceJSON{
		ServiceArn: svc.arn, ServiceName: spec.Name, ClusterArn: svc.cluster.arn, CreatedAt: svc.opts.onWire(svc.createdAt),
		Status: st.status, DesiredCount: st.desired,
		LaunchType: "EC2", Exec: spec.Exec, SchedulingStrategy: "REPLICA", ResourceManagementType: "CUSTOMER",
		LoadBalancers:           svc.renderLoadBalancers(),
		DeploymentController:    controllerJSON{spec.Controller},
		DeploymentConfiguration: spec.renderConfiguration(),
		Deployments:             []deploymentJSON{},
		Events:                  append([]event{}, st.events...),
	}
	slices.Reverse(out.Events)
	if slices.Contains(st.revision.def.RequiresCompatibilities, "FARGATE") {
		out.LaunchType = "FARGATE"
	}
	switch {
	case spec.Express:
		out.ResourceManagementType = "ECS"
	case spec.Controller != controllerExternal:
		out.TaskDefinition = st.revision.ARN
	}
	if svc.hasHistory() {
		out.CurrentServiceDeployment = st.latest.history.arn
	}
	if withTags {
		out.Tags = tagList(st.tags)
	}
	if st.status != inactive {
		svc.renderEntries(out, st.entries)
	}
	return out
}

func (spec *ServiceSpec) renderConfiguration() configurationJSON {
	out := configurationJSON{
		Breaker: &breakerJSON{spec.Breaker, spec.Rollback}, MaximumPercent: 200, MinimumHealthyPercent: 100, Strategy: spec.Strategy,
	}
	if spec.Hooks {
		out.LifecycleHooks = []object{{"targetType": "PAUSE", "lifecycleStages": []string{"PRE_SCALE_UP"}}}
	}
	return out
}

func (svc *service) renderEntries(out *serviceJSON, entries []entry) {
	for i, e := range entries {
		out.RunningCount += e.running
		out.PendingCount += e.pending
		if svc.spec.Controller != controllerECS {
			out.TaskSets = append(out.TaskSets, svc.renderTaskSet(e))
			continue
		}
		d := deploymentJSON{
			ID: e.ID, Status: entryStatus(i), TaskDefinition: e.Revision,
			DesiredCount: e.desired, PendingCount: e.pending, RunningCount: e.running, FailedTasks: e.fails,
			CreatedAt: svc.opts.onWire(e.CreatedAt), UpdatedAt: svc.opts.onWire(later(e.updatedAt, e.CreatedAt)),
			ServiceConnect: svc.renderServiceConnect(),
		}
		for _, name := range svc.spec.EBSVolumes {
			d.Volumes = append(d.Volumes, object{"name": name})
		}
		if !svc.spec.NoRolloutState {
			d.RolloutState, d.RolloutStateReason = e.rollout, e.reason
		}
		out.Deployments = append(out.Deployments, d)
	}
}

func entryStatus(index int) string {
	if index == 0 {
		return primary
	}
	return active
}

func (svc *service) renderTaskSet(e entry) object {
	return object{
		"id": e.ID, "taskSetArn": strings.Replace(svc.arn, ":service/", ":task-set/", 1) + "/" + e.ID,
		"serviceArn": svc.arn, "clusterArn": svc.cluster.arn, "status": primary, "taskDefinition": e.Revision,
		"computedDesiredCount": e.desired, "pendingCount": e.pending, "runningCount": e.running,
		"createdAt": svc.opts.onWire(e.CreatedAt), "stabilityStatus": "STEADY_STATE",
		"scale": object{"value": 100, "unit": "PERCENT"},
	}
}

func (svc *service) renderLoadBalancers() []loadBalancerJSON {
	out := make([]loadBalancerJSON, len(svc.spec.LoadBalancers))
	for i, lb := range svc.spec.LoadBalancers {
		out[i].LoadBalancer = lb
		if svc.spec.NoRolloutState {
			out[i].LoadBalancerName = svc.spec.Name
		} else {
			out[i].TargetGroupArn = "arn:aws:elasticloadbalancing:" + svc.opts.Region + ":" + svc.opts.Account +
				":targetgroup/" + svc.spec.Name + "/0123456789abcdef"
		}
	}
	return out
}

func (svc *service) renderServiceConnect() *connectJSON {
	if len(svc.spec.ServiceConnectPorts) == 0 {
		return nil
	}
	out := &connectJSON{Enabled: true}
	for _, name := range svc.spec.ServiceConnectPorts {
		out.Services = append(out.Services, connectPortJSON{name})
	}
	return out
}
