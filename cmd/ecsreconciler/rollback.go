package main

import (
	"github.com/spf13/cobra"

	"github.com/ecsreconciler/ecsreconciler/internal/config"
	"github.com/ecsreconciler/ecsreconciler/internal/oneshot"
)

func newRollback() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rollback NAME",
		Short: "Take a service back to its last good revision, and keep it there",
		Long: `Deploy a copy of a service's last good revision, and follow it. The daemon does
not send what was rolled back again until the spec changes there. It works on a
paused service and during a rollout. On a terminal it shows the difference and asks.` + oneNameHelp,
		Args:              oneName,
		ValidArgsFunction: completeNames,
	}
	var opts oneshot.RollbackOptions
	flags := cmd.Flags()
	flags.StringVar(&opts.To, "to", "", "go back to this `REVISION`: a number, family:number or an ARN")
	flags.BoolVarP(&opts.Yes, "yes", "y", false, "do not show the difference and ask")
	flags.BoolVar(&opts.NoWait, "no-wait", false, "stop once the update is sent, without following it")
	addTimeout(cmd, &opts.Timeout)
	return withConfig(cmd, func(cfg config.Config, names []string) error {
		return newJob(cfg, names).Rollback(cmd.Context(), opts)
	}, sourceFlags, "rollouts-timeout")
}
