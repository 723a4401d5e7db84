package reconcile_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

var codeRow = regexp.MustCompile("(?m)^\\| `([A-Z]\\w+)` \\| `(\\w+)` \\|")

// documentedCodes returns the state of each code, as docs/safety.md has it.
func documentedCodes(t *testing.T) map[reconcile.Code]reconcile.State {
	page, err := os.ReadFile("../../docs/safety.md")
	if err != nil {
		t.Fatal(err)
	}
	codes := map[reconcile.Code]reconcile.State{}
	for _, row := range codeRow.FindAllStringSubmatch(string(page), -1) {
		codes[reconcile.Code(row[1])] = reconcile.State(row[2])
	}
	return codes
}

// inspect calls visit for each node of the files that match a pattern, tests aside.
func inspect(t *testing.T, pattern string, visit func(ast.Node)) {
	names, _ := filepath.Glob(pattern)
	for _, name := range names {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			visit(node)
		}
	}
}

// constants returns the source of the value of each constant of a type, by name.
func constants(t *testing.T, pattern, typeName string) map[string]string {
	values := map[string]string{}
	inspect(t, pattern, func(node ast.Node) {
		if v, ok := node.(*ast.ValueSpec); ok && v.Type != nil && types.ExprString(v.Type) == typeName {
			values[v.Names[0].Name] = types.ExprString(v.Values[0])
		}
	})
	return values
}

func TestEveryCodeIsExportedAndDocumented(t *testing.T) {
	exported, states := map[string]string{}, map[reconcile.Code]reconcile.State{}
	for name, value := range constants(t, "../internal/status/*.go", "Code") {
		if value != `"`+name+`"` {
			t.Errorf("the code %s has the value %s", name, value)
		}
		exported["Code"+name], states[reconcile.Code(name)] = "status."+name, status.Verdict{Code: status.Code(name)}.State()
	}
	if diff := cmp.Diff(exported, constants(t, "*.go", "Code")); diff != "" {
		t.Errorf("codes (-defined +exported):\n%s", diff)
	}
	if diff := cmp.Diff(states, documentedCodes(t)); diff != "" || len(states) == 0 {
		t.Errorf("docs/safety.md (-defined +documented):\n%s", diff)
	}
}

// go doc shows an alias without its fields, so its comment has to list them.
func TestAliasesDocumentEveryField(t *testing.T) {
	aliases := map[string]reflect.Type{
		"Service": reflect.TypeFor[reconcile.Service](), "Deployment": reflect.TypeFor[reconcile.Deployment](),
		"Reference": reflect.TypeFor[reconcile.Reference](), "Revision": reflect.TypeFor[reconcile.Revision](),
		"Parameter": reflect.TypeFor[reconcile.Parameter](), "Record": reflect.TypeFor[reconcile.Record](), "Image": reflect.TypeFor[reconcile.Image](),
		"StoppedTask": reflect.TypeFor[reconcile.StoppedTask](), "StoppedContainer": reflect.TypeFor[reconcile.StoppedContainer](),
		"FailureEvent": reflect.TypeFor[reconcile.FailureEvent](),
		"Event":        reflect.TypeFor[reconcile.Event](), "EventDetails": reflect.TypeFor[reconcile.EventDetails](),
		"History": reflect.TypeFor[reconcile.History](), "HistoryEntry": reflect.TypeFor[reconcile.HistoryEntry](), "RollbackPlan": reflect.TypeFor[reconcile.RollbackPlan](),
		"Resource": reflect.TypeFor[reconcile.Resource](), "ResourceKind": reflect.TypeFor[reconcile.ResourceKind](), "Verification": reflect.TypeFor[reconcile.Verification](),
		"State": reflect.TypeFor[reconcile.State](), "Code": reflect.TypeFor[reconcile.Code](), "EventKind": reflect.TypeFor[reconcile.EventKind](),
		"DeploymentResult": reflect.TypeFor[reconcile.DeploymentResult](),
	}
	inspect(t, "*.go", func(node ast.Node) {
		decl, ok := node.(*ast.GenDecl)
		if !ok || decl.Tok != token.TYPE || !decl.Specs[0].(*ast.TypeSpec).Assign.IsValid() {
			return
		}
		name, doc := decl.Specs[0].(*ast.TypeSpec).Name.Name, decl.Doc.Text()
		alias := aliases[name]
		if delete(aliases, name); alias == nil {
			t.Fatalf("add the alias %s to this test", name)
		}
		for method := range reflect.PointerTo(alias).Methods() {
			if !strings.Contains(doc, "method "+method.Name) {
				t.Errorf("the comment on %s lacks its method %s, which is public", name, method.Name)
			}
		}
		if alias.Kind() != reflect.Struct {
			return
		}
		for field := range alias.Fields() {
			if !regexp.MustCompile(`(?m)^\t(\w+, )*` + field.Name + `\b`).MatchString(doc) {
				t.Errorf("the comment on %s lacks its field %s", name, field.Name)
			}
		}
	})
	if len(aliases) > 0 {
		t.Errorf("no alias was found for %v", aliases)
	}
}
