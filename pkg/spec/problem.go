package spec

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/tree"
)

// A Position is a place in a file. Lines and columns count from 1. The zero
// Position stands for the source as a whole.
type Position struct {
	File         string
	Line, Column int
}

// String returns "file:line:column" on one line, or "" for the zero Position.
func (p Position) String() string {
	if p == (Position{}) {
		return ""
	}
	return fmt.Sprintf("%s:%d:%d", printable(p.File), p.Line, p.Column)
}

// A Problem is an error or a warning about a file.
type Problem struct {
	Position Position
	// Path is the field at fault, if there is one.
	Path string
	// Message says what is wrong, and the remedy. It never holds the value of
	// a variable, a log option or a command, so it may be logged.
	Message string
	Warning bool
}

// IsError reports whether p is more than a warning.
func (p Problem) IsError() bool { return !p.Warning }

// String returns "file:line:column: path: message", on one line.
func (p Problem) String() string {
	parts := []string{p.Position.String(), printable(p.Path), printable(p.Message)}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
}

func newProblem(at Position, path, message string) Problem {
	return Problem{Position: at, Path: printable(shorten(path, 400)), Message: printable(shorten(message, 1000))}
}

// printable spells out what a terminal or a log would act on.
func printable(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) || r == utf8.RuneError }) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		if strconv.IsPrint(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}

func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

// sorted orders problems by position, and leaves each once.
func sorted(problems []Problem) []Problem {
	slices.SortFunc(problems, func(a, b Problem) int {
		return cmp.Or(
			strings.Compare(a.Position.File, b.Position.File),
			cmp.Compare(a.Position.Line, b.Position.Line),
			cmp.Compare(a.Position.Column, b.Position.Column),
			strings.Compare(a.Path, b.Path),
			strings.Compare(a.Message, b.Message),
		)
	})
	return slices.Compact(problems)
}

// maxProblems bounds the errors, and the warnings, of one document or service.
const maxProblems = 100

// A report collects problems. A walk over values adds them with no path, and
// calls under on its way back up, so paths cost nothing where all is well.
type report struct {
	layers           []source // what a position's origin refers to
	problems         []Problem
	errors, warnings int
}

func position(layers []source, at tree.Pos) Position {
	return Position{layers[at.Origin].file, int(at.Line), int(at.Column)}
}

func (r *report) errorf(at tree.Pos, path, format string, args ...any) {
	if !r.full() {
		r.raise(position(r.layers, at), path, fmt.Sprintf(format, args...), false)
	}
}

func (r *report) warnf(at tree.Pos, path, format string, args ...any) {
	if r.warnings < maxProblems {
		r.raise(position(r.layers, at), path, fmt.Sprintf(format, args...), true)
	}
}

// raise adds a new problem, which says so if it is the last that fits.
func (r *report) raise(at Position, path, message string, warning bool) {
	p := newProblem(at, path, message)
	if p.Warning = warning; *r.count(p) == maxProblems-1 {
		p.Message += " (any more in this spec are not listed)"
	}
	r.add(p)
}

func (r *report) add(problems ...Problem) {
	for _, p := range problems {
		if count := r.count(p); *count < maxProblems {
			*count++
			r.problems = append(r.problems, p)
		}
	}
}

func (r *report) count(p Problem) *int {
	if p.Warning {
		return &r.warnings
	}
	return &r.errors
}

// full reports whether more errors would go unlisted.
func (r *report) full() bool { return r.errors >= maxProblems }

// mark returns the argument for a later call of under.
func (r *report) mark() int { return len(r.problems) }

// under puts key before the path of each problem since mark.
func (r *report) under(mark int, key string) {
	for i := mark; i < len(r.problems) && key != ""; i++ {
		p := &r.problems[i]
		p.Path = strings.TrimSuffix(printable(shorten(key, 256))+"."+p.Path, ".")
	}
}

// blames reports whether there is an error at path or below it.
func (r *report) blames(path string) bool {
	return slices.ContainsFunc(r.problems, func(p Problem) bool {
		return p.IsError() && (p.Path == path || strings.HasPrefix(p.Path, path+"."))
	})
}
