package ecssim

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"
)

// Edit is what a deployer or a person changes in a copy of a revision.
type Edit struct {
	Container      string // the one to change; default the first
	Image          string
	SetVariables   map[string]string
	UnsetVariables []string

	// Any other fields, by their JSON names. The value null removes a field.
	ContainerFields map[string]json.RawMessage
	TaskFields      map[string]json.RawMessage

	DropTags bool // otherwise they are copied
}

// Deploy is one run of a deployer: copy a revision, register it, update the service.
type Deploy struct {
	Edit
	FromLatest         bool // copy the family's latest ACTIVE revision, not the service's
	DeregisterPrevious bool // deregister the service's revision afterwards
}

// Clone registers an edited copy of a revision.
func (s *Sim) Clone(caller, taskDefinition string, e Edit) (Revision, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return viewOf(s.clone(caller, taskDefinition, e))
}

// DeployImage is the usual CI job: the service's revision with one new image.
func (s *Sim) DeployImage(caller, cluster, service, container, image string) (Deployment, error) {
	return s.Deploy(caller, cluster, service, Deploy{Edit: Edit{Container: container, Image: image}})
}

// Deploy runs a deployer from start to end, with no other call in between. For
// one that can be overtaken, use [Sim.Clone] and [Sim.UpdateService].
func (s *Sim) Deploy(caller, cluster, service string, d Deploy) (Deployment, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	svc, err := s.findService(cluster, service, time.Now())
	if err != nil {
		return Deployment{}, err
	}
	previous := svc.revision
	base := previous.ARN
	if d.FromLatest {
		base = previous.Family
	}
	r, err := s.clone(caller, base, d.Edit)
	if err != nil {
		return Deployment{}, err
	}
	started, err := s.updateDirect(caller, cluster, service, r.ARN)
	if err == nil && d.DeregisterPrevious {
		err = s.deregisterDirect(caller, previous.ARN)
	}
	return started, err
}

func (s *Sim) clone(caller, ref string, e Edit) (*revision, error) {
	base, err := s.findRevision(ref)
	if err != nil {
		return nil, err
	}
	doc, err := parseObject(base.JSON)
	if err != nil {
		return nil, err
	}
	if tags := s.visibleTags(base); len(tags) > 0 && !e.DropTags {
		doc["tags"] = tags
	}
	if err := e.apply(doc); err != nil {
		return nil, fmt.Errorf("editing %s: %w", lastPart(base.ARN), err)
	}
	return s.registerJSON(caller, encode(doc), 0)
}

func (e *Edit) apply(doc object) error {
	containers := children(doc, "containerDefinitions")
	i := slices.IndexFunc(containers, func(c object) bool { return e.Container == "" || text(c, "name") == e.Container })
	if i < 0 {
		return fmt.Errorf("no container %q", e.Container)
	}
	c := containers[i]
	if e.Image != "" {
		c["image"] = e.Image
	}
	variables := slices.DeleteFunc(children(c, "environment"), func(v object) bool {
		_, replaced := e.SetVariables[text(v, "name")]
		return replaced || slices.Contains(e.UnsetVariables, text(v, "name"))
	})
	for name, value := range e.SetVariables { // registration puts them in order
		variables = append(variables, object{"name": name, "value": value})
	}
	setChildren(c, "environment", variables)
	if err := setFields(c, e.ContainerFields); err != nil {
		return err
	}
	return setFields(doc, e.TaskFields)
}

func setFields(o object, fields map[string]json.RawMessage) error {
	for key, value := range fields {
		if !json.Valid(value) {
			return fmt.Errorf("the value of %s is not JSON: %s", key, value)
		}
		o[key] = value
	}
	return nil
}
