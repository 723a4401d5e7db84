package awsecs

import (
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

// A failurePattern picks out one kind of event. A service's events are only text.
type failurePattern struct {
	// hint is a part of every match, and is quicker to look for.
	hint string
	// The groups of message are the deployment and the reason.
	message *regexp.Regexp
}

var (
	placementFailure = failurePattern{" a task",
		regexp.MustCompile(`^\(service [^)]*\) ()((?:was unable to place a task|failed to launch a task).*?)(?: For more information, see .*)?$`)}
	deploymentFailure = failurePattern{"deployment failed",
		regexp.MustCompile(`^\(service [^)]*\) \(deployment ([^)]+)\) deployment failed: (.*)`)}
)

// latestIn returns the newest event that matches.
func (p failurePattern) latestIn(events []types.ServiceEvent) (latest reconcile.FailureEvent) {
	for _, e := range events {
		if at := aws.ToTime(e.CreatedAt); at.After(latest.At) && strings.Contains(aws.ToString(e.Message), p.hint) {
			if match := p.message.FindStringSubmatch(text(e.Message)); match != nil {
				latest = reconcile.FailureEvent{At: at, Deployment: match[1], Reason: match[2]}
			}
		}
	}
	return latest
}
