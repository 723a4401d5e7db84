package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ecsreconciler/ecsreconciler/internal/config"
)

const pauseHelp = `

NAME is [[target/]cluster/]name. With the cluster given, no spec is read, so
this works while git is down or the spec is broken.`

func newPause() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "pause {NAME... | --selector LABELS | --all}",
		Short:             "Stop all writes to services",
		Long:              "Stop all writes to services, by tagging them. Their drift is still reported." + pauseHelp,
		ValidArgsFunction: completeNames,
	}
	var length time.Duration
	cmd.Flags().Var((*span)(&length), "for", "end the pause after this long, such as 2h (default until resumed)")
	reason := cmd.Flags().String("reason", "", "say why; this `text` shows wherever the pause does")
	takeServices(cmd)
	return withConfig(cmd, func(cfg config.Config, names []string) error {
		return newJob(cfg, names).Pause(cmd.Context(), length, *reason)
	}, sourceFlags)
}

func newResume() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "resume {NAME... | --selector LABELS | --all}",
		Short:             "End the pause of services",
		Long:              "End the pause of services. Hand edits that are not in git will then be undone." + pauseHelp,
		ValidArgsFunction: completeNames,
	}
	takeServices(cmd)
	return withConfig(cmd, func(cfg config.Config, names []string) error {
		return newJob(cfg, names).Resume(cmd.Context())
	}, sourceFlags)
}

// takeServices has cmd ask which services it is for. A selector in a file or a variable does
// not count, or a forgotten name would stand for a whole fleet.
func takeServices(cmd *cobra.Command) {
	all := cmd.Flags().Bool("all", false, "every service that has a spec")
	cmd.Args = func(cmd *cobra.Command, names []string) error {
		selector, _ := cmd.Flags().GetString("selector")
		switch {
		case *all && len(names) > 0:
			return usageError(cmd, errors.New("give names or --all, not both"))
		case !*all && len(names) == 0 && strings.TrimSpace(selector) == "":
			return usageError(cmd, fmt.Errorf("%s takes services as [[target/]cluster/]name, --selector or --all", cmd.Name()))
		}
		return nil
	}
}
