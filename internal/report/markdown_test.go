package report

import (
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	goldmarkhtml "github.com/yuin/goldmark/renderer/html"
	"pgregory.net/rapid"

	"github.com/ecsreconciler/ecsreconciler/internal/sourcestatus"
	"github.com/ecsreconciler/ecsreconciler/internal/testing/gen"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// everywhere returns a fleet with text wherever a user or AWS chooses it.
func everywhere(text string) Fleet {
	s := service(text, reconcile.Drifted, text,
		changed("containers.app.environment."+text, text, text+"2"),
		added("containers."+text, "", added("containers."+text+".user", text)))
	s.Warnings = []string{text}
	s.Images = []reconcile.Image{{Container: text, Live: text, Declared: text + "2", CIOwned: true}}
	s.Problems = []spec.Problem{{Position: spec.Position{File: text, Line: 1, Column: 1}, Path: text, Message: text}}
	return Fleet{
		Source:   sourcestatus.Status{Error: text},
		Services: []reconcile.Status{s, service(text, reconcile.Error, text), service(text+"2", reconcile.Error, text)},
	}
}

// markup generates text made of what means something to a parser or a terminal.
var markup = rapid.Custom(func(t *rapid.T) string {
	pieces := rapid.SliceOfN(rapid.SampledFrom([]string{
		"`", "``", "```", "~~~", "|", `\`, "*", "_", "#", "-", "1.", ">", "$", "(", ")", ".", ":", " ", "    ", "word", "é", `"`,
		"<b>", "</details>", "</code>", "<!--", "&lt;", "[a](b)", "![a](b)", "@team", "`apply @team`", "#1", ":tada:", "www.example.com", "https://example.com", "a@example.com",
		"\n", "\n\n", "\r", "\t", "\x1b[31m", "\x1b]8;;x\a", "\u009b", "\u202e", "\u2028", "\U000e0041", "\u00a0",
	}), 1, 8).Draw(t, "pieces")
	return strings.Join(pieces, "")
})

func toHTML(t rapid.TB, f Fleet) string {
	var source, page strings.Builder
	if err := Markdown(&source, f, Options{ShowValues: true}); err != nil {
		t.Fatal(err)
	}
	github := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(goldmarkhtml.WithUnsafe()))
	if err := github.Convert([]byte(source.String()), &page); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

var (
	tag      = regexp.MustCompile(`<[^>]*>`)
	codeSpan = regexp.MustCompile(`(?s)<code[^>]*>.*?</code>`)
)

func TestMarkupStaysTextInMarkdown(t *testing.T) {
	structure := func(page string) []string { return tag.FindAllString(codeSpan.ReplaceAllString(page, ""), -1) }
	want := structure(toHTML(t, everywhere("plain")))
	gen.Check(t, func(t *rapid.T) {
		text := markup.Draw(t, "text")
		page := toHTML(t, everywhere(text))
		if !slices.Equal(structure(page), want) {
			t.Fatalf("the text changed the structure:\n%s", page)
		}
		// GitHub makes mentions, references, emoji and formulas of text outside code.
		if found := regexp.MustCompile(`[@#$]|:\w+:`).FindString(codeSpan.ReplaceAllString(page, " ")); found != "" {
			t.Fatalf("%q is outside code:\n%s", found, page)
		}
		words := func(s string) string { return strings.Join(strings.Fields(s), " ") }
		if seen := words(html.UnescapeString(tag.ReplaceAllString(page, ""))); !strings.Contains(seen, words("Why: "+Clean(text))) {
			t.Fatalf("the reason was altered:\n%s", seen)
		}
	})
}

func TestMarkupStaysTextOnATerminal(t *testing.T) {
	gen.Check(t, func(rt *rapid.T) {
		text := markup.Draw(rt, "text")
		opts := Options{Color: true, ShowValues: true}
		for extension, write := range formats {
			got, usual := render(t, write, everywhere(text), opts), render(t, write, everywhere("plain"), opts)
			if strings.Count(got, "\n") != strings.Count(usual, "\n") || strings.Count(got, "\x1b") != strings.Count(usual, "\x1b") ||
				strings.ContainsFunc(sgr.ReplaceAllString(got, ""), func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) {
				rt.Fatalf("%s has a line or a control of the text's making:\n%q", extension, got)
			}
		}
		first := decode(t, render(t, JSON, everywhere(text), opts))["services"].([]any)[0]
		if reason := first.(map[string]any)["reason"]; reason != text {
			rt.Fatalf("JSON turned it into %q", reason)
		}
	})
}

func TestMarkdownFitsInAComment(t *testing.T) {
	huge := strings.Repeat("界", 100_000)
	wide := many(1, reconcile.Drifted, "Due.")
	broken := many(1, reconcile.Drifted, "Due.", changed("task.cpu", "256", "512"))
	for i := range 5000 {
		wide.Services[0].Changes = append(wide.Services[0].Changes, added(fmt.Sprint("containers.app.environment.V", i), "1"))
		broken.Source.Problems = append(broken.Source.Problems, spec.Problem{Message: fmt.Sprint("bad ", i)})
	}
	for name, tt := range map[string]struct {
		fleet Fleet
		want  []string
	}{
		"many changes":   {wide, []string{"5000 changes", "V0: 1", " lines left out\n```"}},
		"many problems":  {broken, []string{"5000 spec errors", " problems left out", "task.cpu: 256 -> 512"}},
		"long text":      {everywhere(huge), []string{"界…", "<details>"}},
		"many backticks": {everywhere(strings.Repeat("` a ", 100_000)), []string{"<details>"}},
	} {
		t.Run(name, func(t *testing.T) {
			got := fitted(t, tt.fleet)
			for _, want := range tt.want {
				if !strings.Contains(got, want) {
					t.Errorf("%q is missing", want)
				}
			}
		})
	}

	different := many(5000, reconcile.Drifted, "Due.")
	for i := range different.Services {
		different.Services[i].Changes = append(different.Services[i].Changes, changed("task.cpu", "256", fmt.Sprint(i)))
	}
	got := fitted(t, different)
	rows, sections := strings.Count(got, "| drifted |"), strings.Count(got, "<details>")
	for _, want := range []string{fmt.Sprintf("and %d services left out", 5000-rows), fmt.Sprintf("the details of %d services", 5000-sections)} {
		if rows == 0 || sections == 0 || !strings.Contains(got, want) {
			t.Errorf("with %d rows and %d sections, it should say %q", rows, sections, want)
		}
	}
}

func fitted(t *testing.T, f Fleet) string {
	t.Helper()
	got := render(t, Markdown, f, Options{ShowValues: true})
	if len(got) > 65_536 {
		t.Errorf("it has %d bytes", len(got))
	}
	if strings.Count(got, "<details>") != strings.Count(got, "</details>") {
		t.Error("a section is left open")
	}
	return got
}
