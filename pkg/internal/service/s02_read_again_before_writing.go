package service

import (
	"context"
	"time"
)

// maxReadAge is how long a description of a service is good for a write other than an
// update, which always gets a new one.
const maxReadAge = 2 * time.Second

// updateReadiness is how far a pass is in getting ready for UpdateService. The wait for
// the quota comes first, so that the last read is the last thing before the write.
type updateReadiness uint8

const (
	noQuota       updateReadiness = iota
	quotaReserved                 // the quota has room for one update
	justRead                      // and the service was read after that, with no call since
)

// afterCall returns the readiness after any call but the last read.
func (r updateReadiness) afterCall() updateReadiness {
	if r == justRead {
		return quotaReserved
	}
	return r
}

// refresh reports whether the facts are fresh enough to act on. If not, it has them
// read again, and the decision must be made again.
func (p *pass) refresh(ctx context.Context, a action) (fresh bool, err error) {
	switch {
	case p.notBefore.IsZero():
		p.notBefore = p.startedAt
		return false, nil
	case a.kind == updateService && p.readiness != justRead:
		if p.readiness == noQuota {
			if err := p.target.ECS.ReserveUpdate(ctx); err != nil {
				return false, err
			}
		}
		p.readiness = justRead
		return false, p.readService(ctx)
	case a.kind != updateService && time.Since(p.describedAt) > maxReadAge:
		return false, p.readService(ctx)
	}
	return true, nil
}
