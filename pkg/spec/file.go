package spec

// MaxFileSize is the size in bytes above which a file is refused. A reader
// need not supply more than one byte past it.
const MaxFileSize = 4 << 20

// A File is one YAML file of a source.
type File struct {
	// Name is how messages refer to the file.
	Name string
	Data []byte
	// Err, if set, is why the file could not be read. Like a syntax error, it
	// makes the file's services invalid and does not remove them.
	Err error
}
