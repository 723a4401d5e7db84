package ecssim_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
)

// registration is a minimal definition with more task and container fields.
func registration(task, container string) string {
	more := func(fields string) string { return strings.TrimSuffix(","+fields, ",") }
	return `{"family":"app","containerDefinitions":[{"name":"app","image":"app:1","memory":64` + more(container) + `}]` + more(task) + `}`
}

// stored registers a definition and returns one field of the stored form. A
// field that starts with a dot belongs to the first container.
func stored(t *testing.T, opts ecssim.Options, registration, field string) string {
	t.Helper()
	reply := post(ecssim.New(opts), "RegisterTaskDefinition", registration)
	var out struct{ TaskDefinition map[string]json.RawMessage }
	check(json.Unmarshal([]byte(reply), &out))
	if out.TaskDefinition == nil {
		t.Fatalf("refused: %s", reply)
	}
	if name, ok := strings.CutPrefix(field, "."); ok {
		var containers []map[string]json.RawMessage
		check(json.Unmarshal(out.TaskDefinition["containerDefinitions"], &containers))
		return string(containers[0][name])
	}
	return string(out.TaskDefinition[field])
}

func TestStoredForm(t *testing.T) {
	const port = `"portMappings":[{"containerPort":80}]`
	tests := []struct {
		task, container, field, want string
		quirk, otherwise             string
	}{
		{field: "containerDefinitions", want: `[{"cpu":0,"environment":[],"essential":true,"image":"app:1","memory":64,"mountPoints":[],"name":"app","portMappings":[],"systemControls":[],"volumesFrom":[]}]`},
		{field: "volumes", want: `[]`},
		{field: "placementConstraints", want: `[]`},
		{field: "networkMode"},
		{field: "requiresCompatibilities"},
		{field: "compatibilities", want: `["EXTERNAL","EC2"]`},
		{task: `"networkMode":"awsvpc","cpu":"256","memory":"512"`, field: "compatibilities", want: `["EC2","FARGATE","MANAGED_INSTANCES"]`},
		{task: `"taskRoleArn":"r","requiresAttributes":[{"name":"x"}]`, field: "requiresAttributes", want: `[{"name":"com.amazonaws.ecs.capability.task-iam-role"}]`},
		{task: `"cpu":".25 vCPU"`, field: "cpu", want: `"256"`},
		{task: `"memory":"2GB"`, field: "memory", want: `"2048"`},
		{task: `"future":{"n":12345678901234567890,"s":"<&>"}`, field: "future", want: `{"n":12345678901234567890,"s":"<&>"}`},
		{task: `"tags":[{"key":"a","value":"b"}]`, field: "tags"},
		{container: `"user":null`, field: ".user"},
		{container: `"privileged":false`, field: ".privileged", want: `false`},
		{container: `"command":[]`, field: ".command", want: `[]`},
		{container: `"linuxParameters":{"capabilities":{}}`, field: ".linuxParameters", want: `{"capabilities":{"add":[],"drop":[]}}`},
		{container: `"healthCheck":{"command":["CMD","x"],"retries":9}`, field: ".healthCheck", want: `{"command":["CMD","x"],"interval":30,"retries":9,"timeout":5}`},
		{container: `"firelensConfiguration":{"type":"fluentbit"}`, field: ".user", want: `"0"`},
		{container: `"environment":[{"name":"A"},{"name":"B","value":null}]`, field: ".environment", want: `[]`},
		{container: `"environment":[{"name":"A","value":"1"},{"name":"A","value":"2"}]`, field: ".environment", want: `[{"name":"A","value":"2"}]`},
		{task: `"networkMode":"awsvpc"`, container: `"portMappings":[{"containerPort":80,"hostPort":0,"protocol":"UDP"}]`, field: ".portMappings", want: `[{"containerPort":80,"hostPort":80,"protocol":"tcp"}]`},
		{container: `"portMappings":[{"containerPort":53,"hostPort":54,"protocol":"udp"}]`, field: ".portMappings", want: `[{"containerPort":53,"hostPort":54,"protocol":"udp"}]`},
		{container: `"portMappings":[{"containerPortRange":"1-9"}]`, field: ".portMappings", want: `[{"containerPortRange":"1-9","protocol":"tcp"}]`},
		{task: `"volumes":[{"name":"v","configuredAtLaunch":true}]`, field: "volumes", want: `[{"configuredAtLaunch":true,"name":"v"}]`},

		{"", port, ".portMappings", `[{"containerPort":80,"hostPort":0,"protocol":"tcp"}]`, "OmitDynamicHostPort", `[{"containerPort":80,"protocol":"tcp"}]`},
		{`"networkMode":"host"`, port, ".portMappings", `[{"containerPort":80,"protocol":"tcp"}]`, "FillHostModePort", `[{"containerPort":80,"hostPort":80,"protocol":"tcp"}]`},
		{"", "", ".systemControls", `[]`, "OmitSystemControls", ""},
		{"", "", ".versionConsistency", "", "FillVersionConsistency", `"enabled"`},
		{"", "", "enableFaultInjection", "", "FillFaultInjection", `false`},
		{"", `"environment":[{"name":"A","value":""}]`, ".environment", `[{"name":"A","value":""}]`, "DropEmptyVariables", `[]`},
		{"", `"restartPolicy":{"enabled":true}`, ".restartPolicy", `{"enabled":true}`, "FillRestartPolicy", `{"enabled":true,"ignoredExitCodes":[],"restartAttemptPeriod":300}`},
		{`"executionRoleArn":"r"`, "", "executionRoleArn", `"arn:aws:iam::123456789012:role/r"`, "RolePaths", `"arn:aws:iam::123456789012:role/service-role/r"`},
		{`"runtimePlatform":{"cpuArchitecture":"ARM64"}`, "", "runtimePlatform", `{"cpuArchitecture":"ARM64"}`, "FillRuntimePlatform", `{"cpuArchitecture":"ARM64","operatingSystemFamily":"LINUX"}`},
		{`"proxyConfiguration":{}`, "", "proxyConfiguration", `{}`, "FillProxyType", `{"type":"APPMESH"}`},
		{`"trustedExecutionConfiguration":{}`, "", "trustedExecutionConfiguration", `{}`, "FillIsolationMode", `{"isolationMode":"SHARED"}`},
		{`"volumes":[{"name":"v"}]`, "", "volumes", `[{"host":{},"name":"v"}]`, "FillConfiguredAtLaunch", `[{"configuredAtLaunch":false,"host":{},"name":"v"}]`},
		{`"volumes":[{"efsVolumeConfiguration":{}}]`, "", "volumes", `[{"efsVolumeConfiguration":{}}]`, "FillEFSDefaults", `[{"efsVolumeConfiguration":{"rootDirectory":"/","transitEncryption":"DISABLED"}}]`},
		{`"volumes":[{"dockerVolumeConfiguration":{}}]`, "", "volumes", `[{"dockerVolumeConfiguration":{}}]`, "FillDockerVolume", `[{"dockerVolumeConfiguration":{"driver":"local","scope":"task"}}]`},
		{"", `"cpu":1},{"name":"aaa","image":"x"`, ".name", `"app"`, "SortContainers", `"aaa"`},
	}
	for _, tt := range tests {
		t.Run(cmp.Or(tt.quirk, tt.field), func(t *testing.T) {
			var opts ecssim.Options
			sent := registration(tt.task, tt.container)
			equal(t, stored(t, opts, sent, tt.field), tt.want)
			if tt.quirk != "" {
				reflect.ValueOf(&opts.Quirks).Elem().FieldByName(tt.quirk).SetBool(true)
				equal(t, stored(t, opts, sent, tt.field), tt.otherwise)
			}
		})
	}
}

func TestVariablesComeBackInAStableUnsortedOrder(t *testing.T) {
	run(t, ecssim.Options{}, guarded(), func(w *world) {
		register := func(names ...string) (got []string) {
			c := types.ContainerDefinition{Name: new("app"), Image: new("app:1")}
			for _, name := range names {
				c.Environment = append(c.Environment, types.KeyValuePair{Name: &name, Value: new("x")})
			}
			in := &ecs.RegisterTaskDefinitionInput{Family: new("app"), ContainerDefinitions: []types.ContainerDefinition{c}}
			for _, v := range must(w.ecs.RegisterTaskDefinition(w.Context(), in)).TaskDefinition.ContainerDefinitions[0].Environment {
				got = append(got, *v.Name)
			}
			return got
		}
		first := register("ALPHA", "BRAVO", "CHARLIE", "DELTA")
		equal(w, len(first), 4)
		equal(w, slices.IsSorted(first), false)
		equal(w, register("DELTA", "CHARLIE", "BRAVO", "ALPHA"), first)
	})
}

func TestStoredFormIsStoredUnchanged(t *testing.T) {
	sent := registration(`"cpu":"1 vCPU","taskRoleArn":"r","volumes":[{"name":"v"}]`,
		`"portMappings":[{"containerPort":80}],"restartPolicy":{"enabled":true},"environment":[{"name":"B","value":""},{"name":"A","value":"1"}]`)
	for seed := range uint64(20) {
		run(t, ecssim.Options{Quirks: ecssim.RandomQuirks(rand.New(rand.NewPCG(seed, 0)))}, guarded(), func(w *world) {
			first := must(w.sim.Register("ci", json.RawMessage(sent)))
			second := must(w.sim.Clone("ci", first.ARN, ecssim.Edit{}))
			renumber := strings.NewReplacer(`/app:2"`, `/app:1"`, `"revision":2`, `"revision":1`)
			equal(w, renumber.Replace(string(second.JSON)), string(first.JSON))
		})
	}
}

func TestUnknownDefaults(t *testing.T) {
	logs := ecssim.Options{UnknownDefault: ecssim.DefaultLogOption}
	equal(t, stored(t, logs, registration("", `"logConfiguration":{"logDriver":"awslogs"}`), ".logConfiguration"),
		`{"logDriver":"awslogs","options":{"max-buffer-size":"25m"}}`)
	equal(t, stored(t, logs, registration("", ""), ".logConfiguration"), "")

	run(t, ecssim.Options{}, guarded(), func(w *world) {
		w.sim.SetUnknownDefault(ecssim.DefaultStopTimeout)
		equal(w, must(w.definition(w.clone("app:2"))).TaskDefinition.ContainerDefinitions[0].StopTimeout, new(int32(45)))
		equal(w, must(w.definition("web:1")).TaskDefinition.ContainerDefinitions[0].StopTimeout, nil)
	})
}

func TestRefusedRegistrations(t *testing.T) {
	const (
		fargate = `"requiresCompatibilities":["FARGATE"],"networkMode":"awsvpc",`
		role    = `"executionRoleArn":"r"`
		secret  = `{"name":"A","valueFrom":"a"}`
	)
	tests := []struct{ task, container, want string }{
		{fargate + `"memory":"512"`, "", "Invalid 'cpu' setting for task."},
		{fargate + `"cpu":"256","memory":"4 GB"`, "", "No Fargate configuration exists"},
		{`"requiresCompatibilities":["FARGATE"],"cpu":"256","memory":"512"`, "", "Fargate only supports"},
		{"", `"cpu":1` + strings.Repeat(`},{"name":"x","image":"x"`, 10), "Too many containers."},
		{"", fmt.Sprintf(`"user":%q`, strings.Repeat("x", 65536)), "Actual length: '65"},
		{"", `"essential":false`, "Task definition doesn't have any essential container."},
		{`"memory":"32"`, `"memoryReservation":33`, "The sum of all container 'memoryReservation'"},
		{"", `"dependsOn":[{"containerName":"b","condition":"SUCCESS"}]},{"name":"b","image":"b"`, "A dependency container with SUCCESS"},
		{"", `"dependsOn":[{"containerName":"b","condition":"START"}]`, "Cannot depend on container 'b'"},
		{"", `"mountPoints":[{"sourceVolume":"v"}]`, "Unknown volume 'v'."},
		{`"volumes":[{"name":"v","host":{},"dockerVolumeConfiguration":{}}]`, "", "When the volume parameter is specified"},
		{`"volumes":[{"name":"v","host":{"sourcePath":""}}]`, "", "host.sourcePath"},
		{"", `"secrets":[` + secret + `]`, "When you are specifying container secrets"},
		{role, `"secrets":[` + secret + `],"environment":[{"name":"A","value":"a"}]`, "The secret name must be unique"},
		{role, `"secrets":[` + secret + `,` + secret + `]`, "Duplicate secret names found: A."},
		{`"taskRoleArn":""`, "", "Role is not valid"},
		{`"tags":[]`, "", "Tags can not be empty."},
		{`"tags":[{"key":"a","value":"b,c"}]`, "", "Some tags contain invalid characters."},
		{"", `"repositoryCredentials":{"credentialsParameter":""}`, "The repository credentials"},
		{"", `"logConfiguration":{"logDriver":"awsfirelens"}`, "When awsfirelens log driver"},
	}
	run(t, ecssim.Options{}, guarded(), func(w *world) {
		for _, tt := range tests {
			var in ecs.RegisterTaskDefinitionInput
			check(json.Unmarshal([]byte(registration(tt.task, tt.container)), &in))
			refused(w, failure(w.ecs.RegisterTaskDefinition(w.Context(), &in)), "ClientException: "+tt.want)
		}
		equal(w, len(w.sim.Revisions("app")), 0)
	})
	equal(t, stored(t, ecssim.Options{Lenient: true}, registration("", `"essential":false`), ".essential"), "false")
}

func TestMalformedRequests(t *testing.T) {
	for _, tt := range []struct{ operation, body, want string }{
		{"RegisterTaskDefinition", `{`, "SerializationException"},
		{"RegisterTaskDefinition", `null`, "SerializationException"},
		{"RegisterTaskDefinition", registration("", `"environment":[{"name":"A","value":{}}]`), "SerializationException"},
		{"RegisterTaskDefinition", `{"family":"a","containerDefinitions":[null]}`, "ClientException"},
		{"ListServices", `{"nextToken":"7"}`, "InvalidParameterException"},
		{"ListServices", `{"maxResults":101}`, "InvalidParameterException"},
		{"ExecuteCommand", `{}`, "UnknownOperationException"},
	} {
		if got := post(ecssim.New(ecssim.Options{}), tt.operation, tt.body); !strings.Contains(got, tt.want) {
			t.Errorf("%s %s: got %s, want %s", tt.operation, tt.body, got, tt.want)
		}
	}
}

func TestFargateSizes(t *testing.T) {
	sim := ecssim.New(ecssim.Options{})
	for size, want := range map[[2]int]bool{
		{256, 512}: true, {256, 1536}: false, {512, 4096}: true, {512, 512}: false, {1024, 2048}: true, {1024, 9216}: false,
		{2048, 16384}: true, {2048, 3072}: false, {4096, 30720}: true, {4096, 31744}: false, {8192, 20480}: true, {8192, 17408}: false,
		{16384, 122880}: true, {16384, 36864}: false, {32768, 249856}: true, {32768, 65536}: false, {300, 1024}: false,
	} {
		_, err := sim.Register("tester", fmt.Appendf(nil, `{"family": "a", "networkMode": "awsvpc", "requiresCompatibilities": ["FARGATE"],
			"cpu": "%d", "memory": "%d", "containerDefinitions": [{"name": "a", "image": "a"}]}`, size[0], size[1]))
		if (err == nil) != want {
			t.Errorf("%v: got %v", size, err)
		}
	}
}
