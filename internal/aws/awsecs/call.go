package awsecs

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"golang.org/x/time/rate"
)

const (
	callTimeout = 15 * time.Second
	maxAttempts = 4
	firstDelay  = 200 * time.Millisecond
)

// buckets mirror ECS's token buckets, which every caller in an account and
// region shares.
type buckets struct{ register, definitions, update, services, history, tags *rate.Limiter }

func newBuckets(share float64) buckets {
	bucket := func(burst, refill float64) *rate.Limiter {
		return rate.NewLimiter(rate.Limit(refill*share), max(1, int(burst*share)))
	}
	return buckets{
		register:    bucket(20, 1),
		definitions: bucket(50, 20),
		update:      bucket(50, 5),
		services:    bucket(100, 20),
		history:     bucket(50, 20),
		tags:        bucket(20, 10),
	}
}

// An operation says how to make one kind of call.
type operation struct {
	name   string
	bucket *rate.Limiter // nil if the caller has taken the token
	// retry says which failures are worth another attempt; nil for none.
	retry func(error) bool
}

// call makes a call whose input is the same at each attempt.
func call[In, Out any](ctx context.Context, c *Client, op operation, send func(context.Context, In, ...func(*ecs.Options)) (Out, error), in In) (Out, error) {
	return attempt(ctx, c, op, func(ctx context.Context) (Out, error) { return send(ctx, in) })
}

// attempt calls send until it succeeds or should not be tried again. Each try
// takes a token, and only then starts its deadline.
func attempt[Out any](ctx context.Context, c *Client, op operation, send func(context.Context) (Out, error)) (out Out, err error) {
	if err := c.CheckCredentials(ctx); err != nil {
		return out, err
	}
	for try := range maxAttempts {
		if err := op.await(ctx, try); err != nil {
			return out, err
		}
		callCtx, cancel := context.WithTimeout(ctx, callTimeout)
		out, err = send(callCtx)
		cancel()
		if c.opts.OnRequest != nil {
			c.opts.OnRequest(op.name, codeOf(err))
		}
		if err == nil {
			return out, nil
		}
		if op.retry == nil || !op.retry(err) {
			break
		}
	}
	return out, explain(op.name, err)
}

// await waits out the backoff before a try, and then for a token.
func (op operation) await(ctx context.Context, try int) error {
	if try > 0 {
		// The clock's low digits are random enough, and repeat under a virtual one.
		delay := firstDelay << (try - 1)
		if err := sleep(ctx, delay+time.Duration(time.Now().UnixNano())%delay); err != nil {
			return err
		}
	}
	if op.bucket == nil {
		return nil
	}
	return take(ctx, op.bucket)
}

// take waits for a token. Unlike the limiter's Wait, it does not give up ahead
// of ctx's deadline, which would be reported as a failure of AWS.
func take(ctx context.Context, bucket *rate.Limiter) error {
	token := bucket.Reserve()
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
