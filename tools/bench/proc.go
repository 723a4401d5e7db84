package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// A pid is a running child, as Linux shows it.
type pid int

func (p pid) path(name string) string { return fmt.Sprintf("/proc/%d/%s", p, name) }

// cpu reads the process's CPU clock, since /proc counts in ticks of 10 ms.
func (p pid) cpu() (time.Duration, error) {
	var t unix.Timespec
	err := unix.ClockGettime(int32(^p<<3|2), &t) // the id that clock_getcpuclockid(3) gives
	return time.Duration(t.Nano()), err
}

// peak returns the most bytes that have been resident since resetPeak.
func (p pid) peak() (int64, error) {
	kib, err := strconv.ParseInt(strings.TrimSuffix(procField(p.path("status"), "VmHWM"), " kB"), 10, 64)
	return kib << 10, err
}

func (p pid) resetPeak() error { return os.WriteFile(p.path("clear_refs"), []byte("5"), 0) }

// asleep reports whether no thread is running or waiting for a core. Unlike a
// CPU clock that stands still, it tells a finished process from a starved one.
func (p pid) asleep() bool {
	threads, _ := filepath.Glob(p.path("task/*/stat")) // the pattern is valid
	for _, thread := range threads {
		if stat, err := os.ReadFile(thread); err == nil && !bytes.Contains(stat, []byte(") S ")) {
			return false
		}
	}
	return true
}

// procField returns the value of a file's first "name: value" line, or "".
func procField(path, name string) string {
	data, _ := os.ReadFile(path)
	for line := range strings.Lines(string(data)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

func describeMachine() string {
	var kib, load float64
	loadavg, _ := os.ReadFile("/proc/loadavg")
	_, _ = fmt.Sscan(procField("/proc/meminfo", "MemTotal")+" ", &kib) // what cannot be read shows as 0
	_, _ = fmt.Sscan(string(loadavg), &load)
	return fmt.Sprintf("Machine: %d cores (%s), %.0f GiB, %s/%s, %s. Load average at the start: %.1f.",
		runtime.NumCPU(), procField("/proc/cpuinfo", "model name"), kib/(1<<20), runtime.GOOS, runtime.GOARCH, runtime.Version(), load)
}
