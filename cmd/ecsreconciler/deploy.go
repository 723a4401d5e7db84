package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/ecsreconciler/ecsreconciler/internal/config"
	"github.com/ecsreconciler/ecsreconciler/internal/oneshot"
)

func newDeploy() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "deploy NAME --image CONTAINER=REF...",
		Short: "Deploy new images to a service, and follow them",
		Long: `Deploy new images to a service. It waits out a rollout in progress, copies the
service's revision with every field and tag, and follows the deployment. The exit
code is 0 only if those images ran to completion.` + oneNameHelp,
		Example:           "  ecsreconciler deploy prod/web --image web=example/web:1.2",
		Args:              oneName,
		ValidArgsFunction: completeNames,
	}
	var opts oneshot.DeployOptions
	flags := cmd.Flags()
	flags.StringArrayVar(&opts.Images, "image", nil, "give a container this image, as `CONTAINER=REF`; may be repeated")
	flags.StringArrayVar(&opts.External, "set-external", nil, "also set a field that git does not own, as `PATH=VALUE`; may be repeated")
	flags.BoolVar(&opts.WithSpec, "with-spec", false, "roll out the spec too, in the same revision; this needs the specs")
	flags.BoolVar(&opts.NoWait, "no-wait", false, "stop once the update is sent, without following it")
	addTimeout(cmd, &opts.Timeout)
	return withConfig(cmd, func(cfg config.Config, names []string) error {
		if len(opts.Images) == 0 {
			return usageError(cmd, errors.New("deploy needs --image CONTAINER=REF"))
		}
		return newJob(cfg, names).Deploy(cmd.Context(), opts)
	}, sourceFlags, "rollouts-timeout")
}
