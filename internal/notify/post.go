package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"go.uber.org/zap"
)

const (
	postTimeout = 10 * time.Second
	maxAttempts = 5
	// maxDelay bounds the wait that a receiver may ask for.
	maxDelay = time.Minute
)

// A poster posts to one receiver, from one goroutine.
type poster struct {
	client *http.Client
	log    *zap.Logger
	// gone says that the receiver has asked for nothing more, and failing that the last post failed.
	gone, failing bool
}

func newPoster(transport http.RoundTripper, log *zap.Logger) *poster {
	return &poster{log: log, client: &http.Client{
		Transport: transport, Timeout: postTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// post sends a message as JSON, and reports whether it arrived. It calls addHeaders before each attempt.
func post[Message any](ctx context.Context, p *poster, address string, message Message, addHeaders func(h http.Header, body []byte)) bool {
	body, err := json.Marshal(message)
	for attempt := 1; !p.gone && ctx.Err() == nil; attempt++ {
		var status int
		var delay time.Duration
		if status, delay, err = p.attempt(ctx, address, body, addHeaders); err == nil {
			p.failing = false
			return true
		}
		p.gone = status == http.StatusGone
		mayPass := status == 0 || status == http.StatusTooManyRequests || status >= http.StatusInternalServerError
		if !mayPass || attempt == maxAttempts {
			break
		}
		select {
		case <-time.After(min(max(delay, time.Second<<attempt), maxDelay)):
		case <-ctx.Done():
		}
	}
	if err != nil && !p.failing {
		p.log.Error("a notification was not delivered; more are not logged until one is", zap.Error(err), zap.Bool("stopped", p.gone))
	}
	p.failing = true
	return false
}

// attempt returns the status, or 0 if there was no answer, and how long the receiver asks us to wait.
func (p *poster) attempt(ctx context.Context, address string, body []byte, addHeaders func(http.Header, []byte)) (int, time.Duration, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return 0, 0, withoutURL(err)
	}
	request.Header.Set("Content-Type", "application/json")
	addHeaders(request.Header, body)
	response, err := p.client.Do(request)
	if err != nil {
		return 0, 0, withoutURL(err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 == 2 {
		return response.StatusCode, 0, nil
	}
	// The body is left out, since it may repeat the URL.
	seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16)
	return response.StatusCode, time.Duration(seconds) * time.Second, errors.New("the receiver answered " + strconv.Itoa(response.StatusCode))
}

// withoutURL drops the URL from an error. For Slack, that is the credential.
func withoutURL(err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return withURL.Err
	}
	return err
}
