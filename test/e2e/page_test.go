package e2e

import "testing"

func TestANewDaemonsPageHasTheHistory(t *testing.T) {
	sim, sh := example(t)
	sh.edit("specs/prod/api.yaml", "LOG_LEVEL: info", "LOG_LEVEL: warn")
	sh.run(0, "apply", "prod/api")
	_, err := sim.DeployImage("ci", "prod", "api", "api", "example/api:broken")
	must(t, err)

	d := sh.startDaemon("--selector=team=shop")
	d.awaitState("prod-api:2", "in_sync")
	page := func() string { return get(t, "http://"+d.address+"/service?name=prod/api") }
	contains(t, page(), "rolled back", "example/api:broken", "user/ci", "exited with code 1", "containers.api.environment.LOG_LEVEL")

	reads := sim.Counts()["ListServiceDeployments"]
	for range 50 {
		page()
	}
	if more := sim.Counts()["ListServiceDeployments"] - reads; more > 2 { // the daemon's own may come between
		t.Errorf("50 pages read the history %d times", more)
	}
}
