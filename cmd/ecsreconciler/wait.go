package main

import (
	"github.com/spf13/cobra"

	"github.com/ecsreconciler/ecsreconciler/internal/config"
	"github.com/ecsreconciler/ecsreconciler/internal/oneshot"
)

func newWait() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "wait NAME [--image CONTAINER=REF...]",
		Short: "Wait until a service has rolled out some images, or its spec",
		Long: `Wait until a deployment of some images has completed, whoever made it. The exit
code is 1 if it is rolled back or time runs out. Without --image, wait until the
service runs its spec. It writes nothing.

NAME is [[target/]cluster/]name. With the cluster and --image, it needs no specs.`,
		Example:           "  ecsreconciler wait prod/web --image web=example/web:1.2",
		Args:              oneName,
		ValidArgsFunction: completeNames,
	}
	var opts oneshot.WaitOptions
	cmd.Flags().StringArrayVar(&opts.Images, "image", nil, "wait for a container to run this image, as `CONTAINER=REF`; may be repeated")
	addTimeout(cmd, &opts.Timeout)
	return withConfig(cmd, func(cfg config.Config, names []string) error {
		return newJob(cfg, names).Wait(cmd.Context(), opts)
	}, sourceFlags, "rollouts-timeout")
}
