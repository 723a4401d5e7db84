package main

import (
	"fmt"
	"slices"
	"time"
)

const (
	maxGrowth   = 12
	maxAgeing   = 1.5
	maxResident = 200 << 20
	maxBinary   = 32 << 20
	taskMemory  = 512 << 20
	// flatness is how much memory may rise over the second half of the soak. In the
	// first, each service's bounded record of its deployments is filling.
	flatness = 1.05
)

// A verdict is a target and what was measured for it. A target whose scenario
// did not run has none.
type verdict struct {
	target, measured string
	met              bool
}

func (b *bench) verdicts() []verdict {
	return slices.Concat(b.callVerdicts(), b.cpuVerdicts(), b.growthVerdicts(), b.sizeVerdicts(), b.quotaVerdicts(), b.limitVerdicts())
}

func (b *bench) named(name string) []row {
	return slices.DeleteFunc(slices.Clone(b.rows), func(r row) bool { return r.name != name })
}

func (b *bench) find(name string, size int) (row, bool) {
	i := slices.IndexFunc(b.rows, func(r row) bool { return r.name == name && r.size == size })
	if i < 0 {
		return row{}, false
	}
	return b.rows[i], true
}

func (b *bench) callVerdicts() (verdicts []verdict) {
	// sweepAnd allows the descriptions of every service, and so many of revisions.
	sweepAnd := func(revisions func(size int) int) func(row) bool {
		return func(r row) bool {
			want := revisions(r.size)
			return r.calls[describeDefinition] == float64(want) && total(r.calls) == float64(batches(r.size)+want)
		}
	}
	onlySweep := sweepAnd(func(int) int { return 0 })
	for _, t := range []struct {
		row, target string
		allows      func(row) bool
	}{
		{rowQuiet, "a quiet sweep is `ceil(n/10)` and nothing else", onlySweep},
		{rowWavesQuiet, "so is one with waves", onlySweep},
		{rowAgedQuiet, "so is an aged one", onlySweep},
		{rowPlan, "a cold plan adds one a revision", sweepAnd(func(size int) int { return size })},
		{rowDeploy, "an image deploy adds one", sweepAnd(func(int) int { return 1 })},
		{rowBase, "`plan --base` for one changed file makes at most 5", func(r row) bool { return total(r.calls) > 0 && total(r.calls) <= 5 }},
	} {
		var totals []string
		met := true
		for _, r := range b.named(t.row) {
			met = met && t.allows(r)
			totals = append(totals, fmt.Sprintf("%s at %s", number(total(r.calls)), number(r.size)))
		}
		if totals != nil {
			verdicts = append(verdicts, verdict{"Calls: " + t.target, list(totals), met})
		}
	}
	return verdicts
}

func total(calls map[string]float64) (sum float64) {
	for _, count := range calls {
		sum += count
	}
	return sum
}

func (b *bench) cpuVerdicts() (verdicts []verdict) {
	baseline, ok := b.find(rowBaseline, largestBaseline)
	for _, t := range []struct {
		row   string
		ratio time.Duration
	}{{rowPlan, 25}, {rowQuiet, 200}} {
		if r, found := b.find(t.row, baseline.size); ok && found {
			verdicts = append(verdicts, verdict{
				fmt.Sprintf("CPU: at most 1/%d of the baseline's at %d, for a %s", int(t.ratio), r.size, t.row),
				fmt.Sprintf("1/%d", int(baseline.CPU/r.CPU)), r.CPU*t.ratio <= baseline.CPU,
			})
		}
	}
	for _, aged := range b.named(rowAgedQuiet) {
		fresh, _ := b.find(rowWavesQuiet, aged.size)
		ratio := float64(aged.CPU) / float64(fresh.CPU)
		verdicts = append(verdicts, verdict{
			fmt.Sprintf("CPU: an aged sweep is at most %g× a fresh one at %s", maxAgeing, number(aged.size)), fmt.Sprintf("%.1f×", ratio), ratio <= maxAgeing,
		})
	}
	return verdicts
}

// growthVerdicts judges each scenario by its worst step to ten times the size.
func (b *bench) growthVerdicts() (verdicts []verdict) {
	for _, name := range rowOrder[1:] {
		var cpu, memory float64
		for _, small := range b.named(name) {
			if large, ok := b.find(name, 10*small.size); ok {
				cpu, memory = max(cpu, float64(large.CPU)/float64(small.CPU)), max(memory, float64(large.Peak)/float64(small.Peak))
			}
		}
		if cpu > 0 {
			verdicts = append(verdicts, verdict{
				fmt.Sprintf("Growth: at most %d× for 10× the services, %s", maxGrowth, name),
				fmt.Sprintf("CPU %.1f×, memory %.1f×", cpu, memory), max(cpu, memory) <= maxGrowth,
			})
		}
	}
	return verdicts
}

func (b *bench) sizeVerdicts() (verdicts []verdict) {
	if b.binarySize > 0 {
		verdicts = append(verdicts, verdict{
			fmt.Sprintf("Binary: at most %s, stripped", mebibytes(maxBinary)), fmt.Sprintf("%.1f MiB", float64(b.binarySize)/(1<<20)), b.binarySize <= maxBinary,
		})
	}
	var worst row
	for _, r := range b.rows {
		if r.size == 5000 && r.Peak > worst.Peak {
			worst = r
		}
	}
	if worst.Peak > 0 {
		verdicts = append(verdicts, verdict{
			fmt.Sprintf("Memory: at most %s resident at 5,000", mebibytes(maxResident)),
			fmt.Sprintf("%s (%s)", mebibytes(worst.Peak), worst.name), worst.Peak <= maxResident,
		})
	}
	if s := b.soak; s != nil {
		rise := func(parts []float64) float64 { return parts[soakParts-1] / parts[soakParts/2] }
		verdicts = append(verdicts, verdict{
			fmt.Sprintf("Memory: flat over %s sweeps (the last fifth within %.0f%% of the middle one)", number(b.soakSweeps), 100*(flatness-1)),
			fmt.Sprintf("resident %+.1f%%, heap goal %+.1f%%", 100*(rise(s.resident)-1), 100*(rise(s.heapGoal)-1)),
			max(rise(s.resident), rise(s.heapGoal)) <= flatness,
		})
	}
	return verdicts
}

func (b *bench) quotaVerdicts() []verdict {
	q := b.quota
	if q == nil {
		return nil
	}
	return []verdict{{
		fmt.Sprintf("Quota: a CI client that uses %.0f%% is never throttled", 100*ciShare),
		fmt.Sprintf("%s of %s calls throttled", number(q.ciThrottled.Load()), number(q.ciCalls.Load())), q.ciThrottled.Load() == 0,
	}, {
		fmt.Sprintf("Quota: a cold start of %s is within 10%% of what `apiShare: %g` allows", number(b.quotaSize), b.quotaShare),
		fmt.Sprintf("%s, where it allows %s", duration(q.start), duration(q.startAllowed)), (q.start - q.startAllowed).Abs() <= q.startAllowed/10,
	}, {
		"Latency: a commit's first write doesn't wait for a long sweep",
		fmt.Sprintf("after %s, with %s of the sweep left at the commit", duration(q.firstWrite), duration(q.restOfSweep)), q.firstWrite < q.restOfSweep/2,
	}, {
		fmt.Sprintf("Latency: sweeps longer than a %s interval don't pile up or fail `/healthz`", shortInterval),
		fmt.Sprintf("the longest took %s, where the quota needs %s; %d of %d probes failed",
			duration(q.longestSweep), duration(q.sweepAllowed), q.failedProbes.Load(), q.probes.Load()),
		q.longestSweep > shortInterval && q.longestSweep < q.sweepAllowed*5/4 && q.failedProbes.Load() == 0,
	}}
}

func (b *bench) limitVerdicts() []verdict {
	if b.limits == nil {
		return nil
	}
	var worst usage
	var growth float64
	for _, r := range b.limits {
		worst.CPU, worst.Peak = max(worst.CPU, r.justOver.CPU), max(worst.Peak, r.justOver.Peak, r.justUnder.Peak)
		if r.quarter.CPU > 0 {
			growth = max(growth, float64(r.justUnder.CPU)/float64(r.quarter.CPU))
		}
	}
	return []verdict{{
		fmt.Sprintf("Limits: refused within 2 s of CPU, and no input takes %s", mebibytes(taskMemory)),
		fmt.Sprintf("%s, %s", duration(worst.CPU), mebibytes(worst.Peak)), worst.CPU <= 2*time.Second && worst.Peak < taskMemory,
	}, {
		"Limits: loading is linear (4× the input takes at most 6× the CPU)", fmt.Sprintf("%.1f×", growth), growth <= 6,
	}}
}
