package ecsreconciler_test

import (
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	codeBlock = regexp.MustCompile("(?s)```.*?```")
	link      = regexp.MustCompile(`\]\(([^):]+)\)`) // a colon would make it a URL
	heading   = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInSlug = regexp.MustCompile(`[^\w\- ]`)
)

func prose(t *testing.T, name string) string {
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return codeBlock.ReplaceAllString(string(text), "")
}

func TestLinksInDocsLeadSomewhere(t *testing.T) {
	for _, page := range files(t, ".md") {
		for _, match := range link.FindAllStringSubmatch(prose(t, page), -1) {
			file, anchor, _ := strings.Cut(match[1], "#")
			target := page
			if file != "" {
				target = path.Join(path.Dir(page), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s: %v", page, match[1], err)
				continue
			}
			isAnchor := func(h []string) bool {
				return strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == anchor
			}
			if anchor != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(prose(t, target), -1), isAnchor) {
				t.Errorf("%s links to %s, but there is no such heading", page, match[1])
			}
		}
	}
}
