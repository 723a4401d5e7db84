package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
)

// fetchTimeout ends a Fetch whose caller set no earlier deadline.
const fetchTimeout = 2 * time.Minute

// GitOptions says where a git source is and how to sign in to it. Files are
// read again at each fetch. A value given as text wins over its file.
type GitOptions struct {
	// URL is https://, http://, ssh://, user@host:path, file:// or a local path.
	URL string
	// Ref is a branch, a tag or a full commit id. The default is the remote's HEAD.
	Ref string
	// Path is a folder or file in the repository. The default is all of it.
	Path string

	// For HTTPS. These win over credentials in the URL.
	Username, Token, TokenFile string
	// For SSH. Without a key, the SSH agent is asked.
	SSHKey, SSHKeyFile, SSHKeyPassphrase string
	// For SSH. The default is ~/.ssh/known_hosts.
	KnownHosts, KnownHostsFile string
	// CAFile holds PEM certificates to trust beside the system's.
	CAFile string
}

// Git is a Source in a git repository. It runs no program and writes no file.
type Git struct {
	opts GitOptions
	addr address
	last outcome
	// pathIsOptional says that a commit without the path has no specs, and is no error.
	pathIsOptional bool
	// blobs holds the content of the last snapshot, for the next to share.
	blobs map[plumbing.Hash][]byte
}

// An outcome is what came of reading a commit or tag. It would be the same
// every time, so the id is not downloaded again.
type outcome struct {
	id       plumbing.Hash
	snapshot Snapshot
	err      error
}

// A commitError is a failure that only another commit can cure.
type commitError struct{ error }

// A repository is a git repository, open until its context ends.
type repository interface {
	// lookup returns the id that a full ref name points to, or the zero id.
	lookup(name plumbing.ReferenceName) (plumbing.Hash, error)
	// fetch returns the objects of one commit or tag.
	fetch(ctx context.Context, id plumbing.Hash) (objects, error)
	close()
}

// NewGit checks the options and returns the source. It reads nothing yet.
func NewGit(opts GitOptions) (*Git, error) {
	addr, err := parseAddress(opts.URL)
	if err != nil {
		return nil, fmt.Errorf("--git-url (source.git.url) %w", err)
	}
	if addr.cleartext() && (addr.user != "" || addr.password != "" || opts.Token != "" || opts.TokenFile != "") {
		return nil, errors.New("--git-url (source.git.url) would send credentials unencrypted; use https://")
	}
	if opts.Ref == "" {
		opts.Ref = plumbing.HEAD.String()
	}
	if strings.ContainsFunc(opts.Ref, func(r rune) bool { return r <= ' ' || strings.ContainsRune(`~^:?*[\`, r) }) {
		return nil, errors.New("--git-ref (source.git.ref) is not a name that git allows; give a branch, a tag or a full commit id")
	}
	opts.Path = path.Clean(strings.TrimLeft(opts.Path, "/"))
	if opts.Path == ".." || strings.HasPrefix(opts.Path, "../") {
		return nil, fmt.Errorf("--specs (source.path) %q leaves the repository; give a path from the repository's root", opts.Path)
	}
	return &Git{opts: opts, addr: addr}, nil
}

// String returns the URL without credentials, then the ref and the path.
func (g *Git) String() string {
	if g.opts.Path == "." {
		return fmt.Sprintf("%s (%s)", g.addr, g.opts.Ref)
	}
	return fmt.Sprintf("%s (%s:%s)", g.addr, g.opts.Ref, g.opts.Path)
}

// Fetch returns the commit that the ref names, downloading it only if the ref
// has moved. Its error is one line without credentials.
func (g *Git) Fetch(ctx context.Context) (Snapshot, error) {
	// Every connection is closed when this context ends.
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()

	var secrets redactor
	snapshot, err := g.fetch(ctx, &secrets)
	switch {
	case err == nil:
		return snapshot, nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return Snapshot{}, fmt.Errorf("git %s: %w; check that the server is up and that this network can reach it", g.addr, ctx.Err())
	case ctx.Err() != nil:
		return Snapshot{}, fmt.Errorf("git %s: %w", g.addr, ctx.Err())
	default:
		// Not wrapped: the cause may hold what the server said, unredacted.
		return Snapshot{}, fmt.Errorf("git %s: %s", g.addr, secrets.line(err.Error()))
	}
}

func (g *Git) fetch(ctx context.Context, secrets *redactor) (Snapshot, error) {
	if plumbing.IsHash(g.opts.Ref) && !g.last.id.IsZero() {
		return g.last.snapshot, g.last.err
	}
	repo, err := g.open(ctx, secrets)
	if err != nil {
		return Snapshot{}, err
	}
	defer repo.close()
	id, err := resolveRef(repo, g.opts.Ref)
	if err != nil {
		return Snapshot{}, err
	}
	if id == g.last.id {
		return g.last.snapshot, g.last.err
	}
	snapshot, err := g.download(ctx, repo, id)
	if err == nil || errors.As(err, new(commitError)) {
		g.last = outcome{id, snapshot, err}
	}
	return snapshot, err
}

func (g *Git) open(ctx context.Context, secrets *redactor) (repository, error) {
	secrets.addName(g.addr.user)
	secrets.addName(g.opts.Username)
	var connect connector
	var err error
	switch g.addr.scheme {
	case "file":
		return openLocal(g.addr.path)
	case "ssh":
		connect, err = sshConnector(g.addr, g.opts)
	default:
		connect, err = httpConnector(g.addr, g.opts, secrets)
	}
	if err != nil {
		return nil, err
	}
	return openRemote(ctx, connect)
}

func (g *Git) download(ctx context.Context, repo repository, id plumbing.Hash) (Snapshot, error) {
	objs, err := repo.fetch(ctx, id)
	if err != nil {
		return Snapshot{}, err
	}
	c, err := openCommit(objs, id)
	if err != nil {
		return Snapshot{}, err
	}
	files, blobs, err := c.specFiles(ctx, g.opts.Path, g.blobs)
	if absent, ok := errors.AsType[commitError](err); ok && g.pathIsOptional && errors.Is(absent.error, fs.ErrNotExist) {
		return Snapshot{Revision: c.id.String()}, nil
	}
	if err != nil {
		return Snapshot{}, err
	}
	g.blobs = blobs
	return Snapshot{Files: files, Revision: c.id.String(), Author: c.author, Subject: c.subject}, nil
}

// resolveRef returns the id of the commit or annotated tag that ref names.
func resolveRef(repo repository, ref string) (plumbing.Hash, error) {
	if id := plumbing.NewHash(ref); plumbing.IsHash(ref) && !id.IsZero() {
		return id, nil
	}
	// The branch wins, so that pushing a tag cannot stand in for a protected branch.
	names := []plumbing.ReferenceName{plumbing.NewBranchReferenceName(ref), plumbing.NewTagReferenceName(ref)}
	if _, onDisk := repo.(local); onDisk { // a clone has origin/main
		names = append(names, plumbing.ReferenceName("refs/remotes/"+ref))
	}
	if ref == plumbing.HEAD.String() || strings.HasPrefix(ref, "refs/") {
		names = []plumbing.ReferenceName{plumbing.ReferenceName(ref)}
	}
	for _, name := range names {
		if id, err := repo.lookup(name); err != nil || !id.IsZero() {
			return id, err
		}
	}
	if ref == plumbing.HEAD.String() {
		return plumbing.ZeroHash, errors.New("the default branch has no commits; push one, or set --git-ref to another branch")
	}
	return plumbing.ZeroHash, fmt.Errorf("no branch or tag is named %q; set --git-ref to a branch, a tag or a full 40-digit commit id", ref)
}
