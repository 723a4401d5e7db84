package spec

import (
	"maps"
	"slices"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/tree"
)

// labels merges each layer's spec.labels, and then the service's own metadata.labels.
func (r *resolver) labels(layers []*tree.Node) map[string]string {
	type label struct {
		*tree.Node
		path  string
		order int
	}
	merged, count := map[string]label{}, 0
	add := func(layer *tree.Node, parent string) {
		if n := layer.Get(parent, "labels"); r.expandAt(parent+".labels", n) {
			for _, item := range n.Items {
				merged[item.Key] = label{item, parent + ".labels." + item.Key, count}
				count++
			}
		}
	}
	for _, layer := range layers {
		add(layer, "spec")
	}
	add(layers[len(layers)-1], "metadata")
	if len(merged) == 0 {
		return nil
	}

	labels, asMetric := make(map[string]string, len(merged)), make(map[string]string, len(merged))
	for _, l := range slices.SortedFunc(maps.Values(merged), func(a, b label) int { return a.order - b.order }) {
		metric := "label_" + labelPunctuation.Replace(l.Key)
		if other := asMetric[metric]; other != "" {
			r.errorf(l.Pos, l.path, "and %q are both %s in metrics; rename one", other, metric)
			continue
		}
		labels[l.Key], asMetric[metric] = l.Text, l.Key
	}
	return labels
}

var labelPunctuation = strings.NewReplacer(".", "_", "/", "_", "-", "_")
