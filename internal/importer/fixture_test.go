package importer_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/google/go-cmp/cmp"

	"github.com/ecsreconciler/ecsreconciler/internal/aws/awsecs"
	"github.com/ecsreconciler/ecsreconciler/internal/console"
	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/internal/importer"
	"github.com/ecsreconciler/ecsreconciler/internal/source"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// tester is what testing.T and rapid.T share.
type tester interface {
	Helper()
	Context() context.Context
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// A fixture is an ECS, a folder, and a job that imports the cluster "main" into it.
type fixture struct {
	importer.Job
	t      tester
	sim    *ecssim.Sim
	client *awsecs.Client
	output strings.Builder // of the last import, both streams
}

func newFixture(t tester, dir string) *fixture {
	f := &fixture{t: t, sim: ecssim.New(ecssim.Options{Lenient: true, Quirks: ecssim.Quirks{ShortPages: true}})}
	config := awsConfig("http://127.0.0.1")
	config.HTTPClient = f.sim.HTTPClient("import")
	f.client = awsecs.New(config, awsecs.Options{APIShare: 1000})
	stream := console.Stream{Writer: &f.output}
	f.Job = importer.Job{Target: spec.DefaultTarget, Clusters: []string{"main"}, Out: filepath.Join(dir, "specs"), Console: console.Console{Out: stream, Err: stream}}
	return f
}

func awsConfig(endpoint string) aws.Config {
	return aws.Config{Region: "us-east-1", BaseEndpoint: &endpoint, Credentials: credentials.NewStaticCredentialsProvider("test", "test", "")}
}

func (f *fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatalf("%v\n%s", err, &f.output)
	}
}

const ecr = "123456789012.dkr.ecr.us-east-1.amazonaws.com/"

// registration has a container named like the family, from ECR, and any others.
func registration(family string, others ...string) json.RawMessage {
	app := fmt.Sprintf(`{"name": %q, "image": "%sapp:1"}`, family, ecr)
	return fmt.Appendf(nil, `{"family": %q, "containerDefinitions": [%s]}`, family, strings.Join(append(others, app), ","))
}

func (f *fixture) create(service ecssim.ServiceSpec) ecssim.Service {
	f.t.Helper()
	if service.Cluster == "" {
		service.Cluster = f.Clusters[0]
	}
	created, err := f.sim.CreateService("terraform", service)
	f.check(err)
	return created
}

func (f *fixture) add(name string, sidecars ...string) ecssim.Service {
	f.t.Helper()
	return f.create(ecssim.ServiceSpec{Name: name, Definition: registration(name, sidecars...)})
}

func (f *fixture) live(names ...string) error {
	f.output.Reset()
	f.Names = names
	return f.Live(f.t.Context(), f.client)
}

func (f *fixture) file(data []byte, names ...string) error {
	f.output.Reset()
	f.Names = names
	return f.File(f.t.Context(), "input.json", strings.NewReader(string(data)))
}

// files returns the content of each file under Out, by its path from there.
func (f *fixture) files() map[string]string {
	f.t.Helper()
	files := map[string]string{}
	if _, err := os.Stat(f.Out); err != nil {
		return files
	}
	root := os.DirFS(f.Out)
	f.check(fs.WalkDir(root, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(root, path)
		files[path] = string(data)
		return err
	}))
	return files
}

func (f *fixture) put(path, content string) {
	f.t.Helper()
	path = filepath.Join(f.Out, path)
	f.check(os.MkdirAll(filepath.Dir(path), 0o700))
	f.check(os.WriteFile(path, []byte(content), 0o600))
}

func (f *fixture) load() *spec.Set {
	f.t.Helper()
	snapshot, err := source.NewFolder(f.Out).Fetch(f.t.Context())
	f.check(err)
	return spec.Load(snapshot.Files...)
}

// wantInSync plans the folder, and checks that nothing has written to ECS.
func (f *fixture) wantInSync(services int) {
	f.t.Helper()
	r := reconcile.New(reconcile.Options{Targets: map[string]reconcile.ECS{spec.DefaultTarget: f.client, "prod": f.client}})
	r.SetSpecs(reconcile.Specs{Services: f.load().Services})
	statuses, err := r.Plan(f.t.Context())
	f.check(err)
	for _, s := range statuses {
		if s.State != reconcile.InSync || len(s.Changes) > 0 {
			f.t.Errorf("%s is %s: %s\n%+v\n%v", s.Key, s.State, s.Reason, s.Changes, f.files())
		}
	}
	if len(statuses) != services || len(f.sim.Writes()) > 0 {
		f.t.Errorf("planned %d services, want %d; writes: %v", len(statuses), services, f.sim.Writes())
	}
}

// wantRendered holds the folder's one service to what render must print.
func (f *fixture) wantRendered(want taskdef.Definition) {
	f.t.Helper()
	set := f.load()
	if len(set.Services) != 1 || set.Services[0].Invalid() {
		f.t.Fatalf("want one valid service: %v\n%v", set.Problems, f.files())
	}
	s := set.Services[0]
	got := s.Definition
	if got.Family() == "" {
		got = got.WithFamily(s.Key.Name)
	}
	if want.Family() == "" {
		want = want.WithFamily(s.Key.Name)
	}
	if changes := taskdef.Diff(taskdef.Normalize(want, taskdef.Scope{}), taskdef.Normalize(got, taskdef.Scope{})); len(changes) > 0 {
		f.t.Errorf("the spec differs from its source: %+v\n%v", changes, f.files())
	}
	if diff := cmp.Diff(want.Tags(), got.Tags()); diff != "" {
		f.t.Errorf("tags (-want +got):\n%s", diff)
	}
}

func wantText(t tester, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if absent, negated := strings.CutPrefix(part, "!"); strings.Contains(got, absent) == negated {
			t.Errorf("want %q in:\n%s", part, got)
		}
	}
}

// wantError checks an error's text. As in wantText, a part that starts with ! must be absent.
func wantError(t tester, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("got no error, want %q", parts)
	}
	wantText(t, err.Error(), parts...)
}
