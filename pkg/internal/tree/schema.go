package tree

import (
	"reflect"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/document"
)

// Kind is the shape of a value.
type Kind uint8

// The kinds, scalars first.
const (
	String Kind = iota
	Int
	Bool
	Float
	Object
	Map
	List
)

// A Type describes the value at one place in the schema. Types are never
// shared between places, so comparing two pointers compares places.
type Type struct {
	Kind Kind
	// Name is the field's name in the ECS API; elements have none.
	Name string
	// Required says that an object with no such field is refused.
	Required bool
	Enum     []string
	Fields   []*Type // of an Object, sorted by name
	Elem     *Type   // of a Map or List

	// Pair is set on a Map that the API spells as a list of objects, and
	// names their key and value fields.
	Pair *[2]string
	// Key is set on a List whose items have an identity.
	Key func(item *Node) string
	// KeyEnum has the possible identities, if they are few.
	KeyEnum []string
	// DottedKeys says that such an identity may contain dots.
	DottedKeys bool
	// Ordered says that the order of a List has meaning.
	Ordered bool
	// Marker says that an Object has meaning even when it is empty.
	Marker bool
	// EmptyCounts says that an empty List is a value, and not the lack of one.
	EmptyCounts bool
	// Document says that a String holds JSON, which the API takes in any shape.
	Document bool

	sdkIndex int // the field's index in the SDK's struct
	ordinal  int // its index in the parent's Fields
}

// The schema, and its parts that callers start from. They are never modified.
var (
	Root      = buildSchema()
	Task      = Root.Child("task")
	Container = Root.Child("containers").Elem
)

// Scalar reports whether values of t have text and no children.
func (t *Type) Scalar() bool { return t.Kind < Object }

// Private reports whether the items of t are text that users write freely, and
// so may be secret.
func (t *Type) Private() bool {
	return t.Kind == Map || t.Name == "command" || t.Name == "entryPoint"
}

// Child returns the type of the value at key, or nil if there can be none.
// Field names match in any letter case.
func (t *Type) Child(key string) *Type {
	if t.Kind != Object {
		return t.Elem
	}
	for _, f := range t.Fields {
		if len(f.Name) == len(key) && strings.EqualFold(f.Name, key) {
			return f
		}
	}
	return nil
}

// FieldNames returns the names of an object's fields.
func (t *Type) FieldNames() []string {
	names := make([]string, len(t.Fields))
	for i, f := range t.Fields {
		names[i] = f.Name
	}
	return names
}

// HasRequired reports whether an empty object of type t would be refused.
func (t *Type) HasRequired() bool {
	return slices.ContainsFunc(t.Fields, func(f *Type) bool { return f.Required })
}

// At returns the type at a dotted place such as "containers.*.cpu". It is for
// places written in code, and panics if there is no such place.
func (t *Type) At(place string) *Type {
	for key := range strings.SplitSeq(place, ".") {
		if t = t.Child(key); t == nil {
			panic("tree: the ECS SDK has no " + place)
		}
	}
	return t
}

// With returns a copy of an object type that has another name and more fields,
// for a file format that wraps or extends the API's. The copy shares t's own
// fields, so what is under them is at its usual place.
func (t *Type) With(name string, more ...*Type) *Type {
	extended := &Type{Kind: Object, Name: name, Fields: slices.Concat(t.Fields, more)}
	for i, f := range more {
		f.ordinal = len(t.Fields) + i
	}
	return extended
}

func buildSchema() *Type {
	task := typeOf(reflect.TypeFor[ecs.RegisterTaskDefinitionInput]())
	containers := task.Child("containerDefinitions")
	task.setFields(slices.DeleteFunc(task.Fields, func(f *Type) bool { return f == containers }))
	task.Name, containers.Name = "task", "containers"

	root := &Type{Kind: Object}
	root.setFields([]*Type{task, containers})
	annotate(root)
	return root
}

func (t *Type) setFields(fields []*Type) {
	slices.SortFunc(fields, func(a, b *Type) int { return strings.Compare(a.Name, b.Name) })
	for i, f := range fields {
		f.ordinal = i
	}
	t.Fields = fields
}

func typeOf(rt reflect.Type) *Type {
	switch rt.Kind() {
	case reflect.Pointer:
		return typeOf(rt.Elem())
	case reflect.String:
		return &Type{Kind: String, Enum: enumOf(rt)}
	case reflect.Int32:
		return &Type{Kind: Int}
	case reflect.Bool:
		return &Type{Kind: Bool}
	case reflect.Float64:
		return &Type{Kind: Float}
	case reflect.Slice:
		return &Type{Kind: List, Elem: typeOf(rt.Elem())}
	case reflect.Map:
		return &Type{Kind: Map, Elem: typeOf(rt.Elem())}
	case reflect.Struct:
		return objectOf(rt)
	case reflect.Interface:
		if rt == reflect.TypeFor[document.Interface]() {
			return &Type{Kind: String, Document: true}
		}
		return unionOf(rt)
	default:
		panic("tree: no rule for the ECS SDK's type " + rt.String())
	}
}

func objectOf(rt reflect.Type) *Type {
	var fields []*Type
	for i := range rt.NumField() {
		if sf := rt.Field(i); sf.IsExported() {
			f := typeOf(sf.Type)
			f.Name, f.sdkIndex = strings.ToLower(sf.Name[:1])+sf.Name[1:], i
			fields = append(fields, f)
		}
	}
	t := &Type{Kind: Object}
	t.setFields(fields)
	return t
}

// unionOf describes a union as an object with a field for each member.
func unionOf(rt reflect.Type) *Type {
	if unions[rt] == nil {
		panic("tree: no rule for the ECS SDK's union " + rt.String())
	}
	var fields []*Type
	for name, member := range unions[rt] {
		f := typeOf(member.Field(0).Type)
		f.Name = name
		fields = append(fields, f)
	}
	t := &Type{Kind: Object}
	t.setFields(fields)
	return t
}

func enumOf(rt reflect.Type) []string {
	method := reflect.Zero(rt).MethodByName("Values")
	if !method.IsValid() {
		return nil
	}
	var enum []string
	for _, v := range method.Call(nil)[0].Seq2() {
		enum = append(enum, v.String())
	}
	return enum
}
