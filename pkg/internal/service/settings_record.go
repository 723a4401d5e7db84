package service

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// Settings leave no revision behind, so the last write of them is recorded in a tag on the service,
// before it is made. Later releases must read it as this one writes it: the time, and then the other
// fields of [settingsRecord] in their order, with spaces between. Those times are in Unix milliseconds.
const tagSettings = revision.TagPrefix + "settings"

// A settingsRecord is zero if we have never written a service's settings.
type settingsRecord struct {
	at    time.Time
	state writeState
	// paths are those that it changed. declared is the hash of all the spec's settings, and
	// restarting that of those among the paths that restart tasks.
	paths                settingSet
	declared, restarting string
	// definition is the hash of the spec's, if a new revision went with it, and else noHash.
	definition string
	// after is when the last deployment before it was created, and finishedAt when it had succeeded.
	after, finishedAt time.Time

	// The rest are carried from each record to the next. earlierPaths are those of the writes of
	// the day before this one, the last of which finished at earlierAt.
	earlierPaths settingSet
	earlierAt    time.Time
	// ECS reads storedPaths back in a form that normalizing does not foresee (S7). stored is the hash of both forms.
	storedPaths settingSet
	stored      string
	// repairs are when the last ones were made (S8), oldest first.
	repairs [maxRepairs]time.Time
}

const noHash = "-"

// A writeState only ever moves down this list.
type writeState string

const (
	writeSending   writeState = "sending" // it may not have reached ECS
	writeDeploying writeState = "deploying"
	writeFailed    writeState = "failed"
	writeUndone    writeState = "undone"   // it was refused or never sent, or another deployment came first
	writeReplaced  writeState = "replaced" // someone deployed other settings before it had rolled out
	writeDone      writeState = "done"
)

var writeStates = []writeState{writeSending, writeDeploying, writeFailed, writeUndone, writeReplaced, writeDone}

func (r settingsRecord) isOver() bool { return r.state == writeUndone || r.wasInEffect() }

func (r settingsRecord) wasInEffect() bool { return r.state == writeReplaced || r.state == writeDone }

func (r settingsRecord) restartingPaths() settingSet { return r.paths & restartingSettings }

func (r settingsRecord) restartsTasks() bool { return r.restartingPaths() != 0 }

// inEffect returns the paths that the write may have changed, and since when. Those that restart no task need no deployment.
func (r settingsRecord) inEffect() (settingSet, time.Time) {
	switch r.state {
	case writeDone:
		return r.paths, r.finishedAt
	case writeSending, writeDeploying, writeFailed, writeReplaced:
		return r.paths &^ restartingSettings, r.at
	default:
		return 0, time.Time{}
	}
}

func (r *settingsRecord) finish(at time.Time) { r.state, r.finishedAt = writeDone, at }

// isNewerThan compares two records of one service.
func (r settingsRecord) isNewerThan(other settingsRecord) bool {
	return r.at.After(other.at) || r.at.Equal(other.at) && slices.Index(writeStates, r.state) > slices.Index(writeStates, other.state)
}

func (r settingsRecord) String() string {
	return fmt.Sprintf("%s %s %x %s %s %s %d %d %x %d %x %s %d %d %d", revision.TimeTagValue(r.at), r.state, r.paths, r.declared, r.restarting, r.definition,
		milliseconds(r.after), milliseconds(r.finishedAt), r.earlierPaths, milliseconds(r.earlierAt), r.storedPaths, r.stored,
		milliseconds(r.repairs[0]), milliseconds(r.repairs[1]), milliseconds(r.repairs[2]))
}

func milliseconds(t time.Time) int64 { return max(t.UnixMilli(), 0) }

// settingsRecordIn reads a service's tags. One that makes no sense is no record.
func settingsRecordIn(tags map[string]string) (r settingsRecord) {
	when, rest, _ := strings.Cut(tags[tagSettings], " ")
	if rest == "" {
		return r
	}
	at, timeErr := time.Parse(time.RFC3339, when)
	var ms [6]int64
	_, err := fmt.Sscanf(rest, "%s %x %s %s %s %d %d %x %d %x %s %d %d %d", &r.state, &r.paths, &r.declared, &r.restarting, &r.definition,
		&ms[0], &ms[1], &r.earlierPaths, &ms[2], &r.storedPaths, &r.stored, &ms[3], &ms[4], &ms[5])
	if timeErr != nil || err != nil {
		return settingsRecord{}
	}
	r.at = at
	for i, t := range []*time.Time{&r.after, &r.finishedAt, &r.earlierAt, &r.repairs[0], &r.repairs[1], &r.repairs[2]} {
		*t = time.UnixMilli(ms[i])
	}
	return r
}

// A settingSet has a bit for each of [taskdef.AllSettings].
type settingSet uint64

var (
	allSettings        = taskdef.AllSettings()
	restartingSettings = settingsWith(taskdef.RestartsTasks)
	updatableSettings  = restartingSettings | settingsWith(taskdef.NoRestart) | settingsWith(taskdef.NewTasksOnly)
	networkSettings    = settingsUnder("service.networkConfiguration")
	// settingsNotOnDeployments restart tasks, but a description has only the service's own copies.
	settingsNotOnDeployments = settingsUnder("service.loadBalancers") | settingsUnder("service.serviceRegistries")
)

func settingsUnder(field string) (set settingSet) {
	for i, s := range allSettings {
		if strings.HasPrefix(s.Path, field) {
			set |= 1 << i
		}
	}
	return set
}

func settingsWith(effect taskdef.Effect) (set settingSet) {
	for i, s := range allSettings {
		if s.Effect == effect {
			set |= 1 << i
		}
	}
	return set
}

func settingAt(path string) settingSet {
	if s, ok := taskdef.SettingAt(path); ok {
		return 1 << slices.Index(allSettings, s)
	}
	return 0
}

func settingsIn(changes []taskdef.Change) (set settingSet) {
	for _, c := range changes {
		set |= settingAt(c.Path)
	}
	return set
}

// restartingDifference returns the settings that restart tasks and differ between two deployments.
func restartingDifference(a, b taskdef.Settings) settingSet {
	all := restartingSettings.paths()
	return settingsIn(slices.Concat(a.Undo(all).Diff(b), b.Undo(all).Diff(a)))
}

func (set settingSet) paths() (paths []string) {
	for i, s := range allSettings {
		if set&(1<<i) != 0 {
			paths = append(paths, s.Path)
		}
	}
	return paths
}

// of returns those of some settings that are in the set.
func (set settingSet) of(s taskdef.Settings) taskdef.Settings { return s.Only(set.paths()) }

func (set settingSet) hashOf(s taskdef.Settings) string { return set.of(s).Hash() }
