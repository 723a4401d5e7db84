package spec

import "fmt"

// A Position is a place in a file. Lines and columns count from 1.
type Position struct {
	File         string
	Line, Column int
}

func (p Position) String() string { return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column) }

// A Problem is an error or a warning about a file.
type Problem struct {
	Position Position
	// Path is the field at fault, if there is one.
	Path string
	// Message says what is wrong, and the remedy. It never holds the value of
	// a variable, a log option or a command, so it may be logged.
	Message string
	Warning bool
}

// IsError reports whether p is more than a warning.
func (p Problem) IsError() bool { return !p.Warning }

// String returns "file:line:column: path: message", on one line.
func (p Problem) String() string {
	return fmt.Sprintf("%s: %s: %s", p.Position, p.Path, p.Message)
}
