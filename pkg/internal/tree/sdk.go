package tree

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/document"
)

// FromInput returns the tree of a request.
func FromInput(in *ecs.RegisterTaskDefinitionInput) *Node {
	root := &Node{Type: Root}
	root.add("task", fromSDK(Task, reflect.ValueOf(in)))
	root.add("containers", fromSDK(Root.Child("containers"), reflect.ValueOf(in.ContainerDefinitions)))
	return root
}

// Input returns the request that a root stands for.
func (n *Node) Input() *ecs.RegisterTaskDefinitionInput {
	in := new(ecs.RegisterTaskDefinitionInput)
	if task := n.Get("task"); task != nil {
		task.toSDK(reflect.ValueOf(in).Elem())
	}
	if containers := n.Get("containers"); containers != nil {
		containers.toSDK(reflect.ValueOf(&in.ContainerDefinitions).Elem())
	}
	return in
}

func (n *Node) add(key string, child *Node) {
	if child != nil {
		child.Key = key
		n.Items = append(n.Items, child)
	}
}

// fromSDK returns nil for a value that the SDK would not send.
func fromSDK(t *Type, v reflect.Value) *Node {
	isField := t.Name != ""
	if isField && v.IsZero() && (!t.Required || v.Kind() != reflect.Int32) {
		return nil
	}
	v = reflect.Indirect(v)
	n := &Node{Type: t}
	switch {
	case t.Document:
		n.Text = documentText(v)
	case t.Kind == String:
		n.Text = v.String()
	case t.Kind == Float:
		n.Text = strconv.FormatFloat(v.Float(), 'f', -1, 64)
	case t.Kind == Int:
		n.Text = strconv.FormatInt(v.Int(), 10)
	case t.Kind == Bool:
		n.Text = strconv.FormatBool(v.Bool())
	case v.Kind() == reflect.Interface:
		for name, member := range unions[v.Type()] {
			if held := reflect.Indirect(v.Elem()); held.IsValid() && held.Type() == member {
				n.add(name, fromSDK(t.Child(name), held.Field(0).Addr()))
			}
		}
	case t.Kind == Object:
		for _, f := range t.Fields {
			n.add(f.Name, fromSDK(f, v.Field(f.sdkIndex)))
		}
	case t.Pair != nil:
		n.addPairs(v)
	case t.Kind == Map:
		m, _ := reflect.TypeAssert[map[string]string](v)
		for _, key := range slices.Sorted(maps.Keys(m)) {
			n.add(key, &Node{Type: t.Elem, Text: m[key]})
		}
	default:
		for i := range v.Len() {
			n.add("", fromSDK(t.Elem, v.Index(i)))
		}
		n.Rekey()
	}
	return n
}

// documentText returns "" for a document that is no JSON.
func documentText(v reflect.Value) string {
	doc, _ := reflect.TypeAssert[document.Interface](v)
	data, _ := doc.MarshalSmithyDocument()
	text, _ := CanonicalJSON(data)
	return text
}

// CanonicalJSON returns JSON on one line, with its keys sorted.
func CanonicalJSON(data []byte) (string, error) {
	var value any
	if err := json.Unmarshal(data, &value); err != nil {
		return "", err
	}
	data, err := json.Marshal(value)
	return string(data), err
}

// addPairs reads a list of names and values as ECS does: an entry with no value
// is dropped, unless it is a tag, and of two with one name the later wins.
func (n *Node) addPairs(list reflect.Value) {
	keyField, valueField := pairFields(n.Type, list.Type().Elem())
	seen := make(map[string]*Node, list.Len())
	for i := range list.Len() {
		key, value := list.Index(i).Field(keyField), list.Index(i).Field(valueField)
		if value.IsNil() && n.Type.Name == "tags" {
			value = reflect.ValueOf(new(""))
		}
		if key.IsNil() || value.IsNil() {
			continue
		}
		name := key.Elem().String()
		if seen[name] == nil {
			seen[name] = &Node{Type: n.Type.Elem}
			n.add(name, seen[name])
		}
		seen[name].Text = value.Elem().String()
	}
}

func pairFields(t *Type, item reflect.Type) (key, value int) {
	index := func(name string) int {
		f, _ := item.FieldByName(strings.ToUpper(name[:1]) + name[1:])
		return f.Index[0]
	}
	return index(t.Pair[0]), index(t.Pair[1])
}

func (n *Node) toSDK(v reflect.Value) {
	if v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
	}
	switch t := n.Type; {
	case t.Document:
		var value any
		_ = json.Unmarshal([]byte(n.Text), &value) // such nodes hold nothing but JSON
		v.Set(reflect.ValueOf(document.NewLazyDocument(value)))
	case t.Kind == String:
		v.SetString(n.Text)
	case t.Kind == Float:
		number, _ := strconv.ParseFloat(n.Text, 64) // nor do these hold anything but a number
		v.SetFloat(number)
	case t.Kind == Int:
		v.SetInt(int64(n.Int()))
	case t.Kind == Bool:
		v.SetBool(n.Text == "true")
	case v.Kind() == reflect.Interface:
		for _, c := range n.Items {
			member := reflect.New(unions[v.Type()][c.Key])
			c.toSDK(member.Elem().Field(0))
			v.Set(member)
		}
	case t.Kind == Object:
		for _, c := range n.Items {
			c.toSDK(v.Field(c.Type.sdkIndex))
		}
	case t.Pair != nil:
		keyField, valueField := pairFields(t, v.Type().Elem())
		v.Set(reflect.MakeSlice(v.Type(), len(n.Items), len(n.Items)))
		for i, c := range n.Items {
			v.Index(i).Field(keyField).Set(reflect.ValueOf(new(c.Key)))
			c.toSDK(v.Index(i).Field(valueField))
		}
	case t.Kind == Map:
		m := make(map[string]string, len(n.Items))
		for _, c := range n.Items {
			m[c.Key] = c.Text
		}
		v.Set(reflect.ValueOf(m))
	default:
		v.Set(reflect.MakeSlice(v.Type(), len(n.Items), len(n.Items)))
		for i, c := range n.Items {
			c.toSDK(v.Index(i))
		}
	}
}
