package importer

import (
	"bytes"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/tailscale/hujson"

	"github.com/ecsreconciler/ecsreconciler/internal/yamldoc"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

var (
	startsLikeJSON = regexp.MustCompile(`^\s*([{\[]|//|/\*|local\s)`)
	// quotedOrComment finds the text that is no code, in JSON and its relatives.
	quotedOrComment = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|(?m:(?:^|[\s,\[\]{}])(?:#|//).*)|\B//.*|\B/\*(?s:.*?)\*/`)
	slashComment    = regexp.MustCompile(`^[\s,\[\]{}]?(/[/*])`)

	jsonnetCode   = regexp.MustCompile(`\blocal\s+\w+\s*[=(]|\bstd\.\w+\(|\bimport(str)?\s+_|\b(self|super)\.\w|\w\+:|_\s*[+%]\s|\s\+\s*_`)
	terraformCode = regexp.MustCompile(`[$%]\{|\bjsonencode\(`)
	templateCode  = regexp.MustCompile(`\{\{|\{%|<%`)

	// YAML would take these for text, so they cause no error of their own.
	barePlaceholder = regexp.MustCompile(`_\s*:\s*(\$[A-Za-z_(]|<[A-Za-z])`)
	hclAttribute    = regexp.MustCompile(`\{\s*(\w+ += )`)
)

const (
	importLive = ", or leave out --file to import the running service"

	jsonnetRemedy = "this is Jsonnet, which has to be evaluated; import the output of `jsonnet FILE` or `ecspresso render taskdef`" + importLive

	terraformRemedy = "this is Terraform or a template with ${…} in it, which has to be filled in; " +
		"import what it registered, from `aws ecs describe-task-definition --include TAGS --task-definition FAMILY`" + importLive

	templateRemedy = "this is a template, which has to be filled in; import the output of the tool that reads it, such as `ecspresso render taskdef`" + importLive
)

// standardize blanks out the comments of a JSON file, which YAML would take for
// values. It refuses what only looks like JSON, and YAML would misread.
func standardize(f spec.File) (spec.File, []spec.Problem) {
	text := yamldoc.UTF8(f.Data)
	// The JSON parser recurses without a limit, and the YAML parser has its own.
	const maxBrackets = 50_000
	if len(f.Data) > spec.MaxFileSize || !startsLikeJSON.Match(text) || bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) > maxBrackets {
		return f, nil
	}
	standard, err := hujson.Standardize(slices.Concat(text, []byte("\n")))
	if err == nil {
		f.Data = asYAML(standard)
		return f, nil
	}
	code := codeOf(text)
	if at := jsonnetCode.FindIndex(code); at != nil {
		return f, problemAt(f.Name, text, at[0], jsonnetRemedy)
	}
	if at := hclAttribute.FindSubmatchIndex(code); at != nil {
		return f, problemAt(f.Name, text, at[2], terraformRemedy)
	}
	if at := barePlaceholder.FindSubmatchIndex(code); at != nil {
		return f, problemAt(f.Name, text, at[2], templateRemedy)
	}
	for _, at := range quotedOrComment.FindAllIndex(text, -1) {
		comment := slashComment.FindSubmatchIndex(text[at[0]:at[1]])
		if comment == nil {
			continue
		}
		// The rest of the error may quote a value.
		position := spec.Position{File: f.Name}
		_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d", &position.Line, &position.Column)
		if cause := needsRendering(f, position.Line); cause != nil {
			return f, cause
		}
		return f, []spec.Problem{{Position: position, Message: fmt.Sprintf(
			"this is not JSON, and only JSON may have a comment like that on line %d; check the quotes and commas here, or delete the comments",
			lineOf(text, at[0]+comment[2]))}}
	}
	return f, nil
}

// needsRendering explains an error at a line, if its cause is that the file is a
// program or a template.
func needsRendering(f spec.File, line int) []spec.Problem {
	text := yamldoc.UTF8(f.Data)
	if extension := filepath.Ext(f.Name); extension == ".jsonnet" || extension == ".libsonnet" {
		return problemAt(f.Name, text, 0, jsonnetRemedy)
	}
	code := codeOf(text)
	for _, language := range []struct {
		code   *regexp.Regexp
		remedy string
	}{{terraformCode, terraformRemedy}, {templateCode, templateRemedy}} {
		// One in quotes counts only on the line of the error: its own quotes may be the cause.
		for _, at := range language.code.FindAllIndex(text, 1000) {
			if code[at[0]] == text[at[0]] && startsLikeJSON.Match(text) || lineOf(text, at[0]) == line {
				return problemAt(f.Name, text, at[0], language.remedy)
			}
		}
	}
	if at := terraformBlock.FindIndex(text); at != nil {
		return problemAt(f.Name, text, at[0], terraformRemedy)
	}
	return nil
}

var terraformBlock = regexp.MustCompile(`(?m)^(resource|module) "`)

// codeOf returns text with _ for each byte in quotes, and a space for each of a comment.
func codeOf(text []byte) []byte {
	return quotedOrComment.ReplaceAllFunc(text, func(match []byte) []byte {
		if match[0] == '"' || match[0] == '\'' {
			return bytes.Repeat([]byte("_"), len(match))
		}
		return bytes.Repeat([]byte(" "), len(match))
	})
}

func lineOf(text []byte, offset int) int { return bytes.Count(text[:offset], []byte("\n")) + 1 }

func problemAt(file string, text []byte, offset int, message string) []spec.Problem {
	column := utf8.RuneCount(text[bytes.LastIndexByte(text[:offset], '\n')+1:offset]) + 1
	return []spec.Problem{{Position: spec.Position{File: file, Line: lineOf(text, offset), Column: column}, Message: message}}
}

var (
	notInYAML = regexp.MustCompile(`[\x{7f}-\x{9f}\x{fffe}\x{ffff}]`)
	// jsonString matches values too, so that no match can start inside one.
	jsonString = regexp.MustCompile(`("(?:[^"\\]|\\.)*")(\s*)(:?)`)
)

// asYAML rewrites what valid JSON may have and the YAML parser refuses, and keeps each value on its line:
// tabs outside the brackets, a line break or a long comment between a key and its colon, and the
// control characters that the AWS CLI prints as they are.
func asYAML(data []byte) []byte {
	data = jsonString.ReplaceAll(bytes.ReplaceAll(data, []byte("\t"), []byte(" ")), []byte("$1$3$2"))
	return notInYAML.ReplaceAllFunc(data, func(match []byte) []byte {
		r, _ := utf8.DecodeRune(match)
		return fmt.Appendf(nil, `\u%04x`, r)
	})
}
