package awsecs

import (
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

// A failurePattern picks out one kind of event. A service's events are only text.
type failurePattern struct {
	// Every match has one of the hints. Each begins with a letter that is rare in a log, so it is quick to look for.
	hints []string
	// The groups of message are the deployment and the reason.
	message *regexp.Regexp
}

var (
	placementFailure = failurePattern{[]string{"unable to place", "launch a task"},
		regexp.MustCompile(`^\(service [^)]*\) ()((?:was unable to place a task|failed to launch a task).*?)(?: For more information, see .*)?$`)}
	deploymentFailure = failurePattern{[]string{"ployment failed"},
		regexp.MustCompile(`^\(service [^)]*\) \(deployment ([^)]+)\) deployment failed: (.*)`)}
)

func (p failurePattern) mayMatch(message string) bool {
	return slices.ContainsFunc(p.hints, func(hint string) bool { return strings.Contains(message, hint) })
}

// latestIn returns the newest event that matches.
func (p failurePattern) latestIn(events []types.ServiceEvent) (latest reconcile.FailureEvent) {
	for _, e := range events {
		if at := aws.ToTime(e.CreatedAt); at.After(latest.At) && p.mayMatch(aws.ToString(e.Message)) {
			if match := p.message.FindStringSubmatch(text(e.Message)); match != nil {
				latest = reconcile.FailureEvent{At: at, Deployment: match[1], Reason: match[2]}
			}
		}
	}
	return latest
}
