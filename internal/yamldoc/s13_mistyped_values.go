package yamldoc

import (
	"regexp"
	"strings"

	"gopkg.in/yaml.v3"
)

var leadingName = regexp.MustCompile(`^[\w./-]*`)

// SafeKey returns as much of a key as a message may quote, since a typo can make
// a key of a secret value. The value is that key's, or nil if it has none.
//
//	written               key             safe
//	{PASSWORD:abc}        PASSWORD:abc    PASSWORD
//	{PASSWORD: a,bc}      bc              nothing
//	PASSWORD=a: bc        PASSWORD=a      PASSWORD
//	Logging:Level: debug  Logging:Level   all of it
func SafeKey(key string, value *yaml.Node) string {
	switch {
	case value != nil && !isOmitted(value):
		name, _, _ := strings.Cut(key, "=")
		return name
	case value != nil && value.Style&yaml.FlowStyle != 0:
		return ""
	default:
		return leadingName.FindString(key)
	}
}

func isOmitted(value *yaml.Node) bool { return IsNull(value) && value.Value == "" }

// markAfterComma gives the flow style to each omitted value that follows a comma
// in braces, so that SafeKey knows it even once "<<" has moved it to another map.
func markAfterComma(mapping *yaml.Node) {
	for i := 3; i < len(mapping.Content) && mapping.Style&yaml.FlowStyle != 0; i += 2 {
		if value := mapping.Content[i]; isOmitted(value) {
			value.Style |= yaml.FlowStyle
		}
	}
}
