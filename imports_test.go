// Package ecsreconciler_test holds the rules that are about the whole repository.
package ecsreconciler_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/ecsreconciler/ecsreconciler/"

// layers are in the order in which imports may run. A package is in the last that it is under.
var layers = []string{"cmd", "internal", "examples", "pkg/reconcile", "pkg/spec", "pkg/taskdef", "pkg/internal", "internal/yamldoc"}

// testOnly packages must stay out of the binary.
var testOnly = []string{"internal/testing/gen", "internal/testing/gittest", "internal/testing/mototest"}

func under(pkg, prefix string) bool { return pkg == prefix || strings.HasPrefix(pkg, prefix+"/") }

func layerOf(pkg string) int {
	for i, layer := range slices.Backward(layers) {
		if under(pkg, layer) {
			return i
		}
	}
	return -1
}

// files returns the repository's files whose names end in a suffix.
func files(t *testing.T, suffix string) []string {
	var names []string
	err := filepath.WalkDir(".", func(name string, d fs.DirEntry, err error) error {
		switch {
		case err == nil && d.IsDir() && (d.Name() == ".git" || d.Name() == "testdata"):
			return fs.SkipDir
		case err == nil && strings.HasSuffix(name, suffix):
			names = append(names, filepath.ToSlash(name))
		}
		return err
	})
	if err != nil || len(names) == 0 {
		t.Fatalf("found %d files that end in %s: %v", len(names), suffix, err)
	}
	return names
}

func TestImportsRunOneWay(t *testing.T) {
	documented := map[string]bool{}
	for _, name := range files(t, ".go") {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly|parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		pkg := path.Dir(name)
		documented[pkg] = documented[pkg] || file.Doc != nil
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			if problem := objection(pkg, imported); problem != "" {
				t.Errorf("%s imports %s: %s", name, imported, problem)
			}
		}
	}
	for pkg, ok := range documented {
		if !ok {
			t.Errorf("%s has no doc comment", pkg)
		}
	}
}

func objection(pkg, imported string) string {
	ours, isOurs := strings.CutPrefix(imported, module)
	switch {
	case isOurs && layerOf(ours) < layerOf(pkg):
		return "imports run from cmd through internal and pkg/reconcile to pkg/spec and pkg/taskdef"
	case isOurs && slices.Contains(testOnly, ours) && !slices.Contains(testOnly, pkg):
		return "that is for tests"
	case isOurs && pkg == "internal/ecssim":
		return "the simulator shares no code with what it checks"
	case imported == "github.com/aws/aws-sdk-go-v2/config" && pkg != "internal/aws/awscall":
		return "only internal/aws/awsecs connects to AWS"
	case under(pkg, "pkg") && slices.Contains([]string{"os", "net", "net/http"}, imported):
		return "pkg does its I/O through interfaces"
	}
	return ""
}
