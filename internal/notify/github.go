package notify

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/config"
	"github.com/ecsreconciler/ecsreconciler/internal/report"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

const (
	// statusInterval is how often a commit that has not succeeded is looked at, and
	// statusRetry how long a post that failed waits.
	statusInterval, statusRetry = 5 * time.Second, 5 * time.Minute
	// maxDescription is GitHub's limit, in characters.
	maxDescription = 140
)

// The states of a commit's status.
const (
	pending = "pending"
	success = "success"
	failure = "failure"
)

// A commitStatus keeps the status of the source's commit on GitHub. It posts only changes,
// since GitHub takes 1,000 for a commit.
type commitStatus struct {
	poster         *poster
	fleet          func() report.Fleet
	commit         func() string
	selector       config.Selector
	address, token string
	// name tells the statuses of several daemons, or selectors, apart.
	name string

	// postedCommit is "" until the first post.
	postedCommit, postedState string
}

type statusMessage struct {
	State       string `json:"state"`
	Description string `json:"description"`
	Context     string `json:"context"`
}

func newCommitStatus(c config.Notification, p *poster, opts Options) (*commitStatus, error) {
	repository := c.Fields["repository"]
	if opts.Config.Git.URL == "" {
		return nil, fmt.Errorf("%s: the specs come from a folder, so there is no commit to report on; set source.git.url, or remove this notification", repository.Place)
	}
	token, err := fromEnv(c.Fields["tokenEnv"], opts.Getenv)
	api := strings.TrimSuffix(cmp.Or(c.Fields["apiUrl"].Value, "https://api.github.com"), "/")
	name := "ecsreconciler"
	if labels := strings.Trim(opts.Config.Selector.String()+","+c.Selector.String(), ","); labels != "" {
		name += " (" + labels + ")"
	}
	return &commitStatus{
		poster: p, fleet: opts.Fleet, commit: opts.Commit, selector: c.Selector, token: token, name: name,
		address: api + "/repos/" + repository.Value + "/statuses/",
	}, err
}

func (s *commitStatus) run(ctx context.Context) {
	for delay := statusInterval; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(delay):
		}
		if delay = statusInterval; !s.update(ctx) {
			delay = statusRetry
		}
	}
}

// update posts the status if it has changed, and reports whether GitHub has it.
func (s *commitStatus) update(ctx context.Context) bool {
	// Success is final: what happens to a service later is not the commit's doing.
	if commit := s.commit(); commit == "" || commit == s.postedCommit && s.postedState == success {
		return true
	}
	fleet := s.fleet()
	commit := fleet.Source.Revision
	state, description := s.stateOf(fleet)
	justStarted := s.postedCommit == "" && fleet.Unchecked() > 0 // its commit may have succeeded long ago
	if justStarted || commit == s.postedCommit && state == s.postedState {
		return true
	}
	// GitHub has no state for it, and neither success nor failure would be true.
	if s.postedState == pending && s.postedCommit != commit {
		s.post(ctx, s.postedCommit, pending, fmt.Sprintf("Superseded by %.8s before it was rolled out", commit))
		s.postedState = ""
	}
	if !s.post(ctx, commit, state, description) {
		return false
	}
	s.postedCommit, s.postedState = commit, state
	return true
}

// stateOf returns the commit's status. Only the services that the daemon may write to count.
func (s *commitStatus) stateOf(fleet report.Fleet) (state, description string) {
	if errs := fleet.SpecErrors(); errs > 0 {
		return failure, "The specs have " + report.Count(errs, "error")
	}
	var failed []string
	done, toCome := 0, fleet.Managed()-len(fleet.Services)
	for _, service := range fleet.Services {
		switch state := service.State; {
		case service.Outdated:
			toCome++
		case !s.selector.Matches(service.Labels), service.Mode == spec.Observe, service.Code == reconcile.CodeManualMode:
		case state == reconcile.Missing, state == reconcile.Unsupported:
		case state == reconcile.Failed, state == reconcile.Contested, state == reconcile.Invalid:
			failed = append(failed, report.Name(service.Key)+" is "+report.StateName(state))
		case state == reconcile.InSync, report.OnlySettingsReported(service.Code), state == reconcile.Paused && len(service.Changes) == 0 && service.Deployed:
			done++
		default:
			toCome++
		}
	}
	switch {
	case len(failed) > 0:
		return failure, strings.Join(failed[:min(len(failed), listed)], ", ")
	case toCome > 0:
		return pending, "Not every service runs this commit yet"
	default:
		return success, report.Count(done, "enforced service") + " in sync"
	}
}

func (s *commitStatus) post(ctx context.Context, commit, state, description string) bool {
	message := statusMessage{state, fmt.Sprintf("%.*s", maxDescription, description), s.name}
	return post(ctx, s.poster, s.address+commit, message, func(h http.Header, _ []byte) {
		h.Set("Accept", "application/vnd.github+json")
		h.Set("Authorization", "Bearer "+s.token)
	})
}
