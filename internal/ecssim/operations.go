package ecssim

import (
	"cmp"
	"slices"
	"strings"
)

const maxDescribedServices = 10

// handler carries out a wire call with the lock held, and returns its reply.
type handler func(*Call) (any, error)

// operation returns the handler of a call, or nil, and the bucket it draws on.
func (s *Sim) operation(name string, f Fault) (handler, quota) {
	var (
		definitionWrites = quota{"definition writes", 20, 1}
		definitionReads  = quota{"definition reads", 50, 20}
		serviceWrites    = quota{"service writes", 50, 5}
		serviceReads     = quota{"service reads", 100, 20}
		historyReads     = quota{"history reads", 50, 20}
		taskReads        = quota{"task reads", 100, 20}
		tagWrites        = quota{"tag writes", 20, 10}
		tagReads         = quota{"tag reads", 50, 20}
	)
	switch name {
	case "RegisterTaskDefinition":
		return s.registerTaskDefinition, definitionWrites
	case "DeregisterTaskDefinition":
		return decoded(s.deregisterTaskDefinition), definitionWrites
	case "DescribeTaskDefinition":
		return decoded(s.describeTaskDefinition), definitionReads
	case "ListTaskDefinitions":
		return decoded(s.listTaskDefinitions), definitionReads
	case "CreateCluster":
		return decoded(s.createCluster), quota{}
	case "DescribeClusters":
		return decoded(s.describeClusters), quota{}
	case "CreateService":
		return decoded(s.createService), serviceWrites
	case "UpdateService":
		return decoded(s.updateService), serviceWrites
	case "DescribeServices":
		return decoded(s.describeServices), serviceReads
	case "ListServices":
		return decoded(s.listServices), serviceReads
	case "ListServiceDeployments":
		return decoded(s.listServiceDeployments), historyReads
	case "DescribeServiceRevisions":
		return decoded(func(c *Call, in describeServiceRevisionsInput) (any, error) {
			return s.describeServiceRevisions(f, c, in)
		}), historyReads
	case "ListTasks":
		return decoded(s.listTasks), taskReads
	case "DescribeTasks":
		return decoded(s.describeTasks), taskReads
	case "RunTask":
		return decoded(s.runTask), quota{}
	case "GetLogEvents":
		return decoded(s.getLogEvents), quota{}
	case "TagResource":
		return decoded(s.tagResource), tagWrites
	case "UntagResource":
		return decoded(s.untagResource), tagWrites
	case "ListTagsForResource":
		return decoded(s.listTagsForResource), tagReads
	case "GetParameters":
		return decoded(s.getParameters), quota{"parameter reads", 40, 40}
	case "DescribeParameters":
		return decoded(s.describeParameters), quota{"parameter lists", 3, 3}
	case "DescribeImages":
		return decoded(s.describeImages), quota{}
	case "DescribePullThroughCacheRules":
		return s.describePullThroughCacheRules, quota{}
	case "DescribeSecret":
		return decoded(s.describeSecret), quota{}
	case "DescribeLogGroups":
		return decoded(s.describeLogGroups), quota{"log group lists", 10, 10}
	case "GetRole":
		return s.getRole, quota{}
	case "AssumeRole":
		return s.assumeRole, quota{}
	case "GetCallerIdentity":
		return s.getCallerIdentity, quota{}
	}
	return s.scheduleOperation(name, f), quota{}
}

func decoded[In any](handle func(*Call, In) (any, error)) handler {
	return func(c *Call) (any, error) {
		var in In
		if err := decode(c.Body, &in); err != nil {
			return nil, err
		}
		return handle(c, in)
	}
}

func (s *Sim) registerTaskDefinition(c *Call) (any, error) {
	doc, err := parseObject(c.Body)
	if err != nil {
		return nil, err
	}
	r, err := s.register(c.Caller, doc, c.Time)
	if err != nil {
		return nil, err
	}
	c.Resource = r.ARN
	return object{"taskDefinition": r.JSON, "tags": tagList(r.Tags)}, nil
}

type definitionInput struct {
	TaskDefinition string
	Include        []string
}

func (s *Sim) deregisterTaskDefinition(c *Call, in definitionInput) (any, error) {
	r, err := s.deregister(in.TaskDefinition, c.Time)
	if err != nil {
		return nil, err
	}
	c.Resource = r.ARN
	return object{"taskDefinition": r.JSON}, nil
}

func (s *Sim) describeTaskDefinition(c *Call, in definitionInput) (any, error) {
	r, err := s.findRevision(in.TaskDefinition)
	if err != nil {
		return nil, err
	}
	if r.Status != active && s.opts.Quirks.ForgetUnusedInactive && !r.inUse(c.Time) {
		return nil, errUnknownDefinition()
	}
	tags := []tag{}
	if slices.Contains(in.Include, "TAGS") {
		tags = s.visibleTags(r)
	}
	return object{"taskDefinition": r.JSON, "tags": tags}, nil
}

type listDefinitionsInput struct {
	paging
	FamilyPrefix, Status, Sort string
}

func (s *Sim) listTaskDefinitions(_ *Call, in listDefinitionsInput) (any, error) {
	revisions := s.revisions
	if in.FamilyPrefix != "" {
		revisions = s.families[in.FamilyPrefix] // the exact family, despite the name
	}
	return list[*revision]{
		key: "taskDefinitionArns", items: revisions, pageSize: maxPageSize, backward: in.Sort == "DESC",
		keep: func(r *revision) bool { return r.Status == cmp.Or(in.Status, active) },
		show: func(r *revision) any { return r.ARN },
	}.page(in.paging, &s.opts.Quirks)
}

func (s *Sim) createCluster(_ *Call, in struct{ ClusterName string }) (any, error) {
	c := s.ensureCluster(clusterName(in.ClusterName))
	return object{"cluster": object{"clusterName": c.name, "clusterArn": c.arn, "status": active}}, nil
}

type createServiceInput struct {
	Cluster, ServiceName, TaskDefinition, ClientToken string
	DesiredCount                                      int
	DeploymentController                              controllerJSON
	DeploymentConfiguration                           configurationJSON
	ServiceConnectConfiguration                       connectJSON
	LoadBalancers                                     []LoadBalancer
	Tags                                              []tag
}

func (in *createServiceInput) spec() (ServiceSpec, error) {
	tags, err := withTags(nil, in.Tags)
	spec := ServiceSpec{
		Name: in.ServiceName, DesiredCount: in.DesiredCount, ScaledToZero: in.DesiredCount == 0,
		Controller: in.DeploymentController.Type, Strategy: in.DeploymentConfiguration.Strategy,
		LoadBalancers: in.LoadBalancers, Tags: tags, Hooks: len(in.DeploymentConfiguration.LifecycleHooks) > 0,
	}
	if b := in.DeploymentConfiguration.Breaker; b != nil {
		spec.Breaker, spec.Rollback = b.Enable, b.Rollback
	}
	for _, port := range in.ServiceConnectConfiguration.Services {
		spec.ServiceConnectPorts = append(spec.ServiceConnectPorts, port.PortName)
	}
	return spec, err
}

func (s *Sim) createService(c *Call, in createServiceInput) (any, error) {
	spec, specErr := in.spec()
	cluster, clusterErr := s.findCluster(in.Cluster)
	r, revisionErr := s.findRevision(in.TaskDefinition)
	if err := cmp.Or(specErr, clusterErr, revisionErr); err != nil {
		return nil, err
	}
	if old := cluster.byName[in.ServiceName]; old != nil && old.status == active && in.ClientToken != "" && old.clientToken == in.ClientToken {
		old.advance(c.Time)
		return object{"service": old.render(&old.state, true)}, nil
	}
	spec.Settings = c.Body
	svc, err := s.addService(c.Caller, cluster, spec, r, c.Time)
	if err != nil {
		return nil, err
	}
	svc.clientToken = in.ClientToken
	c.Resource, c.Deployment = r.ARN, svc.latest.ID
	return object{"service": svc.render(&svc.state, true)}, nil
}

type updateServiceInput struct {
	Cluster, Service, TaskDefinition string
	ForceNewDeployment               bool
	DesiredCount                     *uint16
}

func (s *Sim) updateService(c *Call, in updateServiceInput) (any, error) {
	svc, err := s.findService(in.Cluster, in.Service, c.Time)
	if err != nil {
		return nil, err
	}
	sent, err := settingsIn(c.Body)
	r := svc.entries[0].revision
	switch {
	case err != nil:
	case in.TaskDefinition != "" && sent != nil: // the new settings decide what it must have
		if r, err = s.findRevision(in.TaskDefinition); err == nil {
			err = s.checkActive(r, c.Time)
		}
	case in.TaskDefinition != "":
		r, err = s.findDeployable(svc, in.TaskDefinition, c.Time)
	}
	deploys := in.TaskDefinition != "" || in.ForceNewDeployment
	if deploys {
		err = cmp.Or(svc.spec.checkController(), err)
	}
	if err := cmp.Or(svc.checkUpdatable(), err); err != nil {
		return nil, err
	}
	force := in.ForceNewDeployment
	if sent != nil {
		differs, err := svc.changeSettings(sent, r, force)
		if err != nil {
			return nil, err
		}
		deploys, force = deploys || differs, force || differs
		defer svc.remember(c.Time)
	}
	if in.DesiredCount != nil {
		svc.scale(int(*in.DesiredCount), c.Time)
	}
	if deploys {
		s.update(c, svc, r, force)
	}
	return object{"service": svc.render(&svc.state, false)}, nil
}

func (spec *ServiceSpec) checkController() error {
	switch spec.Controller {
	case controllerCodeDeploy:
		return refuse(codeInvalidParameter, "Unable to update task definition on services with a CODE_DEPLOY deployment controller. Use AWS CodeDeploy to trigger a new deployment.")
	case controllerExternal:
		return refuse(codeInvalidParameter, "Unable to update task definition on services with an EXTERNAL deployment controller. Create a new task set.")
	}
	return nil
}

type describeServicesInput struct {
	Cluster           string
	Services, Include []string
}

func (s *Sim) describeServices(c *Call, in describeServicesInput) (any, error) {
	cluster, err := s.findCluster(in.Cluster)
	if err := cmp.Or(checkBatch("services", in.Services, maxDescribedServices), err); err != nil {
		return nil, err
	}
	found, failures := []any{}, []object{}
	for _, ref := range in.Services {
		svc, err := s.findService(cluster.name, ref, c.Time)
		switch {
		case err == nil:
			found = append(found, svc.render(svc.stateAt(c.Time.Add(-c.Stale)), slices.Contains(in.Include, "TAGS")))
		case strings.HasPrefix(ref, "arn:"):
			failures = append(failures, missing(ref))
		default:
			failures = append(failures, missing(s.arn("service/"+cluster.name+"/"+ref)))
		}
	}
	return object{"services": found, "failures": failures}, nil
}

type listServicesInput struct {
	paging
	Cluster string
}

func (s *Sim) listServices(_ *Call, in listServicesInput) (any, error) {
	cluster, err := s.findCluster(in.Cluster)
	if err != nil {
		return nil, err
	}
	return list[*service]{
		key: "serviceArns", items: cluster.services, pageSize: 10,
		keep: func(svc *service) bool { return svc.status == active },
		show: func(svc *service) any { return svc.arn },
	}.page(in.paging, &s.opts.Quirks)
}

func (s *Sim) describeClusters(_ *Call, in struct{ Clusters []string }) (any, error) {
	clusters := []object{}
	for _, ref := range in.Clusters {
		if c, err := s.findCluster(ref); err == nil {
			clusters = append(clusters, object{"clusterArn": c.arn, "clusterName": c.name, "status": active})
		}
	}
	return object{"clusters": clusters}, nil
}
