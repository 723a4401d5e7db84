package reconcile_test

import (
	"maps"
	"testing"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

// Tags that a release wrote are in users' accounts for good. Add to these when the
// format grows, and never change them.
var (
	// On our revision for V=new, image app:1, built on web:1.
	releasedOwnership = map[string]string{
		"ecsreconciler:service":         "prod/web",
		"ecsreconciler:requested-at":    "2000-01-01T00:00:00.000Z",
		"ecsreconciler:base":            "web:1",
		"ecsreconciler:base-created-at": "1999-12-31T00:00:00.000Z",
		"ecsreconciler:content-hash":    "9ac2a8619b0919ea1637e1a384f8f662",
		"ecsreconciler:spec-hash":       "a220ead176ebe45a72aa5fbe30ed3712",
		"ecsreconciler:stored-hash":     "a220ead176ebe45a72aa5fbe30ed3712",
		"ecsreconciler:commit":          "abc123",
	}
	// On web:1, after V=new failed.
	releasedFailure = map[string]string{"ecsreconciler:failed": "00000000000000000000000000000000 9ac2a8619b0919ea1637e1a384f8f662"}
	// On web:1, where ECS adds a stopTimeout of 45.
	releasedForm = map[string]string{"ecsreconciler:spec-hash": "6824df32511ba335166d85eb67fe88e8", "ecsreconciler:stored-hash": "231e535f358a2f933b3940d14704964c"}
	// On the service, after V=new failed.
	failureOnService = map[string]string{"ecsreconciler:failed": "69a93e18858d601f0030b4efdb9bf142", "ecsreconciler:last-failure": "1999-12-31T12:00:00.000Z open"}
)

const (
	// On our revision for V=new, beside releasedOwnership.
	versionedHash = "v1:23c67ed6721f25cb192563bd0e0fb68b"
	changedPaths  = "qoB5v"
	// On the service, after someone rolled V=new back.
	rollbackOnService = "1999-12-31T12:00:00.000Z open 2 1 1nXxODNYWgaMqoB5v"
)

func TestReleasedTagsKeepTheirMeaning(t *testing.T) {
	tagged := func(w *world, revision string, tags map[string]string) {
		r, _ := w.sim.Revision(revision)
		w.must(w.sim.TagRevision("release", r.ARN, tags))
	}
	appliedWith := func(w *world, tags map[string]string) {
		w.must(second(w.sim.Clone("release", "web:1", ecssim.Edit{SetVariables: map[string]string{"V": "new"}})))
		tagged(w, "web:2", tags)
		w.wait(time.Minute)
		w.commit("web", "new")
		w.apply(reconcile.ApplyOptions{})
	}
	stories := []story{
		{name: "a new revision is still tagged so", tell: func(w *world) {
			w.deployed()
			r, _ := w.sim.Revision("web:2")
			r.Tags["ecsreconciler:requested-at"] = r.Tags["ecsreconciler:requested-at"][:20] + "000Z"
			want := maps.Clone(releasedOwnership)
			want["ecsreconciler:hash"], want["ecsreconciler:changed"] = versionedHash, changedPaths
			w.equal("tags", r.Tags, want)
		}},
		{name: "the versioned hash shows it as ours, whatever normalizing makes of it", tell: func(w *world) {
			tags := maps.Clone(releasedOwnership)
			tags["ecsreconciler:content-hash"], tags["ecsreconciler:hash"] = "0", versionedHash
			appliedWith(w, tags)
			w.wrote("Tag web:2", "Update web:2")
		}},
		{name: "a rollback is recorded so", tell: func(w *world) {
			w.deployed()
			w.pointAt("web:1")
			w.wait(settled)
			s, _ := w.sim.Service("prod", "web")
			w.equal("tag, less its time", s.Tags["ecsreconciler:rollback"][24:], rollbackOnService[24:])
		}},
		{name: "and holds", tell: func(w *world) {
			w.must(w.sim.TagService("release", "prod", "web", map[string]string{"ecsreconciler:rollback": rollbackOnService}))
			w.commit("web", "new")
			w.shows(w.plan(), "web", reconcile.CodeManualRollback, "from our web:2 to web:1")
		}},
		{name: "a failure in the service's tags is remembered, and counts", tell: func(w *world) {
			w.opts.Rollouts.HaltAfterFailures = 1
			w.must(w.sim.TagService("release", "prod", "web", failureOnService))
			w.commitAll(append(w.fleet(1), "web"), "new")
			w.shows(w.plan(), "web", reconcile.CodeFailedBefore)
			w.commit("web", "newer")
			w.shows(w.plan(), "s000", reconcile.CodeHeldByHalt)
		}},
		{name: "a revision tagged so is ours", tell: func(w *world) {
			appliedWith(w, releasedOwnership)
			w.wrote("Update web:2")
		}},
		{name: "a failure is remembered", tell: func(w *world) {
			tagged(w, "web:1", releasedFailure)
			w.commit("web", "new")
			w.shows(w.plan(), "web", reconcile.CodeFailedBefore)
		}},
		{name: "a stored form is remembered", ecs: ecssim.Options{UnknownDefault: ecssim.DefaultStopTimeout}, tell: func(w *world) {
			w.shows(w.plan(), "web", reconcile.CodeChangePending)
			tagged(w, "web:1", releasedForm)
			w.shows(w.plan(), "web", reconcile.CodeMatchesSpec)
		}},
	}
	for key, value := range map[string]string{
		"service": "prod/other", "requested-at": "1999-12-31T23:59:00.000Z", "base-created-at": "yesterday", "content-hash": "0",
	} {
		stories = append(stories, story{name: "one with another " + key + " is not ours", tell: func(w *world) {
			tags := maps.Clone(releasedOwnership)
			tags[reconcile.TagPrefix+key] = value
			appliedWith(w, tags)
			w.wrote("Register web:3", "Update web:3")
		}})
	}
	tell(t, stories)
}
