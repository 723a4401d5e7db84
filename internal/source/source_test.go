package source

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/ecsreconciler/ecsreconciler/internal/testing/gittest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type files = map[string]string

// unreadable stands for a File with Err.
const unreadable = "<unreadable>"

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t testing.TB, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

func newGit(t testing.TB, opts GitOptions) *Git {
	t.Helper()
	g, err := NewGit(opts)
	must(t, err)
	return g
}

func wantFiles(t *testing.T, s Source, want files) Snapshot {
	t.Helper()
	snapshot, err := s.Fetch(t.Context())
	must(t, err)
	got := files{}
	for i, f := range snapshot.Files {
		if i > 0 && snapshot.Files[i-1].Name >= f.Name {
			t.Errorf("%s comes before %s", snapshot.Files[i-1].Name, f.Name)
		}
		got[f.Name] = string(f.Data)
		if f.Err != nil {
			got[f.Name] = unreadable
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("files (-want +got):\n%s", diff)
	}
	return snapshot
}

func wantFailure(t *testing.T, s Source, phrases ...string) string {
	t.Helper()
	_, err := s.Fetch(t.Context())
	if err == nil {
		t.Fatalf("Fetch succeeded, want an error with %q", phrases)
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			t.Errorf("error %q lacks %q", err, phrase)
		}
	}
	if strings.ContainsAny(err.Error(), "\n\r\x1b") {
		t.Errorf("error %q is not one plain line", err)
	}
	return err.Error()
}

func TestBothSourcesChooseTheSameFiles(t *testing.T) {
	tests := []struct {
		name, root         string
		files, links, want files
	}{
		{
			name: "extensions and dot names", root: ".",
			files: files{"a.yaml": "a", "a/b.YML": "b", "a-b.Yaml": "", "d.yaml/e.yml": "e", "f.json": "f", "yaml": "y", "a.yaml~": "", ".g.yaml": "g", ".github/h.yml": "h"},
			links: files{".#a.yaml": "user@host.123"},
			want:  files{"a.yaml": "a", "a/b.YML": "b", "a-b.Yaml": "", "d.yaml/e.yml": "e"},
		},
		{name: "dot folder as root", root: "./.ecs/", files: files{".ecs/a.yaml": "a", "b.yaml": "b"}, want: files{".ecs/a.yaml": "a"}},
		{name: "one file", root: "s/.spec.txt", files: files{"s/.spec.txt": "a", "s/b.yaml": "b"}, want: files{"s/.spec.txt": "a"}},
		{name: "no specs", root: "s", files: files{"s/README": ""}, want: files{}},
		{name: "equal content", root: ".", files: files{"a.yaml": "x", "b.yaml": "x"}, want: files{"a.yaml": "x", "b.yaml": "x"}},
		{name: "linked root", root: "now", files: files{"v2/a.yaml": "a"}, links: files{"now": "v2"}, want: files{"now/a.yaml": "a"}},
		{
			name: "links out of the root", root: "prod",
			files: files{"common/a.yaml": "a", "b.txt": "b"},
			links: files{"prod/common": "../common", "prod/b.yaml": "../b.txt", "prod/b.md": "../b.txt"},
			want:  files{"prod/common/a.yaml": "a", "prod/b.yaml": "b"},
		},
		{
			name: "reached twice", root: ".",
			files: files{"z/z.yaml": "z"},
			links: files{"a.yaml": "z/z.yaml", "b": "z", "z/up": "..", "z/self": "."},
			want:  files{"z/z.yaml": "z"},
		},
		{
			name: "parent of a link", root: "s",
			files: files{"x/y/keep": "", "x/a.txt": "right", "a.txt": "wrong"},
			links: files{"y": "x/y", "s/a.yaml": "../y/../a.txt"},
			want:  files{"s/a.yaml": "right"},
		},
		{
			name: "broken links", root: ".",
			files: files{"ok.yaml": "ok"},
			links: files{"gone.yaml": "nowhere", "loop.yaml": "loop.yaml", "through.yaml": "ok.yaml/x", "result": "nowhere"},
			want:  files{"ok.yaml": "ok", "gone.yaml": unreadable, "loop.yaml": unreadable, "through.yaml": unreadable},
		},
		{
			name: "ConfigMap", root: "m",
			files: files{"m/..2026_01/a.yaml": "a", "m/..2026_01/sub/b.yaml": "b"},
			links: files{"m/..data": "..2026_01", "m/a.yaml": "..data/a.yaml", "m/sub": "..data/sub"},
			want:  files{"m/a.yaml": "a", "m/sub/b.yaml": "b"},
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			repo := gittest.New(t)
			for name, target := range tt.links {
				repo.Symlink(name, target)
			}
			repo.Commit(tt.files)
			t.Chdir(repo.Dir)
			wantFiles(t, NewFolder(tt.root), tt.want)
			wantFiles(t, newGit(t, GitOptions{URL: repo.Bare, Path: tt.root}), tt.want)
		})
	}
}
