package yamldoc_test

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"

	"gopkg.in/yaml.v3"

	"github.com/ecsreconciler/ecsreconciler/internal/yamldoc"
)

func show(nodes []*yaml.Node) string {
	var parts []string
	for _, n := range nodes {
		switch {
		case yamldoc.IsNull(n):
			parts = append(parts, "<null>")
		case n.Kind == yaml.ScalarNode:
			parts = append(parts, n.Value)
		case n.Kind == yaml.MappingNode:
			parts = append(parts, "{"+show(n.Content)+"}")
		case n.Kind == yaml.SequenceNode:
			parts = append(parts, "["+show(n.Content)+"]")
		default:
			parts = append(parts, "<unresolved>")
		}
	}
	return strings.Join(parts, " ")
}

func inUTF16(order binary.AppendByteOrder, text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

var accepted = map[string]struct{ text, want string }{
	"nothing":             {"", ""},
	"empty documents":     {"---\n# none\n---\na: 1\n---\n---\nb: 2\n...\n", "{a 1} {b 2}"},
	"text as typed":       {"[1.10, no, 0755, 2024-01-02, 1e3, 'null', null, ~]", "[1.10 no 0755 2024-01-02 1e3 null <null> <null>]"},
	"BOM and CRLF":        {"\uFEFFa: |\r\n  x\r\n  y\r\n", "{a x\ny\n}"},
	"joined files":        {"\uFEFFa: 1\n---\n\uFEFFb: 2\n", "{a 1} {b 2}"},
	"UTF-16LE":            {inUTF16(binary.LittleEndian, "\uFEFFa: é😀"), "{a é😀}"},
	"UTF-16BE":            {inUTF16(binary.BigEndian, "\uFEFFa: é😀"), "{a é😀}"},
	"UTF-16 unmarked":     {inUTF16(binary.LittleEndian, "a: b"), "{a b}"},
	"aliases":             {"a: &x [1]\nb: *x\n---\nc: *x", "{a [1] b [1]} {c [1]}"},
	"merges":              {"- &x {a: 1, b: 1}\n- &y {b: 2, c: 2}\n- {<<: [*x, *y], a: 3}", "[{a 1 b 1} {b 2 c 2} {a 3 b 1 c 2}]"},
	"merge of a merge":    {"- &x {a: 1}\n- &y {<<: *x}\n- {<<: *y}", "[{a 1} {a 1} {a 1}]"},
	"quoted merge key":    {`"<<": 1`, "{<< 1}"},
	"JSON with tabs":      {"{\n\t\"a\":[1,\n\t\t2]\n}", "{a [1 2]}"},
	"JSON escapes":        {`["a\/b", "\ud83d\ude00", "\\/", "\\\/"]`, `[a/b 😀 \/ \/]`},
	"not JSON escapes":    {`['s/\//-/', \ud83d\ude00]`, `[s/\//-/ \ud83d\ude00]`},
	"not line breaks":     {"[\"a \u0085 b\u2028 c\"]", "[a \u0085 b\u2028 c]"},
	"line breaks in YAML": {"k: 'a\u2028    b'", "{k a\u2028b}"},
	"the stand-in":        {`["\uFDD0/", '\/']`, "[\uFDD0/ \\/]"},
	"the deepest":         {nested(yamldoc.MaxDepth), nested(yamldoc.MaxDepth)},
	"the largest":         {"a #" + strings.Repeat("-", yamldoc.MaxSize-3), "a"},
	"standard tag":        {"a: !!str null", "{a null}"},
	"version directive":   {"%YAML 1.1\n---\na: 1", "{a 1}"},
	"newer directive":     {"%YAML 1.2\n---\na: 1", "{a 1}"},
}

func TestAccepted(t *testing.T) {
	for name, c := range accepted {
		documents, errs := yamldoc.Parse([]byte(c.text))
		if got := show(documents); got != c.want || errs != nil {
			t.Errorf("%s: got %q, %v; want %q", name, got, errs, c.want)
		}
	}
}

func laughs(levels int) string {
	text := "l0: &l0 x\n"
	for i := range levels {
		text += fmt.Sprintf("l%d: &l%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*l%d,", i), 10))
	}
	return text
}

var refused = map[string]struct{ text, at, says string }{
	"tab":             {"a:\n\tb: 1", "2:1", "a tab"},
	"no-break space":  {"a:\u00a0b\nc: d", "1:3", "no-break"},
	"at sign":         {"a: @hunter2", "1:4", "in quotes"},
	"indentation":     {"a:\n  b: 1\n c: 2", "3:2", "indentation"},
	"colon in value":  {"a: b\nc: hunter2: e", "2:11", "in quotes"},
	"no colon":        {"a: 1\nhunter2\nc: 2", "2:1", "key: value"},
	"open quote":      {"a: 1\nb: 'hunter2\nc: 2\n", "2:4", "never closed"},
	"open list":       {"a: [1,\n  2\nb: 3", "3:2", "from line 1"},
	"escape":          {`a: "C:\dir"`, "1:7", "backslash"},
	"unknown alias":   {"a: 1\nb: *hunter2", "2:4", "no anchor"},
	"star":            {"a: *.example.com", "1:4", "in quotes"},
	"tag":             {"a: !hunter2", "1:4", "in quotes"},
	"placeholder":     {"a: {{image}}", "1:5", "placeholder"},
	"repeated key":    {"a: 1\nb: 2\n'a': 3", "3:1", `"a" is repeated from line 1`},
	"merged scalar":   {"<<: hunter2", "1:5", "only maps"},
	"Latin-1":         {"a: 1\né: caf\xe9", "2:7", "UTF-8"},
	"cut UTF-16":      {inUTF16(binary.LittleEndian, "\uFEFFa: 😀")[:10], "1:4", "UTF-8"},
	"control":         {"a: \x1b[0m", "1:4", "U+001B"},
	"alias cycle":     {"a: &x [*x]", "1:8", "own anchor"},
	"too large":       {strings.Repeat("#", yamldoc.MaxSize+1), "1:1", "4 MiB"},
	"too deep":        {nested(yamldoc.MaxDepth + 1), "1:65", "64 deep"},
	"far too deep":    {strings.Repeat("[", 20_000), "1:10001", "64 deep"},
	"deep by aliases": {"- &x " + nested(63) + "\n- [*x]", "2:4", "64 deep"},
	"many aliases":    {laughs(30), "7:38", "1,000,000"},
	"many values":     {"{" + strings.Repeat("a,", 2_000_000), "1:2000001", "1,000,000"},
	"long aliases":    {"- &x " + strings.Repeat("x", 1<<20) + strings.Repeat("\n- *x", 16), "17:3", "16 MiB"},
}

func TestRefused(t *testing.T) {
	for name, c := range refused {
		_, errs := yamldoc.Parse([]byte(c.text))
		if len(errs) != 1 {
			t.Errorf("%s: got %v, want one error", name, errs)
			continue
		}
		if got := errs[0].Error(); !strings.HasPrefix(got, c.at+": ") || !strings.Contains(got, c.says) || strings.Contains(got, "hunter2") {
			t.Errorf("%s: got %q, want %q at %s and no value", name, got, c.says, c.at)
		}
	}
}

func TestWhatCanBeReadComesWithTheErrors(t *testing.T) {
	documents, errs := yamldoc.Parse([]byte("a: 1\na: 2\n---\nb: 1\nb: 2\n---\nc: [\n"))
	if got := show(documents); got != "{a 1} {b 1}" || len(errs) != 3 {
		t.Errorf("got %s and %v", got, errs)
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range accepted {
		f.Add([]byte(c.text[:min(len(c.text), 200)]))
	}
	for _, c := range refused {
		f.Add([]byte(c.text[:min(len(c.text), 200)]))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		documents, errs := yamldoc.Parse(data)
		if strings.Contains(show(documents), "<unresolved>") && !strings.Contains(string(data), "unresolved") {
			t.Error("an alias is left")
		}
		for _, e := range errs {
			if e.Line < 1 || e.Column < 1 || strings.Contains(e.Message, "\n") {
				t.Errorf("malformed error %q", e)
			}
		}
	})
}
