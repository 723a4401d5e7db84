package main

import (
	"github.com/spf13/cobra"

	"github.com/ecsreconciler/ecsreconciler/internal/config"
	"github.com/ecsreconciler/ecsreconciler/internal/oneshot"
)

func newApply() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "apply [NAME...]",
		Short: "Bring services in line with their specs, once",
		Long: `Bring services in line with their specs, once, under the daemon's safety rules.
On a terminal it first shows the plan and asks.

NAME is [[target/]cluster/]name. The exit code is 0 only if every enforced,
unpaused service ended in sync.`,
		ValidArgsFunction: completeNames,
	}
	var opts oneshot.ApplyOptions
	flags := cmd.Flags()
	flags.BoolVarP(&opts.Yes, "yes", "y", false, "do not show the plan and ask")
	flags.BoolVar(&opts.NoWait, "no-wait", false, "stop once every update is sent, without following the last rollouts")
	flags.BoolVar(&opts.Retry, "retry", false, "give failed and contested services one more try")
	flags.BoolVar(&opts.ShowValues, "show-values", false, "show every value in the plan, even one that looks secret")
	addTimeout(cmd, &opts.Timeout)
	return withConfig(cmd, func(cfg config.Config, names []string) error {
		return newJob(cfg, names).Apply(cmd.Context(), opts)
	}, sourceFlags, checkFlags, rolloutFlags)
}
