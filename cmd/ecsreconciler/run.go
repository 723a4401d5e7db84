package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/ecsreconciler/ecsreconciler/internal/catalog"
	"github.com/ecsreconciler/ecsreconciler/internal/config"
	"github.com/ecsreconciler/ecsreconciler/internal/daemon"
	"github.com/ecsreconciler/ecsreconciler/internal/logging"
	"github.com/ecsreconciler/ecsreconciler/internal/targets"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

// softMemoryLimit has the collector work harder well before the smallest
// Fargate task, of 512 MiB, would be killed.
const softMemoryLimit = 200 << 20

func newRun() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Run the daemon",
		Long: `Run the daemon: check the source and ECS every interval, repair drift, and serve
the metrics, health checks and status page.

SIGHUP starts a check now. SIGTERM or SIGINT stops the daemon.`,
		Args: noArgs,
	}
	return withConfig(cmd, func(cfg config.Config, _ []string) error {
		if os.Getenv("GOMEMLIMIT") == "" {
			debug.SetMemoryLimit(softMemoryLimit)
		}
		return runDaemon(cmd.Context(), cfg)
	}, sourceFlags, checkFlags, rolloutFlags, "interval source-interval listen log-level")
}

func runDaemon(ctx context.Context, cfg config.Config) error {
	wake := hangups()
	src, err := catalog.Open(cfg)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", cfg.Listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	newLogger := logging.JSON
	if isTerminal(os.Stderr) {
		newLogger = logging.Console
	}
	return daemon.Run(ctx, daemon.Options{
		Config: cfg,
		Source: src,
		Connect: func(onRequest func(operation, code string)) (map[string]reconcile.ECS, error) {
			return targets.ConnectAll(ctx, cfg, onRequest)
		},
		Listener:    listener,
		Logger:      newLogger(os.Stderr, cfg.LogLevel),
		Wake:        wake,
		Getenv:      os.Getenv,
		MetadataURI: os.Getenv("ECS_CONTAINER_METADATA_URI_V4"),
		Version:     buildVersion(),
	})
}

// hangups reports each SIGHUP for the rest of the process's life.
func hangups() <-chan struct{} {
	signals, wake := make(chan os.Signal, 1), make(chan struct{})
	signal.Notify(signals, syscall.SIGHUP)
	go func() {
		for range signals {
			wake <- struct{}{}
		}
	}()
	return wake
}
