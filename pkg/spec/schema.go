package spec

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/checks"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/tree"
)

// Schema returns a JSON Schema (draft 7) for one document of a spec file. It
// checks names, shapes and enums. What takes a whole service to judge, such as
// a required field that a template may supply, is left to the loader.
func Schema() []byte {
	root := schemaOf(documentType, "#")
	root.Draft, root.Title = "http://json-schema.org/draft-07/schema#", "ecsreconciler spec"
	root.Definitions = map[string]*schema{
		"container":   objectSchema(containerType, containerRef),
		"settingPath": {Type: textTypes, Pattern: "^" + fieldsPattern(tree.ServiceRoot) + "$"},
		"path": {
			Type:         textTypes,
			Pattern:      "^" + fieldsPattern(tree.Root) + "$|" + variablePattern,
			PatternError: "Not a path. Write it like task.cpu or containers.app.environment.NAME.",
		},
	}
	root.require("apiVersion", "kind", "metadata")
	root.Properties["metadata"].require("name")
	data, err := json.MarshalIndent(root, "", "  ")
	if err != nil {
		panic(err) // the schema is made of strings, numbers, maps and lists
	}
	return append(data, '\n')
}

type schema struct {
	Draft        string             `json:"$schema,omitempty"`
	Ref          string             `json:"$ref,omitempty"`
	Title        string             `json:"title,omitempty"`
	Description  string             `json:"description,omitempty"`
	Deprecation  string             `json:"deprecationMessage,omitempty"`
	DoNotSuggest bool               `json:"doNotSuggest,omitempty"`
	Type         []string           `json:"type,omitempty"`
	Enum         []string           `json:"enum,omitempty"`
	Pattern      string             `json:"pattern,omitempty"`
	PatternError string             `json:"patternErrorMessage,omitempty"`
	Minimum      int                `json:"minimum,omitempty"`
	Maximum      int                `json:"maximum,omitempty"`
	Items        *schema            `json:"items,omitempty"`
	Required     []string           `json:"required,omitempty"`
	Properties   map[string]*schema `json:"properties,omitempty"`
	InOtherCase  map[string]*schema `json:"patternProperties,omitempty"`
	Others       any                `json:"additionalProperties,omitempty"` // false or a *schema
	Names        *schema            `json:"propertyNames,omitempty"`
	AllOf        []*schema          `json:"allOf,omitempty"`
	AnyOf        []*schema          `json:"anyOf,omitempty"`
	Not          *schema            `json:"not,omitempty"`
	Definitions  map[string]*schema `json:"definitions,omitempty"`
}

const (
	containerRef    = "#/definitions/container"
	variablePattern = `\$\((vars|service)\.`
)

// textTypes are what YAML makes of the scalars that we read as text.
var textTypes = []string{"string", "number", "boolean", "null"}

var descriptions = map[*tree.Type]string{
	documentType.At("kind"):          "A Service describes one ECS service, and a Task the task definition of a cron job or a migration. A Template is any part of a spec, written once for many.",
	documentType.At("metadata.name"): "The name of the ECS service, the task or the template.",
	labelsType:                       "Matched by selectors, and exported as label_* in metrics.",
	specType.At("target"):            "The configured account and region. The default is \"default\".",
	specType.At("cluster"):           "The name of the ECS cluster.",
	specType.At("mode"):              "enforce (the default) repairs drift. observe only reports it. manual reports it, and `apply NAME` repairs it.",
	specType.At("labels"):            "Labels that merge through templates. A service's metadata.labels win.",
	specType.At("ignoreChecks"):      "Names of checks to turn off. A message ends in its check's name.",
	specType.At("templates"):         "Merged in order, and then this document on top.",
	varsType:                         "Values for $(vars.NAME): text, or {ssm: /NAME} to read an SSM parameter. A service's own win over its templates'.",
	specType.At("remove"):            "Paths to take out of what the templates gave.",
	specType.At("externalFields"):    "Paths that someone else owns. They keep their live values.",
	taskType:                         "Any field of RegisterTaskDefinition but containerDefinitions.",
	containerType:                    "The base container: any field of a container definition. Its name defaults to the service's.",
	extrasType:                       "More containers, merged by name: a list, or a string that holds a JSON array.",
	schedulesType:                    "For a Task: the EventBridge rules ({rule, eventBus}) and Scheduler schedules ({schedule, group}) to point at its latest revision.",
	imageFromType:                    "For a Task: run the image of a service's last completed deployment. The container defaults to this one's name.",
	serviceType:                      "Settings of the service: any field of CreateService but the names, the task definition, tags and the token. Only what is declared is owned.",
	specType.At("serviceMode"):       "observe only reports the drift of spec.service. The default is the mode.",
	specType.At("create"):            "With true, a service that has never existed is created.",
	containerType.At("imageOwner"):   "With ci, the image that the service runs is kept. The default is ci for the base container and git for an extra.",
}

// schemaOf describes t. ref is where the result will be in the whole schema.
func schemaOf(t *tree.Type, ref string) *schema {
	var s *schema
	switch {
	case t == containerType:
		s = &schema{Ref: containerRef}
	case t == pathType:
		s = &schema{Ref: "#/definitions/path"}
	case t == removePathType:
		s = &schema{AnyOf: []*schema{{Ref: "#/definitions/path"}, {Ref: "#/definitions/settingPath"}}}
	case t.Document:
		s = &schema{}
	case t == specType.At("ignoreChecks.*"):
		s = &schema{Enum: checks.All}
	case t.Scalar():
		s = scalarSchema(t)
	case t.Kind == tree.Object:
		s = objectSchema(t, ref)
	case t.Kind == tree.Map:
		s = mapSchema(t, ref)
	default:
		s = &schema{Type: []string{"array", "null"}, Items: schemaOf(t.Elem, ref+"/items")}
		if t == extrasType {
			s.Type, s.Pattern = append(s.Type, "string"), `^\s*(\[|null)`
		}
	}
	s.Description = descriptions[t]
	return s
}

func scalarSchema(t *tree.Type) *schema {
	variable := "|" + variablePattern
	if slices.Contains(literalTypes, t) {
		variable = ""
	}
	switch {
	case t.Kind == tree.Int:
		return &schema{Type: []string{"integer", "string", "null"}, Pattern: wholeNumber.String() + variable, Minimum: math.MinInt32, Maximum: math.MaxInt32}
	case t.Kind == tree.Float:
		return &schema{Type: []string{"number", "string", "null"}, Pattern: `^ *[-+]?[0-9.]+ *$` + variable}
	case t.Kind == tree.Bool:
		words := inAnyCase(strings.Join(slices.Concat(trueWords, falseWords), "|"))
		return &schema{Type: []string{"boolean", "string", "null"}, Pattern: "^(" + words + ")$" + variable}
	case t == documentType.At("metadata.name"):
		return &schema{Type: textTypes, Pattern: ownName.String() + variable}
	case valueNames[t].pattern != nil:
		return &schema{Type: textTypes, Pattern: valueNames[t].String() + variable}
	case t.Enum == nil:
		return &schema{Type: textTypes}
	case variable == "":
		return &schema{Enum: t.Enum}
	}
	other := &schema{Type: []string{"string", "null"}, Pattern: variablePattern}
	if t.Name == "protocol" { // ECS takes anything else for tcp
		other.Pattern = ""
	} else if t.Name != "" && !slices.Contains(ownEnums, t) { // a blank is not sent
		other.Pattern += "|^$"
	}
	return &schema{AnyOf: []*schema{{Enum: t.Enum}, other}}
}

// objectSchema lists each field under its own name, which editors complete,
// and again as a pattern that takes any letter case.
func objectSchema(t *tree.Type, ref string) *schema {
	s := &schema{Type: []string{"object", "null"}, Properties: map[string]*schema{}, InOtherCase: map[string]*schema{}, Others: false}
	add := func(name string, describe func(ref string) *schema) {
		s.Properties[name] = describe(ref + "/properties/" + name)
		s.InOtherCase["^"+inAnyCase(name)+"$"] = &schema{Ref: ref + "/properties/" + name}
	}
	for _, field := range t.Fields {
		add(field.Name, func(ref string) *schema { return schemaOf(field, ref) })
	}
	for _, name := range ignoredIn(t) {
		add(name, func(string) *schema {
			return &schema{Deprecation: "ECS sets this, so it is ignored.", DoNotSuggest: true}
		})
	}
	return s
}

func mapSchema(t *tree.Type, ref string) *schema {
	value := &schema{Type: textTypes}
	if slices.Contains(valueRequired, t) {
		value.Type = []string{"string", "number", "boolean"}
	}
	if t == varsType {
		lookup := objectSchema(lookupType, ref+"/additionalProperties/anyOf/1")
		lookup.Type = []string{"object"}
		lookup.require("ssm")
		value = &schema{AnyOf: []*schema{value, lookup}}
	}
	s := &schema{Type: []string{"object", "null"}, Others: value}
	if rule, ok := keyNames[t]; ok {
		s.Names = &schema{Pattern: rule.String()}
	}
	if t.Pair != nil {
		s.Type, s.Items = append(s.Type, "array"), objectSchema(entryType(t), ref+"/items")
		if s.Items.require(t.Pair[0]); t.Pair[1] == "valueFrom" {
			s.Items.require(t.Pair[1])
		}
	}
	return s
}

// require asks for fields that are not null, in any letter case.
func (s *schema) require(names ...string) {
	for _, name := range names {
		s.Properties[name].Not = &schema{Type: []string{"null"}}
		absent := &schema{Names: &schema{Not: &schema{Pattern: "^" + inAnyCase(name) + "$"}}}
		s.AllOf = append(s.AllOf, &schema{AnyOf: []*schema{{Required: []string{name}}, {Not: absent}}})
	}
}

// inAnyCase returns a pattern for text. JSON Schema has no flag for this.
func inAnyCase(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsLetter(r) {
			b.WriteString("[" + string(unicode.ToLower(r)) + string(unicode.ToUpper(r)) + "]")
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// fieldsPattern matches the paths into an object of type t.
func fieldsPattern(t *tree.Type) string {
	var fields []string
	for _, field := range t.Fields {
		fields = append(fields, inAnyCase(field.Name)+belowPattern(field))
	}
	return "(" + strings.Join(fields, "|") + ")"
}

// belowPattern matches what may follow a value of type t in a path.
func belowPattern(t *tree.Type) string {
	switch {
	case t.Kind == tree.Object:
		return `(\.` + fieldsPattern(t) + `)?`
	case t.Kind == tree.Map || t.DottedKeys:
		return `(\.([^*]+\*?|\*)` + belowPattern(t.Elem) + `)?`
	case t.Name == "portMappings":
		return `(\.([0-9]+(-[0-9]+)?/(tcp|udp)(#[0-9]+)?|[^.*]*\*)` + belowPattern(t.Elem) + `)?`
	case t.Key != nil:
		return `(\.([^.*]+\*?|\*)` + belowPattern(t.Elem) + `)?`
	default:
		return ""
	}
}
