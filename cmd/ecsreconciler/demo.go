package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/ecsreconciler/ecsreconciler/internal/demo"
)

func newDemo() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Watch the daemon at work on a simulated ECS, with no AWS account",
		Long: `Watch the daemon at work on a simulated ECS, with no AWS account.

The demo reads no settings and no AWS configuration, and reaches only its own
simulator. It exits 1 if a scene does not happen as told.`,
		Args: noArgs,
	}
	serve := cmd.Flags().Bool("serve", false, "skip the scenes, and stay up on a copy of the specs that you can edit")
	listen := cmd.Flags().String("listen", "", "`address` of the status page and metrics (default a free port on 127.0.0.1)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		opts := demo.Options{Out: os.Stdout, Color: stream(os.Stdout).Color, Listen: *listen, Version: buildVersion()}
		if *serve {
			return demo.Serve(cmd.Context(), opts)
		}
		return demo.Tour(cmd.Context(), opts)
	}
	return cmd
}
