package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/ecsreconciler/ecsreconciler/internal/yamldoc"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

const taskDefinitionResource = "AWS::ECS::TaskDefinition"

// A resource is a task definition of a CloudFormation template.
type resource struct {
	id         string
	properties *yaml.Node
}

// readCloudFormation reads a template, some of its resources, or one alone. It
// reports whether f is any of those.
func readCloudFormation(f spec.File, service string) (_ taskdef.Definition, _ []spec.Problem, ok bool) {
	// Other resources may use !Ref, which is among the errors.
	documents, errs := yamldoc.Parse(f.Data)
	if len(documents) != 1 {
		return taskdef.Definition{}, nil, false
	}
	resources := resourcesOf(documents[0])
	if len(resources) == 0 && get(documents[0], "Resources") == nil {
		return taskdef.Definition{}, nil, false
	}
	at := func(n *yaml.Node) spec.Position { return spec.Position{File: f.Name, Line: n.Line, Column: n.Column} }
	r, err := choose(resources, service)
	if err != nil {
		return taskdef.Definition{}, []spec.Problem{{Position: at(documents[0]), Message: err.Error()}}, true
	}

	var problems []spec.Problem
	last := 0 // the last line of the resource
	var visit func(path string, n *yaml.Node)
	visit = func(path string, n *yaml.Node) {
		last = max(last, n.Line)
		if function := intrinsicFunction(n); function != "" {
			problems = append(problems, spec.Problem{Position: at(n), Path: path,
				Message: "is " + function + ", which only CloudFormation can resolve; write the value out" + importLive})
			return
		}
		for i, c := range n.Content {
			if n.Kind == yaml.SequenceNode {
				visit(path+"."+cmp.Or(valueAt(c, "Name"), fmt.Sprint(i)), c)
			} else if i%2 == 1 {
				visit(path+"."+yamldoc.SafeKey(n.Content[i-1].Value, c), c)
			}
		}
	}
	visit(cmp.Or(r.id, "Properties"), r.properties)
	for _, e := range errs {
		if len(problems) == 0 && e.Line >= r.properties.Line && e.Line <= last { // such as a repeated key
			problems = append(problems, spec.Problem{Position: spec.Position{File: f.Name, Line: e.Line, Column: e.Column}, Message: e.Message})
		}
	}
	if len(problems) > 0 {
		return taskdef.Definition{}, problems, true
	}

	// The one name that differs from the API's by more than its case.
	if proxy := get(r.properties, "ProxyConfiguration"); get(proxy, "ProxyConfigurationProperties") != nil {
		proxy.Content[index(proxy, "ProxyConfigurationProperties")].Value = "Properties"
	}
	f.Data, f.Err = yaml.Marshal(plainCopy(r.properties))
	definition, problems := spec.ReadDefinition(f)
	for i := range problems {
		problems[i].Position = at(r.properties)
	}
	return definition, problems, true
}

func resourcesOf(document *yaml.Node) []resource {
	var resources []resource
	add := func(id string, n *yaml.Node) {
		if properties := get(n, "Properties"); valueAt(n, "Type") == taskDefinitionResource && properties != nil {
			resources = append(resources, resource{id, properties})
		}
	}
	add("", document)
	if all := cmp.Or(get(document, "Resources"), document); all.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(all.Content, 2) {
			add(pair[0].Value, pair[1])
		}
	}
	return resources
}

// choose returns the only resource, or the one whose family or logical ID is the service's name.
func choose(resources []resource, service string) (resource, error) {
	var ids []string
	for _, r := range resources {
		if len(resources) == 1 || service != "" && (r.id == service || valueAt(r.properties, "Family") == service) {
			return r, nil
		}
		ids = append(ids, r.id)
	}
	if len(ids) == 0 {
		return resource{}, fmt.Errorf("this CloudFormation template has no %s; choose the one that has%s", taskDefinitionResource, importLive)
	}
	return resource{}, fmt.Errorf("this CloudFormation template has several task definitions (%s); give the family or the logical ID of one as NAME", joinFirstFew(ids))
}

// intrinsicFunction names what makes n no literal, or returns "".
func intrinsicFunction(n *yaml.Node) string {
	switch {
	case strings.HasPrefix(n.Tag, "!") && !strings.HasPrefix(n.Tag, "!!"):
		if slices.Contains(strings.Fields("!Ref !Sub !GetAtt !Join !If !ImportValue !FindInMap !Select !Split !Base64"), n.Tag) {
			return n.Tag
		}
		return "a function" // or a mistyped value, which is not to be shown
	case strings.Contains(n.Value, "{{resolve:"):
		return "a dynamic reference"
	case n.Kind == yaml.MappingNode && len(n.Content) == 2 && (n.Content[0].Value == "Ref" || strings.HasPrefix(n.Content[0].Value, "Fn::")):
		return n.Content[0].Value
	default:
		return ""
	}
}

// plainCopy returns n without the styles, anchors and comments of its file.
func plainCopy(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.ScalarNode && !yamldoc.IsNull(n) {
		return text(n.Value)
	}
	result := &yaml.Node{Kind: n.Kind, Tag: n.Tag}
	for _, c := range n.Content {
		result.Content = append(result.Content, plainCopy(c))
	}
	return result
}
