package importer

import (
	"fmt"
	"io"
	"slices"

	"github.com/ecsreconciler/ecsreconciler/internal/console"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// readFile reads the definition of a service, whose name may be left to it.
func (j Job) readFile(file string, r io.Reader, key spec.Key) (subject, error) {
	data, err := io.ReadAll(io.LimitReader(r, spec.MaxFileSize+1))
	if err != nil {
		return subject{}, fmt.Errorf("cannot read the task definition: %w", err)
	}
	definition, problems := readDefinition(spec.File{Name: file, Data: data}, key.Name)
	j.Console.Err.Problems(problems)
	if slices.ContainsFunc(problems, spec.Problem.IsError) {
		return subject{}, console.ErrFailed
	}
	if key.Name == "" {
		key.Name = serviceName(definition)
	}
	return subject{key: key, definition: definition, tags: definition.Tags()}, nil
}

// readDefinition adds to [spec.ReadDefinition] the forms that other tools keep
// definitions in. Service chooses among those of a CloudFormation template.
func readDefinition(f spec.File, service string) (taskdef.Definition, []spec.Problem) {
	f, problems := standardize(f)
	if len(problems) > 0 {
		return taskdef.Definition{}, problems
	}
	if definition, problems, ok := readCloudFormation(f, service); ok {
		return definition, problems
	}
	definition, problems := spec.ReadDefinition(f)
	if slices.ContainsFunc(problems, spec.Problem.IsError) {
		if cause := needsRendering(f, problems[0].Position.Line); cause != nil {
			return definition, cause
		}
	}
	return definition, problems
}

// serviceName guesses what runs d. A sample may have a placeholder for its
// family, or none, and is worth a spec all the same.
func serviceName(d taskdef.Definition) string {
	if ecsName.MatchString(d.Family()) {
		return d.Family()
	}
	if base := baseOf(subject{}, d.Input().ContainerDefinitions); ecsName.MatchString(base) {
		return base
	}
	return "service"
}
