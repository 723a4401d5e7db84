package importer

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/internal/console"
	"github.com/ecsreconciler/ecsreconciler/internal/report"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// reasons groups the names of services, so that one cause is one line.
type reasons map[string][]string

func (r reasons) add(reason, service string) { r[reason] = append(r[reason], service) }

func (r reasons) print(w console.Stream, prefix string) {
	for _, reason := range slices.Sorted(maps.Keys(r)) {
		w.Linef("%s%s: %s", prefix, strings.Join(slices.Compact(slices.Sorted(slices.Values(r[reason]))), ", "), reason)
	}
}

// summarize says what was written and what to do next. It returns
// [console.ErrFailed] if a service is left without a true spec.
func (j Job) summarize(files []output, drafts []*draft, problems []spec.Problem, found readResult) error {
	out := j.Console.Out
	for _, f := range files {
		verb := "wrote"
		if f.replaces {
			verb = "replaced"
		}
		out.Linef("%s %s", verb, f.Name)
	}
	j.Console.Err.Problems(problems)

	var undeclared []string
	for _, d := range drafts {
		undeclared = append(undeclared, d.undeclared...)
	}
	if slices.Sort(undeclared); len(undeclared) > 0 {
		j.Console.Err.Linef("note: tags that look as if a deployer sets them were left out, and will be left alone: %s", joinFirstFew(slices.Compact(undeclared)))
	}
	if len(found.unmanaged) > 0 {
		fmt.Fprintln(out, "\nCannot be managed:")
		found.unmanaged.print(out, "  ")
	}
	if len(drafts) > 0 {
		total := report.Count(len(drafts), "service")
		if drafts[0].task != nil {
			total = report.Count(len(drafts), "task")
		}
		if templates := len(files) - len(drafts); templates > 0 {
			total += " and " + report.Count(templates, "template")
		}
		fmt.Fprintln(out)
		out.Linef("Imported %s into %s. Nothing was changed in AWS.", total, j.Out)
		j.nextSteps(drafts[0])
	}
	found.failed.print(j.Console.Err, "error: could not import ")
	if len(found.failed) > 0 || slices.ContainsFunc(problems, spec.Problem.IsError) {
		return console.ErrFailed
	}
	return nil
}

const nextSteps = `
Next:
  1. Read the specs, and commit them once they hold no secret.
  2. %[1]s:
       ecsreconciler plan%[2]s
  3. Watch for drift through a few deploys. This writes nothing either:
       ecsreconciler run --mode observe%[2]s
  4. If Terraform made these %[4]s, keep it from undoing changes:
       %[5]s
       in each task definition:  skip_destroy = true
       in the aws provider:      ignore_tags { key_prefixes = [%[3]q] }
  5. Repair drift from then on:
       ecsreconciler run%[2]s
`

func (j Job) nextSteps(first *draft) {
	plan := "Check that they match what runs"
	if first.isFromFile() {
		plan = "Compare with what runs. If the service is not named " + first.key.Name + ", correct metadata.name first"
	}
	made, ignore := "services", "in each aws_ecs_service:  lifecycle { ignore_changes = [task_definition] }"
	if first.task != nil {
		made, ignore = "schedules", "in each rule or schedule: ignore_changes on task_definition_arn, and ecs:RunTask on FAMILY:* for its role"
	}
	var flags strings.Builder
	for _, arg := range j.Flags {
		flags.WriteString(" " + report.Clean(shellWord(arg)))
	}
	fmt.Fprintf(j.Console.Out, nextSteps, plan, flags.String(), reconcile.TagPrefix, made, ignore)
}

var plainWord = regexp.MustCompile(`^[\w./:=@+-]+$`)

func shellWord(s string) string {
	if plainWord.MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// joinFirstFew lists the first few items, and counts the rest.
func joinFirstFew(items []string) string { return report.List(items, 8) }
