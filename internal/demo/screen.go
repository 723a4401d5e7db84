package demo

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"
)

// width is where lines are broken, and gutter the room for who is speaking.
const width, gutter = 100, 11

// The parameters of ANSI graphics sequences.
const (
	bold  = "1"
	faint = "2"
	red   = "31"
	green = "32"
	cyan  = "36"
)

var ansi = regexp.MustCompile("\x1b\\[[0-9;]*m")

type screen struct {
	out   io.Writer
	color bool
}

func (s screen) paint(style, text string) string {
	if !s.color || text == "" {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}

func (s screen) printf(format string, args ...any) { fmt.Fprintf(s.out, format+"\n", args...) }

// say prints lines beside the name of who says them.
func (s screen) say(who string, lines ...string) {
	for _, line := range lines {
		for _, row := range wrap(line, width-gutter) {
			s.printf("  %s%s%s", s.paint(faint, who), strings.Repeat(" ", gutter-2-len(who)), row)
			who = ""
		}
	}
}

// wrap breaks a line at spaces, and indents what it carries over. A metric's
// value is too short to be worth a row.
func wrap(line string, limit int) []string {
	var rows []string
	words := strings.Split(line, " ")
	row := words[0]
	for _, word := range words[1:] {
		if len(word) > 1 && utf8.RuneCountInString(ansi.ReplaceAllString(row+" "+word, "")) > limit {
			rows, row = append(rows, row), "   "
		}
		row += " " + word
	}
	return append(rows, row)
}
