// Package suggest words the "did you mean" part of an error message.
package suggest

import (
	"fmt"
	"strings"
)

// For returns the remedy for a word that is not among the known ones: the
// nearest of them, or else the choices.
func For(word string, known []string) string {
	best, limit := "", min(len(word)/3+1, 4)
	for _, candidate := range known {
		if max(len(word)-len(candidate), len(candidate)-len(word)) > limit {
			continue
		}
		if d := distance(strings.ToLower(word), strings.ToLower(candidate)); d <= limit {
			best, limit = candidate, d-1
		}
	}
	const listed = 12
	switch {
	case best != "":
		return fmt.Sprintf("did you mean %q?", best)
	case len(known) == 0:
		return "none is defined"
	case len(known) > listed:
		return "use one such as " + strings.Join(known[:listed], ", ")
	default:
		return "use one of " + strings.Join(known, ", ")
	}
}

// distance is the number of single-byte edits that turn a into b.
func distance(a, b string) int {
	const longest = 256 // the cost is quadratic, and no typo is this long
	if len(a) > longest {
		return len(a)
	}
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			substitute := diagonal
			if a[i] != b[j] {
				substitute++
			}
			diagonal = row[j+1]
			row[j+1] = min(substitute, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
