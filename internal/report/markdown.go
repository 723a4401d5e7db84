package report

import (
	"fmt"
	"html"
	"io"
	"regexp"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

// These are in bytes, of which a character has at least one. No part can crowd
// out the others.
const (
	// commentLimit is under GitHub's 65,536 characters by enough for a closing
	// note, and for a workflow to add a title.
	commentLimit = 64_000
	tableLimit   = 12_000
	remarksLimit = 12_000
	diffLimit    = 16_000
	commonLimit  = 20_000
	// proseLimit is for one name, reason or line, in characters.
	proseLimit = 1_000
)

// Markdown writes a plan as a comment for a pull request: a summary table, then
// each service's changes folded. What doesn't fit in a comment is left out, and
// the comment says so.
func Markdown(w io.Writer, f Fleet, opts Options) error {
	d := newDigest(f)
	var doc strings.Builder
	fmt.Fprintf(&doc, "### ecsreconciler plan\n\n**%s**\n\n", f.summary())
	if f.OnlyNamed {
		doc.WriteString(OnlyNamedNote + "\n\n")
	}
	for _, wave := range f.Waves() {
		fmt.Fprintf(&doc, "**Wave** %s: %s.\n\n", code(wave.Name), wave.Progress())
	}
	writeTable(&doc, f)
	for _, l := range f.Base.lists() {
		fmt.Fprintf(&doc, "**%s:** %s\n\n", l.title, code(List(l.names(), maxNamed)))
	}
	writeRemarks(&doc, f, d)

	var common []string
	for _, g := range d.common {
		common = append(common, commonDetails(g, opts.privacy(maskLikelyPlaces)))
	}
	if left := writeUpTo(&doc, common, commonLimit); left > 0 {
		fmt.Fprintf(&doc, "Left out to fit in a comment: %s that several services have.\n\n", Count(left, "set")+" of changes")
	}
	shown := 0
	for _, s := range d.notable {
		section := details(s, d.changeCounts[s], opts.privacy(maskLikelyPlaces))
		if doc.Len()+len(section) > commentLimit {
			break
		}
		doc.WriteString(section)
		shown++
	}
	if left := len(d.notable) - shown; left > 0 {
		fmt.Fprintf(&doc, "Left out to fit in a comment: the details of %s. Run `ecsreconciler plan` to see everything.\n", Count(left, "service"))
	}
	_, err := io.WriteString(w, strings.TrimRight(doc.String(), "\n")+"\n")
	return err
}

// writeTable has a row for each service, but for those in sync when they are many.
func writeTable(doc *strings.Builder, f Fleet) {
	var rows []string
	for _, s := range f.TroubleFirst() {
		if s.State == reconcile.InSync && len(f.Services) > few {
			continue
		}
		changes := "unknown"
		if s.Compared {
			changes = fmt.Sprint(len(s.Changes))
		}
		rows = append(rows, fmt.Sprintf("| %s | %s | %s | %s |\n", cell(Name(s.Key)), StateName(s.State), cell(s.Revision), changes))
	}
	if len(rows) == 0 {
		return
	}
	doc.WriteString("| Service | State | Live revision | Changes |\n|---|---|---|--:|\n")
	if left := writeUpTo(doc, rows, tableLimit); left > 0 {
		fmt.Fprintf(doc, "| and %s left out | | | |\n", Count(left, "service"))
	}
	doc.WriteString("\n")
}

// writeRemarks lists what belongs to no one service, errors first.
func writeRemarks(doc *strings.Builder, f Fleet, d digest) {
	var errors, warnings []string
	if f.Source.Error != "" {
		errors = append(errors, "- **Error:** "+prose(f.Source.Error)+"\n")
	}
	for _, r := range d.errors {
		errors = append(errors, "- **Error:** "+prose(r.text)+" ("+prose(r.about())+")\n")
	}
	for _, r := range d.holds {
		warnings = append(warnings, "- **Waiting:** "+prose(r.text)+" ("+prose(r.about())+")\n")
	}
	for _, r := range d.warnings {
		warnings = append(warnings, "- **Warning:** "+prose(r.text)+" ("+prose(r.about())+")\n")
	}
	for _, p := range f.Problems() {
		text := prose(problemText(p)) + "\n"
		if p.Position.File != "" {
			text = code(p.Position.String()) + " " + text
		}
		if p.Warning {
			warnings = append(warnings, "- **Warning:** "+text)
		} else {
			errors = append(errors, "- **Error:** "+text)
		}
	}
	if left := writeUpTo(doc, append(errors, warnings...), remarksLimit); left > 0 {
		fmt.Fprintf(doc, "- and %s left out\n", Count(left, "problem"))
	}
	if len(errors)+len(warnings) > 0 {
		doc.WriteString("\n")
	}
}

// commonDetails returns the folded section of changes that several services have.
func commonDetails(g commonChanges, p privacy) string {
	var doc strings.Builder
	fmt.Fprintf(&doc, "<details><summary>%s</summary>\n\n%s\n\n", g.title(), code(List(g.services, maxNamed)))
	writeDiff(&doc, changeLines(g.changes, p))
	doc.WriteString("</details>\n\n")
	return doc.String()
}

// details returns one service's folded section. Its title counts the changes that are shown elsewhere too.
func details(s *reconcile.Status, changes int, p privacy) string {
	var doc strings.Builder
	title := StateName(s.State)
	if changes > 0 {
		title += ", " + Count(changes, "change")
	}
	fmt.Fprintf(&doc, "<details><summary><code>%s</code>: %s</summary>\n\n", html.EscapeString(clip(Name(s.Key))), title)
	if s.Reason != "" && s.State != reconcile.InSync {
		fmt.Fprintf(&doc, "**Why:** %s\n\n", prose(s.Reason))
	}
	writeDiff(&doc, diffLines(s, p))
	for _, warning := range s.Warnings {
		fmt.Fprintf(&doc, "**Warning:** %s\n\n", prose(warning))
	}
	doc.WriteString("</details>\n\n")
	return doc.String()
}

// writeDiff writes a fenced block. No line can close it: each is one line, and
// starts with its sign.
func writeDiff(doc *strings.Builder, lines []line) {
	if len(lines) == 0 {
		return
	}
	// These are the signs that GitHub colors as changed and as a comment.
	highlight := strings.NewReplacer("~", "!", "=", "#")
	rows := make([]string, len(lines))
	for i, l := range lines {
		gap := " "
		if l.field {
			gap = "   "
		}
		rows[i] = highlight.Replace(l.sign) + gap + shorten(Clean(l.text), diffLimit/4-10) + "\n"
	}
	doc.WriteString("```diff\n")
	if left := writeUpTo(doc, rows, diffLimit); left > 0 {
		fmt.Fprintf(doc, "# and %s left out\n", Count(left, "line"))
	}
	doc.WriteString("```\n\n")
}

// writeUpTo writes the rows that fit in limit bytes, and returns how many don't.
func writeUpTo(doc *strings.Builder, rows []string, limit int) int {
	for i, row := range rows {
		if limit -= len(row); limit < 0 {
			return len(rows) - i
		}
		doc.WriteString(row)
	}
	return 0
}

func clip(text string) string { return shorten(Clean(text), proseLimit) }

// A command counts as one word, and is already Markdown.
var (
	anyWord   = regexp.MustCompile(commandPattern + `[^\s\p{Z}]*|[^\s\p{Z}]+`)
	plainWord = regexp.MustCompile(`^(\(?[\pL\pN][\pL\pN'-]*|` + commandPattern + `)[).,;:?]*$`)
)

// prose returns a sentence in which all but plain words are code. Backslashes
// would not do: GitHub finds mentions and links in the text that they leave.
func prose(text string) string {
	var parts, odd []string
	flush := func() {
		if len(odd) > 0 {
			span := strings.Join(odd, " ")
			inner := span
			if last := len(span) - 1; last > 0 && strings.ContainsRune(".,;:", rune(span[last])) {
				inner = span[:last]
			}
			parts, odd = append(parts, code(inner)+span[len(inner):]), nil
		}
	}
	for _, word := range anyWord.FindAllString(clip(text), -1) {
		if plainWord.MatchString(word) {
			flush()
			parts = append(parts, word)
		} else {
			odd = append(odd, word)
		}
	}
	flush()
	return strings.Join(parts, " ")
}

// code returns text as a code span, within more backticks than it has in a row.
func code(text string) string {
	text = clip(text)
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}

// cell is code for a table, where a pipe ends the cell even inside a span.
func cell(text string) string {
	if text == "" {
		return ""
	}
	return code(strings.ReplaceAll(text, "|", `\x7c`))
}
