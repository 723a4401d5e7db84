package service

import (
	"slices"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/history"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// An action is one write, or a request for a rollout slot. The zero value is none.
type action struct {
	kind    actionKind
	purpose purpose
	// arn is the revision to deploy, tag or deregister. An update of settings alone has none.
	arn string
	// from is the revision that supplies a change's external fields, and base is the
	// deployment that the change replaces.
	from *revision.Compared
	base history.Base
	tags map[string]string
	// settings go with an update, and settingsChanges are what they change. recorded says that the
	// service's tag announces it, and force that it must start a deployment.
	settings        taskdef.Settings
	settingsChanges []taskdef.Change
	recorded, force bool
	// failure is what to remember when a revision that failed is deregistered.
	failure *revision.Failure
	// undoesOtherCopy is for the tags of a new revision.
	undoesOtherCopy bool

	// id identifies the write, so that a refusal of it can be remembered.
	id string
	// why completes the sentence that reports a tag or a deregistration.
	why string
}

// changes returns what a registration or a deployment of the spec changes.
func (a action) changes() []taskdef.Change {
	if a.from == nil {
		return a.settingsChanges
	}
	return slices.Concat(a.from.Drift, a.settingsChanges)
}

type actionKind uint8

const (
	noAction actionKind = iota
	requestSlot
	registerRevision
	updateService
	createService
	tagRevision
	tagService
	deregisterRevision
)

// A purpose is what a write is for.
type purpose uint8

const (
	// forRollout is a step towards restarting the service. Only it waits for a slot.
	forRollout purpose = iota
	// forRestore points the service back at the revision of a deploy that we overwrote.
	forRestore
	// forRestoringImages is for when that revision has been deregistered. It rolls out
	// the spec with that deploy's images, and does not wait for a slot.
	forRestoringImages
	// forDeclaredTags corrects the tags that the spec declares.
	forDeclaredTags
	// forCleanup keeps our own revisions and tags in order. If ECS does not allow
	// it, the service is no worse off.
	forCleanup
)
