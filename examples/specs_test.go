package examples_test

import (
	"strings"
	"testing"

	"github.com/ecsreconciler/ecsreconciler/internal/config"
	"github.com/ecsreconciler/ecsreconciler/internal/console"
	"github.com/ecsreconciler/ecsreconciler/internal/oneshot"
)

func TestSpecsPassTheWorkflowsStrictCheck(t *testing.T) {
	var out strings.Builder
	job := oneshot.Job{Config: config.Default(), Console: console.Console{Out: console.Stream{Writer: &out}, Err: console.Stream{Writer: &out}}}
	if err := job.Validate(t.Context(), oneshot.Text, true); err != nil {
		t.Errorf("%v\n%s", err, &out)
	}
}
