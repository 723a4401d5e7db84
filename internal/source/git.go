package source

import (
	"context"
	"errors"
)

// GitOptions says where a git source is and how to sign in to it.
type GitOptions struct {
	URL, Ref, Path                       string
	Username, Token, TokenFile           string
	SSHKey, SSHKeyFile, SSHKeyPassphrase string
	KnownHosts, KnownHostsFile, CAFile   string
}

// Git is a Source in a git repository.
type Git struct{}

// NewGit checks the options and returns the source.
func NewGit(GitOptions) (*Git, error) { return nil, errors.ErrUnsupported }

// Fetch returns the commit that the ref names.
func (*Git) Fetch(context.Context) (Snapshot, error) { return Snapshot{}, errors.ErrUnsupported }

// String describes the source, without credentials.
func (*Git) String() string { return "git" }
