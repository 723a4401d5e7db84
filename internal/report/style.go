package report

import (
	"regexp"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// Options adjust a report.
type Options struct {
	// Color is for a terminal. JSON and Markdown ignore it.
	Color bool
	// ShowValues shows every value whole, secret or not.
	ShowValues bool
}

// A Severity ranks states by how much they need a person, most first.
type Severity int

// The severities.
const (
	Trouble Severity = iota // it stays wrong until someone acts
	Notice                  // it differs, or is left alone
	Moving                  // it should settle by itself
	Fine
)

func (s Severity) String() string { return [...]string{"trouble", "notice", "moving", "fine"}[s] }

// SeverityOf ranks a state.
func SeverityOf(state reconcile.State) Severity {
	switch state {
	case reconcile.InSync:
		return Fine
	case reconcile.RollingOut, reconcile.Waiting:
		return Moving
	case reconcile.Drifted, reconcile.Paused, reconcile.Unsupported:
		return Notice
	default:
		return Trouble
	}
}

// StateName returns a state as words: "in sync".
func StateName(state reconcile.State) string { return strings.ReplaceAll(string(state), "_", " ") }

// Name returns a service's name as commands take it, less the default target.
func Name(key spec.Key) string {
	if key.Target == spec.DefaultTarget {
		return key.Cluster + "/" + key.Name
	}
	return key.String()
}

// commandPattern matches a command of ours, which a reason puts in backticks.
// Other backticks are someone's text.
const commandPattern = "`(?:ecsreconciler|apply)[\\w ./-]*`"

var command = regexp.MustCompile(commandPattern)

// A Phrase is a part of a reason.
type Phrase struct {
	Text string
	// Command says that it is something to type.
	Command bool
}

// Phrases splits a reason around the commands that it suggests.
func Phrases(reason string) []Phrase {
	var phrases []Phrase
	end := 0
	for _, at := range command.FindAllStringIndex(reason, -1) {
		phrases = append(phrases, Phrase{Text: reason[end:at[0]]}, Phrase{Text: reason[at[0]+1 : at[1]-1], Command: true})
		end = at[1]
	}
	return append(phrases, Phrase{Text: reason[end:]})
}

// A color is the parameter of an ANSI graphics sequence.
type color string

const (
	plain  color = ""
	bold   color = "1"
	faint  color = "2"
	red    color = "31"
	green  color = "32"
	yellow color = "33"
	cyan   color = "36"
)

func stateColor(state reconcile.State) color {
	return [...]color{Trouble: red, Notice: yellow, Moving: cyan, Fine: green}[SeverityOf(state)]
}

// paint cleans text and colors it. All text passes through it on its way to a
// terminal, so the only escape sequences there are ours.
func (o Options) paint(c color, text string) string {
	if !o.Color || c == plain || text == "" {
		return Clean(text)
	}
	return "\x1b[" + string(c) + "m" + Clean(text) + "\x1b[0m"
}
