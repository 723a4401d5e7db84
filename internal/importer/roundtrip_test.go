package importer_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"pgregory.net/rapid"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/internal/importer"
	"github.com/ecsreconciler/ecsreconciler/internal/testing/gen"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

type testCase struct {
	Live     json.RawMessage
	LiveTags []struct{ Key, Value string }
}

func readCases(t testing.TB) map[string]testCase {
	paths, _ := filepath.Glob("../../testdata/cases/*.json")
	if len(paths) == 0 {
		t.Fatal("there are no cases")
	}
	cases := map[string]testCase{}
	for _, path := range paths {
		var c testCase
		data, err := os.ReadFile(path)
		if err == nil {
			err = json.Unmarshal(data, &c)
		}
		if err != nil {
			t.Fatal(err)
		}
		cases[filepath.Base(path)] = c
	}
	return cases
}

func TestEachCaseIsInSync(t *testing.T) {
	for name, c := range readCases(t) {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, t.TempDir())
			tags := map[string]string{}
			for _, tag := range c.LiveTags {
				tags[tag.Key] = tag.Value
			}
			revision, err := f.sim.Load(c.Live, tags)
			f.check(err)
			f.create(ecssim.ServiceSpec{Name: "web", TaskDefinition: revision.ARN})
			f.check(f.live())
			f.wantInSync(1)
		})
	}
}

func marshal(t tester, in *ecs.RegisterTaskDefinitionInput) []byte {
	data, err := json.Marshal(taskdef.New(in))
	if err != nil {
		t.Fatalf("%v", err)
	}
	return data
}

// Two services run each definition, so its sidecars go through templates too.
func TestGeneratedServicesAreInSync(outer *testing.T) {
	gen.Check(outer, func(t *rapid.T) {
		f := newFixture(t, outer.TempDir())
		f.NoTemplates = rapid.Bool().Draw(t, "no templates")
		in := rapid.OneOf(gen.Accepted(), gen.Any()).Draw(t, "definition")
		for _, name := range []string{"web", *in.ContainerDefinitions[0].Name + "-2"} {
			f.create(ecssim.ServiceSpec{Name: name, Definition: marshal(t, in)})
		}
		f.check(f.live())
		f.wantInSync(2)
	})
}

func TestGeneratedFilesRenderBack(outer *testing.T) {
	gen.Check(outer, func(t *rapid.T) {
		f := newFixture(t, outer.TempDir())
		in := rapid.OneOf(gen.Accepted(), gen.Any(), rapid.Just(gen.Full())).Draw(t, "definition")
		f.check(f.file(marshal(t, in)))
		f.wantRendered(taskdef.New(in))
	})
}

var awkward = []string{
	"$(vars.x)", "$$(vars.x)", "$(service.name", "${HOME}", "1.10", "0755", "0x1f", "1e3", "1_000", "1:30", ".inf", "2024-01-02",
	"null", "~", "no", "On", "<<", "=", "a.b.c", " lead", "trail ", " ", "\n", "a\nb", "a\nb\n", "a\n\n", "\na", " a\nb", "a \nb", "a\n b\n\n#c",
	"a\r\nb", "\ta", "a\n\tb", "a\n---\nb", "\x00\x1b[2J\x7f", "\u0085", "a\u2028b", "\ufeffa", "\u00a0", "é😀", "*a", "&a", "!Ref a", "- a", "? a",
	"a: b", "a:", "a #b", "#", "[a]", "{a}", "a,b", "'", `"`, `\`, "|", ">", "%", "@", "`", "---", "...", "options", strings.Repeat("long ", 100),
}

func TestAwkwardTextSurvives(t *testing.T) {
	for _, s := range awkward {
		t.Run(fmt.Sprintf("%.20q", s), func(t *testing.T) {
			in := &ecs.RegisterTaskDefinitionInput{Family: new("web"), ContainerDefinitions: []types.ContainerDefinition{{
				Name: new("web"), Image: new("web"), User: &s, Command: []string{s, ""},
				Environment:  []types.KeyValuePair{{Name: &s, Value: &s}, {Name: new("EMPTY"), Value: new("")}},
				DockerLabels: map[string]string{s: s},
				MountPoints:  []types.MountPoint{{SourceVolume: new("data"), ContainerPath: &s}},
			}}}
			f := newFixture(t, t.TempDir())
			f.create(ecssim.ServiceSpec{Name: "web", Definition: marshal(t, in)})
			f.check(f.live())
			f.wantInSync(1)
			f.Force = true
			f.check(f.file(marshal(t, in)))
			f.wantRendered(taskdef.New(in))
		})
	}
}

func TestPublicSamplesRenderBack(t *testing.T) {
	paths, _ := filepath.Glob("../../../shared/wild/*.json")
	if len(paths) == 0 {
		t.Skip("the public samples are not beside this checkout")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			f := newFixture(t, t.TempDir())
			data, err := os.ReadFile(path)
			f.check(err)
			f.check(f.file(data))
			want, _ := spec.ReadDefinition(spec.File{Data: data})
			f.wantRendered(want)
		})
	}
}

// FuzzFile holds that any input is either refused with nothing written, or
// becomes a spec that means the same, or one whose every error was announced.
func FuzzFile(f *testing.F) {
	for _, c := range readCases(f) {
		f.Add([]byte(c.Live))
	}
	f.Add(marshal(f, gen.Full()))
	f.Add([]byte("- {name: a, image: b, environment: {A: $(vars.x), B: \"a\\nb\"}}\n- {name: '<<', essential: no}"))
	f.Add([]byte(`{"taskDefinition": {"family": "../x", "containerDefinitions": [{"name": "*"}]}, "tags": [{"key": "a", "value": ""}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		f := newFixture(t, t.TempDir())
		want, problems := importer.ReadDefinition(spec.File{Name: "input.json", Data: data}, "")
		err := f.file(data)
		if strings.ContainsAny(f.output.String(), "\x1b\r\x00") {
			t.Errorf("the output can move the cursor: %q", &f.output)
		}
		if slices.ContainsFunc(problems, spec.Problem.IsError) {
			if err == nil || len(f.files()) > 0 {
				t.Errorf("bad input gave the error %v and the files %v", err, f.files())
			}
			return
		}
		f.check(err)
		starred := slices.ContainsFunc(want.Images(), func(i taskdef.Image) bool { return strings.Contains(i.Container, "*") })
		if starred { // which no spec can name
			wantText(t, f.output.String(), "is not allowed as a name")
			return
		}
		in := want.Input()
		in.Tags = slices.DeleteFunc(in.Tags, func(tag types.Tag) bool {
			return strings.HasPrefix(*tag.Key, reconcile.TagPrefix) || strings.HasPrefix(strings.ToLower(*tag.Key), "aws:")
		})
		f.wantRendered(taskdef.New(in))
	})
}
