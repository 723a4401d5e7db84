package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// A session is one conversation with git-upload-pack: the server lists its
// refs, and the client may send one request.
type session interface {
	refs() (io.Reader, error)
	request(body []byte) (io.Reader, error)
	// explain ends the session, and adds what is known about why the server's
	// answer could not be read.
	explain(err error) error
	close()
}

// A connector starts a session that lasts no longer than ctx.
type connector func(ctx context.Context) (session, error)

// dial returns a connection that is closed when ctx ends, which interrupts
// whatever is waiting on it.
func dial(ctx context.Context, network, addr string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, addr)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	return conn, nil
}

// remote is a repository on a server.
type remote struct {
	connect connector
	session session
	refs    *packp.AdvRefs
}

func openRemote(ctx context.Context, connect connector) (repository, error) {
	r := &remote{connect: connect}
	if err := r.start(ctx); err != nil {
		return nil, err
	}
	return r, nil
}

func (r *remote) start(ctx context.Context) error {
	s, err := r.connect(ctx)
	if err != nil {
		return err
	}
	r.session, r.refs = s, packp.NewAdvRefs()
	answer, err := s.refs()
	if err != nil {
		return err
	}
	if err := r.refs.Decode(answer); err != nil && !errors.Is(err, packp.ErrEmptyAdvRefs) {
		return fmt.Errorf("cannot list refs: %w; check --git-url, and that the credentials may read this repository", s.explain(err))
	}
	return nil
}

// restart opens a new session, since each takes only one request.
func (r *remote) restart(ctx context.Context) error {
	r.session.close()
	return r.start(ctx)
}

func (r *remote) close() { r.session.close() }

func (r *remote) lookup(name plumbing.ReferenceName) (plumbing.Hash, error) {
	if name == plumbing.HEAD && r.refs.Head != nil {
		return *r.refs.Head, nil
	}
	return r.refs.References[name.String()], nil
}

func (r *remote) fetch(ctx context.Context, id plumbing.Hash) (objects, error) {
	objs, err := r.download(ctx, []plumbing.Hash{id}, 1)
	if !refused(err) || r.offers(id) {
		return objs, err
	}
	// Some servers hand out only the tips of refs, so an older commit has to
	// come with the history around it.
	if err := r.restart(ctx); err != nil {
		return objects{}, err
	}
	var tips []plumbing.Hash
	for name, tip := range r.refs.References {
		if ref := plumbing.ReferenceName(name); ref.IsBranch() || ref.IsTag() {
			tips = append(tips, tip)
		}
	}
	if len(tips) == 0 {
		return objects{}, noSuchCommit(id)
	}
	return r.download(ctx, tips, 0)
}

// refused reports whether err is the server's own answer, not an outage.
func refused(err error) bool { return errors.As(err, new(*pktline.ErrorLine)) }

// offers reports whether the server said that id may be asked for.
func (r *remote) offers(id plumbing.Hash) bool {
	return r.refs.Capabilities.Supports(capability.AllowReachableSHA1InWant) ||
		r.refs.Head != nil && *r.refs.Head == id ||
		slices.Contains(slices.Collect(maps.Values(r.refs.References)), id)
}

// download asks for depth commits from each of wants, or all if depth is 0.
//
// A server may offer filters and still refuse ours, as Azure DevOps does. Each
// says so in its own way, so any failure earns one try without the filter.
func (r *remote) download(ctx context.Context, wants []plumbing.Hash, depth int) (objects, error) {
	objs, first := r.request(ctx, wants, depth)
	if first == nil || !r.refs.Capabilities.Supports(capability.Filter) || ctx.Err() != nil || errors.As(first, new(commitError)) {
		return objs, first
	}
	if err := r.restart(ctx); err != nil {
		return objects{}, err
	}
	r.refs.Capabilities.Delete(capability.Filter)
	objs, err := r.request(ctx, wants, depth)
	if errors.As(err, new(commitError)) && !refused(first) {
		// If the first failure was an outage, the commit may yet fit with the filter.
		return objects{}, errors.New(err.Error())
	}
	return objs, err
}

func (r *remote) request(ctx context.Context, wants []plumbing.Hash, depth int) (objects, error) {
	req, err := newRequest(r.refs.Capabilities, wants, depth)
	if err != nil {
		return objects{}, err
	}
	var body bytes.Buffer
	if err := errors.Join(req.UploadRequest.Encode(&body), pktline.NewEncoder(&body).EncodeString("done\n")); err != nil {
		return objects{}, err
	}
	answer, err := r.session.request(body.Bytes())
	if err != nil {
		return objects{}, err
	}
	objs, err := receive(ctx, req, answer)
	if err != nil {
		if errors.As(err, new(commitError)) {
			return objects{}, err
		}
		return objects{}, fmt.Errorf("cannot download the commit: %w; if this lasts, check --git-ref and the server", r.session.explain(err))
	}
	objs.omitsLarge = req.Filter != ""
	return objs, nil
}

// newRequest asks for as little as the server's capabilities allow.
func newRequest(server *capability.List, wants []plumbing.Hash, depth int) (*packp.UploadPackRequest, error) {
	req := packp.NewUploadPackRequestFromCapabilities(server)
	req.Wants = wants
	req.Capabilities.Delete(capability.ThinPack)
	for _, c := range []capability.Capability{capability.Shallow, capability.Filter, capability.NoProgress} {
		if server.Supports(c) {
			if err := req.Capabilities.Set(c); err != nil {
				return nil, err
			}
		}
	}
	if server.Supports(capability.Shallow) {
		req.Depth = packp.DepthCommits(depth)
	}
	if server.Supports(capability.Filter) {
		req.Filter = packp.FilterBlobLimit(spec.MaxFileSize+1, packp.BlobLimitPrefixNone)
	}
	return req, nil
}

func receive(ctx context.Context, req *packp.UploadPackRequest, answer io.Reader) (objects, error) {
	resp := packp.NewUploadPackResponse(req)
	if err := resp.Decode(io.NopCloser(answer)); err != nil {
		return objects{}, err
	}
	var pack io.Reader = resp
	switch {
	case req.Capabilities.Supports(capability.Sideband64k):
		pack = sideband.NewDemuxer(sideband.Sideband64k, resp)
	case req.Capabilities.Supports(capability.Sideband):
		pack = sideband.NewDemuxer(sideband.Sideband, resp)
	}
	return readPack(ctx, pack, maxPackSize)
}
