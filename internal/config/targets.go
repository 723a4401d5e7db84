package config

import (
	"regexp"
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/ecsreconciler/ecsreconciler/internal/yamldoc"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// The targets are one setting, whose value is a map.
const (
	targetsKey = "targets"
	targetsEnv = envPrefix + "TARGETS"
)

var (
	targetName = regexp.MustCompile(`^[\w.-]+$`)
	roleARN    = regexp.MustCompile(`^arn:[a-z-]+:iam::(\d{12}):role/[!-~]+$`)
)

// targetFields has the keys of a target, and the form of each one's value.
var targetFields = []struct {
	key    string
	field  func(*Target) *string
	form   *regexp.Regexp
	remedy string
}{
	{"region", func(t *Target) *string { return &t.Region }, regexp.MustCompile(`^[a-z]+(-[a-z]+)+-\d+$`),
		"is not a region; write it like eu-west-1"},
	{"roleArn", func(t *Target) *string { return &t.RoleARN }, roleARN,
		"is not a role's ARN; write it like arn:aws:iam::123456789012:role/NAME"},
	{"externalId", func(t *Target) *string { return &t.ExternalID }, regexp.MustCompile(`^[\w+=,.@:/-]{2,}$`),
		"is not an external id; use two or more letters, digits and _+=,.@:/-"},
	{"accountId", func(t *Target) *string { return &t.AccountID }, regexp.MustCompile(`^\d{12}$`),
		"is not an account id; write all 12 digits, with any leading zeros and no dashes"},
}

// overrideTargets lets the variable replace all of the file's targets.
func (l *loader) overrideTargets() {
	l.decode(targetsEnv, []byte(l.getenv(targetsEnv)), func(d *document, top *yaml.Node) { l.Targets = d.targets(top) })
}

func (d *document) targets(n *yaml.Node) map[string]Target {
	targets := map[string]Target{spec.DefaultTarget: {}}
	if n.Kind != yaml.MappingNode {
		d.fail(n, targetsKey, "is not a map; write it like {prod: {region: eu-west-1}}")
		return targets
	}
	for pair := range slices.Chunk(n.Content, 2) {
		switch name, value := pair[0], pair[1]; {
		case !targetName.MatchString(name.Value):
			d.fail(name, targetsKey, "a target's name has other characters than letters, digits and ._-; rename it")
		case !yamldoc.IsNull(value):
			// A null one is absent, and not empty: that would send its specs to the default account.
			targets[name.Value] = d.target(value, below(targetsKey, name.Value))
		}
	}
	return targets
}

func (d *document) target(n *yaml.Node, path string) Target {
	var keys []string
	for _, f := range targetFields {
		keys = append(keys, f.key)
	}
	var t Target
	faults := len(d.faults)
	for key, value := range d.fields(n, path, keys) {
		switch f := targetFields[slices.Index(keys, key)]; {
		case !d.scalar(value, below(path, key)):
		case value.Value == "" || f.form.MatchString(value.Value):
			*f.field(&t) = value.Value
		default:
			d.fail(value, below(path, key), f.remedy)
		}
	}
	switch role := roleARN.FindStringSubmatch(t.RoleARN); {
	case len(d.faults) > faults: // what follows would only echo them
	case role == nil && t.ExternalID != "":
		d.fail(n, path, "externalId is for assuming a role; add roleArn")
	case role != nil && t.AccountID != "" && role[1] != t.AccountID:
		d.fail(n, path, "roleArn is in another account than accountId; correct one of them")
	}
	return t
}
