package yamldoc

import (
	"bytes"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"gopkg.in/yaml.v3"
)

const tabIndent = "a tab is used to indent; use spaces"

// syntaxRemedies rewords the parser's messages. The first match applies.
var syntaxRemedies = []struct {
	parser, ours string
	atStart      bool // the fault is where the construct began, not where it was noticed
}{
	{"exceeded max depth", tooDeep, false},
	{"tab character", tabIndent, false},
	{"cannot start any token", "@, ` and % cannot start a value; put it in quotes, or delete a line that is not YAML", false},
	{"mapping values are not allowed", `unexpected ":"; check the indentation, or put a value that holds ": " in quotes`, false},
	{"could not find expected ':'", `a key has no ":"; write "key: value", with the space`, true},
	{"unexpected end of stream", "a quote is never closed; close it", true},
	{"unexpected document indicator", "a quote is never closed; close it", true},
	{"expected ',' or ']'", `a list lacks a "," or its "]"; add it, or put a value that holds brackets or braces in quotes`, false},
	{"expected ',' or '}'", `a map lacks a "," or its "}"; add it, or put a value that holds brackets or braces in quotes`, false},
	{"escape", `unknown escape in double quotes; write \\ for a backslash, or use single quotes`, false},
	{"expected hexdecimal number", `unknown escape in double quotes; write \\ for a backslash, or use single quotes`, false},
	{"expected alphabetic or numeric", "* and & start an alias or an anchor; if this is text, put it in quotes", true},
}

var syntaxPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)

func syntaxError(decoder *yaml.Decoder, err error, text []byte) Error {
	message := syntaxPrefix.ReplaceAllString(err.Error(), "")
	if strings.HasPrefix(message, "unknown anchor") { // its name may be a password that starts with *
		return mark(decoder, "event", "start_mark").saying("this alias has no anchor before it; define one, or put text that starts with * in quotes")
	}
	noticed, began := mark(decoder, "parser", "problem_mark"), mark(decoder, "parser", "context_mark")
	if e, ok := invisibleCause(text, noticed.Line, strings.Contains(message, "cannot start any token")); ok {
		return e
	}
	for _, remedy := range syntaxRemedies {
		switch {
		case !strings.Contains(message, remedy.parser):
		case remedy.atStart:
			return began.saying(remedy.ours)
		case strings.HasPrefix(remedy.parser, "expected ','") && began.Line != noticed.Line:
			return noticed.saying(fmt.Sprintf("from line %d, %s", began.Line, remedy.ours))
		default:
			return noticed.saying(remedy.ours)
		}
	}
	return noticed.saying("not valid YAML (" + message + "); check the indentation, quotes and brackets up to here")
}

var falseSpace = regexp.MustCompile(`^ *(\t)|^ *(?:- *)?(?:[\w.-]+:)?(\x{A0})`)

// invisibleCause looks near a line for what only seems to be a space.
func invisibleCause(text []byte, near int, tabs bool) (_ Error, found bool) {
	number := 0
	for line := range bytes.Lines(text) {
		if number++; number != near && number != near-1 {
			continue
		}
		switch at := falseSpace.FindSubmatchIndex(line); {
		case at == nil:
		case at[4] >= 0:
			return Error{number, at[4] + 1, "this is a no-break space, as web pages have them; type an ordinary space"}, true
		case tabs && number == near:
			return Error{number, at[2] + 1, tabIndent}, true
		}
	}
	return Error{}, false
}

func (e Error) saying(message string) Error {
	e.Message = message
	return e
}

// mark reads a position out of the parser. Its errors have no column, and a
// line that is often that of the enclosing block. The library is frozen, and a
// test holds these fields in place.
func mark(decoder *yaml.Decoder, owner, name string) Error {
	m := reflect.ValueOf(decoder).Elem().FieldByName("parser").Elem().FieldByName(owner).FieldByName(name)
	return Error{Line: int(m.FieldByName("line").Int()) + 1, Column: int(m.FieldByName("column").Int()) + 1}
}
