package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// A limit is one of the bounds that docs/specs.md puts on input.
type limit struct {
	name string
	// under and over are sizes just each side of it, in the unit that input takes.
	under, over int
	input       func(size int) string
	// refusal is in the message that refuses an input for this limit, and no other.
	refusal string
}

const (
	serviceHead = "apiVersion: ecsreconciler/v1\nkind: Service\nmetadata: {name: a}\nspec:\n  cluster: c\n  task: {memory: 512}\n"
)

var limits = []limit{
	{"4 MiB, of services", 4<<20 - 4096, 4<<20 + 4096, services, "4 MiB"},
	{"64 levels", 64, 65, func(n int) string { return strings.Repeat("[", n) + strings.Repeat("]", n) }, "64 deep"},
	{"1,000,000 values, in a list", 999_000, 1_001_000, func(n int) string { return "[" + strings.Repeat("a,", n) + "]" }, "1,000,000"},
	{"1,000,000 values, as `{a,a,…}`", 999_000, 1_001_000, func(n int) string { return "{" + strings.Repeat("a,", n/2) + "}" }, "1,000,000"},
	{"1,000,000 marks, as `{a,a,…}`", 0, 999_000, func(n int) string { return "{" + strings.Repeat("a,", n) + "}" }, "1,000,000"},
	{"1,000,000 values, by aliases", 990, 1000, func(n int) string {
		return "[&a [" + strings.Repeat("a,", 1000) + "]" + strings.Repeat(",*a", n) + "]"
	}, "1,000,000"},
	{"16 MiB of text, by aliases", 1020, 1030, func(n int) string {
		return "[&a " + strings.Repeat("a", 16<<10) + strings.Repeat(",*a", n) + "]"
	}, "16 MiB"},
	{"256 KiB from variables", 250, 260, func(n int) string {
		return serviceHead + "  vars: {v: " + strings.Repeat("a", 1<<10) + "}\n  container: {command: [" + strings.Repeat("$(vars.v),", n) + "]}\n"
	}, "256 KiB"},
	{"1,000 `externalFields`", 1000, 1001, func(n int) string {
		return serviceHead + "  externalFields:\n" + numbered("    - containers.a.environment.V%d\n", n)
	}, "1000 entries"},
	{"50,000 problems", 49_000, 51_000, func(n int) string { return strings.Repeat("---\na\n", n) }, "50,000"},
	{"a definition of 64 KiB", 60, 66, func(n int) string {
		return serviceHead + "  container:\n    environment:\n" + numbered("      V%d: "+strings.Repeat("a", 1<<10)+"\n", n)
	}, "64 KiB"},
}

// services returns a file of valid specs that is about size bytes long.
func services(size int) string {
	text := templatesFile(0).Data
	for i := 0; len(text) < size; i++ {
		text = append(append(text, "---\n"...), serviceFile(i, 0).Data...)
	}
	return string(text)
}

func numbered(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

type limitResult struct {
	limit
	quarter, justUnder, justOver usage
}

// measureLimits validates inputs at a quarter of each limit, just under it and just over.
func (b *bench) measureLimits(ctx context.Context) error {
	for _, l := range limits {
		r := limitResult{limit: l}
		for size, u := range map[int]*usage{l.under / 4: &r.quarter, l.under: &r.justUnder, l.over: &r.justOver} {
			if size == 0 {
				continue
			}
			path := filepath.Join(b.dir, "limit.yaml")
			if err := os.WriteFile(path, []byte(l.input(size)), 0o600); err != nil {
				return err
			}
			result, err := launch{Commands: [][]string{{b.binary, "validate", "--specs", path}}, AtOnce: 1}.run(ctx)
			if err != nil {
				return err
			}
			if refused := strings.Contains(result.Failure, l.refusal); refused != (size == l.over) {
				return fmt.Errorf("%s: at %d, refused is %t: %s", l.name, size, refused, result.Failure)
			}
			*u = result.usage
		}
		b.limits = append(b.limits, r)
	}
	return nil
}
