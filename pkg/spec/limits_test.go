package spec_test

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// repeat joins count copies of a format, in which %[1]d is the copy's number
// and %[2]d the next.
func repeat(count int, format string) string {
	var b strings.Builder
	for i := range count {
		fmt.Fprintf(&b, format, i, i+1)
	}
	return b.String()
}

// ladder has templates that each use the next twice over.
func ladder(count int) string {
	return repeat(count, template("t%[1]d", "templates: [t%[2]d, t%[2]d]")+"---\n")
}

func TestLimits(t *testing.T) {
	padded := func(size int) string { return service("web") + strings.Repeat("#", size-len(service("web"))) }
	top := service("web", "templates: [t0]")
	only(t, load(padded(spec.MaxFileSize)))
	only(t, load(top, ladder(500)+template("t500")))

	for name, c := range map[string]struct {
		texts []string
		want  string
	}{
		"size":      {[]string{padded(spec.MaxFileSize + 1)}, "a.yaml:1:1: the file is over the limit of 4 MiB"},
		"nesting":   {[]string{service("web", "task: "+strings.Repeat("[", 63)+strings.Repeat("]", 63))}, "a.yaml:5:71: …over 64 deep"},
		"aliases":   {[]string{service("web", "a0: &a0 x\n"+repeat(40, "a%[2]d: &a%[2]d [*a%[1]d, *a%[1]d]\n"))}, "a.yaml:…over 1,000,000"},
		"cycle":     {[]string{top, ladder(500) + template("t500", "templates: [t0]")}, "b.yaml:…(t0 -> t1 -> t2 -> … -> t499 -> t500 -> t0)"},
		"chain":     {[]string{top, ladder(5000) + template("t5000")}, "a.yaml:1:1: spec.templates: templates and variables add over 256 KiB"},
		"template":  {[]string{top, template("t0", "container: {user: "+strings.Repeat("x", 256<<10)+"}")}, "a.yaml:1:1: spec.templates: …over 256 KiB"},
		"variables": {[]string{service("web", "container: {user: "+strings.Repeat("$(vars.v)", 10_000)+"}", "vars: {v: "+strings.Repeat("x", 100_000)+"}")}, "a.yaml:5:21: …over 256 KiB"},
		"service":   {[]string{service("web", "container: {user: "+strings.Repeat("x", 1<<20)+"}")}, "a.yaml:4:1: task: the definition is far over"},
		"paths":     {[]string{service("web", "externalFields: ["+strings.Repeat("task.cpu,", 1001)+"]")}, "a.yaml:5:3: spec.externalFields: has over 1000 entries"},
	} {
		t.Run(name, func(t *testing.T) { wantProblems(t, load(c.texts...).Problems, c.want) })
	}
}

func TestAReportIsBounded(t *testing.T) {
	set := load(service("web", "container:", "  dockerLabels: {"+repeat(500, "k%[1]d,")+"}", "  environment: {"+repeat(500, "k%[1]d,")+"}"))
	if last := set.Problems[len(set.Problems)-1]; len(set.Problems) != 200 || last.Warning || !strings.Contains(last.Message, "not listed") {
		t.Errorf("got %d problems, ending in %v", len(set.Problems), last)
	}
}

func TestAFileOfJunkIsNotReadToItsEnd(t *testing.T) {
	set := load(service("web") + strings.Repeat("--- junk\n", 60_000))
	if got := states(set); got != "web!" || len(set.Problems) != 50_001 {
		t.Errorf("got %s with %d problems", got, len(set.Problems))
	}
}

// fleet has services of three containers and 20 variables, one a file, and
// last a file of the templates that they share.
func fleet(count int) []spec.File {
	const logs = "logConfiguration: {logDriver: awslogs, options: {awslogs-group: /ecs/$(service.name), awslogs-region: $(vars.region), awslogs-stream-prefix: ecs}}"
	var all []spec.File
	for i := range count {
		name := fmt.Sprintf("service-%d", i)
		all = append(all, spec.File{Name: name + ".yaml", Data: []byte(service(name,
			"templates: [fargate, sidecars]", "task: {cpu: 512, memory: 1024, taskRoleArn: $(service.name)}",
			"container:\n  portMappings: [{containerPort: 8080}]\n  environment:"+repeat(20, "\n    VARIABLE_%[1]d: a value of ordinary length %[2]d"),
		))})
	}
	return append(all, spec.File{Name: "templates.yaml", Data: []byte(template("fargate",
		"vars: {region: us-east-1}", "task: {networkMode: awsvpc, requiresCompatibilities: [FARGATE], executionRoleArn: execution}", "container: {"+logs+"}",
	) + "---\n" + template("sidecars",
		"extraContainers:", "- {name: proxy, image: 'example/proxy:1', "+logs+"}", "- {name: agent, image: 'example/agent:1', essential: false, "+logs+"}",
	))})
}

func TestAReloadCostsLittle(t *testing.T) {
	before := fleet(200)
	cold := testing.AllocsPerRun(1, func() { spec.Load(before...) })
	for changed, share := range map[int]float64{0: 0.02, 200: 0.5} {
		after := edited(before, changed)
		var loader spec.Loader
		if both := testing.AllocsPerRun(1, func() { loader.Load(before); loader.Load(after) }); both/2 > cold*share {
			t.Errorf("a change to %s costs %.0f allocations, and a first load %.0f", after[changed].Name, both/2, cold)
		}
	}
}

func edited(files []spec.File, i int) []spec.File {
	files = slices.Clone(files)
	files[i].Data = append([]byte("# edited\n"), files[i].Data...)
	return files
}

func BenchmarkFleet(b *testing.B) {
	for _, count := range []int{500, 5000} {
		before := fleet(count)
		b.Run(fmt.Sprintf("cold/%d", count), func(b *testing.B) {
			var loader *spec.Loader
			for b.Loop() {
				loader = new(spec.Loader)
				if set := loader.Load(before); len(set.Problems) > 0 {
					b.Fatal(set.Problems[0])
				}
			}
			with := liveHeap()
			runtime.KeepAlive(loader)
			b.ReportMetric((with-liveHeap())/float64(count), "kept-B/service")
		})
		for _, c := range []struct {
			name  string
			after []spec.File
		}{{"unchanged", before}, {"one-file", edited(before, 0)}, {"template", edited(before, count)}} {
			b.Run(fmt.Sprintf("%s/%d", c.name, count), func(b *testing.B) {
				var loader spec.Loader
				loader.Load(before)
				for now, next := before, c.after; b.Loop(); now, next = next, now {
					loader.Load(next)
				}
			})
		}
	}
}

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// BenchmarkGrowth loads awkward files at two sizes. Time is linear if the two
// have about the same MB/s.
func BenchmarkGrowth(b *testing.B) {
	for _, c := range []struct {
		name  string
		build func(n int) string
	}{
		{"variables", func(n int) string { return service("web", "container: {environment: {"+repeat(n, "V%[1]d: a, ")+"}}") }},
		{"pairs", func(n int) string {
			return service("web", "container: {environment: ["+repeat(n, "{name: V%[1]d, value: a}, ")+"]}")
		}},
		{"containers", func(n int) string {
			return service("web", "extraContainers: ["+repeat(n, "{name: c%[1]d, imageOwner: ci}, ")+"]")
		}},
		{"references", func(n int) string {
			return service("web", "vars: {"+repeat(n, "v%[1]d: a, ")+"}", "container: {user: "+repeat(n, "$(vars.v%[1]d)")+"}")
		}},
		{"typos", func(n int) string { return service("web", "container: {"+repeat(n, "f%[1]d: a, ")+"}") }},
		{"duplicates", func(n int) string { return strings.Repeat(service("web")+"---\n", n/4) }},
		{"missing", func(n int) string {
			return repeat(n/8, service("s%[1]d", "templates: [m%[1]d]")+"---\n"+template("t%[1]d")+"---\n")
		}},
		{"chain", func(n int) string { return ladder(n/4) + service("web", "templates: [t0]") }},
	} {
		for _, n := range []int{10_000, 100_000} {
			b.Run(fmt.Sprintf("%s/%d", c.name, n), func(b *testing.B) {
				text := c.build(n)
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					loaderErrors(load(text))
				}
			})
		}
	}
}
