package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ecsreconciler/ecsreconciler/internal/catalog"
	"github.com/ecsreconciler/ecsreconciler/internal/config"
)

// Groups of settings, by their flags.
const (
	sourceFlags  = "specs git-url git-ref selector"
	checkFlags   = "mode api-share"
	rolloutFlags = "rollouts-max-concurrent rollouts-halt-after-failures rollouts-timeout"
)

// withConfig has cmd load the settings and pass them to run. The command
// accepts the flag of every setting, so that a script can give all commands the
// same ones, but its help lists only --config and those that shown names.
func withConfig(cmd *cobra.Command, run func(cfg config.Config, args []string) error, shown ...string) *cobra.Command {
	names := strings.Fields("config " + strings.Join(shown, " "))
	settings := pflag.NewFlagSet("settings", pflag.ContinueOnError)
	config.AddFlags(settings)
	settings.VisitAll(func(f *pflag.Flag) { f.Hidden = !slices.Contains(names, f.Name) })
	cmd.Flags().AddFlagSet(settings)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		cfg, err := config.Load(settings, os.Getenv)
		if err != nil {
			return err
		}
		return run(cfg, args)
	}
	return cmd
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
}

func noArgs(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return usageError(cmd, fmt.Errorf("%s takes no arguments", cmd.Name()))
	}
	return nil
}

const oneNameHelp = `

NAME is [[target/]cluster/]name. With the cluster given, it needs no specs.`

func oneName(cmd *cobra.Command, names []string) error {
	if len(names) != 1 {
		return usageError(cmd, fmt.Errorf("%s takes one service, as [[target/]cluster/]name", cmd.Name()))
	}
	return nil
}

// completeNames offers the services of a folder. It never touches the network,
// so it has nothing to offer for git.
func completeNames(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	cfg, err := config.Load(cmd.Flags(), os.Getenv)
	if err != nil || cfg.Git.URL != "" || cmd.ValidateArgs(append(slices.Clip(args), prefix)) != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	found, _ := catalog.Read(cmd.Context(), cfg) // without specs there are no names
	names := slices.DeleteFunc(found.Complete(prefix), func(name string) bool { return slices.Contains(args, name) })
	return names, cobra.ShellCompDirectiveNoFileComp
}

// A choice is a flag's value that must be one of a few words.
type choice struct {
	value   string
	allowed []string
}

// addOutput adds -o, whose default is the first of formats.
func addOutput(cmd *cobra.Command, formats ...string) *choice {
	output := &choice{value: formats[0], allowed: formats}
	cmd.Flags().VarP(output, "output", "o", "`format` of the result: "+strings.Join(formats, ", "))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp)))
	return output
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return "string" }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return errors.New("use one of " + strings.Join(c.allowed, ", "))
	}
	c.value = value
	return nil
}

// addTimeout adds --timeout, whose default is half an hour.
func addTimeout(cmd *cobra.Command, timeout *time.Duration) {
	*timeout = 30 * time.Minute
	cmd.Flags().Var((*span)(timeout), "timeout", "give up waiting after this long")
}

// A span is a flag's value that must be a duration above zero.
type span time.Duration

func (s *span) Type() string { return "duration" }

func (s *span) String() string {
	if *s == 0 {
		return "0" // which the help does not show as a default
	}
	return strings.Replace(time.Duration(*s).String(), "m0s", "m", 1)
}

func (s *span) Set(text string) error {
	d, err := time.ParseDuration(text)
	if err != nil || d <= 0 {
		return errors.New("write a duration above zero, like 90s, 30m or 48h")
	}
	*s = span(d)
	return nil
}
