package importer

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/internal/report"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

var (
	// placeholder finds what Terraform, envsubst, Go, Jinja and ERB templates, Octopus,
	// CodePipeline and sed scripts replace. A regular expression's (?<name> is none.
	placeholder = regexp.MustCompile(`\$?\{\{.*?\}\}|[$#%]\{[^{}]+\}|\{%.*?%\}|<%.*?%>|\?P?<\w+>|<[A-Za-z][\w .:-]*>|` +
		`__[A-Z]\w*__|@@\w+@@|%%\w+%%|%[A-Z][A-Z_]{2,}%|\$\([A-Za-z][\w.]*\)|\$[A-Z][A-Z\d_]+\b|\{[A-Z][A-Z\d_]+\}|` +
		`\{your[\w -]+\}|\bYOUR_\w+|\b(REPLACE|CHANGE)_?ME\w*`)
	runsShell = regexp.MustCompile(`"(CMD-SHELL|-[a-z]?c|-Command)"`)
	// nameOnly matches a placeholder that holds no default value, and so may be shown.
	nameOnly = regexp.MustCompile("^<[\\w -]+>$|^\\W*[\\w.-]+( (`[\\w./-]+`|\\\\?\"[\\w./-]+\\\\?\"))?\\W*$")
)

const holdsPlaceholder = "holds a placeholder"

// placeholderWarning returns what to say of the placeholders in a value, or "".
func placeholderWarning(o spec.Origin) string {
	name := o.Path[strings.LastIndexByte(o.Path, '.')+1:]
	inCommand := name == "command" || name == "entryPoint"
	var names []string
	found := false
	for _, match := range placeholder.FindAllString(o.Path+"\n"+o.Value, -1) {
		switch {
		case match[0] == '?':
		case match[0] == '<' && strings.Contains(o.Value, "</"): // markup
		case inCommand && match[0] == '$' && match[1] != '{' && runsShell.MatchString(o.Value): // plainly the shell's
		case strings.HasSuffix(o.Path, ".options.tag") && strings.HasPrefix(strings.TrimLeft(match, "{ "), "."): // Docker's own {{.Name}}
		case !nameOnly.MatchString(match), match != o.Value && report.LooksSecret(name, o.Value) && !strings.Contains(o.Path, ".secret"):
			found = true
		default:
			found, names = true, append(names, match)
		}
	}
	if !found {
		return ""
	}
	what := holdsPlaceholder
	if names = slices.Compact(slices.Sorted(slices.Values(names))); len(names) > 0 {
		what += " (" + joinFirstFew(names) + ")"
	}
	switch {
	case inCommand:
		return what + ", which ECS would pass on as text; unless a shell in the container expands it, write the value or $(vars.NAME)"
	case name == "image":
		return what + ", which ECS would take as text; write the image, or delete it here if CI deploys it (imageOwner: ci)"
	default:
		return what + ", which ECS would take as text; write the value or $(vars.NAME), or if CI sets it, delete it here and list it in externalFields"
	}
}
