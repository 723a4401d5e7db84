package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/ecsreconciler/ecsreconciler/internal/config"
)

const pauseHelp = `

NAME is [[target/]cluster/]name. With the cluster given, no spec is read, so
this works while git is down or the spec is broken.`

func newPause() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "pause NAME",
		Short:             "Stop all writes to a service",
		Long:              "Stop all writes to a service, by tagging it. Its drift is still reported." + pauseHelp,
		Args:              oneName,
		ValidArgsFunction: completeNames,
	}
	var length time.Duration
	cmd.Flags().Var((*span)(&length), "for", "end the pause after this long, such as 2h (default until resumed)")
	return withConfig(cmd, func(cfg config.Config, names []string) error {
		return newJob(cfg, names).Pause(cmd.Context(), length)
	}, sourceFlags)
}

func newResume() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "resume NAME",
		Short:             "End a service's pause",
		Long:              "End a service's pause. Hand edits that are not in git will then be undone." + pauseHelp,
		Args:              oneName,
		ValidArgsFunction: completeNames,
	}
	return withConfig(cmd, func(cfg config.Config, names []string) error {
		return newJob(cfg, names).Resume(cmd.Context())
	}, sourceFlags)
}
