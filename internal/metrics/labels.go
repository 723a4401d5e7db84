package metrics

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	dto "github.com/prometheus/client_model/go"

	"github.com/ecsreconciler/ecsreconciler/internal/report"
)

func label(name, value string) *dto.LabelPair {
	return &dto.LabelPair{Name: &name, Value: new(labelValue(value))}
}

// labelValue escapes invalid UTF-8, for which Prometheus refuses a whole scrape.
func labelValue(value string) string {
	if utf8.ValidString(value) {
		return value
	}
	return report.Clean(value)
}

// with returns the labels of both lists, sorted by name as the client library's are.
func with(key []*dto.LabelPair, more ...*dto.LabelPair) []*dto.LabelPair {
	labels := slices.Concat(key, more)
	slices.SortFunc(labels, func(a, b *dto.LabelPair) int { return strings.Compare(a.GetName(), b.GetName()) })
	return labels
}

// labelNames remembers, for one scrape, what each spec label is called in Prometheus.
type labelNames map[string]string

var wordBreak = regexp.MustCompile(`([a-z0-9])([A-Z])|[^A-Za-z0-9]`)

// of turns "cost-center" and "costCenter" into "label_cost_center".
func (n labelNames) of(key string) string {
	if n[key] == "" {
		n[key] = "label_" + strings.ToLower(wordBreak.ReplaceAllString(key, "${1}_$2"))
	}
	return n[key]
}

// pairs converts a spec's labels. Where several come to one name, the one that
// was written that way keeps it, or else the first; the rest are numbered.
func (n labelNames) pairs(labels map[string]string) []*dto.LabelPair {
	pairs := make([]*dto.LabelPair, 0, len(labels)+2)
	taken := make(map[string]bool, len(labels))
	keys := slices.Sorted(maps.Keys(labels))
	for _, verbatim := range []bool{true, false} {
		for _, key := range keys {
			name := n.of(key)
			if (name[len("label_"):] == key) != verbatim {
				continue
			}
			for i := 2; taken[name]; i++ {
				name = n.of(key) + "_" + strconv.Itoa(i)
			}
			taken[name] = true
			pairs = append(pairs, label(name, labels[key]))
		}
	}
	return pairs
}
