package task

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/budget"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/ecsapi"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/revision"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// The first of stopRules that applies gives the Task's state, and nothing is written. The first of
// holdRules that applies holds only a change from git: images and schedules still follow.
var (
	stopRules = []rule{
		familyOfService,         //      invalid
		imageNotFound,           //      invalid, waiting
		anyReferenceMissing,     //      invalid
		servicePaused,           // S10  paused
		unconfirmedRegistration, // S6   waiting
		staleService,            // S4   waiting
		outdatedSpecs,           // S11  waiting
	}
	holdRules = []rule{
		changeRolledBack, // S8   contested
		noImageYet,       //      waiting
		unregistrable,    // S6   invalid
		lookupsUnread,    //      error
		serviceGoesFirst, //      waiting
		heldByBudget,     // S14  waiting
	}
)

// A rule returns the zero verdict if it does not apply.
type rule func(facts) status.Verdict

var notApplicable status.Verdict

// facts are all that a decision goes by.
type facts struct {
	Input
	// now and ecsFetchedAt are by ECS's clock, and localNow by ours.
	now, ecsFetchedAt, localNow time.Time
	// services has nil for one that does not exist. progress is known only while there is a change from git.
	services    map[string]*ecsapi.Service
	progress    map[spec.Key]budget.Progress
	images      []followedImage
	familyRunBy spec.Key

	// live is compared with withImages, the spec with its services' images. It is nil if the family has no ACTIVE revision.
	live       *revision.Compared
	withImages *spec.Service
	// next is live as it should be in the fields that git does not own, and imageChanges would make it so.
	next         *revision.Revision
	imageChanges []taskdef.Change
	// rolledBack is read only while there is something to register.
	rolledBack []*revision.Compared
	soaking    map[string]time.Time
	// unconfirmed says that a registration may yet take effect, though it returned an error.
	unconfirmed bool

	// schedules is empty until they have been read since the live revision changed.
	schedules []scheduleRead
	writes    writeLog
	hold      *budget.Hold
	// staleLookups is why the lookups could not be read again for a write.
	staleLookups      error
	missingReferences string
}

// A decision is a Task's state, and at most one thing to do about it.
type decision struct {
	verdict status.Verdict
	write   write
}

// decide changes nothing and does no I/O.
func decide(f facts) decision {
	if verdict := firstOf(stopRules, f); !verdict.IsZero() {
		return decision{verdict: verdict}
	}
	due := f.writesDue()
	switch {
	case len(due) == 0:
		return decision{verdict: cmp.Or(f.scheduleProblem(), status.Because(status.MatchesSpec, "%s matches the spec", f.live.Name()))}
	case f.ObserveOnly:
		return decision{verdict: status.Because(status.ObserveMode, "%s; the mode is observe, so update the spec to accept that, or enforce it", due[0].why)}
	case f.Manual:
		return decision{verdict: status.Because(status.ManualMode, "%s; the mode is manual, so run `ecsreconciler apply %s`", due[0].why, status.ServiceName(f.Spec.Key))}
	}
	var held status.Verdict
	for _, w := range due {
		obstacle := f.obstacleTo(w)
		if obstacle.IsZero() {
			return decision{cmp.Or(held, status.Because(status.ChangePending, "%s", w.why)), w}
		}
		held = cmp.Or(held, obstacle)
	}
	return decision{verdict: held}
}

func firstOf(rules []rule, f facts) status.Verdict {
	for _, rule := range rules {
		if verdict := rule(f); !verdict.IsZero() {
			return verdict
		}
	}
	return notApplicable
}

// writesDue returns what is left to do, in order. It is empty if nothing differs (S1).
func (f facts) writesDue() []write {
	var due []write
	if len(f.changedPaths()) > 0 {
		due = append(due, f.registration(registerSpec, f.withImages, f.difference()))
	}
	switch {
	case f.live == nil:
		return due
	case len(f.imageChanges) > 0:
		asLive := *f.Spec
		asLive.Definition = f.next.Definition
		due = append(due, f.registration(registerImages, &asLive, fmt.Sprintf("%s is behind in %s", f.live.Name(), status.List(status.Paths(f.imageChanges)))))
		if imageRolledBack(f).IsZero() { // no schedule is pointed at the wrong image, unless a person has chosen it
			return due
		}
	case f.live.MatchesSpec && len(f.live.WrongTags()) > 0:
		due = append(due, write{kind: tagRevision, id: fmt.Sprint("tag ", f.live.ARN, f.live.Changes()), why: f.live.Name() + " lacks tags that the spec declares"})
	}
	return append(due, f.scheduleUpdates()...)
}

func (f facts) registration(kind writeKind, s *spec.Service, why string) write {
	from := revision.CompareUnregistered(f.next, s)
	return write{kind: kind, id: fmt.Sprint("register ", from.RequestHash, f.deployedAt().UnixMilli()), why: why, spec: s, from: from}
}

// changedPaths returns where git's change lies, if there is one. A new family's is like any other.
func (f facts) changedPaths() []string {
	if f.live == nil {
		return []string{budget.AnyPath}
	}
	return f.live.DriftPaths()
}

func (f facts) difference() string {
	if f.live == nil {
		return fmt.Sprintf("the family %s has no active revision", f.Spec.Task.Family)
	}
	return fmt.Sprintf("%s differs from the spec in %s", f.live.Name(), status.Count(len(f.live.Changes()), "field"))
}

// obstacleTo returns why a write cannot be made now, if it cannot.
func (f facts) obstacleTo(w write) status.Verdict {
	if made := f.writes.made[w.id]; len(made) >= maxRepeats {
		return status.Because(status.RepairLimitReached, "%s, after we put that right %d times within an hour; stop whatever else writes it, or set mode: observe", w.why, len(made))
	}
	switch blocked, isBlocked := f.writes.blocked[w.id]; {
	case isBlocked:
		return blocked.verdict
	case w.kind == registerSpec:
		return cmp.Or(imageRolledBack(f), firstOf(holdRules, f))
	case w.kind == registerImages:
		return imageRolledBack(f)
	default:
		return notApplicable
	}
}

func invalidSpec(f facts) status.Verdict { return firstError(status.InvalidSpec, f.Spec.Problems) }

func unregistrable(f facts) status.Verdict {
	return firstError(status.InvalidTaskDefinition, f.problems())
}

// problems returns what ECS would object to in the next revision.
func (f facts) problems() []spec.Problem {
	if f.live != nil {
		return f.live.Problems
	}
	if !noImageYet(f).IsZero() {
		return nil
	}
	return revision.CompareUnregistered(f.next, f.withImages).Problems
}

func firstError(code status.Code, problems []spec.Problem) status.Verdict {
	if i := slices.IndexFunc(problems, spec.Problem.IsError); i >= 0 {
		return status.Because(code, "the spec is not registered until it is fixed: %s", problems[i])
	}
	return notApplicable
}

// familyOfService keeps a Task's revisions from reaching a service, through a deployer that clones its family's latest.
func familyOfService(f facts) status.Verdict {
	service := f.familyRunBy
	for _, image := range f.images {
		if live := f.services[image.Service.Name]; live != nil && len(live.Deployments) > 0 {
			if family, _ := ecsapi.SplitRevision(live.Deployments[0].Revision); family == f.Spec.Task.Family {
				service = image.Service
			}
		}
	}
	if service == (spec.Key{}) {
		return notApplicable
	}
	return status.Because(status.FamilyInUse, "%s: the service %s runs the family %q; give this Task its own task.family", f.Spec.Position, status.ServiceName(service), f.Spec.Task.Family)
}

// unconfirmedRegistration is S6: a slow or lost reply leaves no pile.
func unconfirmedRegistration(f facts) status.Verdict {
	if !f.unconfirmed || len(f.changedPaths())+len(f.imageChanges) == 0 {
		return notApplicable
	}
	return status.Because(status.StaleRead, "ECS did not confirm our last registration; it is given a minute to appear before another is sent")
}

// outdatedSpecs never lets old specs replace a revision that another copy of us made after they were fetched.
func outdatedSpecs(f facts) status.Verdict {
	if r := f.live; r == nil || r.MatchesSpec || !r.RegisteredByReconciler || r.RegisteredByThisProcess() || !r.CreatedAt().After(f.ecsFetchedAt) {
		return notApplicable
	}
	return status.Because(status.OutdatedSpecs, "another ecsreconciler made %s after our specs were fetched; this goes ahead after the next successful fetch, so check the source if it lasts", f.live.Name())
}

func lookupsUnread(f facts) status.Verdict {
	if f.staleLookups == nil {
		return notApplicable
	}
	return status.OfError(f.staleLookups)
}

func heldByBudget(f facts) status.Verdict {
	if f.hold == nil {
		return notApplicable
	}
	return f.hold.Verdict
}
