// Package config reads the process's settings from flags, ECSRECONCILER_*
// variables and a YAML file, in that order of precedence.
//
// A credential can be typed into any of them by mistake, so errors name the
// place of a bad value and never repeat the value.
package config

import (
	"time"

	"go.uber.org/zap/zapcore"

	"github.com/ecsreconciler/ecsreconciler/internal/source"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// Config is every setting. It holds credentials, so it must not be logged.
type Config struct {
	// Specs is a folder or file: on disk, or in the repository if Git.URL is set.
	Specs string
	// Git is the source if its URL is set. Its Path is then Specs.
	Git source.GitOptions
	// Interval is how often ECS is checked, and the source too unless SourceInterval is set.
	Interval, SourceInterval time.Duration
	// Mode overrides every spec's when it is [spec.Observe].
	Mode spec.Mode
	// Listen is the HTTP server's host and port.
	Listen string
	// Selector chooses the specs that this process manages.
	Selector Selector
	// APIShare is the part of ECS's default quotas that this process may use.
	APIShare  float64
	LogLevel  zapcore.Level
	Rollouts  Rollouts
	HaltScope reconcile.HaltScope
	Waves     Waves
	// VerifyReferences has a change wait until what it newly refers to exists.
	VerifyReferences bool
	// Targets always has [spec.DefaultTarget].
	Targets map[string]Target
	// Notifications are sent by the daemon only.
	Notifications []Notification
}

// Rollouts limits what one bad commit can do. Every field is positive.
type Rollouts struct {
	MaxConcurrent, HaltAfterFailures int
	Timeout                          time.Duration
}

// A Target is an account and region. Empty fields leave the choice to the AWS
// SDK's usual chain.
type Target struct {
	Region, RoleARN, ExternalID string
	// AccountID, if set, is the only account whose services may be touched.
	AccountID string
}

// Default returns the settings that hold when none is given.
func Default() Config {
	return Config{
		Specs:     "specs",
		Interval:  30 * time.Second,
		Mode:      spec.Enforce,
		Listen:    "127.0.0.1:8080",
		APIShare:  0.5,
		LogLevel:  zapcore.InfoLevel,
		Rollouts:  Rollouts{MaxConcurrent: 3, HaltAfterFailures: 3, Timeout: 15 * time.Minute},
		HaltScope: reconcile.HaltAll,
		Targets:   map[string]Target{spec.DefaultTarget: {}},

		VerifyReferences: true,
	}
}
