// Package simulation holds no code but a test: the real reconciler, loader and
// SDK, in virtual time, among commits, deployers, people, crashes and faults. It
// judges by the simulated ECS's own record, never by what the reconciler says.
//
//	go test ./test/simulation                          500 seeds
//	go test ./test/simulation -seeds 20000 -timeout 0  more
//	go test ./test/simulation -first 17 -seeds 1 -v    one, with its timeline
//	go test ./test/simulation -run TestTasks -task-seeds 200  more of the Tasks' own
//	go test ./test/simulation -policy released         with tags on services always denied
//	go test ./test/simulation -limit "a halt" -v       the timelines of seeds that met one limit
//
// seed_test.go chooses what a seed has, and the files named for a safety rule
// check it. A check excuses only what limits_test.go lists, up to a ceiling.
//
// A seed fixes the actors and the faults. Goroutines that are ready at the same
// virtual instant can still run in either order, so a rare failure may need -count.
package simulation
