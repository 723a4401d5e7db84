package notify

import (
	"maps"
	"slices"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/catalog"
	"github.com/ecsreconciler/ecsreconciler/internal/config"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// An event is one piece of news. Its keys are a public interface: add, but never rename.
type event struct {
	Type     config.EventType `json:"type"`
	Time     time.Time        `json:"time"`
	Target   string           `json:"target"`
	Cluster  string           `json:"cluster"`
	Service  string           `json:"service"`
	Task     string           `json:"task,omitempty"`
	Revision string           `json:"revision"`
	Commit   string           `json:"commit"`
	Author   string           `json:"author"`
	Code     reconcile.Code   `json:"code"`
	Reason   string           `json:"reason"`
	Paths    []string         `json:"paths"`

	key     spec.Key
	subject string
	labels  map[string]string
}

// concerns reports whether an event is for a selector's receiver. An error may hide labels.
func (e event) concerns(selector config.Selector) bool {
	return selector.Matches(e.labels) || e.Type == config.Invalid && selector.MayMatch(e.labels)
}

// keptCommits is how many commits' authors are remembered, for rollouts that end after later commits.
const keptCommits = 100

type commit struct{ id, author, subject string }

// news picks out what people have not been told. How things stand at the start is not news,
// since an earlier process has told them.
type news struct {
	firstCommit string
	commits     []commit
	services    map[spec.Key]*service
	// sourceErrors are those that belong to no service.
	sourceErrors []spec.Problem
	// sawFailure says that a rollout has failed since the start, so a halt may be new.
	sawFailure bool
}

type service struct {
	labels map[string]string
	// seen says that the service has had a state that says something about it.
	seen bool
	// trouble is the last event of those that describe a state, or "" if it has left that state.
	trouble config.EventType
	// refused says that the trouble is a request that ECS refused. An invalid spec hides any trouble.
	refused, invalid bool
}

func newNews() news { return news{services: map[spec.Key]*service{}} }

// ofSpecs takes in a fetch. It returns an event if there is a new error that belongs to no service.
func (n *news) ofSpecs(specs catalog.Catalog) (event, bool) {
	source, isFirst := specs.Source, len(n.commits) == 0
	if isFirst {
		n.firstCommit = source.Revision
	} else if n.commits[len(n.commits)-1].id == source.Revision {
		return event{}, false
	}
	n.commits = append(n.commits[max(0, len(n.commits)-keptCommits):], commit{source.Revision, source.Author, source.Subject})

	before, owned := maps.Clone(n.services), map[spec.Problem]bool{}
	clear(n.services)
	for _, s := range specs.Services {
		known := before[s.Key]
		if known == nil {
			known = &service{}
		}
		known.labels, n.services[s.Key] = s.Labels, known
		for _, p := range s.Problems {
			owned[p] = true
		}
	}
	known := n.sourceErrors
	n.sourceErrors = slices.DeleteFunc(slices.Clone(source.Problems), func(p spec.Problem) bool { return p.Warning || owned[p] })
	// An edit above an error moves it, so its line does not count.
	i := slices.IndexFunc(n.sourceErrors, func(p spec.Problem) bool {
		return !slices.ContainsFunc(known, func(old spec.Problem) bool { return old.Position.File == p.Position.File })
	})
	if isFirst || i < 0 {
		return event{}, false
	}
	return event{
		Type: config.Invalid, Time: time.Now().UTC(), Commit: source.Revision, Author: source.Author, subject: source.Subject,
		Code: reconcile.CodeInvalidSpec, Reason: n.sourceErrors[i].String(), Paths: []string{},
	}, true
}

// ofEvent returns the news in one of the reconciler's events, if there is any.
func (n *news) ofEvent(e reconcile.Event) (event, bool) {
	s := n.services[e.Key]
	if s == nil {
		return event{}, false
	}
	out := event{
		Time: e.Time.UTC(), Target: e.Key.Target, Cluster: e.Key.Cluster, Service: e.Key.Name, key: e.Key, labels: s.labels,
		Revision: e.Details.Revision, Commit: e.Details.Commit, Code: e.Code, Reason: e.Text, Paths: append([]string{}, e.Details.Paths...),
	}
	if e.Key.IsTask() {
		out.Service, out.Task = "", e.Key.ShortName()
	}
	if i := slices.IndexFunc(n.commits, func(c commit) bool { return c.id == out.Commit }); i >= 0 {
		out.Author, out.subject = n.commits[i].author, n.commits[i].subject
	}
	switch e.Kind {
	case reconcile.EventRolloutStarted:
		out.Type, out.Code, s.trouble = config.RolloutStarted, reconcile.CodeRolloutInProgress, ""
	case reconcile.EventRolloutSucceeded:
		out.Type, out.Code = config.RolloutSucceeded, reconcile.CodeMatchesSpec
	case reconcile.EventRolloutFailed:
		out.Type, out.Code, s.trouble = config.RolloutFailed, reconcile.CodeRolloutFailed, config.RolloutFailed
	case reconcile.EventWriteRefused:
		s.seen = true // so the state that follows is news, even at the start
	case reconcile.EventServiceEdited:
		out.Type, out.Author, out.subject = config.Edited, e.Details.RegisteredBy, ""
	case reconcile.EventStateChanged:
		out.Type = n.ofState(s, e)
	}
	n.sawFailure = n.sawFailure || out.Type == config.RolloutFailed
	return out, out.Type != ""
}

// ofState returns the type of event that a new state is, or "".
func (n *news) ofState(s *service, e reconcile.Event) config.EventType {
	saysNothing := []reconcile.Code{reconcile.CodeStaleRead, reconcile.CodeHeldUntilCompared, reconcile.CodeDeploymentNotListed}
	if e.State == reconcile.Error || slices.Contains(saysNothing, e.Code) {
		return ""
	}
	before, laterCommit := *s, e.Details.Commit != n.firstCommit
	s.seen, s.invalid = true, e.State == reconcile.Invalid || e.State == reconcile.Missing && e.Key.IsTask() // its spec names the wrong schedule
	if s.invalid && !before.invalid && (before.seen || laterCommit) {
		return config.Invalid
	}
	// Trouble that shows again after one of these is the same trouble.
	hiding := []reconcile.Code{reconcile.CodePausedByTag, reconcile.CodeWaitingForDeployment, reconcile.CodeWaitingForRollback, reconcile.CodeOutdatedSpecs}
	if s.invalid || slices.Contains(hiding, e.Code) {
		return ""
	}

	isNews := before.seen
	switch s.refused = e.Code == reconcile.CodeRequestRefused; {
	case e.State == reconcile.Failed:
		s.trouble = config.RolloutFailed
	case e.State == reconcile.Contested:
		s.trouble = config.Contested
	case e.Code == reconcile.CodeHeldByHalt:
		s.trouble, isNews = config.Halted, n.sawFailure || laterCommit
	default:
		s.trouble = ""
	}
	if isNews && (s.trouble != before.trouble || s.refused && !before.refused) {
		return s.trouble
	}
	return ""
}
