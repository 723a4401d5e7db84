package source

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

func TestFolderSeesEveryEditAndSharesTheRest(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "s", "a.yaml", "a")
	info, err := os.Stat(write(t, "s", "b.yaml", "1"))
	must(t, err)
	f := NewFolder("s")
	first := wantFiles(t, f, files{"s/a.yaml": "a", "s/b.yaml": "1"})

	must(t, os.Chtimes(write(t, "s", "b.yaml", "2"), info.ModTime(), info.ModTime()))
	edited := wantFiles(t, f, files{"s/a.yaml": "a", "s/b.yaml": "2"})
	if &first.Files[0].Data[0] != &edited.Files[0].Data[0] {
		t.Error("the unchanged file was copied")
	}
	if string(first.Files[1].Data) != "1" {
		t.Error("the earlier snapshot was overwritten")
	}

	must(t, os.Rename("s/b.yaml", "s/c.yaml"))
	renamed := wantFiles(t, f, files{"s/a.yaml": "a", "s/c.yaml": "2"})
	must(t, os.Rename("s", "moved"))
	moved := wantFiles(t, NewFolder("moved"), files{"moved/a.yaml": "a", "moved/c.yaml": "2"})
	if first.Revision == edited.Revision || edited.Revision == renamed.Revision || renamed.Revision != moved.Revision {
		t.Errorf("revisions: first %s, edited %s, renamed %s, moved %s", first.Revision, edited.Revision, renamed.Revision, moved.Revision)
	}
	wantFailure(t, f, `"s"`, "--specs")
}

func TestFolderDoesNotWaitOnAFIFO(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, syscall.Mkfifo("pipe.yaml", 0o644))
	wantFiles(t, NewFolder("."), files{"pipe.yaml": unreadable})
	wantFiles(t, NewFolder("pipe.yaml"), files{"pipe.yaml": unreadable})
	// As if it had been a regular file when it was listed.
	if err := new(Folder).read(node{path: "pipe.yaml"}); !errors.Is(err, errNotRegular) {
		t.Errorf("got %v", err)
	}
}

func TestFolderStopsReadingPastTheLimit(t *testing.T) {
	path := write(t, t.TempDir(), "big.yaml", "")
	must(t, os.Truncate(path, 3*spec.MaxFileSize))
	snapshot, err := NewFolder(path).Fetch(t.Context())
	must(t, err)
	if n := len(snapshot.Files[0].Data); n != spec.MaxFileSize+1 {
		t.Errorf("read %d bytes", n)
	}
}

func TestFolderWithoutPermission(t *testing.T) {
	if os.Getuid() == 0 {
		t.Skip("root may read everything")
	}
	t.Chdir(t.TempDir())
	must(t, os.Chmod(write(t, "s", "a.yaml", "a"), 0))
	write(t, "s", "sub/deep/b.yaml", "b")
	must(t, os.Mkdir("linked", 0o755))
	must(t, os.Symlink("../s/sub/deep", "linked/deep"))
	wantFiles(t, NewFolder("s"), files{"s/a.yaml": unreadable, "s/sub/deep/b.yaml": "b"})

	must(t, os.Chmod("s/sub", 0))
	defer func() { must(t, os.Chmod("s/sub", 0o755)) }()
	wantFailure(t, NewFolder("s"), "s/sub", "permission denied")
	wantFailure(t, NewFolder("linked"), "deep", "permission denied")
}

func TestFolderHonoursContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := NewFolder(t.TempDir()).Fetch(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkFolderUnchanged(b *testing.B) {
	dir := b.TempDir()
	for i := range 5000 {
		write(b, dir, filepath.Join(fmt.Sprint(i%50), fmt.Sprint(i, ".yaml")), strings.Repeat("x", 3000))
	}
	f := NewFolder(dir)
	_, err := f.Fetch(b.Context())
	must(b, err)
	b.ReportAllocs()
	for b.Loop() {
		_, err := f.Fetch(b.Context())
		must(b, err)
	}
}
