//go:build integration

package e2e

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/ssm/types"
)

// moto has no policies or quotas, so denied and throttled reads are left to the simulator.
func TestLookupsAgainstMoto(t *testing.T) {
	m, sh := startMoto(t)
	ecs := m.api.Options()
	api := ssm.New(ssm.Options{Region: ecs.Region, BaseEndpoint: ecs.BaseEndpoint, HTTPClient: ecs.HTTPClient, Credentials: ecs.Credentials})
	put := func(name, value string, kind types.ParameterType) {
		_, err := api.PutParameter(t.Context(), &ssm.PutParameterInput{Name: &name, Value: &value, Type: kind, Overwrite: new(true)})
		must(t, err)
	}
	sh.edit("specs/web.yaml", "{LEVEL: info}", "{LEVEL: $(vars.level)}\n  vars: {level: {ssm: /web/level}}")
	plan, _ := sh.run(1, "plan")
	contains(t, plan, "has no SSM parameter /web/level")

	put("/web/level", "info", types.ParameterTypeString)
	sh.run(0, "plan")
	put("/web/level", "warn", types.ParameterTypeString)
	sh.run(0, "apply")
	m.want(2, web{"example/web:1", "warn", "512", "shop"})

	sh.edit("specs/web.yaml", "/web/level", "'/web/level:1'")
	plan, _ = sh.run(2, "plan")
	contains(t, plan, "LEVEL: warn -> info")

	put("/web/secret", "hunter2", types.ParameterTypeSecureString)
	sh.edit("specs/web.yaml", "/web/level:1", "/web/secret")
	plan, _ = sh.run(1, "plan")
	contains(t, plan, "is a SecureString")
	sh.run(1, "apply")
	m.want(2, web{"example/web:1", "warn", "512", "shop"})
}
