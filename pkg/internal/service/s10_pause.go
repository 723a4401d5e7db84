package service

import (
	"strings"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
)

// PauseTag is the service tag that stops writes.
const PauseTag = revision.TagPrefix + "paused"

// pausedByTag is S10: on-call wins.
func pausedByTag(f facts) (status.Verdict, *need) {
	switch p := f.pause(); {
	case !p.active:
		return notApplicable, nil
	case p.until.IsZero():
		return status.Because(status.PausedByTag, "the tag %s stops all writes; run `ecsreconciler resume %s` to lift it", PauseTag, f.name()), nil
	default:
		return status.Because(status.PausedByTag, "the tag %s stops all writes until %s; run `ecsreconciler resume %s` to lift it sooner", PauseTag, p.until.Format(time.RFC3339), f.name()), nil
	}
}

type pause struct {
	active bool
	until  time.Time
}

// pause reads the tag. A value that makes no sense pauses, since someone meant to.
func (f *serviceFacts) pause() pause {
	value, tagged := f.service.Tags[PauseTag]
	value = strings.TrimSpace(value)
	if until, err := time.Parse(time.RFC3339, value); err == nil {
		return pause{f.localNow.Before(until), until}
	}
	return pause{active: tagged && !strings.EqualFold(value, "false")}
}
