package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/ecsreconciler/ecsreconciler/internal/config"
	"github.com/ecsreconciler/ecsreconciler/internal/oneshot"
)

func newRunTask() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run-task NAME [-- COMMAND...]",
		Short: "Run a Task once, show its logs, and exit with its code",
		Long: `Run a Task's latest revision once, with the network and capacity of a service.
The exit code is the base container's, or 1 if that never ran. A timeout or an
interrupt leaves the task running, and says how to stop it.

CLUSTER/FAMILY with --like needs no specs.`,
		Example: `  ecsreconciler run-task shop-nightly -- python manage.py reindex
  ecsreconciler run-task prod/shop-migrate --like shop-web --image app=example/shop:1.2`,
		Args: func(cmd *cobra.Command, args []string) error {
			if dash := cmd.ArgsLenAtDash(); dash != 1 && (dash >= 0 || len(args) != 1) {
				return usageError(cmd, errors.New("run-task takes one NAME; put a command after --"))
			}
			return nil
		},
		ValidArgsFunction: completeNames,
	}
	var opts oneshot.RunTaskOptions
	flags := cmd.Flags()
	flags.StringArrayVar(&opts.Images, "image", nil, "give a container this image, as `CONTAINER=REF`; may be repeated")
	flags.StringVar(&opts.Like, "like", "", "use the network and capacity of this `service` (default: the one in imageFrom)")
	addTimeout(cmd, &opts.Timeout)
	return withConfig(cmd, func(cfg config.Config, args []string) error {
		opts.Command = args[1:]
		return newJob(cfg, args[:1]).RunTask(cmd.Context(), opts)
	}, sourceFlags)
}
