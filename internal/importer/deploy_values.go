package importer

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

var (
	// deployValue finds a commit, a date, a version or an epoch time.
	deployValue = regexp.MustCompile(`\b(\d+[a-f]|[a-f]+\d)[\da-f]{5,}\b|\d{4}-\d\d-\d\d|\d+\.\d+\.\d+|^1\d{9}(\d{3})?$`)

	deployTagKey = regexp.MustCompile(`\b(commit|sha|hash|digest|rev|revision|ref|branch|version|release|build|run|job|` +
		`image|deploy|deployed|deployer|deployment|actor|date|time|timestamp|updated|modified)(\b|\d)`)
	// A variable's name has to say more than a tag's, as PYTHON_VERSION and AUTO_COMMIT show.
	deployVariableName = regexp.MustCompile(`^(commit|sha|revision|version|release|build)$|(^| )(` +
		`(git|github|vcs|source|ci|build|app|image) (commit|sha|short sha|hash|rev|revision|ref|branch|tag|digest)|` +
		`commit (sha|short sha|hash|id)|(app|application|service|dd|tags|source|image|build|release) version|(app|sentry) release|` +
		`(build|deploy|deployment|release|pipeline|github run) (number|num|id|time|timestamp|date|url)|(deployed|built) (at|by))$`)

	camelHump = regexp.MustCompile(`([a-z\d])([A-Z])`)
	word      = regexp.MustCompile(`[a-z\d]+`)
)

// words splits a name such as buildNumber or BUILD_NUMBER, in lower case.
func words(name string) []string {
	return word.FindAllString(strings.ToLower(camelHump.ReplaceAllString(name, "$1 $2")), -1)
}

// isDeployTag reports whether a tag looks as if it describes one deploy.
func isDeployTag(key, value string) bool {
	return deployTagKey.MatchString(strings.Join(words(key), " ")) || deployValue.MatchString(value)
}

// isDeployVariable reports the same of the name of a variable or a Docker label.
func isDeployVariable(name string) bool {
	return deployVariableName.MatchString(strings.Join(words(name), " "))
}

// holdsImageTag reports whether value holds the tag of one of images. Tags such
// as "1" and "prod" turn up by chance, and do not count.
func holdsImageTag(value string, images []taskdef.Image) bool {
	return slices.ContainsFunc(images, func(image taskdef.Image) bool {
		tag := tagOf(image)
		return len(tag) >= 5 && strings.ContainsAny(tag, "0123456789") && strings.Contains(value, tag)
	})
}
