package config

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// The waves are one setting, whose value is a list.
const (
	wavesKey = "rollouts.waves"
	wavesEnv = envPrefix + "ROLLOUTS_WAVES"
)

// A Wave is a group of services that a change reaches together.
type Wave struct {
	Name          string
	Selector      Selector
	Soak          time.Duration
	MaxConcurrent int
	Windows       []Window
}

// Waves are in order.
type Waves []Wave

// IndexOf returns a service's wave, which is len(w) if it is in none.
func (w Waves) IndexOf(s *spec.Service) int {
	if i := slices.IndexFunc(w, func(wave Wave) bool { return wave.Selector.MayInclude(s) }); i >= 0 {
		return i
	}
	return len(w)
}

// NextWindow returns t if a rollout may start then, and else the next time when one may.
func (w Wave) NextWindow(t time.Time) time.Time {
	next := t
	for i, window := range w.Windows {
		if opens := window.Next(t); i == 0 || opens.Before(next) {
			next = opens
		}
	}
	return next
}

// overrideWaves lets the variable replace all of the file's waves.
func (l *loader) overrideWaves() {
	l.decode(wavesEnv, []byte(l.getenv(wavesEnv)), func(d *document, top *yaml.Node) { l.Waves = d.waves(top) })
}

func (d *document) waves(list *yaml.Node) (waves Waves) {
	if list.Kind != yaml.SequenceNode {
		d.fail(list, wavesKey, "is not a list; write it like [{name: staging, selector: env=staging, soak: 10m}]")
		return nil
	}
	for i, item := range list.Content {
		path, faults := fmt.Sprintf("%s[%d]", wavesKey, i), len(d.faults)
		w := d.wave(item, path)
		namesake := slices.IndexFunc(waves, func(other Wave) bool { return other.Name == w.Name })
		takesAll := slices.IndexFunc(waves, func(other Wave) bool {
			return other.Selector.String() == "" || other.Selector.String() == w.Selector.String()
		})
		switch {
		case len(d.faults) > faults:
			continue
		case w.Name == "":
			d.fail(item, path, "has no name; add one")
		case namesake >= 0:
			d.fail(item, path, fmt.Sprintf("an earlier wave is also named %q; give each a name of its own", w.Name))
		case takesAll >= 0:
			d.fail(item, path, fmt.Sprintf("can have no service, since the wave %q takes all that it would; give each a selector of its own", waves[takesAll].Name))
		case w.Name == reconcile.LastWave && w.Selector.String() != "":
			d.fail(item, path, fmt.Sprintf("%q is the name of the services that are in no wave; choose another", w.Name))
		}
		waves = append(waves, w)
	}
	return waves
}

func (d *document) wave(item *yaml.Node, path string) (w Wave) {
	scalars := map[string]field{
		"name": bind(&w.Name, parseWaveName), "selector": bind(&w.Selector, ParseSelector),
		"soak": bind(&w.Soak, parseSoak), "maxConcurrent": bind(&w.MaxConcurrent, parseCount),
	}
	for key, value := range d.fields(item, path, []string{"name", "selector", "soak", "maxConcurrent", "windows"}) {
		switch at := below(path, key); {
		case key == "windows":
			w.Windows = d.windows(value, at)
		case d.scalar(value, at):
			if err := scalars[key].set(value.Value); err != nil {
				d.fail(value, at, err.Error())
			}
		}
	}
	return w
}

func (d *document) windows(list *yaml.Node, path string) (windows []Window) {
	if list.Kind != yaml.SequenceNode || len(list.Content) == 0 {
		d.fail(list, path, `is not a list of windows; write it like ["Mon-Thu 09:00-16:00 Europe/Berlin"], or leave it out to allow any time`)
		return nil
	}
	for i, item := range list.Content {
		w, err := ParseWindow(item.Value)
		if windows = append(windows, w); err != nil {
			d.fail(item, fmt.Sprintf("%s[%d]", path, i), err.Error())
		}
	}
	return windows
}

// waveName leaves out the length, since 63 copies of this class take megabytes to compile.
var waveName = regexp.MustCompile(`^[\pL\pM\pN_. -]+$`)

func parseWaveName(text string) (string, error) {
	if !waveName.MatchString(text) || utf8.RuneCountInString(text) > 63 {
		return "", errors.New("is not a wave's name; use up to 63 letters, digits, spaces, dots, hyphens and underscores")
	}
	return text, nil
}

func parseSoak(text string) (time.Duration, error) {
	if d, err := time.ParseDuration(text); err == nil && d == 0 {
		return 0, nil
	}
	return parseDuration(text)
}

func parseHaltScope(text string) (reconcile.HaltScope, error) {
	scope := reconcile.HaltScope(strings.ToLower(text))
	if scope != reconcile.HaltAll && scope != reconcile.HaltChange {
		return "", errors.New("is not a scope; use all or change")
	}
	return scope, nil
}
