package history

import (
	"regexp"
	"strings"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
)

// STOPPED is how both a replaced deployment and one that failed without a rollback end.
// Only the reason tells them apart, less any names in it, since a service may be called "failover".
var (
	failureWords = regexp.MustCompile(`(?i)circuit breaker|alarm|fail|hook`)
	names        = regexp.MustCompile(`\S*[:/]\S+|\(service [^)]*\)`)
)

// fromRecords reads ECS's deployment history. What comes before a record that names no
// revision is left out, since anything may have been deployed there.
func fromRecords(list []ecsapi.Record, s LiveService, timeout time.Duration) (h History, partial bool) {
	for _, r := range list {
		h = append(h, fromRecord(r, s, timeout))
		if r.Revision == "" {
			h, partial = nil, true
		}
	}
	if len(h) > 0 {
		h[0].afterCut = partial || len(list) >= ecsapi.HistoryDepth
	}
	return h, partial
}

// fromRecord reads one entry of ECS's deployment history.
func fromRecord(r ecsapi.Record, s LiveService, timeout time.Duration) Deployment {
	d := Deployment{Revision: r.Revision, CreatedAt: r.CreatedAt, Reason: r.Reason, Settings: r.Settings, lastSeen: later(r.CreatedAt, r.FinishedAt), inECSHistory: true}
	switch {
	case r.Status == "SUCCESSFUL":
		d.Outcome, d.FinishedAt = Succeeded, r.FinishedAt
	case strings.HasPrefix(r.Status, "ROLLBACK"):
		d.Outcome, d.rollingBack = Failed, r.Status == "ROLLBACK_REQUESTED" || r.Status == "ROLLBACK_IN_PROGRESS"
	case !strings.HasPrefix(r.Status, "STOP"):
		d.Outcome = InProgress
	case failureWords.MatchString(names.ReplaceAllString(r.Reason, "")):
		d.Outcome = Failed
	case s.canStall() && !s.Alarms && r.FinishedAt.Sub(r.CreatedAt) >= timeout:
		d.setStalled("it stalled until it was replaced")
	default:
		d.Outcome = Superseded
	}
	return d
}
