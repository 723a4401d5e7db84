package importer_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/ecsreconciler/ecsreconciler/internal/importer"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

func TestFormsOfAFile(t *testing.T) {
	const (
		plain     = `{"family": "app", "containerDefinitions": [{"name": "app", "image": "app:1", "command": ["serve", "http://x/*y*/"]}]}`
		commented = "// a \"quote\n{\"family\": \"app\", /* it's\n{ */ \"containerDefinitions\": [{\"name\": \"app\", \"image\": \"app:1\",\n" +
			"\"command\": [\"serve\",// \"-v\",\n\"http://x/*y*/\",],},]} // end"
		properties = `{"Family": "app", "ContainerDefinitions": [{"Name": "app", "Image": "app:1", "Command": ["serve", "http://x/*y*/"]}]}`
		resource   = `{"Type": "AWS::ECS::TaskDefinition", "Properties": ` + properties + `}`
	)
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(commented)
	for name, text := range map[string]string{
		"comments":              commented,
		"comments from Windows": "\ufeff" + strings.ReplaceAll(commented, "\n", "\r\n"),
		"comments in UTF-16":    utf16,
		"tabs around it":        "\t// indented\n\t" + plain + "\n\t\n",
		"a comment after a key": strings.Replace(plain, `"family"`, "\"family\" // the name\n", 1),
		"a resource":            resource,
		"a resource by its ID":  `{"Task": ` + resource + `}`,
		"one of two resources":  `{"Resources": {"A": ` + strings.Replace(resource, `"app"`, `"other"`, 1) + `, "B": ` + resource + `}}`,
		"a template in YAML": "Resources:\n  Service:\n    Type: AWS::ECS::Service\n    Properties: {TaskDefinition: !Ref Task}\n" +
			"  Task:\n    Type: AWS::ECS::TaskDefinition\n    Properties: " + properties,
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, t.TempDir())
			f.check(f.file([]byte(text), "app"))
			want, _ := spec.ReadDefinition(spec.File{Data: []byte(plain)})
			f.wantRendered(want)
			wantText(t, f.output.String(), "!left out")
		})
	}
}

func TestSampleFiles(t *testing.T) {
	for name, want := range map[string][]string{
		"cloudformation-1.json":     {"memory: 512", "image: example/app:1", "!warning"},
		"comment-1.json":            {"essential: false", "command: [setup]", "!exits", "!warning"},
		"comment-2.json":            {"command: [serve, --port=8080]", "!warning"},
		"empty-image-1.json":        {"container:\n    name: api\n", "- name: cache\n      image: public.ecr.aws", "!imageOwner", "!warning"},
		"placeholder-quoted-1.json": {"image: holds a placeholder ({{ must_env `TAG` }})", "LEVEL: holds a placeholder ({{ must_env `LEVEL` }})"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, t.TempDir())
			f.check(f.file(f.sample(name)))
			wantText(t, f.archive()+f.output.String(), want...)
		})
	}
}

func TestExtraContainerWithoutAnImageIsCIs(t *testing.T) {
	f := newFixture(t, t.TempDir())
	f.check(f.file([]byte(`{"family": "web", "memory": "512", "containerDefinitions": [{"name": "web", "image": "` + ecr + `web:1"}, {"name": "jobs"}]}`)))
	wantText(t, f.archive()+f.output.String(), "- name: jobs\n      imageOwner: ci", "!warning")
}

func TestCloudFormationNamesAreTheAPIs(t *testing.T) {
	f := newFixture(t, t.TempDir())
	f.check(f.file([]byte(`
Type: AWS::ECS::TaskDefinition
Properties:
  ContainerDefinitions: [{Name: app, Environment: [{Name: V, Value: 1.10}]}]
  Volumes: [{Name: data, EFSVolumeConfiguration: {FilesystemId: fs-1, AuthorizationConfig: {IAM: ENABLED}}}]
  ProxyConfiguration: {ContainerName: app, ProxyConfigurationProperties: [{Name: AppPorts, Value: 80}]}
  Tags: [{Key: team, Value: web}]`)))
	wantText(t, f.archive()+f.output.String(), `V: "1.10"`, "fileSystemId: fs-1", "iam: ENABLED", `AppPorts: "80"`, "team: web", "!left out")
}

func TestFilesThatNeedAnotherTool(t *testing.T) {
	f := newFixture(t, t.TempDir())
	const task = "Resources:\n  Task:\n    Type: AWS::ECS::TaskDefinition\n    Properties:\n"
	for text, want := range map[string][]string{
		string(f.sample("placeholder-bare-1.json.tpl")):                     {"this is Terraform", "describe-task-definition"},
		`[{"name": "a", "image": "${lookup(var.images, "a")}"}]`:            {":1:26: this is Terraform"},
		"[{\"name\": \"a\"\n%{ if x }, \"cpu\": 1%{ endif }}]":              {":2:1: this is Terraform"},
		"// note\n[{\"name\": \"a\", \"cpu\": ${cpu}}]":                     {":2:23: this is Terraform"},
		"resource \"aws_ecs_task_definition\" \"a\" {\n  family = \"a\"\n}": {":1:1: this is Terraform"},
		"[{\"name\": \"a\", \"cpu\": {{ must_env `CPU` }}}]":                {":1:23: this is a template"},
		`[{"name": "a", "environment": $VARIABLES}]`:                        {":1:31: this is a template"},
		`[{"name": "a", "cpu": <CPU>}]`:                                     {":1:23: this is a template"},
		"[{\n  name  = \"a\"\n  image = var.image\n}]":                      {":2:3: this is Terraform"},
		string(f.sample("program-1.jsonnet")):                               {":1:1: this is Jsonnet", "`jsonnet FILE`"},
		"{containerDefinitions: [{name: 'a', image: std.extVar('IMAGE')}]}": {":1:44: this is Jsonnet"},
		"{family: 'a-' + stage, containerDefinitions: [{name: 'a'}]}":       {"this is Jsonnet"},
		"[{name: a, command: [x,\n// y,\nhunter2]}]":                        {":1:3: this is not JSON", "on line 2"},
		"[{\"name\": \"a\", \"user\": \"${user}\"\n\n\"cpu\": 1}]":          {`lacks a ","`},

		task + "      Cpu: !Ref Cpu\n      ContainerDefinitions:\n      - {Name: a, Image: {'Fn::Sub': x}, User: '{{resolve:ssm:u}}', Hostname: !hunter2 x}": {
			":5:12: Task.Cpu: is !Ref", "Task.ContainerDefinitions.a.Image: is Fn::Sub", "a.User: is a dynamic reference", "a.Hostname: is a function"},
		task + "      Cpu: 1\n      Cpu: 2\n      ContainerDefinitions: [{Name: a}]":     {":6:7: the key \"Cpu\" is repeated"},
		task + "      Cpu: 1\n  Other: {Type: AWS::ECS::TaskDefinition, Properties: {}}": {"several task definitions (Task, Other)"},
		"Resources: {Bucket: {Type: AWS::S3::Bucket}}":                                   {"has no AWS::ECS::TaskDefinition"},
	} {
		if err := f.file([]byte(text)); err == nil || len(f.files()) > 0 {
			t.Fatalf("%s was imported: %v", text, f.files())
		}
		wantText(t, f.output.String(), append(want, "!hunter2")...)
	}
}

func TestPlaceholdersAreNamed(t *testing.T) {
	places := map[string]string{
		"environment.LEVEL":              `"environment": [{"name": "LEVEL", "value": %q}]`,
		"secrets.DB":                     `"secrets": [{"name": "DB", "valueFrom": %q}]`,
		"command":                        `"command": ["serve", %q]`,
		"logConfiguration.options.group": `"logConfiguration": {"logDriver": "fluentd", "options": {"group": %q}}`,
	}
	warnings := func(field, value string) string {
		f := newFixture(t, t.TempDir())
		f.check(f.file(fmt.Appendf(nil, `[{"name": "app", "memory": 64, `+field+`}]`, value)))
		return f.output.String()
	}
	for _, name := range []string{"${level}", "{{ must_env `LEVEL` }}", "<NAME>", "<your-region>", "${{ vars.level }}", "__LEVEL__", "#{Level}", "%%LEVEL%%", "$LEVEL", "<log level>",
		"{your-region}", "YOUR_REGION", "$(imageTag)"} {
		for path, field := range places {
			wantText(t, warnings(field, "/a/"+name), "containers.app."+path+": holds a placeholder ("+name+")")
		}
	}
	variable := places["environment.LEVEL"]
	wantText(t, warnings(variable, "$HOST:${PORT}"), "($HOST, ${PORT})")
	wantText(t, warnings(variable, "${LEVEL:-hunter2}"), "holds a placeholder,", "!hunter2")
	wantText(t, warnings(`"environment": [{"name": "PASSWORD", "value": %q}]`, "x<hunter2>"), "holds a placeholder,", "!hunter2")
	for field, value := range map[string]string{
		variable:                      `{"a": {"b": "<b>x</b> (?<time>.*) 1 < 2 > 0 $5"}}`,
		`"command": ["sh", "-c", %q]`: "echo $HOME $(hostname)",
		`"logConfiguration": {"logDriver": "fluentd", "options": {"tag": %q}}`: "{{.Name}}",
	} {
		wantText(t, warnings(field, value), "!placeholder")
	}
}

// FuzzJSONWithComments holds that no comment, spacing or trailing comma changes what a file means.
// Each byte of layout chooses what goes before one token.
func FuzzJSONWithComments(f *testing.F) {
	f.Add("http://x/*y*/", `it's "{{ ${a}`, []byte{4, 5, 0, 1, 2, 3})
	f.Add("\u2028\x7f\U0001F600\\/", "é", []byte{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 6})
	f.Fuzz(func(t *testing.T, value, comment string, layout []byte) {
		if !utf8.ValidString(value) || !utf8.ValidString(comment) || strings.Contains(comment, "*/") {
			return
		}
		quoted, _ := json.Marshal(value)
		tokens := slices.Concat(
			strings.Fields(`{ "family" : "app" , "containerDefinitions" : [ { "name" : "app" , "command" : [`),
			[]string{string(quoted), "]", "}", "]", "}", ""})
		gaps := []string{"", " ", "\t", "\r\n", "/*" + comment + "*/", "//" + strings.ReplaceAll(comment, "\n", "") + "\n"}
		var text strings.Builder
		for i, choice := range slices.Concat(layout, make([]byte, len(tokens)))[:len(tokens)] {
			if int(choice) >= len(gaps) && (tokens[i] == "]" || tokens[i] == "}") {
				text.WriteString(",")
			}
			text.WriteString(gaps[int(choice)%len(gaps)] + tokens[i])
		}
		d, problems := importer.ReadDefinition(spec.File{Name: "a.json", Data: []byte(text.String())}, "")
		if c := d.Input().ContainerDefinitions; len(problems) > 0 || d.Family() != "app" || len(c) != 1 || !slices.Equal(c[0].Command, []string{value}) {
			got, _ := json.Marshal(d)
			t.Errorf("%q is read as %s, with %v", &text, got, problems)
		}
	})
}
