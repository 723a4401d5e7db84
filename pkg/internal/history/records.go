package history

import (
	"regexp"
	"strings"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
)

// STOPPED is how both a replaced deployment and one that failed without a
// rollback end. Only the reason tells them apart.
var failureWords = regexp.MustCompile(`(?i)circuit breaker|alarm|fail|hook`)

// fromRecord reads one entry of ECS's deployment history.
func fromRecord(r ecsapi.Record, s LiveService, timeout time.Duration) Deployment {
	d := Deployment{Revision: r.Revision, CreatedAt: r.CreatedAt, Reason: r.Reason, lastSeen: later(r.CreatedAt, r.FinishedAt), inECSHistory: true}
	switch {
	case r.Status == "SUCCESSFUL":
		d.Outcome = Succeeded
	case strings.HasPrefix(r.Status, "ROLLBACK"):
		d.Outcome, d.rollingBack = Failed, r.Status == "ROLLBACK_REQUESTED" || r.Status == "ROLLBACK_IN_PROGRESS"
	case !strings.HasPrefix(r.Status, "STOP"):
		d.Outcome = InProgress
	case failureWords.MatchString(r.Reason):
		d.Outcome = Failed
	case s.Strategy == "ROLLING" && !s.Alarms && r.FinishedAt.Sub(r.CreatedAt) >= timeout:
		d.setStalled("it stalled until it was replaced")
	default:
		d.Outcome = Superseded
	}
	return d
}
