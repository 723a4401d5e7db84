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
	var opts oneshot.PlanOptions
	cmd.Flags().BoolVar(&opts.ShowValues, "show-values", false, "show every value, even one that looks secret")
	cmd.Flags().StringVar(&opts.Base, "base", "", "check only the services whose specs differ from those at this git `ref`, or in this folder")
	verify := cmd.Flags().Bool("verify", false, "check that every image, secret, parameter, role and log group exists, changed or not")
	return withConfig(cmd, func(cfg config.Config, names []string) error {
		opts.Format = output.value
		job := newJob(cfg, names)
		job.VerifyAll = *verify
		return job.Plan(cmd.Context(), opts)
	}, sourceFlags, checkFlags, rolloutFlags)
}
