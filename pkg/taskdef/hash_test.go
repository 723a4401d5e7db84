package taskdef_test

import (
	"crypto/sha256"
	"encoding/hex"
	"testing"

	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// Hashes are stored in the tags of revisions, where later releases read them.
// If this test fails, so does every user's record of which revisions are ours:
// change the code, not the test.
func TestHashesNeverChange(t *testing.T) {
	for _, c := range []struct{ in, hashed, want string }{
		{"family: null", `{"containerDefinitions":[]}`, "246a8a6df74363af87b724c77ab3d695"},
		{fargate + `, cpu: .25 vCPU, executionRoleArn: run, tags: [{key: a, value: b}]
			| name: web, essential: true, stopTimeout: 30, portMappings: [{containerPort: 80, hostPort: 80, protocol: tcp}, {containerPort: 443}],
			  environment: [{name: b, value: "<é\"\\\n\t>"}, {name: A, value: ''}], secrets: [{name: S, valueFrom: /db}], command: [z, a]
			| essential: false, dockerLabels: {z: 1, a.b: 2}, healthCheck: {command: [CMD, ok], interval: 30, retries: 5}`,
			`{"cpu":"256","executionRoleArn":"arn:aws:iam::123456789012:role/run","family":"web","memory":"512","networkMode":"awsvpc",` +
				`"requiresCompatibilities":["FARGATE"],"containerDefinitions":[` +
				`{"dockerLabels":{"a.b":"2","z":"1"},"essential":false,"healthCheck":{"command":["CMD","ok"],"retries":5},"image":"app:1","name":"side"},` +
				`{"command":["z","a"],"environment":[{"name":"A","value":""},{"name":"b","value":"<é\"\\\n\u0009>"}],"image":"app:1","name":"web",` +
				`"portMappings":[{"containerPort":443},{"containerPort":80}],` +
				`"secrets":[{"name":"S","valueFrom":"arn:aws:ssm:us-east-1:123456789012:parameter/db"}]}]}`,
			"20cfa16f562f8cbe47a7a57628cc01c4"},
		{`networkMode: bridge, placementConstraints: [{expression: e}], proxyConfiguration: {containerName: app},
			volumes: [{name: b, host: {}}, {name: a, dockerVolumeConfiguration: {scope: task}}]
			| ulimits: [{name: core}], restartPolicy: {enabled: true, ignoredExitCodes: [2, 10]}, linuxParameters: {maxSwap: 0, capabilities: {}}`,
			`{"family":"web","placementConstraints":[{"expression":"e","type":"memberOf"}],"proxyConfiguration":{"containerName":"app","type":"APPMESH"},` +
				`"volumes":[{"dockerVolumeConfiguration":{},"name":"a"},{"name":"b"}],"containerDefinitions":[{"image":"app:1","linuxParameters":{"maxSwap":0},` +
				`"name":"app","restartPolicy":{"enabled":true,"ignoredExitCodes":[10,2]},"ulimits":[{"hardLimit":0,"name":"core","softLimit":0}]}]}`,
			"c83e0693100a34c5451e7325faefb868"},
	} {
		form, sum := taskdef.Normalize(define(t, c.in), scope), sha256.Sum256([]byte(c.hashed))
		if form.Hash() != c.want || hex.EncodeToString(sum[:16]) != c.want {
			t.Errorf("got %s, want %s\n got %s\nwant %s", form.Hash(), c.want, asJSON(form.Definition()), c.hashed)
		}
	}
}
