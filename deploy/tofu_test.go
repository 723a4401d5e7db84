//go:build integration

package deploy

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// newTofu returns an initialized workspace with config in it, and the module where docs/deploy.md puts it.
func newTofu(t *testing.T, config []byte, env []string) workspace {
	t.Helper()
	dir := t.TempDir()
	copyDir(t, filepath.Join(dir, "modules", "ecsreconciler"), "terraform")
	must(t, os.WriteFile(filepath.Join(dir, "main.tf"), config, 0o600))

	settings := filepath.Join(dir, "tofurc")
	mirror := fmt.Sprintf("provider_installation {\n  filesystem_mirror { path = %q }\n}\n", providerMirror(t))
	must(t, os.WriteFile(settings, []byte(mirror), 0o600))

	w := workspace{dir: dir, env: append([]string{"TF_CLI_CONFIG_FILE=" + settings, "TF_CLI_ARGS=-no-color", "TF_INPUT=0"}, env...)}
	w.run(t, "tofu", "init")
	return w
}

// providerMirror returns a filesystem mirror that holds the AWS provider found in
// $TOFU_PLUGIN_DIR, or else where conda-forge installs it, beside tofu.
func providerMirror(t *testing.T) string {
	t.Helper()
	tofu, err := exec.LookPath("tofu")
	must(t, err)
	plugins := os.Getenv("TOFU_PLUGIN_DIR")
	if plugins == "" {
		tofu, err = filepath.EvalSymlinks(tofu)
		must(t, err)
		plugins = filepath.Join(filepath.Dir(tofu), "..", "plugins")
	}
	platform := runtime.GOOS + "_" + runtime.GOARCH
	found, err := filepath.Glob(filepath.Join(plugins, "*", "hashicorp", "aws", "*", platform))
	must(t, err)
	if len(found) == 0 {
		t.Fatalf("no AWS provider in %s: install conda-forge's terraform-provider-aws beside tofu, or set TOFU_PLUGIN_DIR", plugins)
	}
	provider := found[len(found)-1]

	// conda-forge files the provider under Terraform's registry; OpenTofu looks under its own.
	mirror := t.TempDir()
	version := filepath.Join(mirror, "registry.opentofu.org", "hashicorp", "aws", filepath.Base(filepath.Dir(provider)))
	must(t, os.MkdirAll(version, 0o755))
	must(t, os.Symlink(provider, filepath.Join(version, platform)))
	return mirror
}

// A state holds each resource's attributes, as read back from the server, by address.
type state map[string]json.RawMessage

// apply applies the configuration with the given arguments and returns the new state.
func apply(t *testing.T, tofu workspace, args ...string) state {
	t.Helper()
	tofu.run(t, "tofu", append([]string{"apply", "-auto-approve"}, args...)...)

	var file struct {
		Resources []struct {
			Module, Mode, Type, Name string
			Instances                []struct {
				Key        json.RawMessage `json:"index_key"`
				Attributes json.RawMessage
			}
		}
	}
	must(t, json.Unmarshal(readFile(t, filepath.Join(tofu.dir, "terraform.tfstate")), &file))
	s := state{}
	for _, r := range file.Resources {
		for _, instance := range r.Instances {
			address := r.Module + "." + r.Type + "." + r.Name
			if instance.Key != nil {
				address += "[" + string(instance.Key) + "]"
			}
			if r.Mode == "managed" {
				s[address] = instance.Attributes
			}
		}
	}
	return s
}

func attributes[T any](t *testing.T, s state, address string) T {
	t.Helper()
	raw, ok := s[address]
	if !ok {
		t.Fatalf("%s was not created", address)
	}
	var v T
	must(t, json.Unmarshal(raw, &v))
	return v
}

// grants returns the resources on which a module's role may take each action.
func (s state) grants(t *testing.T, module, role string) map[string][]string {
	t.Helper()
	address := "module." + module + ".aws_iam_role_policy." + role + "[0]"
	return parsePolicy(t, attributes[struct{ Policy string }](t, s, address).Policy).grants()
}
