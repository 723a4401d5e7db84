// Command ecsreconciler keeps Amazon ECS services on the task definitions that
// their specs describe, and leaves the images to CI. See docs/cli.md.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/ecsreconciler/ecsreconciler/internal/console"
	"github.com/ecsreconciler/ecsreconciler/internal/oneshot"
	"github.com/ecsreconciler/ecsreconciler/internal/report"
	"github.com/ecsreconciler/ecsreconciler/internal/runtask"
)

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "ecsreconciler",
		Short: "Keep ECS services on the task definitions in git, and leave the images to CI",
		Long: `Keep ECS services on the task definitions in git, and leave the images to CI.

Settings come from flags, then ECSRECONCILER_* variables, then --config FILE.
AWS credentials, region and endpoint come from the SDK's usual chain.`,
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("ecsreconciler {{.Version}}\n")
	root.SetFlagErrorFunc(usageError)
	addGroup(root, "For those who write specs:", newImport(), newValidate(), newRender(), newSchema(), newPlan(), newApply())
	addGroup(root, "For a deploy pipeline:", newDeploy(), newWait(), newRunTask())
	addGroup(root, "For on-call:", newHistory(), newRollback(), newPause(), newResume())
	addGroup(root, "For those who run the daemon:", newRun(), newHealthcheck(), newDemo())
	root.AddCommand(newVersion())
	return root
}

// addGroup adds commands that --help lists together under a title.
func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, command := range commands {
		command.GroupID = title
	}
	root.AddCommand(commands...)
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	switch err := newRoot().ExecuteContext(ctx); {
	case err == nil:
	case errors.Is(err, oneshot.ErrChanges):
		os.Exit(2)
	case errors.Is(err, console.ErrFailed):
		os.Exit(1)
	default:
		fmt.Fprint(os.Stderr, "error: ")
		for line := range strings.SplitSeq(strings.TrimSpace(err.Error()), "\n") {
			fmt.Fprintln(os.Stderr, report.Clean(line))
		}
		os.Exit(runtask.ExitCode(err))
	}
}
