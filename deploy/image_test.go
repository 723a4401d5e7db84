//go:build integration

package deploy

import (
	"crypto/x509"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
)

const (
	builderImage = "localhost/builder"
	caBundle     = "/etc/ssl/certs/ca-certificates.crt"
)

// TestImage builds the real Dockerfile with no container engine, registry or network.
func TestImage(t *testing.T) {
	b := newBuildah(t)
	mounts := b.assembleBuilder(t)

	for _, arch := range []string{"amd64", "arm64"} {
		t.Run(arch, func(t *testing.T) {
			image := "localhost/ecsreconciler:" + arch
			b.run(t, slices.Concat([]string{"bud"}, mounts, []string{
				"--pull-never", "--format=docker", "--platform=linux/" + arch, "--tag=" + image,
				"--build-arg=BUILDPLATFORM=linux/" + runtime.GOARCH, // Debian 12's buildah leaves it empty in FROM
				"--build-arg=BUILDER_IMAGE=" + builderImage, "--build-arg=VERSION=" + testVersion, "..",
			})...)
			checkConfig(t, b.run(t, "inspect", "--type=image", image), arch)

			container := b.run(t, "from", "--pull-never", "--platform=linux/"+arch, image)
			root := b.run(t, "mount", container)
			checkFiles(t, root)
			checkStatic(t, filepath.Join(root, "ecsreconciler"), "linux_"+arch)

			if arch == runtime.GOARCH {
				command := []string{"run"}
				for _, variable := range noAWS() {
					command = append(command, "--env="+variable)
				}
				command = append(command, container, "/ecsreconciler")
				checkVersion(t, b.run(t, append(command, "version")...))
				checkDemo(t, b.run(t, append(command, "demo")...))
			}
		})
	}
}

func checkConfig(t *testing.T, inspection, arch string) {
	t.Helper()
	var image struct {
		Docker struct {
			Architecture string
			Config       struct {
				User                 string
				Env, Entrypoint, Cmd []string
				Healthcheck          struct{ Test []string }
			}
		}
	}
	must(t, json.Unmarshal([]byte(inspection), &image))
	config := image.Docker.Config
	equal(t, "architecture", image.Docker.Architecture, arch)
	equal(t, "user", config.User, "65532:65532")
	equal(t, "command", slices.Concat(config.Entrypoint, config.Cmd), []string{"/ecsreconciler", "run"})
	equal(t, "health check", config.Healthcheck.Test, []string{"CMD", "/ecsreconciler", "healthcheck"})
	if !slices.Contains(config.Env, "ECSRECONCILER_LISTEN=:8080") {
		t.Errorf("the image doesn't listen on all addresses: %v", config.Env)
	}
}

// checkFiles checks that the image has no shell, nor anything else, and nowhere for its user to write.
func checkFiles(t *testing.T, root string) {
	t.Helper()
	var files []string
	must(t, fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if info.Mode().Perm()&0o002 != 0 {
			t.Errorf("anyone can write to /%s", path)
		}
		if !entry.IsDir() {
			files = append(files, "/"+path)
		}
		return nil
	}))
	equal(t, "files", files, []string{"/ecsreconciler", caBundle})
	if !x509.NewCertPool().AppendCertsFromPEM(readFile(t, filepath.Join(root, caBundle))) {
		t.Error("the image has no CA certificates")
	}
}

// buildah keeps its images in a folder of the test's own.
type buildah struct{ store string }

func newBuildah(t *testing.T) buildah {
	t.Helper()
	// Not t.TempDir, whose mode would keep the image's user out.
	store, err := os.MkdirTemp("", "buildah")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(store)) })
	must(t, os.Chmod(store, 0o755))
	return buildah{store}
}

func (b buildah) run(t *testing.T, args ...string) string {
	t.Helper()
	w := workspace{env: []string{"BUILDAH_ISOLATION=chroot", "TMPDIR=" + b.store}}
	global := []string{"--storage-driver=vfs", "--root=" + filepath.Join(b.store, "root"), "--runroot=" + filepath.Join(b.store, "run")}
	return w.run(t, "buildah", append(global, args...)...)
}

// assembleBuilder makes a builder image from the host's shell and certificates, and
// returns the flags that mount the host's Go into it. The caches are the host's too,
// so that this test and make dist compile each package once between them.
func (b buildah) assembleBuilder(t *testing.T) []string {
	t.Helper()
	host := workspace{dir: ".."}
	host.run(t, "go", "list", "-deps", "./cmd/ecsreconciler") // fills the module cache

	container := b.run(t, "from", "scratch")
	root := b.run(t, "mount", container)
	libraries := regexp.MustCompile(`/\S+`).FindAllString(host.run(t, "ldd", "/bin/sh"), -1)
	for _, file := range append(libraries, "/bin/sh", caBundle) {
		must(t, os.MkdirAll(filepath.Join(root, filepath.Dir(file)), 0o755))
		info, err := os.Stat(file)
		must(t, err)
		must(t, os.WriteFile(filepath.Join(root, file), readFile(t, file), info.Mode().Perm()))
	}
	must(t, os.Mkdir(filepath.Join(root, "tmp"), 0o755))

	config := []string{"config", "--env=PATH=/host/goroot/bin:/bin", "--env=GOPROXY=off", "--env=GOTOOLCHAIN=local"}
	var mounts []string
	for name, access := range map[string]string{"GOROOT": "ro", "GOMODCACHE": "ro", "GOCACHE": "rw"} {
		path := "/host/" + strings.ToLower(name)
		config = append(config, "--env="+name+"="+path)
		mounts = append(mounts, "--volume="+host.run(t, "go", "env", name)+":"+path+":"+access)
	}
	b.run(t, append(config, container)...)
	b.run(t, "commit", "--rm", container, builderImage)
	return mounts
}
