package main

import (
	"github.com/spf13/cobra"

	"github.com/ecsreconciler/ecsreconciler/internal/config"
	"github.com/ecsreconciler/ecsreconciler/internal/daemon"
)

func newHealthcheck() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "healthcheck",
		Short: "Exit 0 if the daemon at --listen is alive and ready",
		Args:  noArgs,
	}
	return withConfig(cmd, func(cfg config.Config, _ []string) error {
		return daemon.CheckHealth(cmd.Context(), cfg.Listen)
	}, "listen")
}
