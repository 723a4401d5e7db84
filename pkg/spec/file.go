package spec

import (
	"bytes"

	"gopkg.in/yaml.v3"

	"github.com/ecsreconciler/ecsreconciler/internal/yamldoc"
)

// MaxFileSize is the size in bytes above which a file is refused. A reader
// need not supply more than one byte past it.
const MaxFileSize = yamldoc.MaxSize

// A File is one YAML file of a source.
type File struct {
	// Name is how messages refer to the file.
	Name string
	// Data must not be modified once a Loader has seen it.
	Data []byte
	// Err, if set, says that the file could not be read, and why. Like a syntax
	// error, it makes the file's services invalid and does not remove them.
	Err error
}

func (f File) equal(other File) bool {
	if f.Err != nil || other.Err != nil {
		return f.Name == other.Name && f.Err != nil && other.Err != nil && f.Err.Error() == other.Err.Error()
	}
	return f.Name == other.Name && bytes.Equal(f.Data, other.Data)
}

// each visits the YAML documents of f, and returns why it could not read them all.
func (f File) each(visit func(*yaml.Node)) []Problem {
	if f.Err != nil {
		return []Problem{newProblem(Position{f.Name, 1, 1}, "", f.Err.Error())}
	}
	var problems []Problem
	for _, e := range yamldoc.Each(f.Data, visit) {
		problems = append(problems, newProblem(Position{f.Name, e.Line, e.Column}, "", e.Message))
	}
	return problems
}

// A parsedFile is a file with its documents decoded.
type parsedFile struct {
	File
	documents []*document
	// problems are the file's own, as YAML. With any, documents may be missing.
	problems []Problem
	// services are those that it held at the last load.
	services []*Service
}

// maxFileProblems keeps a file of junk from filling memory with messages.
const maxFileProblems = 50_000

func parseFile(f File) *parsedFile {
	parsed := &parsedFile{File: f}
	found := 0
	parsed.problems = f.each(func(y *yaml.Node) {
		if found < maxFileProblems {
			d := decodeDocument(f.Name, y)
			parsed.documents, found = append(parsed.documents, d), found+len(d.problems)
		}
	})
	if found >= maxFileProblems {
		d := parsed.documents[len(parsed.documents)-1]
		parsed.problems = append(parsed.problems, newProblem(d.position(d.at), "", "the file has 50,000 problems up to here, so the rest is not read; fix them, or split it"))
	} else if d := readBeforeError(f, parsed.problems, len(parsed.documents)); d != nil {
		parsed.documents = append(parsed.documents, d)
	}
	if len(parsed.problems) > 0 {
		for _, d := range parsed.documents {
			d.partial, d.problems = true, append(d.problems, parsed.problems[0])
		}
	}
	return parsed
}
