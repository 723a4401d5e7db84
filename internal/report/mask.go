package report

import (
	"regexp"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// masked stands in for a value that is not shown.
const masked = "(masked)"

// A privacy says which values are masked.
type privacy int

const (
	maskNothing privacy = iota
	// maskSecrets masks what looks secret.
	maskSecrets
	// maskLikelyPlaces also masks every variable, log option, command and hook's details, for
	// an audience that may not read the task definition.
	maskLikelyPlaces
)

func (o Options) privacy(usual privacy) privacy {
	if o.ShowValues {
		return maskNothing
	}
	return usual
}

// These find the key of an entry in a map, which may hold dots or anything else.
var (
	variablePath = regexp.MustCompile(`(?s)^(?:containers|service)\..+?\.(?:environment|logConfiguration\.options|firelensConfiguration\.options)\.(.*)`)
	labelPath    = regexp.MustCompile(`(?s)^(?:containers\..+?\.dockerLabels|task\.tags|task\.proxyConfiguration\.properties|` +
		`task\.volumes\..+?\.dockerVolumeConfiguration\.(?:driverOpts|labels))\.(.*)`)
)

var (
	commandPath = regexp.MustCompile(`(?s)^containers\..+\.(command|entryPoint)$`)
	// secretSourcePath matches the fields that say where a secret is stored.
	secretSourcePath = regexp.MustCompile(`(?s)^(containers|service)\..+\.(secrets|logConfiguration\.secretOptions)\.|\.credentialsParameter$`)
)

// entryName returns the name that a user gave the value at path, if any.
func entryName(path string) (name string, ok bool) {
	for _, pattern := range []*regexp.Regexp{labelPath, variablePath} {
		if match := pattern.FindStringSubmatch(path); match != nil {
			return match[1], true
		}
	}
	return "", false
}

// masks reports whether c's values are hidden. Both are or neither is, since
// the value that replaces a password is one too, whatever its shape.
func (p privacy) masks(c taskdef.Change) bool {
	if p == maskNothing {
		return false
	}
	if secretSourcePath.MatchString(c.Path) && (mayBeTheSecret(c.Live) || mayBeTheSecret(c.Desired)) {
		return true
	}
	isFreeText := commandPath.MatchString(c.Path) || strings.HasSuffix(c.Path, ".lifecycleHooks") && strings.Contains(c.Live+c.Desired, `"hookDetails":`)
	if p == maskLikelyPlaces && (isFreeText || variablePath.MatchString(c.Path)) {
		return true
	}
	if name, ok := entryName(c.Path); ok || isFreeText {
		return LooksSecret(name, c.Live) || LooksSecret(name, c.Desired)
	}
	// The other fields name things, often with generated names. Only a
	// credential pasted in by mistake is hidden.
	return credential.MatchString(c.Live) || credential.MatchString(c.Desired)
}
