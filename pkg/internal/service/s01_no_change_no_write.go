package service

import (
	"fmt"
	"maps"
	"slices"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
)

// S1: no change, no write. Declared tags are corrected in place, since a revision
// for their sake would restart the service.

func inSync(f facts) (status.Verdict, *need) {
	if ok, need := f.needsNoRollout(); !ok || len(f.live.WrongTags()) > 0 || len(f.settings.changes) > 0 {
		return notApplicable, need
	}
	return status.Because(status.MatchesSpec, "%s matches the spec", f.live.Name()), nil
}

// tagsConflict keeps two services that run one revision from taking turns to tag it.
func tagsConflict(f facts) (status.Verdict, *need) {
	if ok, need := f.needsNoRollout(); !ok || f.ObserveOnly {
		return notApplicable, need
	}
	wrong := f.live.WrongTags()
	for _, other := range f.otherUsers(f.live.ARN) {
		declared := other.Definition.Tags()
		for _, key := range slices.Sorted(maps.Keys(wrong)) {
			if value, ok := declared[key]; ok && value != wrong[key] {
				return status.Because(status.TagConflict, "%s also runs %s, and declares another value for its tag %q; make the two agree, or give each its own task.family",
					status.ServiceName(other.Key), f.live.Name(), key), nil
			}
		}
	}
	return notApplicable, nil
}

func tagsRefused(f facts) (status.Verdict, *need) {
	if ok, need := f.needsNoRollout(); !ok {
		return notApplicable, need
	}
	return f.refusedRequest(f.declaredTagsID()), nil
}

func tagsDiffer(f facts) (status.Verdict, *need) {
	if ok, need := f.needsNoRollout(); !ok || len(f.live.WrongTags()) == 0 {
		return notApplicable, need
	}
	if f.ObserveOnly {
		return observeMode(f)
	}
	if f.Manual {
		return manualMode(f)
	}
	return status.Because(status.TagsDiffer, "%s; the tags can be corrected in place, with no deployment", f.difference()), nil
}

func updateTags(f facts, d decision) (action, *need) {
	if !f.writable() || f.Manual || d.stale {
		return action{}, nil
	}
	return action{kind: tagRevision, purpose: forDeclaredTags, arn: f.live.ARN, tags: f.live.WrongTags(), id: f.declaredTagsID(), why: "as the spec declares"}, nil
}

func (f facts) declaredTagsID() string { return fmt.Sprint("tag ", f.live.ARN, f.live.Changes()) }

func (f facts) needsNoRollout() (bool, *need) {
	if f.settingsToSend() != 0 {
		return false, nil
	}
	return f.needsNoRevision()
}

// needsNoRevision reports whether the live revision matches the spec, and is not a
// failed one of ours that someone has asked to retry.
func (f facts) needsNoRevision() (bool, *need) {
	if !f.live.MatchesSpec || !f.Retry {
		return f.live.MatchesSpec, nil
	}
	d, need := f.rolloutToFollow()
	if need != nil {
		return false, need
	}
	return d == nil || d.Outcome != history.Failed || d.Revision != f.live.ARN, nil
}

// observeMode reports drift, and never writes.
func observeMode(f facts) (status.Verdict, *need) {
	if !f.ObserveOnly {
		return notApplicable, nil
	}
	return status.Because(status.ObserveMode, "%s; the mode is observe, so update the spec to accept that, or enforce it", f.difference()), nil
}

// manualMode reports drift, and leaves the rollout to a person.
func manualMode(f facts) (status.Verdict, *need) {
	if !f.Manual {
		return notApplicable, nil
	}
	return status.Because(status.ManualMode, "%s; the mode is manual, so run `ecsreconciler apply %s` to roll the spec out", f.difference(), f.name()), nil
}
