package taskdef

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/ecsreconciler/ecsreconciler/internal/suggest"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/checks"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/tree"
)

// A Problem is a reason why ECS may not accept a definition.
type Problem struct {
	// Path is the field at fault, which may be an absent one.
	Path string
	// Message says what is wrong and the remedy. It never holds the value of a
	// variable, a log option or a command.
	Message string
	// Refused is set when ECS is known to refuse this, or a reference leads
	// nowhere. The other problems are documented limits that it may not enforce.
	Refused bool
	// Check is the name of the check that found it, such as "fargate-size".
	Check string
}

// Validate returns what ECS would object to in d. A missing family is no
// problem, since a service supplies one.
func Validate(d Definition) []Problem {
	root := d.request()
	v := validator{root: root, task: root.Get("task"), containers: root.Get("containers").Index(), volumes: root.Get("task", "volumes").Index()}
	v.fargate = slices.ContainsFunc(v.task.All("requiresCompatibilities"), func(n *tree.Node) bool { return n.Text == "FARGATE" })

	root.Walk(v.checkSchema)
	v.checkTask()
	v.checkSize()
	v.checkCycles()
	v.checkHostPorts()
	for _, volume := range v.task.All("volumes") {
		v.checkVolume("task.volumes."+volume.Key, volume)
	}
	for _, c := range root.All("containers") {
		path := "containers." + c.Key
		v.checkContainer(path, c)
		v.checkAddresses(path, c)
		v.checkLogging(path, c)
		v.checkReferences(path, c)
		v.checkPorts(path, c)
		v.checkHealth(path+".healthCheck", c.Get("healthCheck"))
	}
	if v.fargate {
		v.checkFargate()
	}
	return v.problems
}

type validator struct {
	root, task *tree.Node
	containers map[string]*tree.Node
	volumes    map[string]*tree.Node
	fargate    bool
	problems   []Problem
}

func (v *validator) refuse(check, path, format string, args ...any) {
	v.problems = append(v.problems, Problem{Check: check, Path: path, Message: fmt.Sprintf(format, args...), Refused: true})
}

func (v *validator) warn(check, path, format string, args ...any) {
	v.problems = append(v.problems, Problem{Check: check, Path: path, Message: fmt.Sprintf(format, args...)})
}

// checkSchema finds absent fields that are required, and unknown enum values.
func (v *validator) checkSchema(path tree.Path, n *tree.Node) {
	for _, f := range n.Type.Fields {
		if f.Required && (n.Get(f.Name) == nil || f.Kind == tree.List && len(n.All(f.Name)) == 0) {
			v.refuse(checks.RequiredField, path.String()+"."+f.Name, "is required; set it")
		}
	}
	switch enum := n.Type.Enum; {
	case enum == nil || slices.Contains(enum, n.Text):
	case n.Key == "protocol":
		v.warn(checks.UnknownValue, path.String(), "ECS takes %q for tcp; write tcp or udp", n.Text)
	default:
		v.refuse(checks.UnknownValue, path.String(), "unknown value %q; %s", n.Text, suggest.For(n.Text, enum))
	}
}

// checkRange warns of a number outside its documented range.
func (v *validator) checkRange(path string, parent *tree.Node, field string, low, high int) {
	if n := parent.Get(field); n != nil && (n.Int() < low || n.Int() > high) {
		v.warn(checks.NumberRange, path+"."+field, "%d is out of range; use %d to %d", n.Int(), low, high)
	}
}

var namePattern = regexp.MustCompile(`^[\w-]+$`)

func isName(text string) bool { return len(text) <= 255 && namePattern.MatchString(text) }

func (v *validator) checkName(path string, n *tree.Node) {
	if n != nil && !isName(n.Text) {
		v.warn(checks.NameFormat, path, "%q is not a name that ECS allows; use up to 255 letters, digits, - and _", n.Text)
	}
}

// checkItemName checks the name by which others refer to a container or volume.
func (v *validator) checkItemName(path string, item *tree.Node) {
	v.checkName(path+".name", item.Get("name"))
	if name := item.Str("name"); name != "" && name != item.Key {
		v.refuse(checks.DuplicateName, path+".name", "%q is used twice; rename one of the two", name)
	}
}

// keysOf returns the names that are worth suggesting.
func keysOf(nodes []*tree.Node) []string {
	const enough = 64 // to suggest from; ECS allows ten containers
	var keys []string
	for _, n := range nodes[:min(len(nodes), enough)] {
		if isName(n.Key) {
			keys = append(keys, n.Key)
		}
	}
	return keys
}
