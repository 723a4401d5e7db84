//go:build integration

package server

import (
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ecsreconciler/ecsreconciler/internal/report"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

var screenshots = flag.String("screenshots", "", "a folder for pictures of each page")

// serve returns a server, and the means to change its fleet.
func serve(t *testing.T, f report.Fleet) (*httptest.Server, *atomic.Pointer[report.Fleet]) {
	var fleet atomic.Pointer[report.Fleet]
	fleet.Store(&f)
	site := httptest.NewServer(Handler(func() report.Fleet { return *fleet.Load() }, pastDeployments, http.NotFoundHandler(), "v1.0.0"))
	t.Cleanup(site.Close)
	return site, &fleet
}

func TestBrowserRefreshesAroundTheReader(t *testing.T) {
	site, fleet := serve(t, shop())
	b := newBrowser(t)
	b.open(site.URL)
	b.typeInto("[name=q]", "half a wor")
	fleet.Store(new(large(3)))
	b.until(`document.querySelector("#services").innerText.includes("svc-0002") && document.title.startsWith("1 service needs")`)
	if got := b.eval("document.activeElement.value"); got != "half a wor" {
		t.Errorf("after a refresh the focused field holds %q", got)
	}

	b.eval(`document.querySelector("a[href$=svc-0001]").focus()`)
	fleet.Store(new(large(4)))
	b.until(`document.querySelector("#services").innerText.includes("svc-0003")`)
	if got := b.eval("document.activeElement.innerText"); got != "prod/svc-0001" {
		t.Errorf("after a refresh the focus is on %.40q", got)
	}

	if b.eval(`document.body.innerText.includes("not answering")`) != "false" {
		t.Error("the page says that the daemon is not answering")
	}
	site.Close()
	b.until(`document.body.innerText.includes("not answering") && document.body.innerText.includes("svc-0003")`)
}

func TestBrowserDoesNotSayAllIsWellWhenItCannotKnow(t *testing.T) {
	fleet := fleetOf(status("prod/web", "1", reconcile.InSync, ""))
	gone := fleet
	gone.Source.Error = "no such folder"
	var handler atomic.Pointer[http.Handler]
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*handler.Load()).ServeHTTP(w, r) }))
	t.Cleanup(site.Close)
	handler.Store(new(handlerOf(fleet)))
	b := newBrowser(t)
	b.open(site.URL)
	for _, step := range []struct {
		handler  http.Handler
		headline string
	}{
		{handlerOf(gone), "The specs cannot be fetched"},
		{http.NotFoundHandler(), "The daemon is not answering"},
		{handlerOf(fleet), "Every service is in sync"},
	} {
		handler.Store(&step.handler)
		b.until(fmt.Sprintf(`document.title.startsWith(%q) && document.querySelector("h1").innerText === %[1]q`, step.headline))
	}
}

func TestBrowserKeepsSelectedText(t *testing.T) {
	site, fleet := serve(t, shop())
	b := newBrowser(t)
	b.open(site.URL + "/service?name=prod/checkout")
	const stillSelected = `String(getSelection()) === "ecsreconciler apply --retry prod/checkout"`
	b.eval(`getSelection().selectAllChildren(document.querySelector("kbd"))`)

	s := checkout()
	s.Revision = "checkout:999"
	fleet.Store(new(fleetOf(s)))
	b.until(`document.body.innerText.includes("checkout:999") && !document.body.innerText.includes("Not updating") && ` + stillSelected)

	fleet.Store(new(fleetOf(status("prod/checkout", "213", reconcile.InSync, "it matches the spec"))))
	b.until(`document.body.innerText.includes("Not updating") && ` + stillSelected)
	b.eval("getSelection().removeAllRanges()")
	b.until(`document.body.innerText.includes("it matches the spec") && !document.body.innerText.includes("Not updating")`)
}

func TestBrowserKeepsTheFilterInView(t *testing.T) {
	site, fleet := serve(t, shop())
	b := newBrowser(t)
	const onlyCheckout = `[...document.querySelectorAll(".services tbody a")].map((a) => a.innerText).join() === "prod/checkout"`
	for _, text := range []string{"failed", "team=payments"} {
		b.open(site.URL)
		b.typeInto("[name=q]", text)
		b.click("button")
		b.until(onlyCheckout)
	}
	b.click(".chip.trouble")
	b.until(`location.search.includes("state=failed")`)
	b.click("tbody a")
	b.until(`document.querySelector(".history")?.innerText.includes("rolled back")`)
	b.click(".back a")
	b.until(onlyCheckout + ` && document.querySelector("[name=q]").value === "team=payments"`)

	fleet.Store(new(large(3)))
	b.until(`document.querySelector(".chip[aria-current]")?.innerText === "0 failed"`)
}

func TestBrowserShowsAPausesEndAndDrift(t *testing.T) {
	site, _ := serve(t, shop())
	b := newBrowser(t)
	b.open(site.URL + "/?state=paused")
	b.until(`/^2 changes pending .* until .*\d\d:\d\d UTC \(in 9\d min\);/.test(document.querySelector(".why").innerText)`)
}

func TestBrowserShowsTroubleOnAPhonesFirstScreen(t *testing.T) {
	f := inWaves()
	for i := range maxProblems {
		f.Source.Problems = append(f.Source.Problems, spec.Problem{Warning: true, Message: strings.Repeat("harmless ", 20+i)})
	}
	site, _ := serve(t, f)
	b := newBrowser(t)
	b.screen(360, 640, "light")
	b.open(site.URL)
	b.until(`document.body.innerText.includes("harmless") && document.querySelector("tbody .badge.trouble").getBoundingClientRect().bottom <= innerHeight`)
}

func TestBrowserWithoutJavaScript(t *testing.T) {
	site, _ := serve(t, shop())
	b := newBrowser(t)
	b.call("Emulation.setScriptExecutionDisabled", params{"value": true})
	b.open(site.URL)
	// With scripts on, what is inside noscript is only text.
	b.until(`document.querySelector("noscript meta[http-equiv=refresh]") !== null`)

	b.typeInto("[name=q]", "checkout")
	b.click("button")
	b.until(`document.querySelectorAll("tbody tr").length === 2`)
	b.click(".chip.trouble")
	b.until(`document.querySelectorAll("tbody tr").length === 1`)
	b.click("tbody a")
	b.until(`document.body.innerText.includes("containers.checkout.environment.LEGACY_CART")`)
}

func TestBrowserShowsMarkupAsText(t *testing.T) {
	site, _ := serve(t, awkward())
	b := newBrowser(t)
	b.open(site.URL)
	check := func() {
		t.Helper()
		if got := b.eval(`document.querySelectorAll("#planted, body script").length`); got != "0" {
			t.Errorf("%s elements came from text", got)
		}
		if text := b.eval("document.body.innerText"); !strings.Contains(text, report.Clean(markup)) {
			t.Errorf("the markup is not there as text:\n%s", text)
		}
	}
	check()
	b.click("tbody a")
	b.until(`document.body.innerText.includes("Recent actions")`)
	check()
}

// unreadable lists the text whose contrast is under WCAG's 4.5 to 1.
const unreadable = `(() => {
	const pen = new OffscreenCanvas(1, 1).getContext("2d");
	const luminance = (color) => {
		pen.fillStyle = color;
		pen.fillRect(0, 0, 1, 1);
		const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((c) => ((c / 255 + 0.055) / 1.055) ** 2.4);
		return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
	};
	const behind = (e) => getComputedStyle(e).backgroundColor === "rgba(0, 0, 0, 0)" ? behind(e.parentElement) : getComputedStyle(e).backgroundColor;
	return JSON.stringify([...document.body.querySelectorAll("*")].filter((e) => {
		const ratio = luminance(getComputedStyle(e).color) / luminance(behind(e));
		return e.textContent.trim() && Math.max(ratio, 1 / ratio) < 4.5;
	}).map((e) => e.textContent));
})()`

func TestBrowserSuitsEachScreen(t *testing.T) {
	troubled := awkward()
	troubled.Stats.Services = 5000
	site, fleet := serve(t, shop())
	b := newBrowser(t)
	for _, page := range []struct {
		name, path string
		fleet      report.Fleet
	}{
		{"overview", "/", shop()},
		{"waves", "/", inWaves()},
		{"service", "/service?name=prod/checkout", shop()},
		{"troubled", "/", troubled},
	} {
		fleet.Store(&page.fleet)
		b.open(site.URL + page.path)
		for _, width := range []int{1280, 360} {
			for scheme, background := range map[string]string{"light": "rgb(246, 247, 249)", "dark": "rgb(15, 19, 24)"} {
				name := fmt.Sprintf("%s-%d-%s", page.name, width, scheme)
				b.screen(width, 800, scheme)
				b.until(fmt.Sprintf("innerWidth === %d && getComputedStyle(document.body).backgroundColor === %q", width, background))
				if b.eval("document.documentElement.scrollWidth <= innerWidth") != "true" {
					t.Errorf("%s scrolls sideways", name)
				}
				if got := b.eval(unreadable); got != "[]" {
					t.Errorf("%s has too little contrast: %s", name, got)
				}
				if *screenshots != "" {
					b.screenshot(filepath.Join(*screenshots, name+".png"))
				}
			}
		}
	}
}
