// Package notify tells Slack, webhooks and GitHub what the daemon is doing.
//
// Each receiver has a goroutine and a bounded queue of its own, so one that is slow or gone
// delays nothing else. No URL or token reaches a log or an error.
package notify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/ecsreconciler/ecsreconciler/internal/catalog"
	"github.com/ecsreconciler/ecsreconciler/internal/config"
	"github.com/ecsreconciler/ecsreconciler/internal/report"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

const (
	// queueLength has room for an event from each service of a large fleet.
	queueLength = 5000
	// shutdownGrace is how long what is queued may take to go out once the daemon stops.
	shutdownGrace = 2 * time.Second
)

// Options configure a Notifier.
type Options struct {
	// Config supplies the notifications, the source and the selector.
	Config config.Config
	Getenv func(string) string
	// Fleet returns the source's state, and statuses that are no older. Commit returns
	// its commit alone, which costs less.
	Fleet  func() report.Fleet
	Commit func() string
	Logger *zap.Logger
	// Transport may be nil.
	Transport http.RoundTripper
}

// A Notifier is safe for concurrent use.
type Notifier struct {
	receivers []*receiver
	statuses  []*commitStatus

	mu   sync.Mutex
	news news
}

// A receiver gets the events that its notification asks for.
type receiver struct {
	config.Notification
	poster *poster
	queue  chan event
	// send sends what is in the queue, until that is closed.
	send func(context.Context, <-chan event)
	// dropping says that the queue was full at the last event.
	dropping bool
}

// New returns a Notifier that has sent nothing. Its error names each variable that is unset or wrong.
func New(opts Options) (*Notifier, error) {
	n := &Notifier{news: newNews()}
	var errs []error
	for i, c := range opts.Config.Notifications {
		p := newPoster(opts.Transport, opts.Logger.With(zap.String("notification", fmt.Sprintf("%d (%s)", i, c.Kind))))
		errs = append(errs, n.add(c, p, opts))
	}
	return n, errors.Join(errs...)
}

func (n *Notifier) add(c config.Notification, p *poster, opts Options) error {
	if c.Kind == config.GitHub {
		status, err := newCommitStatus(c, p, opts)
		n.statuses = append(n.statuses, status)
		return err
	}
	address, err := urlFromEnv(c.Fields["urlEnv"], opts.Getenv)
	r := &receiver{Notification: c, poster: p, queue: make(chan event, queueLength), send: slack{p, address}.send}
	if c.Kind == config.Webhook {
		key, keyErr := signingKey(c.Fields["secretEnv"], opts.Getenv)
		r.send, err = webhook{p, address, key}.send, errors.Join(err, keyErr)
	}
	n.receivers = append(n.receivers, r)
	return err
}

func fromEnv(name config.Field, getenv func(string) string) (string, error) {
	value := strings.TrimSpace(getenv(name.Value))
	if value == "" {
		return "", fmt.Errorf("%s: the variable %s is not set; set it, or remove this notification", name.Place, name.Value)
	}
	return value, nil
}

func urlFromEnv(name config.Field, getenv func(string) string) (string, error) {
	address, err := fromEnv(name, getenv)
	if u, parseErr := url.Parse(address); parseErr != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
		return "", cmp.Or(err, fmt.Errorf("%s: the variable %s holds no URL; give it one that starts with https://", name.Place, name.Value))
	}
	return address, nil
}

// SetSpecs takes in each fetch of the source, before the reconciler does.
func (n *Notifier) SetSpecs(specs catalog.Catalog) {
	n.publish(func() (event, bool) { return n.news.ofSpecs(specs) })
}

// OnEvent is for [reconcile.Options.OnEvent]. It does not block.
func (n *Notifier) OnEvent(e reconcile.Event) {
	n.publish(func() (event, bool) { return n.news.ofEvent(e) })
}

// publish queues the event that next returns, if there is one. It calls next with the lock held.
func (n *Notifier) publish(next func() (event, bool)) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.receivers) == 0 {
		return
	}
	e, ok := next()
	for _, r := range n.receivers {
		if ok && slices.Contains(r.Events, e.Type) && e.concerns(r.Selector) {
			r.enqueue(e)
		}
	}
}

func (r *receiver) enqueue(e event) {
	select {
	case r.queue <- e:
		r.dropping = false
	default:
		if !r.dropping {
			r.poster.log.Warn("a notification's receiver is too far behind, so new events are dropped")
		}
		r.dropping = true
	}
}

// Run sends until ctx ends, and then for up to two seconds more.
func (n *Notifier) Run(ctx context.Context) {
	sending, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	var running sync.WaitGroup
	for _, r := range n.receivers {
		running.Go(func() { r.send(sending, r.queue) })
	}
	for _, s := range n.statuses {
		running.Go(func() { s.run(ctx) })
	}
	<-ctx.Done()

	n.mu.Lock()
	for _, r := range n.receivers {
		close(r.queue)
	}
	n.receivers = nil
	n.mu.Unlock()
	defer time.AfterFunc(shutdownGrace, cancel).Stop()
	running.Wait()
}
