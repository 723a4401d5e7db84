package config

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"
)

// AddFlags defines the flags that [Load] reads. All take text, because pflag
// would repeat a bad value in its error.
func AddFlags(flags *pflag.FlagSet) {
	defaults := Default()
	for _, s := range append(defaults.settings(), configFile(new(string))) {
		if s.flag != "" {
			flags.String(s.flag, s.get(), s.usage)
		}
	}
}

// Load returns the settings in force: a flag that was given wins over a
// variable that is not empty, and that over the file. Its error has a line for
// each fault, in a value that was overridden too.
func Load(flags *pflag.FlagSet, getenv func(string) string) (Config, error) {
	l := loader{Config: Default(), flags: flags, getenv: getenv, origins: map[string]origin{}}
	l.Specs = "" // its default depends on whether the source is git

	l.override(configFile(&l.file))
	if l.file != "" {
		l.readFile()
	}
	for _, s := range l.settings() {
		l.override(s)
	}
	l.overrideTargets()
	l.overrideWaves()
	l.overrideNotifications()
	l.resolveSource()
	if len(l.problems) > 0 {
		return Config{}, errors.Join(l.problems...)
	}
	return l.Config, nil
}

type loader struct {
	Config
	flags  *pflag.FlagSet
	getenv func(string) string

	file string
	// dir is where the file's relative paths start.
	dir string
	// origins has the settings that were given, by variable name.
	origins  map[string]origin
	problems []error
}

// An origin is where a value came from.
type origin struct {
	place  string // as an error names it
	inFile bool
}

func (l *loader) report(place string, err error) {
	l.problems = append(l.problems, fmt.Errorf("%s: %w", place, err))
}

func (l *loader) set(s setting, from origin, text string) {
	l.origins[s.env] = from
	if err := s.set(text); err != nil {
		l.report(from.place, err)
	}
}

// override applies a setting's variable, then its flag.
func (l *loader) override(s setting) {
	if text := l.getenv(envPrefix + s.env); text != "" {
		l.set(s, origin{place: envPrefix + s.env}, text)
	}
	if flag := l.flags.Lookup(s.flag); flag != nil && flag.Changed {
		l.set(s, origin{place: "--" + s.flag}, flag.Value.String())
	}
}

// resolveSource settles what depends on whether the specs come from git.
func (l *loader) resolveSource() {
	git := l.Git.URL != ""
	for _, s := range l.settings() {
		onDisk := s.isPath
		switch s.env {
		case "SPECS":
			onDisk = !git
		case "GIT_URL":
			onDisk = !strings.ContainsAny(l.Git.URL, ":@?")
		}
		if from := l.origins[s.env]; onDisk && from.inFile && s.get() != "" && !filepath.IsAbs(s.get()) {
			l.set(s, from, filepath.Join(l.dir, s.get()))
		}
	}
	if git {
		l.Specs = cmp.Or(l.Specs, ".")
		l.Git.Path = l.Specs
		return
	}
	l.Specs = cmp.Or(l.Specs, Default().Specs)
	// Reading a folder when a ref was asked for would deploy the wrong specs.
	// An explicit --git-url "" does mean that.
	if _, given := l.origins["GIT_URL"]; l.Git.Ref != "" && !given {
		l.report(l.origins["GIT_REF"].place, errors.New("there is no repository to read it from; set --git-url (source.git.url)"))
	}
}
