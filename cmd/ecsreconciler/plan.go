package main

import (
	"github.com/spf13/cobra"

	"github.com/ecsreconciler/ecsreconciler/internal/config"
	"github.com/ecsreconciler/ecsreconciler/internal/oneshot"
)

func newPlan() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan [NAME...]",
		Short: "Show each service's state and drift, and change nothing",
		Long: `Show each service's state and drift, and change nothing.

NAME is [[target/]cluster/]name. The exit code is 0 for no changes, 2 for
changes, and 1 for any error.`,
		ValidArgsFunction: completeNames,
	}
	output := addOutput(cmd, oneshot.Text, oneshot.JSON, oneshot.Markdown)
	showValues := cmd.Flags().Bool("show-values", false, "show every value, even one that looks secret")
	return withConfig(cmd, func(cfg config.Config, names []string) error {
		return newJob(cfg, names).Plan(cmd.Context(), output.value, *showValues)
	}, sourceFlags, checkFlags, rolloutFlags)
}
