package spec

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/tree"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// requestType is a task definition as the API spells it.
var requestType = tree.Task.With("", &tree.Type{Kind: tree.List, Name: "containerDefinitions", Elem: tree.Container, Key: containersType.Key})

// ReadDefinition reads a task definition that is no spec, in JSON or YAML: a
// registration request, a console export, the output of
// describe-task-definition, or a bare list of containers.
//
// It takes what a spec's task and containers take, but expands no variable. A
// value that does not fit, such as a placeholder for a number, is left out with
// a warning. After an error the definition is empty.
func ReadDefinition(f File) (taskdef.Definition, []Problem) {
	var documents []*yaml.Node
	if problems := f.each(func(y *yaml.Node) { documents = append(documents, y) }); len(problems) > 0 {
		return taskdef.Definition{}, problems
	}
	d := newDecoder(f.Name)
	d.raw = true
	root := d.definition(documents)
	if d.errors > 0 {
		return taskdef.Definition{}, sorted(slices.DeleteFunc(d.problems, func(p Problem) bool { return p.Warning }))
	}
	return taskdef.Definition(tree.Pack(root)), sorted(d.problems)
}

func (d *decoder) definition(documents []*yaml.Node) *tree.Node {
	if len(documents) > 1 {
		d.errorf(posOf(documents[1]), "", "there is a second document; keep one task definition in a file")
		return nil
	}
	task := &tree.Node{Type: requestType, Pos: tree.Pos{Line: 1, Column: 1}}
	if len(documents) == 1 {
		d.request(task, documents[0])
	}
	d.tidy(task)
	for i, p := range d.problems {
		if rest, ok := strings.CutPrefix(p.Path, "containerDefinitions"); ok {
			d.problems[i].Path = "containers" + rest
		} else if p.Path != "" {
			d.problems[i].Path = "task." + p.Path
		}
	}

	containers := task.Get("containerDefinitions")
	if len(containers.All()) == 0 {
		d.errorf(task.Pos, "", "this is not a task definition, as it has no containerDefinitions; use the output of `aws ecs describe-task-definition`, or a registration request")
		return nil
	}
	for _, c := range containers.Items {
		if c.Str("name") == "" {
			d.errorf(c.Pos, "containers.*.name", "is required; give each container a name")
		} else if c.Key != c.Str("name") {
			d.errorf(c.Pos, "containers."+c.Str("name"), "is in this list twice; keep one of the two, or rename it")
		}
	}
	task.DeleteFunc(func(c *tree.Node) bool { return c == containers })
	root := &tree.Node{Type: tree.Root}
	root.Ensure("task").Items = task.Items
	root.Ensure("containers").Items = containers.Items
	return root
}

// request fills in task from any of the shapes that a definition comes in.
func (d *decoder) request(task *tree.Node, y *yaml.Node) {
	field := func(name string, y *yaml.Node) {
		mark := d.mark()
		adopt(task, d.value(requestType.Child(name), y), name, y)
		d.under(mark, name)
	}
	switch inner := member(y, "taskDefinition"); {
	case y.Kind == yaml.SequenceNode:
		field("containerDefinitions", y)
	case inner != nil && inner.Kind == yaml.MappingNode:
		task.Items = d.object(requestType, inner).Items
		if len(task.All("tags")) == 0 {
			task.DeleteFunc(func(c *tree.Node) bool { return c.Key == "tags" })
			field("tags", member(y, "tags"))
		}
	case y.Kind == yaml.MappingNode:
		task.Items = d.object(requestType, y).Items
	}
}

// tidy keys the lists under n. Of two values for one name the later stays, as in ECS.
func (d *decoder) tidy(n *tree.Node) {
	d.checkRepeats(n, d.warnf)
	for _, c := range n.Items {
		mark := d.mark()
		d.tidy(c)
		d.under(mark, c.Key)
	}
}
