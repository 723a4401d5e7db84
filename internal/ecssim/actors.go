package ecssim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"
)

// direct runs one write for a Go method and records it. The lock is held.
func (s *Sim) direct(caller, operation string, sub subject, do func(*Call) error) error {
	c := &Call{Request: sub.request(caller, operation), Time: time.Now(), Direct: true}
	err := do(c)
	s.record(c, err)
	return err
}

// CreateCluster adds an empty cluster, unless it exists.
func (s *Sim) CreateCluster(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ensureCluster(clusterName(name))
}

// CreateService adds a service that is already steady, healthy revision or not.
func (s *Sim) CreateService(caller string, spec ServiceSpec) (Service, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if spec.Definition != nil {
		r, err := s.registerJSON(caller, spec.Definition, spec.Age)
		if err != nil {
			return Service{}, err
		}
		spec.TaskDefinition = r.ARN
	}
	var view Service
	sub := subject{Cluster: spec.Cluster, Service: spec.Name, TaskDefinition: spec.TaskDefinition}
	err := s.direct(caller, "CreateService", sub, func(c *Call) error {
		r, err := s.findRevision(spec.TaskDefinition)
		if err != nil {
			return err
		}
		born := c.Time.Add(-spec.Age)
		svc, err := s.addService(caller, s.ensureCluster(c.Cluster), spec, r, born)
		if err != nil {
			return err
		}
		for _, message := range spec.Events {
			svc.log(born, message)
		}
		if svc.latest.Outcome == InProgress {
			svc.steps, svc.past = nil, nil
			svc.complete(born)
			svc.remember(born)
		}
		c.Resource, c.Deployment, view = r.ARN, svc.latest.ID, svc.view()
		return nil
	})
	return view, err
}

// Load stores a taskDefinition object, as DescribeTaskDefinition or the AWS CLI
// gives it, with no rewriting or validation. Its revision number must be above
// the family's highest. To run it, pass its ARN to [Sim.CreateService].
func (s *Sim) Load(described json.RawMessage, tags map[string]string) (Revision, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var in struct {
		definition
		TaskDefinitionArn, Status, RegisteredBy string
		Revision                                int
		RegisteredAt, DeregisteredAt            epoch
	}
	doc, err := parseObject(described)
	if err := cmp.Or(err, decode(described, &in)); err != nil {
		return Revision{}, err
	}
	if name := fmt.Sprintf("%s:%d", in.Family, in.Revision); lastPart(in.TaskDefinitionArn) != name {
		return Revision{}, fmt.Errorf("taskDefinitionArn %q does not end in the family and revision, %s", in.TaskDefinitionArn, name)
	}
	if last := s.lastNumber(in.Family); in.Revision <= last {
		return Revision{}, fmt.Errorf("family %s is already at revision %d: load into a new Sim", in.Family, last)
	}
	for key, t := range map[string]*epoch{"registeredAt": &in.RegisteredAt, "deregisteredAt": &in.DeregisteredAt} {
		if !t.IsZero() {
			doc[key] = *t
			t.Time = t.Add(-s.opts.ClockOffset)
		}
	}
	return s.store(Revision{
		ARN: in.TaskDefinitionArn, Family: in.Family, Number: in.Revision, Status: cmp.Or(in.Status, active),
		RegisteredBy: in.RegisteredBy, RegisteredAt: in.RegisteredAt.Time, DeregisteredAt: in.DeregisteredAt.Time,
		Tags: maps.Clone(tags), def: &in.definition,
	}, doc).view(), nil
}

// Register is RegisterTaskDefinition, given the request's JSON.
func (s *Sim) Register(caller string, registration json.RawMessage) (Revision, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return viewOf(s.registerJSON(caller, registration, 0))
}

func viewOf(r *revision, err error) (Revision, error) {
	if err != nil {
		return Revision{}, err
	}
	return r.view(), nil
}

func (s *Sim) registerJSON(caller string, registration []byte, age time.Duration) (*revision, error) {
	doc, err := parseObject(registration)
	if err != nil {
		return nil, err
	}
	var r *revision
	err = s.direct(caller, "RegisterTaskDefinition", subject{Family: text(doc, "family")}, func(c *Call) (err error) {
		if r, err = s.register(caller, doc, c.Time.Add(-age)); err == nil {
			c.Resource = r.ARN
		}
		return err
	})
	return r, err
}

// Deregister makes a revision INACTIVE.
func (s *Sim) Deregister(caller, taskDefinition string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.deregisterDirect(caller, taskDefinition)
}

func (s *Sim) deregisterDirect(caller, ref string) error {
	return s.direct(caller, "DeregisterTaskDefinition", subject{TaskDefinition: ref}, func(c *Call) error {
		_, err := s.deregisterTaskDefinition(c, definitionInput{TaskDefinition: ref})
		return err
	})
}

// UpdateService points a service at a revision and returns its PRIMARY
// deployment, which is new unless that revision was the target already. On a
// CODE_DEPLOY or EXTERNAL service it plays that controller, and swaps the task
// set at once.
func (s *Sim) UpdateService(caller, cluster, service, taskDefinition string) (Deployment, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.updateDirect(caller, cluster, service, taskDefinition)
}

// ForceDeployment starts a new deployment of the PRIMARY deployment's revision.
func (s *Sim) ForceDeployment(caller, cluster, service string) (Deployment, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.updateDirect(caller, cluster, service, "")
}

// updateDirect forces a deployment if ref is empty.
func (s *Sim) updateDirect(caller, cluster, name, ref string) (Deployment, error) {
	var d Deployment
	err := s.direct(caller, "UpdateService", subject{Cluster: cluster, Service: name, TaskDefinition: ref}, func(c *Call) error {
		svc, err := s.findService(cluster, name, c.Time)
		if err != nil {
			return err
		}
		r := svc.entries[0].revision
		if ref != "" {
			r, err = s.findDeployable(svc, ref, c.Time)
		}
		if err := cmp.Or(svc.checkUpdatable(), err); err != nil {
			return err
		}
		s.update(c, svc, r, ref == "")
		d = svc.entries[0].Deployment
		return nil
	})
	return d, err
}

// SetServiceStatus deletes a service: status is DRAINING or INACTIVE. Its
// rollout, if any, goes no further. Once it is INACTIVE, [Sim.CreateService] can
// use its name for a new service, which has none of its tags or history.
func (s *Sim) SetServiceStatus(caller, cluster, service, status string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains([]string{draining, inactive}, status) {
		return fmt.Errorf("status %q is neither %s nor %s", status, draining, inactive)
	}
	return s.direct(caller, "DeleteService", subject{Cluster: cluster, Service: service}, func(c *Call) error {
		svc, err := s.findService(cluster, service, c.Time)
		if err == nil {
			svc.status = status
			svc.endDeployment(c.Time)
			svc.scale(0, c.Time)
		}
		return err
	})
}

// ForgetService deletes a service and all trace of it, as ECS does some time after one has turned INACTIVE.
func (s *Sim) ForgetService(cluster, service string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if svc, err := s.findService(cluster, service, time.Now()); err == nil {
		svc.status = inactive
		delete(svc.cluster.byName, svc.spec.Name)
	}
}

// TagService adds tags to a service, or changes their values.
func (s *Sim) TagService(caller, cluster, service string, tags map[string]string) error {
	return s.retagDirect(caller, "TagResource", s.serviceARN(cluster, service), tags, nil)
}

// UntagService removes tags from a service.
func (s *Sim) UntagService(caller, cluster, service string, keys ...string) error {
	return s.retagDirect(caller, "UntagResource", s.serviceARN(cluster, service), nil, keys)
}

// TagRevision adds tags to a revision, or changes their values.
func (s *Sim) TagRevision(caller, arn string, tags map[string]string) error {
	return s.retagDirect(caller, "TagResource", arn, tags, nil)
}

// UntagRevision removes tags from a revision.
func (s *Sim) UntagRevision(caller, arn string, keys ...string) error {
	return s.retagDirect(caller, "UntagResource", arn, nil, keys)
}

func (s *Sim) serviceARN(cluster, service string) string {
	return s.arn("service/" + clusterName(cluster) + "/" + lastPart(service))
}

func (s *Sim) retagDirect(caller, operation, arn string, add map[string]string, remove []string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.direct(caller, operation, subject{ResourceArn: arn}, func(c *Call) error {
		return s.retag(arn, tagList(add), remove, c.Time)
	})
}
