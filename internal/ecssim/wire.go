package ecssim

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	maxRequestBytes = 1 << 20
	requestID       = "00000000-0000-4000-8000-000000000000"
)

type reply struct {
	status      int
	contentType string
	body        []byte
}

func (s *Sim) setHeaders(h http.Header, r reply) {
	h.Set("Date", s.opts.onWire(time.Now()).UTC().Format(http.TimeFormat))
	h.Set("Content-Type", r.contentType)
	h.Set("X-Amzn-Requestid", requestID)
}

// ServeHTTP answers the calls of ECS, and the few of other services that we make. The caller is the access key id that
// signed the request; the signature is not checked.
func (s *Sim) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	out, err := s.serve(r, "")
	if err != nil {
		panic(http.ErrAbortHandler) // how a handler drops the connection
	}
	s.setHeaders(w.Header(), out)
	w.WriteHeader(out.status)
	_, _ = w.Write(out.body) // a client that has gone needs no answer
}

// HTTPClient returns a client whose every request, whatever its URL, is answered
// by s without a socket. Its calls are recorded as caller's or, if that is
// empty, as those of the access key id.
func (s *Sim) HTTPClient(caller string) *http.Client {
	return &http.Client{Transport: transport{s, caller}}
}

type transport struct {
	sim    *Sim
	caller string
}

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Body != nil {
		defer r.Body.Close()
	}
	out, err := t.sim.serve(r, t.caller)
	if err != nil {
		return nil, err
	}
	resp := &http.Response{
		StatusCode: out.status, Status: fmt.Sprintf("%d %s", out.status, http.StatusText(out.status)),
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1, Header: http.Header{}, Request: r,
		Body: io.NopCloser(bytes.NewReader(out.body)), ContentLength: int64(len(out.body)),
	}
	t.sim.setHeaders(resp.Header, out)
	return resp, nil
}

// serve takes one call through its stages. An error means that no reply arrives.
func (s *Sim) serve(r *http.Request, caller string) (reply, error) {
	ctx := r.Context()
	req, err := readRequest(r, caller)
	if err != nil {
		return reply{}, err
	}
	if err := sleep(ctx, s.opts.Latency/2); err != nil {
		return reply{}, err
	}
	s.mu.Lock()
	decide := s.opts.Fault
	req.Role = cmp.Or(req.Role, s.sessions[accessKey(r)].role)
	s.mu.Unlock()

	var fault Fault
	if decide != nil {
		fault = decide(req)
	}
	call := &Call{Request: req, Fault: fault.Kind}
	if err := s.stall(ctx, call, fault); err != nil {
		return reply{}, err
	}
	result, after, err := s.execute(call, fault)
	if err == nil && after != nil {
		after(*call)
	}
	if err := sleep(ctx, s.opts.Latency/2); err != nil {
		return reply{}, err
	}
	if fault.Kind == LostReply {
		return reply{}, &net.OpError{Op: "read", Net: "tcp", Err: errors.New("connection reset by peer")}
	}
	if fault.Kind == LateServerError {
		err = errServer()
	}
	if usesQueryProtocol(call.Operation) {
		return queryReply(call.Operation, result, err), nil
	}
	return ecsReply(result, err), nil
}

// stall waits as the fault demands, and records a call whose client gives up.
func (s *Sim) stall(ctx context.Context, c *Call, f Fault) error {
	if f.Kind == Hang {
		<-ctx.Done()
	}
	err := sleep(ctx, f.Delay)
	if err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		c.Time, c.Code = time.Now(), codeCanceled
		s.record(c, nil)
	}
	return err
}

func (s *Sim) execute(c *Call, f Fault) (result any, after func(Call), err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c.Time = time.Now()
	handle, bucket := s.operation(c.Operation, f)
	switch refusal := s.refusal(f, c); {
	case handle == nil:
		err = refuse("UnknownOperationException", "The simulator does not implement %q.", c.Operation)
	case refusal != nil:
		err = refusal
	case s.opts.DenyServiceTags && c.changesServiceTags():
		err = s.denied(c)
	case !s.takeToken(bucket, c.Time):
		err = errThrottled()
	default:
		if f.Kind == Stale && (c.Operation == "DescribeServices" || c.Operation == "ListServiceDeployments") {
			c.Stale = min(max(f.Age, 0), maxStaleness)
		}
		result, err = handle(c)
	}
	s.record(c, err)
	return result, s.opts.After, err
}

func readRequest(r *http.Request, caller string) (Request, error) {
	var body []byte
	if r.Body != nil {
		var err error
		if body, err = io.ReadAll(io.LimitReader(r.Body, maxRequestBytes)); err != nil {
			return Request{}, err
		}
	}
	caller = cmp.Or(caller, accessKey(r), "anonymous")
	if req, ok := schedulerRequest(r, caller, body); ok {
		return req, nil
	}
	_, operation, isECS := strings.Cut(r.Header.Get("X-Amz-Target"), ".")
	if !isECS {
		form, _ := url.ParseQuery(string(body)) // what does not parse is an unknown operation
		return Request{Caller: caller, Operation: form.Get("Action"), Resource: form.Get("RoleName"), Role: form.Get("RoleArn"), ExternalID: form.Get("ExternalId")}, nil
	}
	var sub subject
	_ = json.Unmarshal(body, &sub) // the operation reports a malformed body
	req := sub.request(caller, operation)
	req.Body = body
	return req, nil
}

func accessKey(r *http.Request) string {
	_, credential, _ := strings.Cut(r.Header.Get("Authorization"), "Credential=")
	key, _, _ := strings.Cut(credential, "/")
	return key
}

func ecsReply(result any, err error) reply {
	const contentType = "application/x-amz-json-1.1"
	if err == nil {
		return reply{http.StatusOK, contentType, encode(result)}
	}
	e := asAPIError(err)
	if e.Code == codeNotImplemented {
		return reply{e.status(), "text/html", []byte("<!doctype html>\n<title>500 Internal Server Error</title>\n<h1>Internal Server Error</h1>\n")}
	}
	return reply{e.status(), contentType, encode(e)}
}

func (e *apiError) status() int {
	if e.Code == codeServer || e.Code == codeNotImplemented {
		return http.StatusInternalServerError
	}
	return http.StatusBadRequest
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
