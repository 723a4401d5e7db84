package metrics

import (
	"slices"
	"time"

	dto "github.com/prometheus/client_model/go"

	"github.com/ecsreconciler/ecsreconciler/internal/report"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

// fleetFamilies returns every metric that comes from a snapshot.
//
// It is not a Collector, so that a service's series can share their labels. A
// registry would copy, hash and sort each of tens of thousands of series to
// find duplicates, and a snapshot has each service once.
func fleetFamilies(f report.Fleet) []*dto.MetricFamily {
	services, tasks := f.Split()
	families := slices.Concat(serviceFamilies(services), taskFamilies(tasks), totalFamilies(f.Stats), sourceFamilies(f))
	return slices.DeleteFunc(families, func(family *dto.MetricFamily) bool { return len(family.Metric) == 0 })
}

func serviceFamilies(services []reconcile.Status) []*dto.MetricFamily {
	var (
		drift   = gauge("drift", "1 when the live revision differs from the spec, else 0.")
		fields  = gauge("drift_fields", "How many paths differ between the live revision and the spec.")
		since   = gauge("drift_since_timestamp_seconds", "When this process first saw the present drift.")
		state   = gauge("service_state", "1 for the service's current state.")
		held    = gauge("service_held", "1 while an earlier wave or a closed window holds the service's change.")
		info    = gauge("service_info", "Always 1, labelled with the live revision, the mode and the spec's labels.")
		checked = gauge("last_check_timestamp_seconds", "When the service was last compared with its spec.")
		deploys = counter("image_deploys_total", "Deploys by others that changed only what they own.")
	)
	names := labelNames{}
	for i := range services {
		s := &services[i]
		key := []*dto.LabelPair{label("cluster", s.Key.Cluster), label("service", s.Key.Name), label("target", s.Key.Target)}
		add(state, 1, with(key, label("state", string(s.State)))...)
		add(info, 1, with(key, append(names.pairs(s.Labels), label("mode", string(s.Mode)), label("revision", s.Revision))...)...)
		add(deploys, float64(s.ImageDeploys), key...)
		if by := heldBy(s); by != "" {
			add(held, 1, with(key, label("by", by), label("wave", s.Wave))...)
		}
		if !s.Compared {
			continue
		}
		add(drift, float64(min(len(s.Changes), 1)), key...)
		add(fields, float64(len(s.Changes)), key...)
		add(checked, seconds(s.CheckedAt), key...)
		if len(s.Changes) > 0 && !s.DriftSince.IsZero() {
			add(since, seconds(s.DriftSince), key...)
		}
	}
	return []*dto.MetricFamily{drift, fields, since, state, held, info, checked, deploys}
}

func taskFamilies(tasks []reconcile.Status) []*dto.MetricFamily {
	var (
		drift = gauge("task_drift", "1 when a Task's latest revision, or one of its schedules, is not as it should be, else 0.")
		state = gauge("task_state", "1 for the Task's current state.")
	)
	for i := range tasks {
		s := &tasks[i]
		key := []*dto.LabelPair{label("cluster", s.Key.Cluster), label("target", s.Key.Target), label("task", s.Key.ShortName())}
		add(state, 1, with(key, label("state", string(s.State)))...)
		if s.Compared {
			add(drift, float64(min(len(s.Changes), 1)), key...)
		}
	}
	return []*dto.MetricFamily{drift, state}
}

func heldBy(s *reconcile.Status) string {
	switch {
	case s.Code == reconcile.CodeHeldByWindow:
		return "window"
	case s.Code != reconcile.CodeHeldByWave:
		return ""
	case s.EarlierWaveStuck:
		return "stuck_wave"
	case !s.HeldUntil.IsZero():
		return "soak"
	default:
		return "wave"
	}
}

func totalFamilies(stats reconcile.Stats) []*dto.MetricFamily {
	var (
		registered = counter("revisions_registered_total", "Task definition revisions that this process registered.")
		rollouts   = counter("rollouts_total", "Rollouts by this process that have ended, by result.")
		gaps       = counter("normalization_gaps_total", "Times that ECS stored a request in a form that was not expected.")
	)
	add(registered, float64(stats.Registered))
	add(rollouts, float64(stats.Failed), label("result", "failed"))
	add(rollouts, float64(stats.Succeeded), label("result", "succeeded"))
	add(rollouts, float64(stats.Superseded), label("result", "superseded"))
	add(gaps, float64(stats.Gaps))
	return []*dto.MetricFamily{registered, rollouts, gaps}
}

func sourceFamilies(f report.Fleet) []*dto.MetricFamily {
	var (
		errors  = gauge("spec_errors", "Distinct errors in the specs.")
		fetched = gauge("source_last_success_timestamp_seconds", "When the specs were last fetched, or 0 before the first time.")
		info    = gauge("source_info", "Always 1, labelled with the revision of the specs in force.")
	)
	add(errors, float64(f.SpecErrors()))
	add(fetched, seconds(f.Source.FetchedAt))
	if f.Source.Revision != "" {
		add(info, 1, label("revision", f.Source.Revision))
	}
	return []*dto.MetricFamily{errors, fetched, info}
}

func gauge(name, help string) *dto.MetricFamily {
	return &dto.MetricFamily{Name: new(prefix + name), Help: &help, Type: dto.MetricType_GAUGE.Enum()}
}

func counter(name, help string) *dto.MetricFamily {
	return &dto.MetricFamily{Name: new(prefix + name), Help: &help, Type: dto.MetricType_COUNTER.Enum()}
}

// add appends a series, which keeps labels and does not copy them.
func add(family *dto.MetricFamily, value float64, labels ...*dto.LabelPair) {
	series := &dto.Metric{Label: labels}
	if family.GetType() == dto.MetricType_COUNTER {
		series.Counter = &dto.Counter{Value: &value}
	} else {
		series.Gauge = &dto.Gauge{Value: &value}
	}
	family.Metric = append(family.Metric, series)
}

// seconds returns Unix time, and 0 for never.
func seconds(t time.Time) float64 {
	if t.IsZero() {
		return 0
	}
	return float64(t.UnixMilli()) / 1000
}
