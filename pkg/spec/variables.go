package spec

import (
	"fmt"
	"regexp"
	"strings"
)

// opening matches the start of a variable, with every $ before it. Each pair of
// them stands for one $, and an odd one starts the variable.
var opening = regexp.MustCompile(`\$+\((vars|service)\.`)

func hasVariable(text string) bool {
	return strings.Contains(text, "$(vars.") || strings.Contains(text, "$(service.")
}

// Escape returns what to write as a value in a spec so that it expands to text.
// Keys of maps are not expanded, and need no escaping.
func Escape(text string) string {
	return opening.ReplaceAllStringFunc(text, func(match string) string {
		return match[:strings.IndexByte(match, '(')] + match
	})
}

// expand replaces each variable in text with what valueOf returns for its
// namespace and name. It never reads the replacements.
func expand(text string, valueOf func(namespace, name string) (string, error)) (string, []error) {
	var b strings.Builder
	var errs []error
	for len(errs) < maxProblems {
		match := opening.FindStringSubmatchIndex(text)
		if match == nil {
			break
		}
		dollars, namespace, rest := match[2]-1-match[0], text[match[2]:match[3]], text[match[1]:]
		b.WriteString(text[:match[0]+dollars/2])
		if dollars%2 == 0 {
			text = text[match[2]-1:]
			continue
		}
		name, after, closed := strings.Cut(rest, ")")
		if !closed || !ownName.allows(name) {
			errs = append(errs, fmt.Errorf("a variable is malformed; write $(%s.NAME), or $$(%[1]s. for the text itself", namespace))
			break
		}
		value, err := valueOf(namespace, name)
		if err != nil {
			errs = append(errs, err)
		}
		b.WriteString(value)
		text = after
	}
	return b.String() + text, errs
}

// nearMiss matches what is meant for a variable and is not one: $(var.x), ${vars.x},
// $( Vars.x ), {{ .vars.x }}, $vars.x and the like. It matches a true variable too.
var nearMiss = regexp.MustCompile(`\$vars\.|(?i)(\$[({]+|\{\{) *\.?((vars[.:]|var\.|variables?\.)[a-z_]|(services?|svc)[.:](name|cluster|target)\b)`)

func hasNearMiss(text string) bool {
	return strings.ContainsAny(text, "${") && nearMiss.MatchString(opening.ReplaceAllString(text, " "))
}
