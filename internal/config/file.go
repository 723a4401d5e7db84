package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/ecsreconciler/ecsreconciler/internal/yamldoc"
)

func (l *loader) readFile() {
	data, regular, err := read(l.file)
	if err != nil {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
		l.report(l.origins["CONFIG"].place, fmt.Errorf("cannot read %q: %w; give the path of a YAML file", l.file, err))
		return
	}
	if regular { // a pipe, as in --config <(…), has no folder worth the name
		l.dir = filepath.Dir(l.file)
	}
	l.decode(l.file, data, func(d *document, top *yaml.Node) { l.section(d, top, "") })
}

// read returns enough of a file for the parser to tell whether it is too large.
func read(name string) (data []byte, regular bool, err error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, false, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, false, err
	}
	data, err = io.ReadAll(io.LimitReader(f, yamldoc.MaxSize+1))
	return data, info.Mode().IsRegular(), err
}

// section reads the map of settings whose keys start with prefix.
func (l *loader) section(d *document, n *yaml.Node, prefix string) {
	settings := l.settings()
	for name, value := range d.fields(n, strings.TrimSuffix(prefix, "."), keysBelow(settings, prefix)) {
		key := prefix + name
		switch i := slices.IndexFunc(settings, func(s setting) bool { return s.key == key }); {
		case key == targetsKey:
			l.Targets = d.targets(value)
		case key == wavesKey:
			l.Waves = d.waves(value)
		case key == notificationsKey:
			l.Notifications = d.notifications(value)
		case i < 0:
			l.section(d, value, key+".")
		case settings[i].secret:
			d.fail(value, key, "a secret does not belong in this file; "+secretRemedy(settings, settings[i]))
		case d.scalar(value, key):
			l.origins[settings[i].env] = origin{place: d.place(value.Line, value.Column, key), inFile: true}
			if err := settings[i].set(value.Value); err != nil {
				d.fail(value, key, err.Error())
			}
		}
	}
}

// keysBelow returns the names that can follow prefix in a key.
func keysBelow(settings []setting, prefix string) []string {
	var names []string
	for _, s := range append(settings, setting{key: wavesKey}, setting{key: targetsKey}, setting{key: notificationsKey}) {
		if rest, ok := strings.CutPrefix(s.key, prefix); ok && rest != "" {
			if name, _, _ := strings.Cut(rest, "."); !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

func secretRemedy(settings []setting, secret setting) string {
	remedy := "set " + envPrefix + secret.env
	if slices.ContainsFunc(settings, func(s setting) bool { return s.key == secret.key+"File" }) {
		remedy += ", or name a file that holds it in " + secret.key + "File"
	}
	return remedy
}
