package ecssim

import (
	"cmp"
	"encoding/json"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

const (
	defaultCluster = "default"

	active   = "ACTIVE"
	inactive = "INACTIVE"
	draining = "DRAINING"
	primary  = "PRIMARY"

	controllerECS        = "ECS"
	controllerCodeDeploy = "CODE_DEPLOY"
	controllerExternal   = "EXTERNAL"
	strategyRolling      = "ROLLING"

	maxEvents        = 100
	maxStaleness     = time.Hour
	inactiveCheckLag = 10 * time.Minute
)

// ServiceSpec describes a service for [Sim.CreateService].
type ServiceSpec struct {
	Cluster string // created if need be; default "default"
	Name    string

	// The service runs Definition, a registration, or else TaskDefinition, which
	// names an existing revision.
	Definition     json.RawMessage
	TaskDefinition string

	DesiredCount int  // default 2
	ScaledToZero bool // desired count 0, at which any revision rolls out
	Breaker      bool
	Rollback     bool   // counts only with Breaker
	Strategy     string // ROLLING (default), BLUE_GREEN, LINEAR or CANARY
	Controller   string // ECS (default), CODE_DEPLOY or EXTERNAL
	Express      bool   // the service itself names no task definition
	Hooks        bool   // it has a lifecycle hook, at which each deployment waits for Timing.Hook

	// NoRolloutState is a service behind a Classic Load Balancer, where the
	// circuit breaker does not work either.
	NoRolloutState bool

	LoadBalancers       []LoadBalancer
	ServiceConnectPorts []string // port names
	EBSVolumes          []string // volume names
	Exec                bool     // ECS Exec is on
	Tags                map[string]string
	Events              []string // messages that its log begins with
	// Settings, as CreateService spells them, go on top of what the other fields say.
	Settings json.RawMessage

	Timing *Timing       // instead of the simulator's
	Age    time.Duration // how long ago it, and Definition, came to be
}

// LoadBalancer is the container port to which a service's traffic is sent.
type LoadBalancer struct {
	ContainerName string `json:"containerName"`
	ContainerPort int    `json:"containerPort"`
}

type cluster struct {
	name, arn string
	services  []*service // in order of creation, with those since deleted
	byName    map[string]*service
	stopped   []task // only appended to
}

type service struct {
	state
	opts        *Options
	spec        ServiceSpec
	cluster     *cluster
	arn         string
	createdAt   time.Time
	clientToken string
	predecessor *service      // the deleted service whose name it took
	rand        *rand.Rand    // its own, so that calls to other services cannot change its identifiers
	deployments []*deployment // every one, oldest first
	steps       []step        // what is still to happen, in order
	past        []state       // for stale reads
}

// state is the part of a service that changes.
type state struct {
	since    time.Time
	status   string
	desired  int
	revision *revision   // what service.taskDefinition names
	entries  []entry     // PRIMARY first
	latest   *deployment // the newest, which a rollback does not change
	events   []event     // oldest first, only appended to
	tags     map[string]string
	settings object // nil until a request has some; replaced, and never modified
}

// entry is a deployment as DescribeServices lists it.
type entry struct {
	*deployment
	rollout, reason                  string
	desired, pending, running, fails int
	updatedAt                        time.Time
}

type event struct {
	ID        string `json:"id"`
	CreatedAt epoch  `json:"createdAt"`
	Message   string `json:"message"`
}

// remember records the present state as holding from at.
func (svc *service) remember(at time.Time) {
	svc.since = at
	st := svc.state
	st.entries = slices.Clone(st.entries)
	svc.past = append(svc.past, st)
	for len(svc.past) > 1 && at.Sub(svc.past[1].since) > maxStaleness {
		svc.past = svc.past[1:]
	}
}

// stateAt returns the state at t, or the oldest one that is remembered.
func (svc *service) stateAt(t time.Time) *state {
	i := len(svc.past) - 1
	for i > 0 && svc.past[i].since.After(t) {
		i--
	}
	return &svc.past[i]
}

func clusterName(ref string) string { return cmp.Or(lastPart(ref), defaultCluster) }

func splitServiceARN(arn string) (cluster, name string, ok bool) {
	_, path, _ := strings.Cut(arn, ":service/")
	return strings.Cut(path, "/")
}

func (s *Sim) ensureCluster(name string) *cluster {
	if s.clusters[name] == nil {
		s.clusters[name] = &cluster{name: name, arn: s.arn("cluster/" + name), byName: map[string]*service{}}
	}
	return s.clusters[name]
}

func (s *Sim) findCluster(ref string) (*cluster, error) {
	c := s.clusters[clusterName(ref)]
	if c == nil || strings.HasPrefix(ref, "arn:") && ref != c.arn {
		return nil, refuse("ClusterNotFoundException", "Cluster not found.")
	}
	return c, nil
}

// findService returns a service that has caught up with now.
func (s *Sim) findService(cluster, ref string, now time.Time) (*service, error) {
	c, err := s.findCluster(cluster)
	if err != nil {
		return nil, err
	}
	svc := c.byName[lastPart(ref)]
	if svc == nil || strings.HasPrefix(ref, "arn:") && ref != svc.arn {
		return nil, errUnknownService()
	}
	svc.advance(now)
	return svc, nil
}

func errUnknownService() error { return refuse("ServiceNotFoundException", "Service not found.") }

// addService creates a service whose first deployment has just begun.
func (s *Sim) addService(caller string, c *cluster, spec ServiceSpec, r *revision, now time.Time) (*service, error) {
	spec.Strategy = cmp.Or(spec.Strategy, strategyRolling)
	spec.Controller = cmp.Or(spec.Controller, controllerECS)
	spec.Definition = nil
	tags, err := withTags(nil, tagList(spec.Tags))
	if err := cmp.Or(err, spec.check(), spec.checkReferences(r.def), s.checkActive(r, now)); err != nil {
		return nil, err
	}
	if old := c.byName[spec.Name]; old != nil && old.status == draining {
		return nil, refuse(codeInvalidParameter, "Unable to Start a service that is still Draining.")
	} else if old != nil && old.status != inactive {
		return nil, refuse(codeInvalidParameter, "Creation of service was not idempotent.")
	}
	svc := &service{
		state: state{status: active, desired: cmp.Or(spec.DesiredCount, 2), tags: tags},
		opts:  &s.opts, spec: spec, cluster: c, createdAt: now, predecessor: c.byName[spec.Name],
		arn: s.arn("service/" + c.name + "/" + spec.Name),
	}
	if spec.ScaledToZero {
		svc.desired = 0
	}
	if spec.Settings != nil {
		if err := svc.startWithSettings(r); err != nil {
			return nil, err
		}
	}
	hash := fnv.New64a()
	hash.Write([]byte(svc.arn))
	svc.rand = rand.New(rand.NewPCG(s.opts.Seed+uint64(len(c.services)), hash.Sum64()))
	c.services, c.byName[spec.Name] = append(c.services, svc), svc
	s.deploy(caller, svc, r, now)
	return svc, nil
}

func (spec *ServiceSpec) check() error {
	switch {
	case !namePattern.MatchString(spec.Name):
		return refuse(codeInvalidParameter, "Invalid service name %q.", spec.Name)
	case spec.DesiredCount < 0:
		return refuse(codeInvalidParameter, "desiredCount cannot be negative.")
	case !slices.Contains([]string{strategyRolling, "BLUE_GREEN", "LINEAR", "CANARY"}, spec.Strategy):
		return refuse(codeInvalidParameter, "Unknown deployment strategy %q.", spec.Strategy)
	case !slices.Contains([]string{controllerECS, controllerCodeDeploy, controllerExternal}, spec.Controller):
		return refuse(codeInvalidParameter, "Unknown deployment controller %q.", spec.Controller)
	}
	return nil
}

// checkReferences refuses a definition that lacks what the service points at.
func (spec *ServiceSpec) checkReferences(def *definition) error {
	ports, names := map[LoadBalancer]bool{}, map[string]bool{}
	for _, c := range def.Containers {
		for _, p := range c.PortMappings {
			ports[LoadBalancer{c.Name, p.ContainerPort}], names[p.Name] = true, true
		}
	}
	for _, lb := range spec.LoadBalancers {
		if def.container(lb.ContainerName) == nil {
			return refuse(codeInvalidParameter, "The container %s does not exist in the task definition.", lb.ContainerName)
		}
		if !ports[lb] {
			return refuse(codeInvalidParameter, "The container %s did not have a container port %d defined.", lb.ContainerName, lb.ContainerPort)
		}
	}
	for _, name := range spec.ServiceConnectPorts {
		if !names[name] {
			return refuse(codeInvalidParameter, "portName(%s) does not refer to any named PortMapping in the container definitions.", name)
		}
	}
	return nil
}

func (s *Sim) checkActive(r *revision, now time.Time) error {
	if r.Status == active || s.opts.Quirks.InactiveCheckLags && now.Sub(r.DeregisteredAt) < inactiveCheckLag {
		return nil
	}
	return refuse(codeClient, "TaskDefinition is inactive")
}

func (svc *service) checkUpdatable() error {
	if svc.status == active || svc.status == draining && svc.opts.Quirks.UpdateWhileDraining {
		return nil
	}
	return refuse("ServiceNotActiveException", "Service was not ACTIVE.")
}

// findDeployable resolves a revision that the service may be updated to.
func (s *Sim) findDeployable(svc *service, ref string, now time.Time) (*revision, error) {
	r, err := s.findRevision(ref)
	if err != nil {
		return nil, refuse(codeClient, "TaskDefinition not found.")
	}
	return r, cmp.Or(s.checkActive(r, now), svc.spec.checkReferences(r.def))
}

// update points a service at r, which starts a deployment unless r is its target already.
func (s *Sim) update(c *Call, svc *service, r *revision, force bool) {
	c.Resource = r.ARN
	p := svc.entries[0]
	if force || p.revision != r || p.rollout == failed && s.opts.Quirks.RedeployFailedPrimary {
		s.deploy(c.Caller, svc, r, c.Time)
		c.Deployment = svc.latest.ID
	}
}

// scale changes the desired count. Tasks of a finished deployment follow at once.
func (svc *service) scale(n int, now time.Time) {
	svc.desired = n
	if p := &svc.entries[0]; p.rollout == completed {
		p.desired, p.running = n, n
	} else if p.desired > 0 {
		p.desired = n
	}
	svc.remember(now)
}
