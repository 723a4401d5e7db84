package spec

import (
	"bytes"
	"slices"

	"gopkg.in/yaml.v3"
)

// S11: a broken file makes its services invalid, and does not remove them. A removed service would
// stop counting towards a halt (S9). Which services those are is known in one of two ways:
//
//	this Loader has seen the file whole  they are those that it held then (keepHidden)
//	it has not, as after a restart       they are those that can still be read (readBeforeError)
//
// Either may be wrong, so such a service is uncertain, and yields to any other with its key.

// keepHidden adds to the services found in a file those that it held before, and that an error may
// hide. They replace guesses, and keep their labels, so that a selector still finds them. An error
// in a document that has no name is under "", and may hide any service.
func keepHidden(found []candidate, before []*Service, errorsByName map[string][]Problem) []candidate {
	if len(errorsByName) == 1 && errorsByName[""] == nil {
		return found
	}
	present, keptNames := map[Key]bool{}, map[string]bool{}
	for _, c := range found {
		present[c.Key] = present[c.Key] || !c.uncertain
	}
	var kept []candidate
	for _, s := range before {
		problems := errorsByName[s.Key.Name]
		if problems == nil {
			problems = errorsByName[""]
		}
		if problems != nil && !present[s.Key] {
			kept = append(kept, candidate{s.invalidated(problems), true})
			present[s.Key], keptNames[s.Key.Name] = true, true
		}
	}
	return append(slices.DeleteFunc(found, func(c candidate) bool { return c.uncertain && keptNames[c.Key.Name] }), kept...)
}

// readBeforeError returns the start of the document at an index, which a syntax error cut short, or nil.
// It drops the lines from the error on, and again if what is left ends inside a bracket or a quote.
func readBeforeError(f File, problems []Problem, index int) (d *document) {
	const attempts, largest = 8, 256 << 10
	if len(problems) == 0 || len(f.Data) > largest {
		return nil
	}
	lines := slices.Collect(bytes.Lines(f.Data))
	for attempt := 0; attempt < attempts && len(problems) > 0 && len(lines) > 0 && d == nil; attempt++ {
		lines = lines[:min(problems[len(problems)-1].Position.Line, len(lines))-1]
		seen := 0
		problems = File{Data: bytes.Join(lines, nil)}.each(func(y *yaml.Node) {
			if seen++; seen == index+1 {
				d = decodeDocument(f.Name, y)
				d.problems = nil // what it lacks may be in the rest
			}
		})
	}
	return d
}
