package yamldoc

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"gopkg.in/yaml.v3"
)

// syntaxRemedies rewords the parser's messages. The first match applies.
var syntaxRemedies = []struct {
	parser, ours string
	atStart      bool // the fault is where the construct began, not where it was noticed
}{
	{"exceeded max depth", tooDeep, false},
	{"tab character", "a tab is used to indent; use spaces", false},
	{"cannot start any token", "a tab, @, ` or % cannot start a value; indent with spaces, or put the value in quotes", false},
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

func syntaxError(decoder *yaml.Decoder, err error) Error {
	message := syntaxPrefix.ReplaceAllString(err.Error(), "")
	if strings.HasPrefix(message, "unknown anchor") { // its name may be a password that starts with *
		return mark(decoder, "event", "start_mark").saying("this alias has no anchor before it; define one, or put text that starts with * in quotes")
	}
	noticed, began := mark(decoder, "parser", "problem_mark"), mark(decoder, "parser", "context_mark")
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
