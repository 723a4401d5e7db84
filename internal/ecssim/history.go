package ecssim

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

const (
	reasonRolledBack  = "Service deployment rolled back because the circuit breaker threshold was exceeded."
	reasonFailed      = "Service deployment failed because the circuit breaker threshold was exceeded."
	reasonNoCandidate = "No rollback candidate was found to run the rollback."
	reasonSuperseded  = "Service deployment was superseded by a newer deployment."

	historyRetention    = 90 * 24 * time.Hour
	maxServiceRevisions = 20
)

// historyItem is a deployment as the service-deployment operations show it.
type historyItem struct {
	arn, revisionARN string
	createdAt        time.Time
	phases           []phase // oldest first
}

type phase struct {
	since          time.Time
	status, reason string
}

// openHistory starts d's history, whose createdAt is close to the deployment's
// but not equal to it, and in the same order among its neighbours.
func (s *Sim) openHistory(d *deployment, number string, now time.Time) {
	svc, h := d.service, &d.history
	if !s.opts.Quirks.RevisionIDMatchesDeployment {
		number = svc.newNumber()
	}
	path := svc.cluster.name + "/" + svc.spec.Name + "/"
	h.arn = s.arn(fmt.Sprintf("service-deployment/%s%016x", path, svc.rand.Uint64()))
	h.revisionARN = s.arn("service-revision/" + path + number)
	s.serviceRevisions[h.revisionARN] = d

	offset := time.Duration(5+svc.rand.IntN(200)) * time.Millisecond
	if s.opts.Quirks.HistoryCreatedFirst {
		offset = -offset
	}
	h.createdAt = d.CreatedAt.Add(offset)
	if svc.latest != nil {
		h.createdAt = later(h.createdAt, svc.latest.history.createdAt.Add(minGap))
	}
	h.enter(now, inProgress, "")
}

func (h *historyItem) enter(at time.Time, status, reason string) {
	h.phases = append(h.phases, phase{at, status, reason})
}

func (d *deployment) supersede(at time.Time) {
	h, reason := &d.history, reasonSuperseded
	if d.service.opts.Quirks.ARNsInStatusReason {
		reason = fmt.Sprintf("Service deployment %s was superseded by a newer deployment of %s.", h.arn, d.service.arn)
	}
	h.enter(at, "STOP_REQUESTED", reason)
	h.enter(at.Add(d.timing.Rollout/10), "STOPPED", reason)
}

// phaseAt reports false if the deployment had not begun by t.
func (h *historyItem) phaseAt(t time.Time) (phase, bool) {
	for _, p := range slices.Backward(h.phases) {
		if !p.since.After(t) {
			return p, true
		}
	}
	return phase{}, false
}

func (svc *service) hasHistory() bool {
	return svc.spec.Controller == controllerECS && (!svc.spec.NoRolloutState || !svc.opts.Quirks.NoHistoryWithoutRolloutState)
}

func (s *Sim) checkHistory(c *Call) error {
	switch s.opts.History {
	case HistoryDenied:
		return s.denied(c)
	case HistoryMissing:
		return refuse(codeNotImplemented, "The %s action has not been implemented", c.Operation)
	}
	return nil
}

type listServiceDeploymentsInput struct {
	paging
	Cluster, Service string
	Status           []string
	CreatedAt        struct{ After, Before epoch }
}

func (in *listServiceDeploymentsInput) wants(d *deployment, asOf time.Time) bool {
	h := &d.history
	createdAt := d.service.opts.onWire(h.createdAt)
	p, begun := h.phaseAt(asOf)
	return begun && asOf.Sub(h.createdAt) < historyRetention &&
		(len(in.Status) == 0 || slices.Contains(in.Status, p.status)) &&
		createdAt.After(in.CreatedAt.After.Time) &&
		(in.CreatedAt.Before.IsZero() || createdAt.Before(in.CreatedAt.Before.Time))
}

func (s *Sim) listServiceDeployments(c *Call, in listServiceDeploymentsInput) (any, error) {
	svc, err := s.findService(cmp.Or(in.Cluster, c.Cluster), in.Service, c.Time)
	if err := cmp.Or(s.checkHistory(c), err); err != nil {
		return nil, err
	}
	if svc.status == inactive {
		return nil, errUnknownService()
	}
	asOf := c.Time.Add(-c.Stale)
	return list[*deployment]{
		key: "serviceDeployments", items: svc.deployments, pageSize: 20, backward: !s.opts.Quirks.HistoryOldestFirst,
		keep: func(d *deployment) bool { return svc.hasHistory() && in.wants(d, asOf) },
		show: func(d *deployment) any { return d.brief(asOf) },
	}.page(in.paging, &s.opts.Quirks)
}

func (d *deployment) brief(asOf time.Time) object {
	h := &d.history
	p, _ := h.phaseAt(asOf)
	out := object{
		"serviceDeploymentArn": h.arn, "serviceArn": d.service.arn, "clusterArn": d.service.cluster.arn,
		"targetServiceRevisionArn": h.revisionARN, "status": p.status,
		"createdAt": d.service.opts.onWire(h.createdAt), "startedAt": d.service.opts.onWire(h.createdAt),
	}
	if p.reason != "" {
		out["statusReason"] = p.reason
	}
	switch p.status {
	case "SUCCESSFUL", "STOPPED", "ROLLBACK_SUCCESSFUL", "ROLLBACK_FAILED":
		out["finishedAt"] = d.service.opts.onWire(later(p.since, h.createdAt))
	}
	return out
}

type describeServiceRevisionsInput struct{ ServiceRevisionArns []string }

func (s *Sim) describeServiceRevisions(f Fault, c *Call, in describeServiceRevisionsInput) (any, error) {
	if err := cmp.Or(s.checkHistory(c), checkBatch("serviceRevisionArns", in.ServiceRevisionArns, maxServiceRevisions)); err != nil {
		return nil, err
	}
	found, failures := []object{}, []object{}
	withheld := s.withheld(f, c, in.ServiceRevisionArns)
	for _, arn := range in.ServiceRevisionArns {
		d := s.serviceRevisions[arn]
		if d == nil || d.service.status == inactive || slices.Contains(withheld, arn) {
			failures = append(failures, missing(arn))
			continue
		}
		images := []object{}
		for _, ctr := range d.revision.def.Containers {
			images = append(images, object{"containerName": ctr.Name, "image": ctr.Image})
		}
		shown := object{
			"serviceRevisionArn": arn, "serviceArn": d.service.arn, "clusterArn": d.service.cluster.arn,
			"taskDefinition": d.Revision, "containerImages": images, "createdAt": d.service.opts.onWire(d.history.createdAt),
		}
		d.showSettings(shown, nil)
		found = append(found, shown)
	}
	return object{"serviceRevisions": found, "failures": failures}, nil
}
