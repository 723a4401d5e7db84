package history

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"
)

// parseHistory reads "P@0 Q@1.5": a revision and its time in seconds, for each deployment.
// It may begin with "...", for a history that is cut off.
func parseHistory(t *testing.T, text string, recorded bool) History {
	var deployments History
	text, cutOff := strings.CutPrefix(text, "...")
	for field := range strings.FieldsSeq(text) {
		revision, seconds, _ := strings.Cut(field, "@")
		at, err := strconv.ParseFloat(seconds, 64)
		if err != nil {
			t.Fatal(err)
		}
		d := Deployment{Revision: revision, CreatedAt: time.Unix(0, int64(at*1e9)), inECSHistory: recorded, afterCut: cutOff && len(deployments) == 0}
		if !recorded {
			d.ID = field
		}
		deployments = append(deployments, d)
	}
	return deployments
}

func TestMerge(t *testing.T) {
	// In want, a deployment is followed by its time if it was seen, and by ? if history lacks it.
	for _, c := range []struct{ name, seen, history, want string }{
		{"no history", "P@0 R@9", "", "P@0? R@9?"},
		{"history fills a gap", "P@0 R@9", "P@0.1 Q@8.9 R@9.1", "P@0 Q R@9"},
		{"history is ahead", "P@0", "P@0.1 Q@9", "P@0 Q"},
		{"history lags", "P@0 R@9", "P@0.1", "P@0 R@9?"},
		{"history does not reach back", "P@0 R@9000", "Q@8000 R@9000.1", "P@0? Q R@9000"},
		{"it lags behind a restore", "P@0 R@9.02 Q@9.06", "P@0.1 Q@9.1 R@9.2", "P@0 Q R@9.02 Q@9.06?"},
		{"a restore is not taken for what it restored", "Q@9.06", "P@0 Q@9.1 R@9.15 Q@9.25", "P Q R Q@9.06"},
		{"nor two in a row", "Q@50 S@53", "Q@9 R@9.1 S@49.9 Q@50.1 S@53.1", "Q R S Q@50 S@53"},
		{"an old sighting is not taken for a later rollback", "P@0 Q@9", "P@0 Q@9.1 R@60 Q@90", "P@0 Q@9 R Q"},
		{"history's clock is behind", "P@0 R@9 Q@9.05", "P@0 Q@8.8 R@8.85", "P@0 Q R@9 Q@9.05?"},
		{"history is cut off between a deploy and its restore", "P@0 Q@9 R@9.01 Q@9.3", "... R@8.9 Q@9.2", "P@0? Q@9? R@9.01 Q@9.3"},
	} {
		t.Run(c.name, func(t *testing.T) {
			var got []string
			merged := merge(parseHistory(t, c.seen, false), parseHistory(t, c.history, true))
			for i, d := range merged {
				text := d.ID
				if text == "" {
					text = d.Revision
				}
				if !d.inECSHistory {
					text += "?"
				}
				if got = append(got, text); (d.Outcome == InProgress) != (i == len(merged)-1) {
					t.Errorf("%s has outcome %d; only the last can still be in progress", text, d.Outcome)
				}
			}
			if fmt.Sprint(got) != "["+c.want+"]" {
				t.Errorf("got %v, want [%s]", got, c.want)
			}
		})
	}
}
