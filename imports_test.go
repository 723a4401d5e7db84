// Package ecsreconciler_test holds the rules that are about the whole repository.
package ecsreconciler_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/ecsreconciler/ecsreconciler/"

// testSupport are the folders whose Go code is no part of the product.
var testSupport = []string{"internal/testing", "test", "tools", "deploy"}

var layerRow = regexp.MustCompile("(?m)^\\| (\\d+) \\| `([\\w/]+)` \\|")

// documentedLayers returns the layer of each package, as docs/architecture.md has it.
func documentedLayers(t *testing.T) map[string]int {
	layers := map[string]int{}
	for _, row := range layerRow.FindAllStringSubmatch(prose(t, "docs/architecture.md"), -1) {
		layers[row[2]], _ = strconv.Atoi(row[1])
	}
	return layers
}

func under(pkg string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(pkg+"/", folder+"/") })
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
	layers, documented := documentedLayers(t), map[string]bool{}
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
			if problem := objection(layers, pkg, imported); problem != "" {
				t.Errorf("%s imports %s: %s", name, imported, problem)
			}
		}
	}
	for pkg, ok := range documented {
		if !ok {
			t.Errorf("%s has no doc comment", pkg)
		}
		if layers[pkg] == 0 && !under(pkg, testSupport...) {
			t.Errorf("docs/architecture.md gives %s no layer", pkg)
		}
	}
	for pkg := range layers {
		if _, exists := documented[pkg]; !exists {
			t.Errorf("docs/architecture.md names %s, which does not exist", pkg)
		}
	}
}

// objection returns why a package must not have an import, or "".
func objection(layers map[string]int, pkg, imported string) string {
	ours, isOurs := strings.CutPrefix(imported, module)
	isSDK := strings.HasPrefix(imported, "github.com/aws/")
	switch {
	case under(pkg, testSupport...):
		return ""
	case isOurs && under(ours, testSupport...):
		return "that is for tests"
	case isOurs && layers[ours] <= layers[pkg]:
		return "a package imports only those of later layers; see docs/architecture.md"
	case isOurs && pkg == "internal/ecssim":
		return "the simulator shares no code with what it checks"
	case ours == "internal/ecssim" && pkg != "internal/demo":
		return "only the demo runs the simulator"
	case (isOurs || isSDK) && pkg == "pkg/internal/loop":
		return "the loop knows nothing of ECS"
	case ours == "pkg/internal/loop" && pkg != "pkg/reconcile":
		return "a pass holds no pointer to the loop"
	case imported == "github.com/aws/aws-sdk-go-v2/config" && pkg != "internal/aws/awscall":
		return "only internal/aws/awscall connects to AWS"
	case under(pkg, "pkg") && slices.Contains([]string{"os", "net", "net/http"}, imported):
		return "pkg does its I/O through interfaces"
	case under(pkg, "pkg") && isOurs && under(ours, "internal") && layers[ours] < layers["internal/yamldoc"]:
		return "of internal, pkg uses only the last layers, which know nothing of the rest"
	}
	return ""
}
