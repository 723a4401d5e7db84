package ecssim

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Revision is a task definition revision as it was when it was asked for.
type Revision struct {
	ARN            string
	Family         string
	Number         int
	Status         string // ACTIVE or INACTIVE
	Caller         string // who registered it; empty after [Sim.Load]
	RegisteredBy   string // the same, as the ARN that ECS shows
	RegisteredAt   time.Time
	DeregisteredAt time.Time
	Tags           map[string]string
	JSON           json.RawMessage // the taskDefinition object that ECS returns

	def *definition
}

// Image returns a container's image, or "" if there is no such container.
func (r Revision) Image(container string) string {
	if c := r.def.container(container); c != nil {
		return c.Image
	}
	return ""
}

// Variable returns the value of one of a container's environment variables.
func (r Revision) Variable(container, name string) (value string, ok bool) {
	if c := r.def.container(container); c != nil {
		return c.variable(name)
	}
	return "", false
}

type revision struct {
	Revision
	users []*service // those that have ever deployed it
}

func (r *revision) view() Revision {
	v := r.Revision
	v.Tags, v.JSON = maps.Clone(v.Tags), slices.Clone(v.JSON)
	return v
}

func (r *revision) inUse(now time.Time) bool {
	return slices.ContainsFunc(r.users, func(svc *service) bool {
		svc.advance(now)
		return slices.ContainsFunc(svc.entries, func(e entry) bool { return e.revision == r })
	})
}

// findRevision resolves an ARN, family:number, or a family's latest ACTIVE revision.
func (s *Sim) findRevision(ref string) (*revision, error) {
	family, suffix, numbered := strings.Cut(lastPart(ref), ":")
	all := s.families[family]
	if numbered {
		number, _ := strconv.Atoi(suffix)
		i, ok := slices.BinarySearchFunc(all, number, func(r *revision, n int) int { return cmp.Compare(r.Number, n) })
		if ok && (ref == all[i].ARN || !strings.HasPrefix(ref, "arn:")) {
			return all[i], nil
		}
	} else {
		for _, r := range slices.Backward(all) {
			if r.Status == active {
				return r, nil
			}
		}
	}
	return nil, errUnknownDefinition()
}

func errUnknownDefinition() error {
	return refuse(codeClient, "Unable to describe task definition.")
}

func (s *Sim) lastNumber(family string) int {
	if all := s.families[family]; len(all) > 0 {
		return all[len(all)-1].Number
	}
	return 0
}

// register stores doc, which it rewrites in place, as its family's next revision.
func (s *Sim) register(caller string, doc object, now time.Time) (*revision, error) {
	tags, err := takeTags(doc)
	if err != nil {
		return nil, err
	}
	for _, outputOnly := range []string{
		"taskDefinitionArn", "revision", "status", "compatibilities", "requiresAttributes",
		"registeredAt", "registeredBy", "deregisteredAt", "deleteRequestedAt",
	} {
		delete(doc, outputOnly)
	}
	s.opts.rewrite(doc)
	def, err := s.check(doc)
	if err != nil {
		return nil, err
	}
	r := Revision{
		Family: def.Family, Number: s.lastNumber(def.Family) + 1, Status: active, Tags: tags, def: def,
		Caller: caller, RegisteredBy: s.principal(caller), RegisteredAt: now.Truncate(time.Millisecond),
	}
	r.ARN = s.arn("task-definition/" + r.Family + ":" + strconv.Itoa(r.Number))
	maps.Copy(doc, object{
		"taskDefinitionArn": r.ARN, "revision": r.Number, "status": r.Status,
		"registeredAt": s.opts.onWire(r.RegisteredAt), "registeredBy": r.RegisteredBy,
		"compatibilities": def.compatibilities(),
	})
	if attributes := def.requiresAttributes(); len(attributes) > 0 {
		doc["requiresAttributes"] = attributes
	}
	return s.store(r, doc), nil
}

func (s *Sim) check(doc object) (*definition, error) {
	data, def := encode(doc), &definition{}
	if err := decode(data, def); err != nil {
		return nil, err
	}
	if !namePattern.MatchString(def.Family) {
		return nil, refuse(codeClient, "Family is empty or contains invalid characters.")
	}
	if s.opts.Lenient {
		return def, nil
	}
	return def, def.validate(doc, len(data))
}

func (s *Sim) store(r Revision, doc object) *revision {
	r.JSON = encode(doc)
	stored := &revision{Revision: r}
	s.families[r.Family] = append(s.families[r.Family], stored)
	s.revisions = append(s.revisions, stored)
	return stored
}

func (s *Sim) deregister(ref string, now time.Time) (*revision, error) {
	if !strings.Contains(lastPart(ref), ":") {
		return nil, refuse(codeClient, "Revision is missing")
	}
	r, err := s.findRevision(ref)
	if err != nil {
		return nil, refuse(codeClient, "The specified task definition does not exist.")
	}
	if r.Status != active {
		return r, nil
	}
	doc, err := parseObject(r.JSON)
	if err != nil {
		return nil, err
	}
	r.Status, r.DeregisteredAt = inactive, now.Truncate(time.Millisecond)
	doc["status"], doc["deregisteredAt"] = r.Status, s.opts.onWire(r.DeregisteredAt)
	r.JSON = encode(doc)
	return r, nil
}
