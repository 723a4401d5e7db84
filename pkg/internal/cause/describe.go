package cause

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

const (
	// cutByECS is the length at which the ECS agent may cut a reason off, without a mark.
	cutByECS = 255
	// maxQuoted is how many characters of a reason are shown.
	maxQuoted = 400
)

func wasScaledIn(t ecsapi.StoppedTask) bool {
	return strings.HasPrefix(t.Reason, "Scaling activity initiated")
}

// describe says how a task stopped. It quotes none of ECS's words if definition is nil.
//
//	EssentialContainerExited  container "web" exited with code 137: OutOfMemoryError: …
//	TaskFailedToStart         container "web" did not start: CannotPullContainerError: …
//	TaskFailedToStart         a task did not start: ResourceInitializationError: …
//	any other                 a task was stopped: Task failed ELB health checks in …
func describe(t ecsapi.StoppedTask, definition *taskdef.Definition) string {
	what, reason := "a task was stopped", t.Reason
	switch c := culprit(t, definition); {
	case t.StopCode == "EssentialContainerExited" && c.ExitCode != nil:
		what, reason = fmt.Sprintf("container %q exited with code %d", c.Name, *c.ExitCode), c.Reason
	case (t.StopCode == "EssentialContainerExited" || t.StopCode == "TaskFailedToStart") && c.Reason != "":
		what, reason = fmt.Sprintf("container %q did not start", c.Name), c.Reason
	case t.StopCode == "TaskFailedToStart":
		what = "a task did not start"
	}
	if reason == "" || definition == nil {
		return what
	}
	return what + ": " + quote(reason, *definition)
}

// culprit returns the essential container that is likeliest to have stopped the task. Once
// one has, ECS ends the others with SIGTERM and then SIGKILL.
func culprit(t ecsapi.StoppedTask, definition *taskdef.Definition) ecsapi.StoppedContainer {
	containers := slices.Clone(t.Containers)
	if definition != nil && t.StopCode == "EssentialContainerExited" {
		declared := definition.Input().ContainerDefinitions
		containers = slices.DeleteFunc(containers, func(c ecsapi.StoppedContainer) bool {
			return slices.ContainsFunc(declared, func(d types.ContainerDefinition) bool {
				return aws.ToString(d.Name) == c.Name && d.Essential != nil && !*d.Essential
			})
		})
	}
	if len(containers) == 0 {
		return ecsapi.StoppedContainer{}
	}
	return slices.MaxFunc(containers, func(a, b ecsapi.StoppedContainer) int { return cmp.Compare(suspicion(a), suspicion(b)) })
}

func suspicion(c ecsapi.StoppedContainer) int {
	const sigkill, sigterm = 137, 143
	switch {
	case c.Reason != "":
		return 4
	case c.ExitCode == nil:
		return 0
	case *c.ExitCode == 0, *c.ExitCode == sigterm:
		return 1
	case *c.ExitCode == sigkill:
		return 2
	default:
		return 3
	}
}

// assignment matches from NAME= to the end. The container runtime can quote a variable whose
// value came from a secret or a file, and so is in no definition.
var assignment = regexp.MustCompile(`(\w=).+`)

// quote makes ECS's words fit to show, on one line (S13).
func quote(reason string, definitions ...taskdef.Definition) string {
	if len(reason) >= cutByECS {
		reason += "..." // which has the start of a value at its end hidden too
	}
	reason = status.HideValues(errors.New(reason), definitions...).Error()
	reason = assignment.ReplaceAllString(strings.Join(strings.Fields(reason), " "), "${1}…")
	if runes := []rune(reason); len(runes) > maxQuoted {
		reason = string(runes[:maxQuoted]) + "…"
	}
	return status.Quote(reason)
}
