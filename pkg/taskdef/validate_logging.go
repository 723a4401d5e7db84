package taskdef

import (
	"slices"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/checks"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/tree"
)

func isLogRouter(c *tree.Node) bool { return c.Get("firelensConfiguration") != nil }

func logsToRouter(c *tree.Node) bool { return c.Str("logConfiguration", "logDriver") == "awsfirelens" }

func (v *validator) checkLogging(path string, c *tree.Node) {
	switch all := v.root.All("containers"); {
	case len(all) > maxContainers: // refused already, and this keeps the search small
	case logsToRouter(c) && !slices.ContainsFunc(all, isLogRouter):
		v.refuse(checks.LogRouter, path+".logConfiguration.logDriver", "awsfirelens needs a log router; add a container with firelensConfiguration")
	case isLogRouter(c) && !slices.ContainsFunc(all, logsToRouter):
		v.warn(checks.LogRouter, path+".firelensConfiguration", "no container logs to this router; give one the logDriver awsfirelens, or remove the router")
	}
	if c.Str("logConfiguration", "logDriver") != "awslogs" {
		return
	}
	for _, option := range []string{"awslogs-group", "awslogs-region"} {
		if c.Str("logConfiguration", "options", option) == "" && c.Get("logConfiguration", "secretOptions", option) == nil {
			v.warn(checks.AWSLogsOptions, path+".logConfiguration.options."+option, "awslogs needs this option; set it")
		}
	}
	v.checkFargateRole(path+".logConfiguration.logDriver", "awslogs")
}
