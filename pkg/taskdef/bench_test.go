package taskdef_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// Benchmark uses a Fargate task of three containers with 20 variables each.
func Benchmark(b *testing.B) {
	container := `| portMappings: [{containerPort: 80}], healthCheck: {command: [CMD, ok]}, secrets: [{name: TOKEN, valueFrom: /token}],
		logConfiguration: {logDriver: awslogs, options: {awslogs-group: /ecs/web, awslogs-region: us-east-1}}, environment: [`
	for i := range 20 {
		container += fmt.Sprintf("{name: VARIABLE_%d, value: some value},", i)
	}
	written := define(b, fargate+", executionRoleArn: run"+strings.Repeat(container+"]", 3))
	out, err := client(ecssim.New(ecssim.Options{})).RegisterTaskDefinition(b.Context(), written.Input())
	if err != nil {
		b.Fatal(err)
	}
	live, external := taskdef.FromRevision(out.TaskDefinition), []taskdef.Path{taskdef.ImagePath("app")}
	edited, _ := written.WithImage(taskdef.Image{Container: "side", Ref: "side:2"})
	before, after := taskdef.Normalize(live, scope), taskdef.Normalize(edited, scope)

	run := func(name string, operation func()) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				operation()
			}
		})
	}
	run("FromRevision", func() { taskdef.FromRevision(out.TaskDefinition) })
	run("Adopt", func() { written.Adopt(live, external, scope) })
	run("Normalize", func() { taskdef.Normalize(live, scope) })
	run("Diff", func() { taskdef.Diff(before, after) })
	run("Hash", func() { before.Hash() })
	run("Validate", func() { taskdef.Validate(written) })
}
