package revision

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// The content-hash tag changes its meaning whenever normalizing gains a rule, and our older
// revisions would then pass for someone else's. So they also carry a hash that owes nothing to
// normalizing. Never change how v1 is made: add a v2, and go on reading v1.

// usualDefaults are values that ECS fills in. Leaving them out only saves a call: where the
// stored form still hashes differently from the request, the tag is corrected.
var usualDefaults = map[string]string{
	"essential": "true", "protocol": "tcp", "networkMode": "bridge", "user": "0", "interval": "30", "timeout": "5", "retries": "3",
	"versionConsistency": "enabled",
}

func versionedHash(d taskdef.Definition) string {
	var request map[string]any
	text, _ := d.MarshalJSON() // it cannot fail, and always gives an object
	_ = json.Unmarshal(text, &request)
	delete(request, "tags")
	sum := sha256.Sum256([]byte(hashText("", request)))
	return fmt.Sprintf("v1:%x", sum[:16])
}

// hashText returns the text that stands for a field's value, or "" for an empty one.
// Only the order of a list of strings counts.
func hashText(field string, value any) string {
	var parts []string
	switch v := value.(type) {
	case map[string]any:
		for key, item := range v {
			if text := hashText(key, item); text != "" && (key != "hostPort" || item != v["containerPort"]) {
				parts = append(parts, fmt.Sprintf("%q:%s", key, text))
			}
		}
	case []any:
		for i, item := range v {
			if text, ok := item.(string); ok {
				parts = append(parts, fmt.Sprintf("%d:%q", i, text))
			} else {
				parts = append(parts, hashText("", item))
			}
		}
	default:
		text := fmt.Sprint(v)
		if strings.HasSuffix(field, "RoleArn") { // ECS expands a name to an ARN
			text = path.Base(text)
		}
		if v == false || v == 0.0 || text == usualDefaults[field] {
			return ""
		}
		return fmt.Sprintf("%q", text)
	}
	if len(parts) == 0 {
		return ""
	}
	slices.Sort(parts)
	return "{" + strings.Join(parts, ",") + "}"
}
