package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/ecsreconciler/ecsreconciler/internal/testing/gittest"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

const token = "s3cret/t0ken+value"

func sshOptions(s *gittest.SSHServer) GitOptions {
	return GitOptions{URL: s.URL, SSHKey: s.Key, KnownHosts: s.KnownHosts}
}

func refuseFilter(r *gittest.Repo) {
	r.Git("-C", r.Bare, "config", "uploadpack.allowFilter", "true")
	r.Git("-C", r.Bare, "config", "uploadpackfilter.blob:limit.allow", "false")
}

// eachTransport runs a test on a new repository for each way to reach one.
func eachTransport(t *testing.T, test func(*testing.T, *gittest.Repo, func(ref, path string) *Git)) {
	for name, serve := range map[string]func(*gittest.Repo) GitOptions{
		"bare":      func(r *gittest.Repo) GitOptions { return GitOptions{URL: "file://" + r.Bare} },
		"work tree": func(r *gittest.Repo) GitOptions { return GitOptions{URL: r.Dir} },
		"ssh":       func(r *gittest.Repo) GitOptions { return sshOptions(r.ServeSSH()) },
		"https": func(r *gittest.Repo) GitOptions {
			s := r.ServeHTTPS(token)
			return GitOptions{URL: s.URL, Token: token, CAFile: s.CAFile}
		},
		"http like a big host": func(r *gittest.Repo) GitOptions {
			r.Git("-C", r.Bare, "config", "uploadpack.allowFilter", "true")
			r.Git("-C", r.Bare, "config", "uploadpack.allowAnySHA1InWant", "true")
			return GitOptions{URL: r.ServeHTTP("").URL}
		},
		"http that refuses our filter": func(r *gittest.Repo) GitOptions {
			refuseFilter(r)
			return GitOptions{URL: r.ServeHTTP("").URL}
		},
		"ssh that refuses our filter": func(r *gittest.Repo) GitOptions {
			refuseFilter(r)
			return sshOptions(r.ServeSSH())
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := gittest.New(t)
			opts := serve(repo)
			test(t, repo, func(ref, path string) *Git {
				opts.Ref, opts.Path = ref, path
				return newGit(t, opts)
			})
		})
	}
}

func wantCommit(t *testing.T, g *Git, id string, want files) Snapshot {
	t.Helper()
	snapshot := wantFiles(t, g, want)
	if snapshot.Revision != id {
		t.Errorf("%s is at %s, want %s", g, snapshot.Revision, id)
	}
	return snapshot
}

func TestGitFollowsABranch(t *testing.T) {
	eachTransport(t, func(t *testing.T, repo *gittest.Repo, open func(ref, path string) *Git) {
		g := open("", "/specs/")
		wantFailure(t, g, "no commits")
		id := repo.Commit(files{"other.yaml": "o"})
		wantFailure(t, g, `"specs"`, id, "--specs")

		want := files{"specs/a.yaml": "a", "specs/b.yaml": "1"}
		first := wantCommit(t, g, repo.Commit(want), want)
		want["specs/b.yaml"] = "2"
		wantCommit(t, g, repo.Commit(want), want)
		want["specs/b.yaml"] = "3"
		wantCommit(t, g, repo.ForcePush(want), want)

		repo.Git("rm", "specs/b.yaml")
		id = repo.Commit(nil)
		write(t, repo.Dir, "specs/uncommitted.yaml", "u")
		last := wantCommit(t, g, id, files{"specs/a.yaml": "a"})
		if &first.Files[0].Data[0] != &last.Files[0].Data[0] {
			t.Error("the unchanged file was copied")
		}
		if len(g.blobs) != 1 {
			t.Errorf("%d blobs are kept for one file", len(g.blobs))
		}
	})
}

func TestGitRefs(t *testing.T) {
	eachTransport(t, func(t *testing.T, repo *gittest.Repo, open func(ref, path string) *Git) {
		var ids []string
		for i := range 3 {
			ids = append(ids, repo.Commit(files{"a.yaml": fmt.Sprint(i)}))
		}
		repo.Git("branch", "release/1", ids[1])
		repo.Git("tag", "light", ids[1])
		repo.Git("tag", "-am", "v1", "v1", ids[1])
		repo.Git("tag", "-am", "nested", "nested", "v1")
		repo.Git("tag", "main", ids[1])
		repo.Git("tag", "tree", ids[1]+"^{tree}")
		repo.Push()
		for ref, i := range map[string]int{
			"": 2, "HEAD": 2, "main": 2, "refs/tags/main": 1, "release/1": 1, "light": 1, "v1": 1, "nested": 1,
			ids[0]: 0, strings.ToUpper(ids[2]): 2,
		} {
			wantCommit(t, open(ref, ""), ids[i], files{"a.yaml": fmt.Sprint(i)})
		}
		for _, ref := range []string{"absent", "release", "tree", ids[0][:8], strings.Repeat("1", 40), strings.Repeat("0", 40)} {
			wantFailure(t, open(ref, ""), "--git-ref")
		}
	})
}

func TestGitReadsPacksWithDeltasAndLargeFiles(t *testing.T) {
	eachTransport(t, func(t *testing.T, repo *gittest.Repo, open func(ref, path string) *Git) {
		want := files{"limit.yaml": strings.Repeat("x", spec.MaxFileSize)}
		for i := range 20 {
			want[fmt.Sprint(i, ".yaml")] = strings.Repeat("shared: text\n", 100+i*100) + fmt.Sprint(i)
		}
		write(t, repo.Dir, "big.yaml", want["limit.yaml"]+"x")
		id := repo.Commit(want)
		repo.Git("-C", repo.Bare, "repack", "-ad")
		want["big.yaml"] = unreadable
		snapshot := wantCommit(t, open("", ""), id, want)
		if err := snapshot.Files[20].Err; !errors.Is(err, errTooLarge) {
			t.Errorf("got %v", err)
		}
	})
}

func TestGitStaysInsideTheRepository(t *testing.T) {
	repo := gittest.New(t)
	outside := write(t, filepath.Dir(repo.Dir), "outside.yaml", "private")
	repo.Symlink("s/absolute.yaml", outside)
	repo.Symlink("s/relative.yaml", "../../outside.yaml")
	repo.Symlink("s/rooted.yaml", "/top.yaml")
	repo.Symlink("s/clamped.yaml", "../../top.yaml")
	repo.Symlink("s/folder", "../..")
	repo.Symlink("s/in-module.yaml", "module/a.yaml")
	must(t, os.Mkdir(filepath.Join(repo.Dir, "s/module"), 0o755))
	repo.Git("update-index", "--add", "--cacheinfo", "160000,"+strings.Repeat("1", 40)+",s/module")
	repo.Commit(files{"top.yaml": "top"})

	wantFiles(t, newGit(t, GitOptions{URL: repo.Dir, Path: "s"}), files{
		"s/absolute.yaml": unreadable, "s/relative.yaml": unreadable, "s/rooted.yaml": unreadable,
		"s/clamped.yaml": unreadable, "s/in-module.yaml": unreadable,
	})
	wantFailure(t, newGit(t, GitOptions{URL: repo.Dir, Path: "s/folder"}), "out of the repository")
	wantFailure(t, newGit(t, GitOptions{URL: repo.Dir, Path: "s/module"}), "submodule")
}

func TestGitDownloadsOnlyWhatMoved(t *testing.T) {
	repo := gittest.New(t)
	want := files{"a.yaml": "a"}
	id := repo.Commit(want)
	repo.Git("tag", "-am", "v1", "v1")
	repo.Push()
	server := repo.ServeHTTP("")
	for _, tt := range []struct {
		ref, path string
		requests  int
	}{{"main", "", 4}, {"v1", "", 4}, {id, "", 2}, {"main", "absent", 4}} {
		requests, fetches := server.Requests(), server.Fetches()
		g := newGit(t, GitOptions{URL: server.URL, Ref: tt.ref, Path: tt.path})
		for range 3 {
			if tt.path == "" {
				wantCommit(t, g, id, want)
			} else {
				wantFailure(t, g, "absent")
			}
		}
		if r, f := server.Requests()-requests, server.Fetches()-fetches; r != tt.requests || f != 1 {
			t.Errorf("%s: %d requests and %d downloads, want %d and 1", g, r, f, tt.requests)
		}
	}
}

func TestGitLeavesHistoryAndLargeFilesOnTheServer(t *testing.T) {
	repo := gittest.New(t)
	old := repo.Commit(files{"a.yaml": "old"})
	tip := repo.Commit(files{"a.yaml": "new", "big.bin": strings.Repeat("x", spec.MaxFileSize+1)})
	repo.Git("-C", repo.Bare, "config", "uploadpack.allowFilter", "true")
	r, err := newGit(t, GitOptions{URL: repo.ServeHTTP("").URL}).open(t.Context(), new(redactor))
	must(t, err)
	defer r.close()
	objs, err := r.fetch(t.Context(), plumbing.NewHash(tip))
	must(t, err)
	for rev, want := range map[string]bool{tip + ":a.yaml": true, old: false, old + ":a.yaml": false, tip + ":big.bin": false} {
		if _, err := objs.get(plumbing.NewHash(repo.Git("rev-parse", rev))); (err == nil) != want {
			t.Errorf("%s: got %v, want present = %t", rev, err, want)
		}
	}
}

func TestGitReadsAServerThatAnswersAFilterWithAnHTTPError(t *testing.T) {
	repo := gittest.New(t)
	want := files{"a.yaml": "a"}
	tip := repo.Commit(want)
	repo.Git("-C", repo.Bare, "config", "uploadpack.allowFilter", "true")
	backend := repo.ServeHTTP("")
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		if req.Body = io.NopCloser(bytes.NewReader(body)); bytes.Contains(body, []byte("blob:limit")) {
			http.Error(w, "unexpected filter", http.StatusBadRequest)
			return
		}
		backend.ServeHTTP(w, req)
	}))
	defer front.Close()
	wantCommit(t, newGit(t, GitOptions{URL: front.URL + "/" + filepath.Base(repo.Bare)}), tip, want)
}

func TestMemoryAndDiskDoNotGrowWithUptime(t *testing.T) {
	const commits, size = 12, 1 << 20
	repo := gittest.New(t)
	g := newGit(t, GitOptions{URL: repo.ServeHTTP("").URL})
	disk := t.TempDir()
	t.Setenv("TMPDIR", disk)
	t.Setenv("HOME", disk)
	t.Chdir(disk)

	noise, content := rand.NewChaCha8([32]byte{}), make([]byte, size)
	heapAfter := func(commits int) int64 {
		for range commits {
			_, _ = noise.Read(content)
			want := files{"a.yaml": string(content)}
			wantCommit(t, g, repo.Commit(want), want)
		}
		runtime.GC()
		runtime.GC() // Pools take two.
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		runtime.KeepAlive(g)
		return int64(stats.HeapAlloc)
	}
	before := heapAfter(2)
	if growth := heapAfter(commits) - before; growth > commits*size/4 {
		t.Errorf("%d commits of %d bytes left %d more bytes in use", commits, size, growth)
	}
	if written, err := os.ReadDir(disk); err != nil || len(written) > 0 {
		t.Errorf("on disk: %v, %v", written, err)
	}
}

func TestOversizedPackIsRefused(t *testing.T) {
	_, err := readPack(t.Context(), rand.NewChaCha8([32]byte{}), 1<<20)
	if !errors.As(err, new(commitError)) || !strings.Contains(err.Error(), "exceeds 1 MiB") {
		t.Errorf("got %v", err)
	}
	if _, err := readPack(t.Context(), bytes.NewReader(nil), 1<<20); err == nil {
		t.Error("an empty download passed for a pack")
	}
}

func TestLocalRepositories(t *testing.T) {
	repo := gittest.New(t)
	want := files{"s/link/a.yaml": "a"}
	repo.Symlink("s/link", "../common")
	id := repo.Commit(files{"common/a.yaml": "a"})
	linked, shared := filepath.Join(t.TempDir(), "linked"), filepath.Join(t.TempDir(), "shared@2")
	repo.Git("worktree", "add", "--detach", linked)
	repo.Git("clone", "--shared", repo.Bare, shared)
	repo.Git("-C", shared, "sparse-checkout", "set", "other")
	link := repo.Git("rev-parse", "HEAD:s/link")
	sha256 := t.TempDir()
	repo.Git("init", "--object-format=sha256", sha256)

	t.Setenv("PATH", "") // There is no git in the image.
	t.Chdir(repo.Dir)
	for _, url := range []string{".", "../repo.git", ".git", linked, shared} {
		wantCommit(t, newGit(t, GitOptions{URL: url, Path: "s"}), id, want)
	}
	wantFailure(t, newGit(t, GitOptions{URL: t.TempDir()}), "--git-url")
	wantFailure(t, newGit(t, GitOptions{URL: sha256}), "sha256 format is not supported")

	// A lost object must not make the specs behind it look removed.
	must(t, os.Remove(filepath.Join(".git/objects", link[:2], link[2:])))
	wantFailure(t, newGit(t, GitOptions{URL: ".", Path: "s"}), link, "git fsck")
}
