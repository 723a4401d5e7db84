package service

import (
	"fmt"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
)

// changePending is what is left: the spec differs, and no rule stands in its way.
func changePending(f facts) (status.Verdict, *need) {
	return status.Because(status.ChangePending, "%s; `apply` or the daemon rolls the spec out", f.difference()), nil
}

// rollOut returns the next step of a rollout. The steps are to clean up, get a slot,
// register a revision unless one can be reused or only settings differ, and update the service.
func rollOut(f facts, d decision) (action, *need) {
	if f.hasSlot {
		if settingsOnly, need := f.needsNoRevision(); settingsOnly || need != nil {
			return f.withSettings(action{kind: updateService, purpose: forRollout}), need
		}
		switch ready, need := f.reusableRevision(f.live); {
		case need != nil:
			return action{}, need
		case ready != nil:
			return f.deploy(ready, f.live, forRollout), nil
		}
	}
	switch cleanup, need := cleanUp(f, d); {
	case need != nil || cleanup.kind != noAction:
		return cleanup, need
	case !f.hasSlot:
		return action{kind: requestSlot, purpose: forRollout}, nil
	}
	register := f.register(f.live, forRollout)
	undoesOtherCopy, need := f.undoesOtherCopy()
	register.undoesOtherCopy = undoesOtherCopy
	return register, need
}

// register registers the spec, with the external fields of a revision.
func (f facts) register(from *revision.Compared, why purpose) action {
	return action{kind: registerRevision, purpose: why, from: from, base: f.service.AsBase(), id: from.RequestHash}
}

// deploy points the service at r, which was registered on top of from. If r's tags do
// not describe it as ECS stored it, they are corrected first.
func (f facts) deploy(r, from *revision.Compared, why purpose) action {
	if retag := recordInTags(r.Revision, r.TagsAsStored(f.Spec), "with how ECS stored it"); len(retag.tags) > 0 && !f.wasRefused(retag.id) {
		return retag
	}
	return f.withSettings(action{kind: updateService, purpose: why, arn: r.ARN, from: from, base: f.service.AsBase(), id: from.RequestHash})
}

// difference says how far the live revision is from the spec.
func (f facts) difference() string {
	switch fields, settings := len(f.live.Changes()), len(f.settings.changes); {
	case fields > 0 && settings > 0:
		return fmt.Sprintf("%s differs from the spec in %s, and the service in %s%s", f.live.Name(), status.Count(fields, "field"), status.Count(settings, "setting"), f.parametersOfDrift())
	case fields > 0:
		return fmt.Sprintf("%s differs from the spec in %s%s", f.live.Name(), status.Count(fields, "field"), f.parametersOfDrift())
	case settings > 0:
		return fmt.Sprintf("the service differs from the spec in %s%s", status.Count(settings, "setting"), f.parametersOfDrift())
	}
	return f.live.Name() + " failed to roll out"
}
