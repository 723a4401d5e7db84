package main

import (
	"github.com/spf13/cobra"

	"github.com/ecsreconciler/ecsreconciler/internal/config"
	"github.com/ecsreconciler/ecsreconciler/internal/oneshot"
)

func newValidate() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "validate [NAME...]",
		Short:             "Check the specs, without AWS",
		ValidArgsFunction: completeNames,
	}
	output := addOutput(cmd, oneshot.Text, oneshot.GitHub)
	strict := cmd.Flags().Bool("strict", false, "fail on warnings too")
	return withConfig(cmd, func(cfg config.Config, names []string) error {
		return newJob(cfg, names).Validate(cmd.Context(), output.value, *strict)
	}, sourceFlags)
}
