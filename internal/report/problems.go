package report

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// Problems writes each problem on a line, as compilers do:
// "file:line:column: path: message", with "warning:" before a warning's path.
func Problems(w io.Writer, problems []spec.Problem, opts Options) {
	for _, p := range problems {
		fmt.Fprintln(w, problemLine(p, opts))
	}
}

func problemLine(p spec.Problem, opts Options) string {
	var parts []string
	if p.Position.File != "" {
		parts = append(parts, opts.paint(bold, p.Position.String()))
	}
	if p.Warning {
		parts = append(parts, opts.paint(yellow, "warning"), Clean(problemText(p)))
	} else {
		parts = append(parts, opts.paint(red, problemText(p)))
	}
	return strings.Join(parts, ": ")
}

// GitHub writes each problem as a workflow command, which GitHub Actions shows
// beside the line at fault.
func GitHub(w io.Writer, problems []spec.Problem) {
	// Clean leaves no line break to escape.
	message := strings.NewReplacer("%", "%25")
	property := strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
	for _, p := range problems {
		var place string
		if at := p.Position; at.File != "" {
			place = " file=" + property.Replace(Clean(filepath.ToSlash(at.File)))
			if at.Line > 0 {
				place += fmt.Sprintf(",line=%d,col=%d", at.Line, max(at.Column, 1))
			}
		}
		fmt.Fprintf(w, "::%s%s::%s\n", level(p), place, message.Replace(Clean(problemText(p))))
	}
}

// problemText is a problem without its position.
func problemText(p spec.Problem) string {
	if p.Path == "" {
		return p.Message
	}
	return p.Path + ": " + p.Message
}

func level(p spec.Problem) string {
	if p.Warning {
		return "warning"
	}
	return "error"
}
