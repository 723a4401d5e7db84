package yamldoc

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"

	"gopkg.in/yaml.v3"
)

// The parser reads YAML 1.1, which does not take all of JSON. It refuses the
// escapes \/ and surrogate pairs, and takes three characters for line breaks.
// Only the parser knows which text is in double quotes, so these cross it in
// disguise and are read or put back afterwards. The stand-ins are
// noncharacters, which Unicode keeps for such uses.
const (
	backslash  = "\uFDD0"
	lineBreaks = "\u0085\u2028\u2029"
)

var (
	hideBreaks   = strings.NewReplacer("\u0085", "\uFDD1", "\u2028", "\uFDD2", "\u2029", "\uFDD3")
	revealBreaks = strings.NewReplacer("\uFDD1", "\u0085", "\uFDD2", "\u2028", "\uFDD3", "\u2029")

	jsonEscape   = regexp.MustCompile(`\\(\\|/|u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2})`)
	hiddenEscape = regexp.MustCompile(backslash + `(/|u[[:xdigit:]]{4}` + backslash + `u[[:xdigit:]]{4})`)
	standIn      = regexp.MustCompile(`(?i)[\x{FDD0}-\x{FDD3}]|\\u(0000)?fdd[0-3]`)
)

// disguise leaves alone a text that has stand-ins of its own.
func disguise(text []byte) (_ []byte, disguised bool) {
	// YAML writers do use those characters as line breaks, and indent after them.
	breaks := bytes.ContainsAny(text, lineBreaks) && json.Valid(text)
	if !breaks && !jsonEscape.Match(text) || standIn.Match(text) {
		return text, false
	}
	if breaks {
		text = []byte(hideBreaks.Replace(string(text)))
	}
	return jsonEscape.ReplaceAllFunc(text, func(escape []byte) []byte {
		if escape[1] == '\\' {
			return escape
		}
		return bytes.ReplaceAll(escape, []byte(`\`), []byte(backslash))
	}), true
}

func reveal(n *yaml.Node) {
	n.Value = revealBreaks.Replace(n.Value)
	if n.Style&yaml.DoubleQuotedStyle == 0 {
		n.Value = strings.ReplaceAll(n.Value, backslash, `\`)
		return
	}
	n.Value = hiddenEscape.ReplaceAllStringFunc(n.Value, func(escape string) string {
		high, low, isPair := strings.Cut(strings.TrimPrefix(escape, backslash+"u"), backslash+"u")
		if !isPair {
			return "/"
		}
		pair, _ := strconv.ParseUint(high+low, 16, 32) // the pattern admits only hex digits
		return string(utf16.DecodeRune(rune(pair>>16), rune(pair&0xFFFF)))
	})
}
