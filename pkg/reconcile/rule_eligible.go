package reconcile

import (
	"slices"
	"strings"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// These rules decide whether a service can be managed at all.

// invalidSpec is S11: a broken file makes its services invalid, not removed.
func invalidSpec(f *facts) decision { return firstError(f.spec.Problems) }

func firstError(problems []spec.Problem) decision {
	i := slices.IndexFunc(problems, spec.Problem.IsError)
	if i < 0 {
		return decision{}
	}
	return because(Invalid, "the service is left alone until its spec is fixed: %s", problems[i])
}

// missingService is S12: a service is never created, and what cannot be read is
// not taken to be empty.
func missingService(f *facts) decision {
	key := f.spec.Key
	switch s := f.service; {
	case s == nil:
		return because(Missing, "cluster %q has no service %q; create it, or correct the spec's name, cluster or target", key.Cluster, key.Name)
	case !s.active():
		return because(Missing, "the service was deleted and is %s; create it again, or remove its spec", s.Status)
	case s.running() && f.live() == nil:
		return because(Error, "ECS cannot describe the live revision %s; if this lasts, deploy one that exists", short(s.primary().Revision))
	case !s.running() && s.Controller == "ECS":
		return because(Error, "ECS lists no deployment of the service; if this lasts, deploy a revision to it")
	}
	return decision{}
}

// unacceptableSpec is S6: nothing is registered that ECS would refuse, or could
// not deploy to this service.
func unacceptableSpec(f *facts) decision {
	if !f.service.running() || f.fits(f.live()) {
		return decision{}
	}
	live := f.live()
	if d := firstError(f.compared(live).problems); d.state != "" || len(f.service.References) == 0 {
		return d
	}
	if lacks := unmet(f.service.References, request(f.spec, live.Revision), live.Definition); len(lacks) > 0 {
		return because(Invalid, "%s: %s; keep that in the spec, or change the service first", f.spec.Position, strings.Join(lacks, ", and "))
	}
	return decision{}
}

// otherController is S12: such a service is compared, and never written.
func otherController(f *facts) decision {
	if f.service.Controller == "ECS" {
		return decision{}
	}
	return because(Unsupported, "the %s controller deploys this service, so drift is only reported; deploy what `ecsreconciler render` prints through it", f.service.Controller)
}

// pausedByTag is S10: on-call wins.
func pausedByTag(f *facts) decision {
	switch p := f.pause(); {
	case !p.active:
		return decision{}
	case p.until.IsZero():
		return because(Paused, "the tag %s stops all writes; run `ecsreconciler resume %s` to lift it", PauseTag, nameOf(f.spec.Key))
	default:
		return because(Paused, "the tag %s stops all writes until %s; run `ecsreconciler resume %s` to lift it sooner", PauseTag, p.until.Format(time.RFC3339), nameOf(f.spec.Key))
	}
}

type pause struct {
	active bool
	until  time.Time
}

// pause reads the tag. A value that makes no sense pauses, since someone meant to.
func (f *facts) pause() pause {
	value, tagged := f.service.Tags[PauseTag]
	value = strings.TrimSpace(value)
	if until, err := time.Parse(time.RFC3339, value); err == nil {
		return pause{f.now.Before(until), until}
	}
	return pause{active: tagged && !strings.EqualFold(value, "false")}
}

// observeOnly is S1: observe mode never writes.
func observeOnly(f *facts) decision {
	if !f.observeOnly {
		return decision{}
	}
	return because(Drifted, "%s; the mode is observe, so update the spec to accept that, or enforce it", f.difference())
}

// outdatedSnapshot is S11: an old snapshot never replaces a revision that another
// copy of us made from a newer one.
func outdatedSnapshot(f *facts) decision {
	candidates := []string{f.live().ARN}
	for _, a := range f.timeline() {
		// The minute allows for ECS's clock.
		if a.outcome != failed && a.at.After(f.fetchedAt.Add(-time.Minute)) {
			candidates = append(candidates, a.revision)
		}
	}
	for _, arn := range append(candidates, f.drafts...) {
		if r := f.revision(arn); r != nil && r.ours && !r.mine() && r.requestedAt.After(f.fetchedAt) && !f.fits(r) {
			return because(Waiting, "another ecsreconciler made %s after our specs were fetched; this goes ahead after the next successful fetch, so check the source if it lasts", short(arn))
		}
	}
	return decision{}
}
