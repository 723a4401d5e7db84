package reconcile

import "fmt"

// noChange is S1: no change, no write. Tags are the exception that is mended in
// place, since a revision for their sake would restart the service.
func noChange(f *facts) decision {
	live := f.live()
	if !f.fits(live) {
		return decision{}
	}
	if a, ours := f.ourAttempt(); ours && f.retry && a.outcome == failed && a.revision == live.ARN {
		return decision{}
	}
	changes := f.compared(live).tagChanges(live)
	if len(changes) == 0 {
		return because(InSync, "%s matches the spec", short(live.ARN))
	}

	mend := action{verb: tag, revision: live.ARN, tags: map[string]string{}, why: "as the spec declares", key: fmt.Sprint("tag ", live.ARN, changes)}
	for _, c := range changes {
		mend.tags[c.Path[len(tagsPath):]] = c.Desired
	}
	if d := f.refusedBefore(mend.key); d.state != "" {
		return d
	}
	if f.observeOnly {
		return observeOnly(f)
	}
	return because(Drifted, "%s; the tags can be mended in place, with no deployment", f.difference()).doing(mend)
}

// changeIsDue is what is left: the spec differs and nothing stands in its way.
func changeIsDue(f *facts) decision {
	d := because(Drifted, "%s; `apply` or the daemon rolls the spec out", f.difference())
	if f.admitted {
		d = f.deploy(d, f.live())
	} else {
		d.action.verb = askToStart
	}
	a, ours := f.ourAttempt()
	d.action.ownFailure = ours && a.outcome == failed
	return d
}

// deploy adds to d the next step towards running the spec on top of from.
func (f *facts) deploy(d decision, from *revision) decision {
	c, on := f.compared(from), f.base()
	if refused := f.refusedBefore(c.requestHash); refused.state != "" {
		return refused
	}
	draft := f.draft(c)
	if draft == nil {
		return d.doing(action{verb: register, revision: from.ARN, base: on, key: c.requestHash})
	}
	if _, refused := f.refused("seal " + draft.ARN); !draft.ours && !refused {
		return d.doing(action{
			verb: tag, revision: draft.ARN, tags: seal(draft, f.spec), why: "with how ECS stored it",
			optional: true, key: "seal " + draft.ARN,
		})
	}
	return d.doing(action{verb: update, revision: draft.ARN, base: on, key: c.requestHash})
}

// base returns the deployment that a change would now be built on.
func (f *facts) base() base {
	p := f.service.primary()
	return base{short(p.Revision), p.CreatedAt}
}

// difference says how far the live revision is from the spec.
func (f *facts) difference() string {
	live := f.live()
	if n := len(f.changes(live)); n > 0 {
		return fmt.Sprintf("%s differs from the spec in %s", short(live.ARN), count(n, "field"))
	}
	return short(live.ARN) + " failed to roll out"
}
