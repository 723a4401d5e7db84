package simulation

import "time"

// S2: no deploy by CI is lost, and no image that was rolled back comes back.

func (a *audit) keepsImage(d *deployment) {
	lost, judgedAt := d.previous, d.CreatedAt.Add(clockError)
	switch {
	case d.content.image == lost.content.image || a.carriesOverwrittenImage(d):
	case !d.raced && !lost.failedBy(judgedAt) && !d.last().failedBy(judgedAt):
		a.fail("%s changes the image from %s to %s", a.at(d), lost.content.image, d.content.image)
	case lost.Healthy: // any other would never have run
		a.seen.add(sawOverwrite)
		a.isGivenBack(d, lost)
	}
}

// carriesOverwrittenImage reports whether d restores a deploy whose revision can no longer be deployed.
func (a *audit) carriesOverwrittenImage(d *deployment) bool {
	theirs := lastByOthers(d)
	r, _ := a.sim.Revision(theirs.Revision)
	return theirs.content.image == d.content.image && d.content.image != d.previous.content.image && r.Status != "ACTIVE" && isUs(d.last().Caller)
}

func (a *audit) isGivenBack(d, lost *deployment) {
	for _, next := range a.all[d.index:] {
		switch {
		case next.content.image == lost.content.image:
			return
		case !isUs(next.Caller) && a.couldGiveBack(d):
			a.fail("%s overwrote %s, which was never given back, though there was time before %s", a.at(d), a.at(lost), a.at(next))
			return
		case !isUs(next.Caller):
			a.excuse(deployedAgainFirst, d.CreatedAt)
			return
		case next.RolledBackTo == lost.Revision: // ECS put it back
			return
		}
	}
	sender := a.copy(d.Caller)
	diedFirst := sender.ended() && !a.looked(sender, time.Now(), func(l look) bool { return l.at.After(d.CreatedAt) && a.couldWrite(l) })
	// History that is denied for a while counts as missing if the next rollout went ahead without it.
	noHistory := !a.hasHistory() || d.next != nil && !a.hadHistory(a.copy(d.next.Caller), d.next.CreatedAt)
	switch {
	case a.leftAlone() && !a.couldGiveBack(d):
		a.excuse(overwrittenThenLeftAlone, d.CreatedAt)
	case d.restore && diedFirst:
		a.excuse(restoreOverwrote, d.CreatedAt)
	case noHistory && (!answered(d.call) || diedFirst || a.unlistedAtOnce(lost)):
		a.excuse(overwriteOnlyInReply, d.CreatedAt)
	default:
		a.fail("%s overwrote %s, which was never given back", a.at(d), a.at(lost))
	}
}

// couldGiveBack reports whether some copy was free to write while history showed it what our rollout d had overwritten.
func (a *audit) couldGiveBack(d *deployment) bool {
	return d.rollout && a.looked(nil, time.Now(), func(l look) bool {
		end := l.at.Add(passTime)
		return a.latestAt(l.shows) == d && a.latestAt(end) == d && !d.failedBy(end) && a.couldWrite(l) && a.inHistory(d, l.by, l.at) && !a.tagsHidden(d.Revision, end)
	})
}

// unlistedAtOnce reports whether the reply to the update that replaced d did not list it.
func (a *audit) unlistedAtOnce(d *deployment) bool {
	idle := rollout / 10
	if a.Timing != nil {
		idle = a.Timing.Hook + a.Timing.Rollout/10
	}
	return a.options.Quirks.DropIdleDeployments && d.next.CreatedAt.Sub(d.CreatedAt) <= idle
}

// lastByOthers returns the last deployment before d that is someone else's and that ECS had not undone.
func lastByOthers(d *deployment) *deployment {
	p := d.last()
	for p.previous != nil && (isUs(p.Caller) || p.failedBy(d.asOf)) {
		p = p.previous
	}
	return p
}

func (a *audit) restoresWhatWasOverwritten(d *deployment) {
	if d.raced {
		a.keepsImage(d) // it has overwritten another in turn
		return
	}
	ours, theirs := d.last(), lastByOthers(d)
	switch {
	case isUs(ours.Caller) && theirs.Revision == d.Revision:
	case ours.raced && !a.hadHistory(a.copy(d.Caller), d.CreatedAt) && a.unlistedAtOnce(theirs):
		a.excuse(overwriteOnlyInReply, d.CreatedAt)
	default:
		a.fail("%s brings back a revision that we had not overwritten; the last by others is %s", a.at(d), a.at(theirs))
	}
}
