package ecssim

import (
	"maps"
	"time"
)

// Service is a service as it was when it was asked for.
type Service struct {
	Cluster, Name, ARN string
	Status             string
	DesiredCount       int
	Tags               map[string]string
	// Settings are its own, in JSON. They are empty until a request has had some.
	Settings string

	// Primary is the PRIMARY deployment's revision. TaskDefinition, the ARN on
	// the service itself, can differ from it during a rollback.
	Primary        Revision
	TaskDefinition string

	Listed []ListedDeployment // PRIMARY first
	Steady bool               // one deployment is listed, and it is COMPLETED
}

// ListedDeployment is a deployment that DescribeServices would show.
type ListedDeployment struct {
	Deployment
	Status       string // PRIMARY or ACTIVE
	RolloutState string // given even where ECS would leave it out

	Desired, Pending, Running int
}

func (svc *service) view() Service {
	v := Service{
		Cluster: svc.cluster.name, Name: svc.spec.Name, ARN: svc.arn,
		Status: svc.status, DesiredCount: svc.desired, Tags: maps.Clone(svc.tags),
		Primary: svc.entries[0].revision.view(), TaskDefinition: svc.revision.ARN,
		Steady: len(svc.entries) == 1 && svc.entries[0].rollout == completed,
	}
	if svc.settings != nil {
		v.Settings = string(encode(svc.settings))
	}
	for i, e := range svc.entries {
		v.Listed = append(v.Listed, ListedDeployment{e.Deployment, entryStatus(i), e.rollout, e.desired, e.pending, e.running})
	}
	return v
}

// Service returns the present state of a service, if there is one of that name.
func (s *Sim) Service(cluster, name string) (Service, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	svc, err := s.findService(cluster, name, time.Now())
	if err != nil {
		return Service{}, false
	}
	return svc.view(), true
}

// Deployments returns every deployment that a service has had, oldest first,
// starting with the one that created it. Those of deleted services of the same
// name come before that; each service's first has no Previous.
func (s *Sim) Deployments(cluster, service string) []Deployment {
	s.mu.Lock()
	defer s.mu.Unlock()
	svc, err := s.findService(cluster, service, time.Now())
	if err != nil {
		return nil
	}
	return svc.record()
}

func (svc *service) record() []Deployment {
	var out []Deployment
	if svc.predecessor != nil {
		out = svc.predecessor.record()
	}
	for _, d := range svc.deployments {
		out = append(out, d.Deployment)
	}
	return out
}

// Revision looks up an ARN, family:number, or a family's latest ACTIVE revision.
func (s *Sim) Revision(taskDefinition string) (Revision, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r, err := viewOf(s.findRevision(taskDefinition))
	return r, err == nil
}

// Revisions returns a family's revisions, INACTIVE ones too, oldest first.
func (s *Sim) Revisions(family string) []Revision {
	s.mu.Lock()
	defer s.mu.Unlock()
	var out []Revision
	for _, r := range s.families[family] {
		out = append(out, r.view())
	}
	return out
}
