package report

import (
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// OnlySettingsReported reports whether a code says that a service runs its spec, but for settings that we do not write.
func OnlySettingsReported(code reconcile.Code) bool {
	return code == reconcile.CodeSettingsObserved || code == reconcile.CodeSettingsNotUpdatable || code == reconcile.CodeSettingsNotRecorded
}

// effectOf returns what comes of a change to a setting, and "" for any other change.
func effectOf(c taskdef.Change) taskdef.Effect {
	setting, _ := taskdef.SettingAt(c.Path)
	return setting.Effect
}

var effectNotes = map[taskdef.Effect]string{
	taskdef.RestartsTasks: " (restarts tasks)",
	taskdef.NoRestart:     " (no restart)",
	taskdef.NewTasksOnly:  " (no restart; only new tasks get it)",
	taskdef.CannotUpdate:  " (set only at creation)",
}
