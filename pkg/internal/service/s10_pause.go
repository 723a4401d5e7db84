package service

import (
	"fmt"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/pausetag"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
)

// PauseTag is the service tag that stops writes.
const PauseTag = revision.TagPrefix + "paused"

// pausedByTag is S10: on-call wins.
func pausedByTag(f facts) (status.Verdict, *need) {
	p := f.pause()
	if !p.active {
		return notApplicable, nil
	}
	var end, why, sooner string
	if !p.Until.IsZero() {
		end, sooner = " until "+p.Until.Format(time.RFC3339), " sooner"
	}
	if p.Reason != "" {
		why = fmt.Sprintf(" (%q)", p.Reason)
	}
	return status.Because(status.PausedByTag, "the tag %s stops all writes%s%s; run `ecsreconciler resume %s` to lift it%s", PauseTag, end, why, f.name(), sooner), nil
}

type pause struct {
	pausetag.Pause
	active bool
}

func (f *serviceFacts) pause() pause {
	value, tagged := f.service.Tags[PauseTag]
	if !tagged {
		return pause{}
	}
	p, ok := pausetag.Parse(value)
	return pause{p, ok && (p.Until.IsZero() || f.localNow.Before(p.Until))}
}
