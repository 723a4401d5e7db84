package reconcile

import (
	"fmt"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
)

// findSharedFamilies is S6's warning: a deployer that clones a family's latest revision
// would give one service the other's definition. It takes more than one service to
// tell, so it runs after each sweep of a target.
func (r *Reconciler) findSharedFamilies(target string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	first, sharesWith := map[string]*entry{}, map[*entry]string{}
	for _, e := range r.sorted {
		if e.spec.Key.Target != target || e.live == nil || e.spec.Key.IsTask() {
			continue
		}
		if other := first[e.live.Family]; other != nil {
			sharesWith[e], sharesWith[other] = status.ServiceName(other.spec.Key), status.ServiceName(e.spec.Key)
		} else {
			first[e.live.Family] = e
		}
	}
	for _, e := range r.sorted {
		if e.spec.Key.Target != target {
			continue
		}
		isNew := e.sharesFamilyWith == "" && sharesWith[e] != ""
		if e.sharesFamilyWith = sharesWith[e]; isNew && !e.readOnly && r.run.command == commandRun {
			r.opts.Logger.Warn(e.sharedFamilyWarning(), status.KeyFields(e.spec.Key)...)
		}
	}
}

func (e *entry) sharedFamilyWarning() string {
	return fmt.Sprintf("family %q is also that of %s, so a deployer that clones its latest revision can mix them up; give each its own task.family", e.live.Family, e.sharesFamilyWith)
}
