package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ecsreconciler/ecsreconciler/internal/config"
	"github.com/ecsreconciler/ecsreconciler/internal/oneshot"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

func newHistory() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "history NAME",
		Short: "List a service's deployments, whoever made them",
		Long: `List a service's deployments, newest first: when, by whom, what came of each,
its images and the paths that it changed. It writes nothing.` + oneNameHelp,
		Args:              oneName,
		ValidArgsFunction: completeNames,
	}
	output := addOutput(cmd, oneshot.Text, oneshot.JSON)
	limit := cmd.Flags().IntP("limit", "n", 20, fmt.Sprintf("list this many, up to %d", reconcile.HistoryDepth))
	return withConfig(cmd, func(cfg config.Config, names []string) error {
		if *limit < 1 || *limit > reconcile.HistoryDepth {
			return usageError(cmd, fmt.Errorf("--limit is from 1 to %d", reconcile.HistoryDepth))
		}
		return newJob(cfg, names).History(cmd.Context(), output.value, *limit)
	}, sourceFlags)
}
