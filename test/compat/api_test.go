package compat

import (
	"testing"

	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// The api_*_test.go files are checked by the compiler, and nothing in them runs.
// They allow additions, and a type may become an alias of one declared elsewhere.
// Each func _ is about one type. A field is checked through its address, as in
// is[*int](&v.Port), since that takes the identical type and no other.

func is[T any](T)                  {}
func isString[T ~string](T)        {}
func isComparable[T comparable](T) {}

// Constants stay constants, and untyped ones stay untyped.
const (
	_ int64     = reconcile.BatchSize + spec.MaxFileSize
	_ spec.Mode = reconcile.TagPrefix + reconcile.PauseTag + spec.DefaultTarget

	_ = reconcile.Invalid + reconcile.Error + reconcile.Missing + reconcile.Unsupported + reconcile.Paused + reconcile.Failed +
		reconcile.RollingOut + reconcile.InSync + reconcile.Contested + reconcile.Waiting + reconcile.Drifted
	_ = spec.Enforce + spec.Observe
	_ = taskdef.OpAdd + taskdef.OpRemove + taskdef.OpChange
)

func TestConstantsKeepTheirTypesAndValues(t *testing.T) {
	for _, c := range []struct{ got, want any }{
		{reconcile.BatchSize, 10},
		{reconcile.TagPrefix, "ecsreconciler:"},
		{reconcile.PauseTag, "ecsreconciler:paused"},
		{reconcile.Invalid, reconcile.State("invalid")},
		{reconcile.Error, reconcile.State("error")},
		{reconcile.Missing, reconcile.State("missing")},
		{reconcile.Unsupported, reconcile.State("unsupported")},
		{reconcile.Paused, reconcile.State("paused")},
		{reconcile.Failed, reconcile.State("failed")},
		{reconcile.RollingOut, reconcile.State("rolling_out")},
		{reconcile.InSync, reconcile.State("in_sync")},
		{reconcile.Contested, reconcile.State("contested")},
		{reconcile.Waiting, reconcile.State("waiting")},
		{reconcile.Drifted, reconcile.State("drifted")},
		{spec.DefaultTarget, "default"},
		{spec.MaxFileSize, 4194304},
		{spec.Enforce, spec.Mode("enforce")},
		{spec.Observe, spec.Mode("observe")},
		{taskdef.OpAdd, taskdef.Op("add")},
		{taskdef.OpRemove, taskdef.Op("remove")},
		{taskdef.OpChange, taskdef.Op("change")},
	} {
		if c.got != c.want {
			t.Errorf("got %T(%#[1]v), want %[2]T(%#[2]v)", c.got, c.want)
		}
	}
}
