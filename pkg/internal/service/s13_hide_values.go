package service

import (
	"errors"
	"maps"
	"slices"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// S13: values stay private, even where ECS quotes one.

// hideValues hides those of the spec, and of every revision that the decision went by.
func (f *serviceFacts) hideValues(err error) error {
	if err == nil {
		return nil
	}
	definitions := []taskdef.Definition{f.Spec.Definition}
	for _, arn := range slices.Sorted(maps.Keys(f.revisions)) {
		if r := f.revisions[arn].revision; r != nil {
			definitions = append(definitions, r.Definition)
		}
	}
	return status.HideSettings(status.HideValues(err, definitions...), f.Spec.Settings)
}

// quote makes the reason that ECS gives for a deployment's failure fit to show.
func (f *serviceFacts) quote(reason string) string {
	return status.Quote(f.hideValues(errors.New(reason)).Error())
}
