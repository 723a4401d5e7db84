package pausetag

import (
	"fmt"
	"time"
)

// Key is the tag's key.
const Key = "ecsreconciler:paused"

// ActiveIn returns the pause in a service's tags, and whether there is one that has not ended.
func ActiveIn(tags map[string]string, now time.Time) (p Pause, active bool) {
	value, tagged := tags[Key]
	p, ok := Parse(value)
	return p, tagged && ok && (p.Until.IsZero() || now.Before(p.Until))
}

// Details returns its end and its reason, if it has those, as words that follow a verb.
func (p Pause) Details() string {
	var text string
	if !p.Until.IsZero() {
		text = " until " + p.Until.Format(time.RFC3339)
	}
	if p.Reason != "" {
		text += fmt.Sprintf(" (%q)", p.Reason)
	}
	return text
}
