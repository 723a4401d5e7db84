// Package metrics exposes the fleet and the daemon's own health to Prometheus.
//
// What is said of the fleet is read from a snapshot at each scrape, so a
// service's series vanish with its spec and nothing has to delete them.
package metrics

import (
	"net/http"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	dto "github.com/prometheus/client_model/go"

	"github.com/ecsreconciler/ecsreconciler/internal/report"
)

const prefix = "ecsreconciler_"

// maxScrapes bounds the memory that scrapes hold. It allows for a pair of
// Prometheus servers, a sidecar and a person.
const maxScrapes = 4

// Metrics has its own registry. Its methods are safe for concurrent use.
type Metrics struct {
	fleet    func() report.Fleet
	registry *prometheus.Registry
	requests *prometheus.CounterVec
	sweeps   *prometheus.HistogramVec
	handler  http.Handler
}

// New returns metrics that call fleet once for each scrape.
func New(version string, fleet func() report.Fleet) *Metrics {
	m := &Metrics{
		fleet:    fleet,
		registry: prometheus.NewRegistry(),
		requests: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: prefix + "aws_requests_total",
			Help: "Requests to AWS, by operation and by OK or the error code.",
		}, []string{"operation", "code"}),
		sweeps: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: prefix + "sweep_duration_seconds",
			Help: "Time taken to check every service of a target.",
			// A cold start of thousands of services takes many minutes.
			Buckets: []float64{0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 600, 1800},
		}, []string{"target"}),
	}
	build := prometheus.NewGauge(prometheus.GaugeOpts{
		Name:        prefix + "build_info",
		Help:        "Always 1, labelled with the versions of this program and of Go.",
		ConstLabels: prometheus.Labels{"version": labelValue(version), "goversion": runtime.Version()},
	})
	build.Set(1)
	m.registry.MustRegister(m.requests, m.sweeps, build,
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	m.handler = promhttp.HandlerFor(prometheus.GathererFunc(m.gather), promhttp.HandlerOpts{
		MaxRequestsInFlight: maxScrapes,
		// A failure to read the process's figures must not hide drift.
		ErrorHandling: promhttp.ContinueOnError,
	})
	return m
}

// Handler serves a scrape, or 503 when too many are under way.
func (m *Metrics) Handler() http.Handler { return m.handler }

// ObserveRequest counts one request to AWS. Its code is "OK" or the error's.
func (m *Metrics) ObserveRequest(operation, code string) {
	m.requests.WithLabelValues(labelValue(operation), labelValue(code)).Inc()
}

// ObserveSweep records one check of every service of a target.
func (m *Metrics) ObserveSweep(target string, took time.Duration) {
	m.sweeps.WithLabelValues(labelValue(target)).Observe(took.Seconds())
}

func (m *Metrics) gather() ([]*dto.MetricFamily, error) {
	families, err := m.registry.Gather()
	families = append(families, fleetFamilies(m.fleet())...)
	slices.SortFunc(families, func(a, b *dto.MetricFamily) int { return strings.Compare(a.GetName(), b.GetName()) })
	return families, err
}
