package main

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
	xnumber "golang.org/x/text/number"
)

const beginMarker, endMarker = "<!-- bench:begin -->\n", "<!-- bench:end -->\n"

func (b *bench) tables() string {
	return strings.Join(slices.Concat(b.targetTable(), b.costTable(), b.soakTable(), b.limitTable()), "\n")
}

// table returns a titled table, or nothing if it has no rows.
func table(title string, header []string, rows [][]string) []string {
	if len(rows) == 0 {
		return nil
	}
	return []string{title + "\n", markdown(header, rows)}
}

func markdown(header []string, rows [][]string) string {
	line := func(cells []string) string { return "| " + strings.Join(cells, " | ") + " |\n" }
	text := line(header) + strings.Repeat("|---", len(header)) + "|\n"
	for _, cells := range rows {
		text += line(cells)
	}
	return text
}

// summary is the table for the manual: CPU and peak memory at each size.
func (b *bench) summary() string {
	header := []string{"Scenario"}
	for _, size := range b.sizes {
		header = append(header, number(size)+" services")
	}
	var rows [][]string
	for _, name := range rowOrder {
		cells, calls := []string{name}, ""
		for _, size := range b.sizes {
			r, ok := b.find(name, size)
			if cells = append(cells, r.cpuAndMemory()); ok {
				calls = number(total(r.calls))
			}
		}
		if calls != "" {
			rows = append(rows, append(cells, calls))
		}
	}
	return markdown(append(header, "Calls, at the largest size"), rows)
}

// cpuAndMemory is empty if nothing was measured.
func (u usage) cpuAndMemory() string {
	if u.Peak == 0 {
		return ""
	}
	return duration(u.CPU) + ", " + mebibytes(u.Peak)
}

func (b *bench) targetTable() []string {
	var rows [][]string
	for _, v := range b.verdicts() {
		rows = append(rows, []string{v.target, v.measured, map[bool]string{true: "met", false: "**missed**"}[v.met]})
	}
	return table("### Targets", []string{"Target", "Measured", "Result"}, rows)
}

func (b *bench) costTable() []string {
	var rows [][]string
	for _, name := range rowOrder {
		for _, r := range b.named(name) {
			var calls []string
			for _, operation := range slices.Sorted(maps.Keys(r.calls)) {
				calls = append(calls, number(r.calls[operation])+" "+operation)
			}
			rows = append(rows, []string{name, number(r.size), duration(r.Wall), duration(r.CPU), mebibytes(r.Peak), list(calls)})
		}
	}
	return table("### Costs", []string{"Scenario", "Services", "Wall", "CPU", "Peak memory", "Calls"}, rows)
}

func (b *bench) soakTable() []string {
	s := b.soak
	if s == nil {
		return nil
	}
	header, resident, goal := []string{"Sweeps up to"}, []string{"Median resident"}, []string{"Lowest heap goal"}
	for part := range soakParts {
		header = append(header, number((part+1)*b.soakSweeps/soakParts))
		resident = append(resident, fmt.Sprintf("%.1f MiB", s.resident[part]/(1<<20)))
		goal = append(goal, fmt.Sprintf("%.1f MiB", s.heapGoal[part]/(1<<20)))
	}
	return table(fmt.Sprintf("### Soak\n\n%s services, through %s image deploys, %s spec edits and %s replaced services.",
		number(b.soakSize), number(s.deploys), number(s.edits), number(s.replaced)), header, [][]string{resident, goal})
}

func (b *bench) limitTable() []string {
	var rows [][]string
	for _, r := range b.limits {
		rows = append(rows, []string{r.name, r.quarter.cpuAndMemory(), r.justUnder.cpuAndMemory(), r.justOver.cpuAndMemory()})
	}
	return table("### Input at the limits\n\nCPU and peak memory of `validate`.", []string{"Limit", "A quarter of it", "Just under", "Just over"}, rows)
}

func list(items []string) string { return strings.Join(items, "; ") }

func number[N int | int64 | float64](n N) string {
	return message.NewPrinter(language.English).Sprint(xnumber.Decimal(n, xnumber.MaxFractionDigits(1)))
}

func mebibytes(bytes int64) string { return fmt.Sprintf("%.0f MiB", float64(bytes)/(1<<20)) }

func duration(d time.Duration) string {
	switch ms := d.Seconds() * 1000; {
	case ms < 10:
		return fmt.Sprintf("%.1f ms", ms)
	case ms < 1000:
		return fmt.Sprintf("%.0f ms", ms)
	default:
		return fmt.Sprintf("%.1f s", d.Seconds())
	}
}

// replaceFigures rewrites what lies between the markers of a page.
func replaceFigures(path, figures string) error {
	page, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	before, rest, _ := strings.Cut(string(page), beginMarker)
	_, after, ok := strings.Cut(rest, endMarker)
	if !ok {
		return fmt.Errorf("%s has no place for the figures; add the lines %q and %q", path, strings.TrimSpace(beginMarker), strings.TrimSpace(endMarker))
	}
	return os.WriteFile(path, []byte(before+beginMarker+"\n"+figures+"\n"+endMarker+after), 0o600)
}
