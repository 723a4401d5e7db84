package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/report"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// A historySite counts its reads of history, which fail or hang as it is told.
type historySite struct {
	http.Handler
	fleet report.Fleet
	reads int
	err   error
	hangs bool
}

func newHistorySite(f report.Fleet) *historySite {
	s := &historySite{fleet: f}
	s.Handler = Handler(func() report.Fleet { return s.fleet }, func(ctx context.Context, key spec.Key, limit int) (reconcile.History, error) {
		if s.reads++; s.hangs {
			<-ctx.Done()
			return reconcile.History{}, ctx.Err()
		}
		h, _ := pastDeployments(ctx, key, limit)
		return h, s.err
	}, http.NotFoundHandler(), "")
	return s
}

func TestPagesCannotUseUpTheQuota(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		site := newHistorySite(large(600))
		var page string
		for i := range 600 { // a minute of a crawler
			page = get(t, site, fmt.Sprintf("/service?name=prod/svc-%04d", i))
			time.Sleep(100 * time.Millisecond)
		}
		says(t, page, "History Not read yet")
		if most := historyBurst + int(time.Minute/historyEvery); site.reads > most {
			t.Errorf("%d reads, want at most %d", site.reads, most)
		}
	})
}

func TestHistoryIsReadAgainWhenItMayHaveChanged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		site := newHistorySite(fleetOf(checkout()))
		after := func(d time.Duration, reads int, phrases ...string) {
			t.Helper()
			time.Sleep(d)
			says(t, get(t, site, "/service?name=prod/checkout"), phrases...)
			if site.reads != reads {
				t.Fatalf("%d reads, want %d", site.reads, reads)
			}
		}
		after(0, 1, "Read from ECS 0 s ago")
		after(time.Minute, 1, "Read from ECS 60 s ago")
		site.fleet.Services[0].Warnings = []string{"someone else's deployment is rolling out"}
		after(0, 2)
		site.err = errors.New("ECS is throttling")
		after(historyMaxAge, 3, "could not be read: ECS is throttling", "checkout:212 rolled back", "Read from ECS 2 min ago")
		after(time.Second, 3)
		site.err = nil
		after(historyMinAge, 4, "History checkout:212")
	})
}

func TestASlowHistoryHoldsUpOnePage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		site := newHistorySite(shop())
		site.hangs = true
		slow := make(chan string)
		go func() { slow <- request(site, http.MethodGet, "/service?name=prod/checkout").Body.String() }()
		synctest.Wait()
		began := time.Now()
		says(t, get(t, site, "/service?name=prod/search"), "Not read yet")
		if waited := time.Since(began); waited > 0 {
			t.Errorf("another page waited %s", waited)
		}
		says(t, <-slow, "prod/checkout failed", "did not answer in time")
	})
}
