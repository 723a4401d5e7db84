package awsecs

import (
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

// A service's events are only text. In these patterns, the groups are the deployment and the reason.
var (
	placementFailure  = regexp.MustCompile(`^\(service [^)]*\) ()((?:was unable to place a task|failed to launch a task).*?)(?: For more information, see .*)?$`)
	deploymentFailure = regexp.MustCompile(`^\(service [^)]*\) \(deployment ([^)]+)\) deployment failed: (.*)`)
)

// latestFailure returns the newest event that matches. Hint is a part of every match, and is quicker to look for.
func latestFailure(events []types.ServiceEvent, hint string, pattern *regexp.Regexp) (latest reconcile.FailureEvent) {
	for _, e := range events {
		if at := aws.ToTime(e.CreatedAt); at.After(latest.At) && strings.Contains(aws.ToString(e.Message), hint) {
			if match := pattern.FindStringSubmatch(text(e.Message)); match != nil {
				latest = reconcile.FailureEvent{At: at, Deployment: match[1], Reason: match[2]}
			}
		}
	}
	return latest
}
