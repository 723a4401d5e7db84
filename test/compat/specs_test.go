package compat

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ecsreconciler/ecsreconciler/internal/catalog"
	"github.com/ecsreconciler/ecsreconciler/internal/config"
	"github.com/ecsreconciler/ecsreconciler/internal/console"
	"github.com/ecsreconciler/ecsreconciler/internal/oneshot"
)

// The specs use each feature of the ecsreconciler/v1 format. Their encodings, and
// the fields that only pass through to the SDK, are left to pkg/spec's tests.
var v1 = config.Config{Specs: "testdata/v1/specs"}

// render.json is what the released binary's render command printed.
func TestReleasedSpecsRenderTheSame(t *testing.T) {
	var out, messages strings.Builder
	job := oneshot.Job{Config: v1, Console: console.Console{Out: console.Stream{Writer: &out}, Err: console.Stream{Writer: &messages}}}
	if err := job.Render(t.Context(), oneshot.RenderOptions{}); err != nil {
		t.Fatalf("%v\n%s", err, &messages)
	}
	wantFile(t, "testdata/v1/render.json", out.String())
}

// services.txt has what render leaves out, as the released pkg/spec loaded it.
func TestReleasedSpecsKeepTheirSettings(t *testing.T) {
	found, err := catalog.Read(t.Context(), v1)
	if err != nil {
		t.Fatal(err)
	}
	var got strings.Builder
	for _, s := range found.Services {
		fmt.Fprintf(&got, "%s\n  mode: %s\n  labels: %q\n  images from CI: %q\n  external: %q\n", s.Key, s.Mode, s.Labels, s.CIOwned, s.External)
	}
	wantFile(t, "testdata/v1/services.txt", got.String())
}

func wantFile(t *testing.T, name, got string) {
	t.Helper()
	want, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), got); diff != "" {
		t.Errorf("%s (-released +now):\n%s", name, diff)
	}
}
