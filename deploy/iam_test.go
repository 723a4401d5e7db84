package deploy

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func TestPoliciesGrantExactlyWhatTheCodeCalls(t *testing.T) {
	calls := awsCalls(t, "ecs")
	for _, service := range []string{"ssm", "ecr", "secretsmanager", "iam", "logs", "events", "scheduler"} {
		maps.Copy(calls, awsCalls(t, service))
	}
	checks := []string{"check.go", "awsecr.go", "awssecretsmanager.go", "awsiam.go", "awslogs.go"}
	reads := []string{"read.go", "history.go", "tasks.go"}
	observe := slices.Concat(reads, checks, []string{"awsssm.go", "read_rules.go", "read_schedules.go"})
	updates, runs := []string{"update_rules.go", "update_schedules.go"}, []string{"run_task.go", "task_logs.go"}
	policyFiles := map[string][]string{
		"observe":  observe,
		"enforce":  slices.Concat(observe, updates, []string{"write.go", "create.go"}),
		"deploy":   slices.Concat(reads, runs, []string{"awsecr.go", "write.go"}),
		"operator": slices.Concat(observe, updates, runs, []string{"write.go", "create.go", "operator.go", "list_rules.go", "list_schedules.go"}),
	}
	// IAM cannot keep this to some families, and deploy can do without it.
	withheld := map[string][]string{"deploy": {"ecs:DeregisterTaskDefinition"}}
	// The runbooks have people make these calls themselves.
	byHand := map[string][]string{"operator": {"ecs:DescribeServiceDeployments", "ecs:StopServiceDeployment", "ecs:ContinueServiceDeployment", "logs:FilterLogEvents"}}

	unclaimed := maps.Clone(calls)
	for name, files := range policyFiles {
		granted := loadPolicy(t, name).grants()
		called := slices.Clone(byHand[name])
		for _, file := range files {
			delete(unclaimed, file)
			called = append(called, calls[file]...)
		}
		called = slices.DeleteFunc(called, func(action string) bool { return slices.Contains(withheld[name], action) })
		for _, action := range called {
			if granted[action] == nil {
				t.Errorf("the %s policy lacks %s, which the code calls", name, action)
			}
		}
		for action := range granted {
			// PassRole is not a call: ECS checks it during RegisterTaskDefinition and UpdateService.
			implied := action == "iam:PassRole" && slices.Contains(called, "ecs:RegisterTaskDefinition")
			if !implied && !slices.Contains(called, action) {
				t.Errorf("the %s policy grants %s, which none of %v calls", name, action, files)
			}
		}
	}
	for file, actions := range unclaimed {
		t.Errorf("%s calls %v but belongs to no policy: move the calls, or list the file here", file, actions)
	}
}

func TestPoliciesAreNarrow(t *testing.T) {
	// IAM has no resource type for these.
	unscoped := []string{"ecs:DescribeTaskDefinition", "ecs:DeregisterTaskDefinition", "ecs:ListServices", "ecs:ListTasks", "events:ListEventBuses", "events:ListRuleNamesByTarget", "scheduler:ListSchedules"}
	// A denial of these would hide that a name is mistyped.
	unscoped = append(unscoped, "ecr:DescribeImages", "ecr:DescribePullThroughCacheRules", "secretsmanager:DescribeSecret", "ssm:DescribeParameters", "iam:GetRole", "logs:DescribeLogGroups")
	// With any other, the daemon could lift a pause.
	records := []string{"ecsreconciler:rollback", "ecsreconciler:failed", "ecsreconciler:last-failure", "ecsreconciler:settings"}
	serviceTags := map[string][]string{
		"enforce ecs:TagResource":    records,
		"operator ecs:TagResource":   append([]string{"ecsreconciler:paused", "ecsreconciler:rollback-request"}, records...),
		"operator ecs:UntagResource": {"ecsreconciler:paused"},
	}
	granted := map[string][]string{}
	for _, name := range []string{"observe", "enforce", "deploy", "operator"} {
		for _, s := range loadPolicy(t, name).Statement {
			for _, action := range s.Action {
				if (slices.Contains(s.Resource, "*") || slices.Contains(s.Resource, "references")) != slices.Contains(unscoped, action) {
					t.Errorf("%s: %s is granted on %v", name, action, s.Resource)
				}
				if action == "iam:PassRole" && s.Condition["StringEquals"]["iam:PassedToService"] == nil {
					t.Errorf("%s: roles can be passed to any service", name)
				}
				if strings.HasSuffix(action, "agResource") && strings.HasPrefix(s.Resource[0], "services") {
					keys := s.Condition["ForAllValues:StringEquals"]["aws:TagKeys"]
					if len(keys) == 0 {
						t.Errorf("%s: %s is granted for every tag of a service", name, action)
					}
					granted[name+" "+action] = append(granted[name+" "+action], keys...)
				}
			}
		}
	}
	equal(t, "service tags that can be changed", granted, serviceTags, cmpopts.SortSlices(strings.Compare))
	equal(t, "what the daemon can tag", loadPolicy(t, "enforce").grants()["ecs:TagResource"], []string{"task_definitions", "services", "services_with_settings"})
}

// awsCalls returns, by file name, the IAM action of every call in the adapter for an AWS service.
func awsCalls(t *testing.T, service string) map[string][]string {
	t.Helper()
	dir := filepath.Join("..", "internal", "aws", "aws"+service)
	entries, err := os.ReadDir(dir)
	must(t, err)
	calls := map[string][]string{}
	for _, entry := range entries {
		name := entry.Name()
		if !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(dir, name), nil, parser.SkipObjectResolution)
		must(t, err)
		for node := range ast.Preorder(file) {
			if action, ok := sdkAction(node); ok {
				calls[name] = append(calls[name], service+":"+action)
			}
		}
	}
	return calls
}

// sdkAction recognizes a use of the SDK's client, which is always the field api.
func sdkAction(node ast.Node) (string, bool) {
	method, ok := node.(*ast.SelectorExpr)
	if !ok {
		return "", false
	}
	field, ok := method.X.(*ast.SelectorExpr)
	return method.Sel.Name, ok && field.Sel.Name == "api"
}

type policy struct {
	Statement []struct {
		Action, Resource []string
		Condition        map[string]map[string][]string
	}
}

// loadPolicy renders a template, with each list of resources replaced by its placeholder's name.
func loadPolicy(t *testing.T, name string) policy {
	t.Helper()
	template := readFile(t, filepath.Join("terraform", "iam", name+".json.tftpl"))
	return parsePolicy(t, os.Expand(string(template), func(list string) string { return `["` + list + `"]` }))
}

func parsePolicy(t *testing.T, document string) policy {
	t.Helper()
	var p policy
	must(t, json.Unmarshal([]byte(document), &p))
	return p
}

// grants returns the resources of each action.
func (p policy) grants() map[string][]string {
	grants := map[string][]string{}
	for _, s := range p.Statement {
		for _, action := range s.Action {
			grants[action] = append(grants[action], s.Resource...)
		}
	}
	return grants
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

func equal[T any](t *testing.T, what string, got, want T, opts ...cmp.Option) {
	t.Helper()
	if diff := cmp.Diff(want, got, opts...); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
