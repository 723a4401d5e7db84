package spec

// A Set is everything that one load found.
type Set struct {
	// Services is sorted by key, has each key once, and includes invalid
	// services whose identity is known.
	Services []*Service
	// Problems has every error and warning once, sorted by position.
	Problems []Problem
}

// A Loader loads a source again and again. Its zero value is ready to use. It
// is not safe for concurrent use.
type Loader struct{}

// Load resolves files. A service whose file and templates are unchanged since
// the last call is the same pointer as it was then.
func (l *Loader) Load(files []File) *Set { return &Set{} }
