package main

import (
	"github.com/spf13/cobra"

	"github.com/ecsreconciler/ecsreconciler/internal/config"
	"github.com/ecsreconciler/ecsreconciler/internal/oneshot"
)

func newRender() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "render [NAME...]",
		Short: "Print a spec as a task definition, without AWS",
		Example: `  ecsreconciler render web --image web=example/web:1.2 > web.json
  aws ecs register-task-definition --cli-input-json file://web.json`,
		ValidArgsFunction: completeNames,
	}
	var opts oneshot.RenderOptions
	cmd.Flags().StringArrayVar(&opts.Images, "image", nil, "give a container this image, as `CONTAINER=REF`; may be repeated")
	cmd.Flags().StringArrayVar(&opts.Vars, "var", nil, "give a variable that comes from SSM this value, as `NAME=VALUE`; may be repeated")
	cmd.Flags().BoolVar(&opts.Explain, "explain", false, "list each value with the file, line and template that gave it")
	return withConfig(cmd, func(cfg config.Config, names []string) error {
		return newJob(cfg, names).Render(cmd.Context(), opts)
	}, sourceFlags)
}
