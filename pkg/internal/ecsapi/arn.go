package ecsapi

import (
	"strconv"
	"strings"
)

// RevisionName returns a revision's ARN as family:number.
func RevisionName(arn string) string { return arn[strings.LastIndexByte(arn, '/')+1:] }

// IsNewerOrOtherFamily reports whether a is a later revision than b, or one of another
// family. Each is an ARN or family:number.
func IsNewerOrOtherFamily(a, b string) bool {
	familyA, numberA := SplitRevision(a)
	familyB, numberB := SplitRevision(b)
	return familyA != familyB || numberA > numberB
}

// SplitRevision returns the parts of an ARN or of family:number.
func SplitRevision(arn string) (family string, number int) {
	family, digits, _ := strings.Cut(RevisionName(arn), ":")
	number, _ = strconv.Atoi(digits) // 0 for a bare family
	return family, number
}

// RevisionARN returns the ARN of family:number in the account and region of another
// revision, or "" for no name.
func RevisionARN(name, otherARN string) string {
	if name == "" {
		return ""
	}
	return strings.TrimSuffix(otherARN, RevisionName(otherARN)) + name
}
