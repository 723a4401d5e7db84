package awscall

import (
	"context"
	"time"
)

const (
	callTimeout = 15 * time.Second
	maxAttempts = 4
	firstDelay  = 200 * time.Millisecond
)

// A Service is one AWS service, reached through a session.
type Service struct {
	Session *Session
	// Name is what messages call it, such as "ECS".
	Name string
	// Namespace is its prefix in IAM actions and its part of an ARN, such as "ecs".
	Namespace string
	// IsTemporary, if set, picks out the HTTP 400 errors that do not mean that the
	// request is wrong. All others are [reconcile.ErrRefused].
	IsTemporary func(error) bool
}

// An Operation says how to make one kind of call.
type Operation struct {
	Name string
	// Bucket gives each attempt a token. It is nil if the caller has taken one.
	Bucket *Bucket
	// Retry says which failures are worth another attempt; nil for none.
	Retry func(error) bool
}

// Idempotent returns an operation that is safe to repeat.
func Idempotent(name string, bucket *Bucket) Operation {
	return Operation{Name: name, Bucket: bucket, Retry: IsTransient}
}

// Do calls a method of an SDK client, with the same input at each attempt.
func Do[In, Out, SDKOption any](ctx context.Context, s Service, op Operation, send func(context.Context, In, ...SDKOption) (Out, error), in In) (Out, error) {
	return DoFunc(ctx, s, op, func(ctx context.Context) (Out, error) { return send(ctx, in) })
}

// DoFunc calls send until it succeeds or should not be tried again. Each try
// takes a token, and only then starts its deadline.
func DoFunc[Out any](ctx context.Context, s Service, op Operation, send func(context.Context) (Out, error)) (out Out, err error) {
	if err := s.Session.CheckCredentials(ctx); err != nil {
		return out, err
	}
	for try := range maxAttempts {
		if err := op.await(ctx, try); err != nil {
			return out, err
		}
		callCtx, cancel := context.WithTimeout(ctx, callTimeout)
		out, err = send(callCtx)
		cancel()
		if onRequest := s.Session.opts.OnRequest; onRequest != nil {
			onRequest(op.Name, Code(err))
		}
		if err == nil {
			return out, nil
		}
		if op.Retry == nil || !op.Retry(err) {
			break
		}
	}
	return out, s.explain(op.Name, err)
}

// await waits out the backoff before a try, and then for a token.
func (op Operation) await(ctx context.Context, try int) error {
	if try > 0 {
		// The clock's low digits are random enough, and repeat under a virtual one.
		delay := firstDelay << (try - 1)
		if err := sleep(ctx, delay+time.Duration(time.Now().UnixNano())%delay); err != nil {
			return err
		}
	}
	if op.Bucket == nil {
		return nil
	}
	return op.Bucket.Take(ctx)
}
