package service

import (
	"github.com/ecsreconciler/ecsreconciler/internal/pausetag"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
)

// pausedByTag is S10: on-call wins.
func pausedByTag(f facts) (status.Verdict, *need) {
	p := f.pause()
	if !p.active {
		return notApplicable, nil
	}
	sooner := ""
	if !p.Until.IsZero() {
		sooner = " sooner"
	}
	return status.Because(status.PausedByTag, "the tag %s stops all writes%s; run `ecsreconciler resume %s` to lift it%s", pausetag.Key, p.Details(), f.name(), sooner), nil
}

type pause struct {
	pausetag.Pause
	active bool
}

func (f *serviceFacts) pause() pause {
	p, active := pausetag.ActiveIn(f.service.Tags, f.localNow)
	return pause{p, active}
}
