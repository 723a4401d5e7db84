package report

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// maxPaths is how many of a deployment's changed paths the text names.
const maxPaths = 10

var resultColors = map[reconcile.DeploymentResult]color{reconcile.ResultSucceeded: green, reconcile.ResultInProgress: cyan, reconcile.ResultFailed: red, reconcile.ResultRolledBack: red}

// History writes a service's deployments for a terminal.
func History(w io.Writer, h reconcile.History, opts Options) error {
	out := bufio.NewWriter(w)
	for i, d := range h.Deployments {
		if i > 0 {
			fmt.Fprintln(out)
		}
		fmt.Fprintf(out, "%s  %s  %s\n", d.Time.UTC().Format(time.RFC3339), opts.paint(bold, d.Revision),
			opts.paint(resultColors[d.Result], strings.ReplaceAll(string(d.Result), "_", " ")))
		var images []string
		for _, image := range d.Images {
			images = append(images, image.Container+"="+image.Ref)
		}
		changed := List(d.Paths, maxPaths)
		if d.Previous != "" && len(d.Paths) == 0 {
			changed = "nothing in the task definition"
		}
		for _, row := range [][2]string{{"why", d.Reason}, {"by", d.By}, {"commit", d.Commit}, {"images", strings.Join(images, ", ")}, {"changed", changed}} {
			if row[1] != "" {
				fmt.Fprintln(out, opts.paint(faint, fmt.Sprintf("  %-7s", row[0])), Clean(row[1]))
			}
		}
	}
	return out.Flush()
}

// The keys of this type are a public interface: add, but never rename.
type deploymentJSON struct {
	Time     string            `json:"time"`
	Revision string            `json:"revision"`
	By       string            `json:"by"`
	Commit   string            `json:"commit"`
	Result   string            `json:"result"`
	Reason   string            `json:"reason,omitempty"`
	Images   map[string]string `json:"images"`
	Paths    []string          `json:"paths"`
}

// HistoryJSON writes a service's deployments for programs.
func HistoryJSON(w io.Writer, h reconcile.History) error {
	return writeList(w, "deployments", h.Deployments, newDeploymentJSON)
}

func newDeploymentJSON(d reconcile.HistoryEntry) deploymentJSON {
	images := map[string]string{}
	for _, image := range d.Images {
		images[image.Container] = image.Ref
	}
	return deploymentJSON{d.Time.UTC().Format(time.RFC3339), d.Revision, d.By, d.Commit, string(d.Result), d.Reason, images, append([]string{}, d.Paths...)}
}

// Rollback writes what a rollback would change, with values masked as in a plan.
func Rollback(w io.Writer, key spec.Key, plan reconcile.RollbackPlan, opts Options) {
	fmt.Fprintf(w, "%s: from %s back to %s\n", opts.paint(bold, Name(key)), Clean(plan.From), opts.paint(bold, plan.To))
	writeLines(w, changeLines(plan.Changes, opts.privacy(maskSecrets)), opts)
	fmt.Fprintln(w)
}
