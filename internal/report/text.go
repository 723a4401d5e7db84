package report

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

var signColors = map[string]color{"+": green, "-": red, "~": yellow, "=": faint}

// Text writes a plan for a terminal: each service with something to say, then
// what services share, the specs' problems and a summary line.
func Text(w io.Writer, f Fleet, opts Options) error {
	out := bufio.NewWriter(w)
	d := newDigest(f)
	for _, s := range d.notable {
		writeService(out, s, opts)
		fmt.Fprintln(out)
	}
	for _, g := range d.common {
		fmt.Fprintf(out, "%s: %s\n", opts.paint(bold, g.title()), Clean(List(g.services, maxNamed)))
		writeLines(out, changeLines(g.changes, opts.privacy(maskSecrets)), opts)
		fmt.Fprintln(out)
	}
	for _, h := range d.holds {
		fmt.Fprintf(out, "%s %s %s\n\n", opts.paint(stateColor(reconcile.Waiting), "waiting:"), Clean(h.text), opts.paint(faint, "("+h.about()+")"))
	}
	for _, l := range f.Base.lists() {
		fmt.Fprintf(out, "%s: %s\n\n", opts.paint(bold, l.title), Clean(List(l.names(), maxNamed)))
	}
	if len(d.quiet) > 0 && len(d.quiet) <= few {
		for _, s := range d.quiet {
			fmt.Fprintln(out, heading(s, opts))
		}
		fmt.Fprintln(out)
	}

	if f.Source.Error != "" {
		fmt.Fprintln(out, opts.paint(red, "error:"), Clean(f.Source.Error))
	}
	for _, r := range d.errors {
		fmt.Fprintln(out, opts.paint(red, "error:"), Clean(r.text), opts.paint(faint, "("+r.about()+")"))
	}
	for _, r := range d.warnings {
		fmt.Fprintln(out, opts.paint(yellow, "warning:"), Clean(r.text), opts.paint(faint, "("+r.about()+")"))
	}
	problems := f.Problems()
	Problems(out, problems, opts)
	if f.Source.Error != "" || len(d.errors)+len(d.warnings)+len(problems) > 0 {
		fmt.Fprintln(out)
	}

	for _, wave := range f.Waves() {
		fmt.Fprintf(out, "Wave %s: %s.\n", opts.paint(bold, Clean(wave.Name)), wave.Progress())
	}
	if f.OnlyNamed {
		fmt.Fprintln(out, opts.paint(faint, OnlyNamedNote))
	}
	fmt.Fprintln(out, opts.paint(bold, f.summary()))
	return out.Flush()
}

func heading(s *reconcile.Status, opts Options) string {
	text := opts.paint(bold, Name(s.Key)) + ": " + opts.paint(stateColor(s.State), StateName(s.State))
	if s.Revision != "" {
		text += " " + opts.paint(faint, "("+s.Revision+")")
	}
	return text
}

func writeService(w io.Writer, s *reconcile.Status, opts Options) {
	fmt.Fprintln(w, heading(s, opts))
	if s.Reason != "" && s.State != reconcile.InSync {
		fmt.Fprintln(w, " ", Clean(s.Reason))
	}
	writeLines(w, diffLines(s, opts.privacy(maskSecrets)), opts)
	for _, warning := range s.Warnings {
		fmt.Fprintln(w, " ", opts.paint(yellow, "warning:"), Clean(warning))
	}
}

func writeLines(w io.Writer, lines []line, opts Options) {
	for _, l := range lines {
		prefix := "  " + l.sign + " "
		if l.field {
			prefix = strings.Repeat(" ", 6)
		}
		fmt.Fprintln(w, opts.paint(signColors[l.sign], prefix+l.text))
	}
}

// Event writes one line of progress.
func Event(w io.Writer, e reconcile.Event, opts Options) {
	parts := []string{opts.paint(bold, Name(e.Key))}
	if e.State != "" {
		parts = append(parts, opts.paint(stateColor(e.State), StateName(e.State)))
	}
	if e.Text != "" {
		parts = append(parts, Clean(e.Text))
	}
	fmt.Fprintln(w, opts.paint(faint, e.Time.Format("15:04:05")), strings.Join(parts, ": "))
}
