package awscall

import (
	"context"
	"time"

	"golang.org/x/time/rate"
)

// A Bucket is our share of one of AWS's token buckets, which every caller in an
// account and region draws on.
type Bucket struct{ limiter *rate.Limiter }

// NewBucket returns a share, such as 0.5, of a quota that allows burst requests
// at once and then perSecond.
func NewBucket(burst, perSecond, share float64) *Bucket {
	return &Bucket{rate.NewLimiter(rate.Limit(perSecond*share), max(1, int(burst*share)))}
}

// Take waits for a token. Unlike the limiter's Wait, it does not give up ahead
// of ctx's deadline, which would be reported as a failure of AWS.
func (b *Bucket) Take(ctx context.Context) error {
	token := b.limiter.Reserve()
	err := sleep(ctx, token.Delay())
	if err != nil {
		token.Cancel()
	}
	return err
}

func sleep(ctx context.Context, d time.Duration) error {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}
