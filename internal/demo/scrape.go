package demo

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

const metricPrefix = "ecsreconciler_"

// A scrape is the lines of the daemon's /metrics.
type scrape []string

func (s *stage) scrape(ctx context.Context) (scrape, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, s.daemonURL+"/metrics", nil)
	if err != nil {
		return nil, err
	}
	resp, err := s.client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return strings.Split(string(body), "\n"), err
}

// find returns the first sample of a metric that has all the labels, or "".
func (s scrape) find(metric string, labels ...string) string {
	for _, line := range s {
		lacks := func(label string) bool { return !strings.Contains(line, label) }
		if end := strings.IndexAny(line, "{ "); end > 0 && line[:end] == metricPrefix+metric && !slices.ContainsFunc(labels, lacks) {
			return line
		}
	}
	return ""
}

// value is that of the sample that find returns, or -1 if there is none.
func (s scrape) value(metric string, labels ...string) float64 {
	line := s.find(metric, labels...)
	v, err := strconv.ParseFloat(line[strings.LastIndex(line, " ")+1:], 64)
	if err != nil {
		return -1
	}
	return v
}

func label(name, value string) string { return fmt.Sprintf("%s=%q", name, value) }

// A service is a cluster and a name.
type service struct{ cluster, name string }

func (s service) String() string { return s.cluster + "/" + s.name }
func (s service) file() string   { return s.String() + ".yaml" }
func (s service) family() string { return s.cluster + "-" + s.name }

func (s service) labels(more ...string) []string {
	return append(more, label("cluster", s.cluster), label("service", s.name))
}
