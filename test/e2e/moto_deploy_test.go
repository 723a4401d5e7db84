//go:build integration

package e2e

import "testing"

// moto has no history and no rollouts, so this checks the requests, and a hold that only tags show.
func TestDeployAndRollbackAgainstMoto(t *testing.T) {
	m, sh := startMoto(t)
	_, stderr := sh.run(1, "deploy", "main/web", "--image", "web=123456789012.dkr.ecr.us-east-1.amazonaws.com/web:2")
	contains(t, stderr, "web:2 does not exist")
	for range 2 {
		sh.run(0, "deploy", "main/web", "--image", "web=example/web:2")
		m.want(2, web{"example/web:2", "info", "512", "shop"})
	}
	sh.run(0, "wait", "main/web", "--image", "web=example/web:2")

	sh.edit("specs/web.yaml", "LEVEL: info", "LEVEL: debug")
	sh.run(0, "deploy", "web", "--image", "web=example/web:3", "--with-spec")
	m.want(3, web{"example/web:3", "debug", "512", "shop"})
	sh.run(0, "wait", "web")
	history, _ := sh.run(0, "history", "web")
	contains(t, history, "web=example/web:3")

	_, stderr = sh.run(1, "rollback", "web")
	contains(t, stderr, "--to")
	sh.run(0, "rollback", "web", "--to", "2")
	out, _ := sh.run(1, "apply")
	contains(t, out, "contested")
	m.want(4, web{"example/web:2", "info", "512", "shop"})
	sh.run(0, "apply", "--retry")
	m.want(5, web{"example/web:2", "debug", "512", "shop"})
}
