package simulation

import (
	"runtime/debug"
	"testing"
)

// tuneRuntime saves the time that a test would spend on collecting a tiny heap (a third),
// and on growing the stack of each goroutine that calls the SDK (an eighth).
func tuneRuntime(t *testing.T) {
	t.Helper()
	before := debug.SetGCPercent(800)
	t.Cleanup(func() { debug.SetGCPercent(before) })
	// Go gives a new goroutine a stack of the average size, which one very large stack raises.
	go holdStack(24, t.Context().Done())
}

// holdStack uses 64 KB of stack for each level, until done.
func holdStack(levels int, done <-chan struct{}) byte {
	var frame [64 << 10]byte
	if levels == 0 {
		<-done
		return 0
	}
	frame[levels] = holdStack(levels-1, done)
	return frame[levels/2]
}
