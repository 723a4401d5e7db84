package report

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// valueLimit is how many characters of a value are shown. An image in ECR fits,
// with its digest.
const valueLimit = 200

// A line is one row of a service's diff. Its text is not yet clean.
type line struct {
	// sign is "+", "-", "~" or, for an image that was kept, "=".
	sign string
	// field says that it is a part of the item above it.
	field bool
	text  string
}

var signs = map[taskdef.Op]string{taskdef.OpAdd: "+", taskdef.OpRemove: "-", taskdef.OpChange: "~"}

func changeLines(changes []taskdef.Change, p privacy) []line {
	var lines []line
	for _, c := range changes {
		lines = append(lines, line{sign: signs[c.Op], text: c.Path + describe(c, p) + effectNotes[effectOf(c)]})
		for _, field := range leaves(c.Fields) {
			text := strings.TrimPrefix(field.Path, c.Path+".") + describe(field, p)
			lines = append(lines, line{sign: signs[c.Op], field: true, text: text})
		}
	}
	return lines
}

// diffLines returns a line for each changed path and each kept image.
func diffLines(s *reconcile.Status, p privacy) []line {
	lines := changeLines(s.Changes, p)
	for _, image := range s.Images {
		if image.Kept() {
			text := fmt.Sprintf("containers.%s.image: kept %s, which CI owns (the spec has %s)", image.Container, image.Live, image.Declared)
			lines = append(lines, line{sign: "=", text: text})
		}
	}
	return lines
}

// leaves flattens the items within an item, such as a new container's ports.
func leaves(changes []taskdef.Change) []taskdef.Change {
	var flat []taskdef.Change
	for _, c := range changes {
		if len(c.Fields) == 0 {
			flat = append(flat, c)
		}
		flat = append(flat, leaves(c.Fields)...)
	}
	return flat
}

// describe returns what follows a change's path: ": 80 -> 4141".
func describe(c taskdef.Change, p privacy) string {
	if _, named := entryName(c.Path); !named && c.Live == "" && c.Desired == "" {
		return "" // an item: its fields follow, if it has any
	}
	if p.masks(c) {
		return ": " + masked
	}
	live, desired := c.Live, c.Desired
	if p != maskNothing {
		live, desired = excerpts(live, desired)
	}
	switch c.Op {
	case taskdef.OpAdd:
		return ": " + quote(desired)
	case taskdef.OpRemove:
		return ": " + quote(live)
	default:
		return ": " + quote(live) + " -> " + quote(desired)
	}
}

// excerpts shortens two values so that their first difference stays in view.
func excerpts(a, b string) (string, string) {
	const context = 40
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	if max(len(a), len(b)) > valueLimit && same > valueLimit-context {
		start := same - context
		for start > 0 && !utf8.RuneStart(a[start]) {
			start--
		}
		a, b = "…"+a[start:], "…"+b[start:]
	}
	return shorten(a, valueLimit), shorten(b, valueLimit)
}

// quote puts a value in quotes unless its extent is plain without them, as a
// word's or a JSON list's is.
func quote(value string) string {
	list := strings.HasPrefix(value, `["`) || strings.HasPrefix(value, `[{"`)
	word := value != "" && value != masked && !strings.ContainsAny(value, ` "\`)
	if (list || word) && value == Clean(value) && value == strings.TrimSpace(value) {
		return value
	}
	return strconv.Quote(value)
}
