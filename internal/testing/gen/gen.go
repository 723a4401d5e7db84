// Package gen generates task definitions for property tests. It fills the ECS
// SDK's types by reflection, so a field that an SDK upgrade adds is generated
// at once, and it shares no code with the normalizer that it is used to check.
//
//	gen.Check(t, func(t *rapid.T) {
//		in := gen.Accepted().Draw(t, "definition")
//		…
//	})
package gen

import (
	"flag"
	"fmt"
	"reflect"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"pgregory.net/rapid"
)

// Check is [rapid.Check] with a fixed seed, so that a run can fail only for a
// change in the code. To search further, pass -rapid.seed=N -rapid.checks=N.
// Call it before any t.Parallel, since rapid keeps its seed in a global flag.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
			if err := flag.Set(name, value); err != nil {
				t.Fatal(err)
			}
		}
	}
	rapid.Check(t, property)
}

// Accepted generates requests that ECS would register: taskdef.Validate finds
// no problem in them, and the simulator takes them. They can have any field.
// Free text, such as variables, labels and commands, comes from [Text].
//
// Two of the simulator's quirks store one with another meaning:
// DropEmptyVariables, and FillVersionConsistency outside Fargate.
func Accepted() *rapid.Generator[*ecs.RegisterTaskDefinitionInput] {
	return rapid.Custom(func(t *rapid.T) *ecs.RegisterTaskDefinitionInput {
		in := filler{t, accepted}.input()
		makeValid(t, in)
		return in
	})
}

// Any generates requests that are well formed, but that ECS would seldom take:
// use a Lenient simulator. Required fields are set, no two items of a list have
// one identity, tags are valid, and the family, containers and volumes have
// plain names. Every other string comes from [Text], and references may dangle.
func Any() *rapid.Generator[*ecs.RegisterTaskDefinitionInput] {
	return rapid.Custom(func(t *rapid.T) *ecs.RegisterTaskDefinitionInput { return filler{t, wellFormed}.input() })
}

// Wild generates whatever the SDK's types can hold: required fields may be
// absent, and names empty or repeated.
func Wild() *rapid.Generator[*ecs.RegisterTaskDefinitionInput] {
	return rapid.Custom(func(t *rapid.T) *ecs.RegisterTaskDefinitionInput { return filler{t, wild}.input() })
}

// Full returns a request with every field set, and two items in each list and
// map. Its booleans are true and its numbers and strings all differ, so a value
// that is lost or misplaced shows. It is well formed as those of [Any] are.
func Full() *ecs.RegisterTaskDefinitionInput {
	in := new(ecs.RegisterTaskDefinitionInput)
	fillAll(reflect.ValueOf(in).Elem(), 0, new(int))
	for _, c := range in.ContainerDefinitions {
		for i := range c.PortMappings { // a range is part of a path, which takes only digits there
			p := &c.PortMappings[i]
			p.ContainerPortRange = new(fmt.Sprintf("%d-9000", *p.ContainerPort))
		}
	}
	return in
}

// Text generates valid UTF-8, the empty string included, that YAML, variable
// expansion, HTML, Markdown or a terminal could take for more than text.
func Text() *rapid.Generator[string] { return text }

var text = rapid.OneOf(
	rapid.StringMatching(`[a-z]{1,8}`),
	rapid.SampledFrom(awkward),
	rapid.Custom(func(t *rapid.T) string {
		return rapid.SampledFrom(awkward).Draw(t, "start") + rapid.SampledFrom(awkward).Draw(t, "end")
	}),
	rapid.StringN(0, 8, -1),
)

var awkward = []string{
	"$(vars.x)", "$$(vars.x)", "$(service.name)", "$(vars.", "$(hostname)", "${HOME}", "$",
	"1.10", "0755", "0x1F", "1e3", "1_000", "-0", "0", "8080", ".inf", "2024-01-02", "12:30",
	"null", "~", "true", "False", "no", "on", "",
	" ", " leading", "trailing ", "\t", "two\nlines", "ends\n", "\n\n indented\n\n", "crlf\r\n",
	"<<", "---", "- item", "key: value", "a #b", "#", "*", "*alias", "&anchor", "!tag", "|", ">", "%", "@", "=",
	`{"json": [1]}`, "[]", `"`, "'", `C:\path\`, "a.b.c", "a#2",
	"<script>alert(1)</script>", "&amp;", "`code` | **bold** [link](x)", "\x1b[31mred",
	"é", "日本語", "🚀", "\u00a0", "\u0085", "\u2028", "\u202e", "\ufeff",
}
