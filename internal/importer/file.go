package importer

import (
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/ecsreconciler/ecsreconciler/internal/console"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// readFile reads the definition of a service, whose name may be left to it.
func (j Job) readFile(file string, r io.Reader, service string) (subject, error) {
	data, err := io.ReadAll(io.LimitReader(r, spec.MaxFileSize+1))
	if err != nil {
		return subject{}, fmt.Errorf("cannot read the task definition: %w", err)
	}
	definition, problems := spec.ReadDefinition(spec.File{Name: file, Data: escapeControls(data)})
	j.Console.Err.Problems(problems)
	if slices.ContainsFunc(problems, spec.Problem.IsError) {
		return subject{}, console.ErrFailed
	}
	if service == "" {
		service = serviceName(definition)
	}
	return subject{key: j.key(service), definition: definition, tags: definition.Tags()}, nil
}

// serviceName guesses what runs d. A sample may have a placeholder for its
// family, or none, and is worth a spec all the same.
func serviceName(d taskdef.Definition) string {
	if ecsName.MatchString(d.Family()) {
		return d.Family()
	}
	if base := baseOf(subject{definition: d}); ecsName.MatchString(base) {
		return base
	}
	return "service"
}

var notInYAML = regexp.MustCompile(`[\x{7f}-\x{9f}\x{fffe}\x{ffff}]`)

// escapeControls rewrites the characters that JSON allows in a string and the
// YAML parser does not. The AWS CLI prints them as they are.
func escapeControls(data []byte) []byte {
	if !json.Valid(data) {
		return data
	}
	return notInYAML.ReplaceAllFunc(data, func(match []byte) []byte {
		r, _ := utf8.DecodeRune(match)
		return fmt.Appendf(nil, `\u%04x`, r)
	})
}
