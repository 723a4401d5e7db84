package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ecsreconciler/ecsreconciler/internal/config"
	"github.com/ecsreconciler/ecsreconciler/internal/importer"
	"github.com/ecsreconciler/ecsreconciler/internal/targets"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

func newImport() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import --cluster CLUSTER [NAME...]",
		Short: "Write specs from live services or a task definition file",
		Example: `  ecsreconciler import --cluster main
  ecsreconciler import --cluster staging --cluster prod --external 'containers.*.environment.GIT_SHA'
  ecsreconciler import --cluster main web api --out specs
  ecsreconciler import --cluster main --scheduled
  ecsreconciler import --cluster main --file task-definition.json web`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	var job importer.Job
	var file string
	var scheduled bool
	var external []string
	cmd.Flags().StringArrayVar(&job.Clusters, "cluster", nil, "`name` of the services' cluster (required); may be repeated")
	cmd.Flags().StringArrayVar(&external, "external", nil, "leave this `path` to whoever sets it, in externalFields; may be repeated")
	cmd.Flags().StringVar(&job.Target, "target", spec.DefaultTarget, "`name` of their account and region in the settings")
	cmd.Flags().StringVar(&file, "file", "", "read this task definition `file`, or - for stdin, and not AWS")
	cmd.Flags().StringVar(&job.Out, "out", "", "`folder` to write into (default: the one that plan reads, such as specs)")
	cmd.Flags().BoolVar(&scheduled, "scheduled", false, "write a Task for each family that a rule or schedule runs, and no service")
	cmd.Flags().BoolVar(&job.Force, "force", false, "replace the specs of services that have one")
	cmd.Flags().BoolVar(&job.NoTemplates, "no-templates", false, "write all of each service in its own spec")
	cmd.Flags().BoolVar(&job.ServiceSettings, "service-settings", false, "also write each service's own settings, such as its network, under spec.service")
	cmd.MarkFlagsMutuallyExclusive("file", "service-settings", "scheduled")
	cobra.CheckErr(cmd.MarkFlagDirname("out"))

	return withConfig(cmd, func(cfg config.Config, names []string) error {
		if len(job.Clusters) == 0 || slices.Contains(job.Clusters, "") {
			return usageError(cmd, errors.New("import needs --cluster, the name of the services' cluster"))
		}
		job.Clusters = slices.Compact(slices.Sorted(slices.Values(job.Clusters)))
		for _, text := range slices.Compact(slices.Sorted(slices.Values(external))) {
			path, err := taskdef.ParsePath(text)
			if err != nil {
				return fmt.Errorf("--external %q: %w", text, err)
			}
			job.External = append(job.External, path)
		}
		job.Names, job.Console = names, newJob(cfg, names).Console
		chooseFolder(&job, cfg, cmd.Flag("config").Value.String())
		if cmd.Flags().Changed("file") {
			return importFile(cmd, job, cfg, file)
		}
		client, err := targets.Connect(cmd.Context(), cfg, job.Target)
		if err != nil {
			return err
		}
		if scheduled {
			return job.Scheduled(cmd.Context(), client, targets.NewSchedules(client, cfg.APIShare))
		}
		return job.Live(cmd.Context(), client)
	}, "api-share")
}

// chooseFolder settles where an import goes, and how the next commands will find it.
func chooseFolder(job *importer.Job, cfg config.Config, configFile string) {
	usual := config.Default().Specs
	if cfg.Git.URL == "" {
		job.Specs = cfg.Specs
	}
	job.Out = cmp.Or(job.Out, job.Specs, usual)
	if configFile != "" {
		job.Flags = []string{"--config", configFile}
	}
	if job.Out != usual || job.Specs != usual {
		job.Flags = append(job.Flags, "--specs", job.Out)
	}
	if cfg.Git.URL != "" {
		job.Flags = append(job.Flags, "--git-url=")
	}
}

func importFile(cmd *cobra.Command, job importer.Job, cfg config.Config, name string) error {
	// As in validate, settings that define no target say nothing against one.
	if err := targets.Known(cfg, job.Target); err != nil && len(cfg.Targets) > 1 {
		return err
	}
	if name == "-" {
		return job.File(cmd.Context(), "stdin", os.Stdin)
	}
	file, err := os.Open(name)
	if err != nil {
		return fmt.Errorf("cannot read the task definition: %w; check --file", err)
	}
	defer file.Close()
	return job.File(cmd.Context(), name, file)
}
