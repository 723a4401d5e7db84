package config

import "testing"

func TestSelector(t *testing.T) {
	specs := map[rune]map[string]string{
		'w': {"team": "web", "example.com/tier": "1"},
		'd': {"team": "data"},
		'e': {"team": ""},
		'n': nil,
	}
	for _, c := range []struct{ text, written, matches string }{
		{" ", "", "wden"},
		{"team=web", "team=web", "w"},
		{" team == web ", "team=web", "w"},
		{"team=Web", "team=Web", ""},
		{"team=", "team=", "e"},
		{"team!=web", "team!=web", "den"},
		{"team", "team", "wde"},
		{"! team", "!team", "n"},
		{"team in (web, data)", "team in (web,data)", "wd"},
		{"team notin(web,data)", "team notin (web,data)", "en"},
		{"team in (web,data), !example.com/tier", "team in (web,data),!example.com/tier", "d"},
	} {
		s, err := ParseSelector(c.text)
		matches := ""
		for _, name := range "wden" {
			if s.Matches(specs[name]) {
				matches += string(name)
			}
		}
		if err != nil || matches != c.matches || s.String() != c.written {
			t.Errorf("%q: is %q and matches %q, %v; want %q and %q", c.text, s, matches, err, c.written, c.matches)
		}
	}
}

// A selector that is misread manages the wrong services, or none.
func TestSelectorRefusesOtherDialects(t *testing.T) {
	for _, text := range []string{
		",", "=web", "team=web,", "team:web", "team=web tier=1", "team=web&&tier=1", "team=web|data", "team=web*", `team="web"`,
		"team=~web", "!team=web", "team===web", "tier>1", "team in web", "team in ()", "team in (a,)", "team in (a", "team not in (a)",
	} {
		if s, err := ParseSelector(text); err == nil {
			t.Errorf("%q was read as %q", text, s)
		}
	}
}
