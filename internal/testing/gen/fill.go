package gen

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"pgregory.net/rapid"
)

// A filler draws values of the SDK's types. It knows a field by its struct and
// name, as in "PortMapping.HostPort".
type filler struct {
	t     *rapid.T
	level level
}

// A level is how much care a filler takes.
type level int

const (
	wild level = iota
	wellFormed
	accepted
)

// members has a member for each of the SDK's unions, which reflection cannot find.
var members = map[reflect.Type]reflect.Type{
	reflect.TypeFor[types.SharingStrategy](): reflect.TypeFor[types.SharingStrategyMemberNvidiaMps](),
}

func (f filler) input() *ecs.RegisterTaskDefinitionInput {
	in := new(ecs.RegisterTaskDefinitionInput)
	f.fill(reflect.ValueOf(in).Elem(), "")
	return in
}

func (f filler) fill(v reflect.Value, field string) {
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		f.fill(v.Elem(), field)
	case reflect.Interface:
		member := reflect.New(members[v.Type()])
		f.fill(member.Elem().Field(0), field)
		v.Set(member)
	case reflect.Struct:
		for sf, value := range v.Fields() {
			if name := v.Type().Name() + "." + sf.Name; sf.IsExported() && (f.requires(name) || rapid.Bool().Draw(f.t, name)) {
				f.fill(value, name)
			}
		}
	case reflect.Slice:
		f.fillList(v, field)
	case reflect.Map:
		v.Set(reflect.ValueOf(rapid.MapOfN(f.text(true), text, 0, 3).Draw(f.t, field)))
	case reflect.String:
		v.SetString(f.string(v.Type(), field))
	case reflect.Int32:
		v.SetInt(int64(f.number(field)))
	case reflect.Bool:
		v.SetBool(rapid.Bool().Draw(f.t, field))
	default:
		panic("gen: cannot fill " + field)
	}
}

func (f filler) requires(field string) bool { return f.level > wild && required[field] }

func (f filler) fillList(v reflect.Value, field string) {
	least := 0
	if f.requires(field) || f.level > wild && field == "RegisterTaskDefinitionInput.Tags" {
		least = 1
	}
	v.Set(reflect.MakeSlice(v.Type(), 0, 3))
	seen := map[string]bool{}
	for range rapid.IntRange(least, 3).Draw(f.t, field) {
		item := reflect.New(v.Type().Elem()).Elem()
		f.fill(item, field)
		if name, keyed := identity[item.Type().Name()]; keyed && f.level > wild {
			key := fmt.Sprint(reflect.Indirect(item.FieldByName(name)))
			if seen[key] {
				continue
			}
			seen[key] = true
		}
		v.Set(reflect.Append(v, item))
	}
}

func (f filler) string(t reflect.Type, field string) string {
	choices := enum(t)
	switch {
	case choices != nil:
	case f.level > wild && plainNames[field]:
		choices = names
	case f.level == accepted && acceptedText[field] != nil, f.level == wellFormed && strings.HasPrefix(field, "Tag."):
		choices = acceptedText[field]
	case f.level == wild && rapid.Bool().Draw(f.t, "plausible"):
		// Text alone would seldom meet a default, or repeat a name.
		choices = slices.Concat(acceptedText[field], names[:2])
	default:
		return f.text(f.requires(field) && !strings.HasSuffix(field, "Pair.Value")).Draw(f.t, field)
	}
	return rapid.SampledFrom(choices).Draw(f.t, field)
}

var someText = text.Filter(func(s string) bool { return s != "" })

func (f filler) text(needed bool) *rapid.Generator[string] {
	if needed && f.level > wild {
		return someText
	}
	return text
}

func (f filler) number(field string) int32 {
	choices := acceptedNumbers[field]
	if choices == nil {
		choices = []int32{0, 1, 128, 1024}
	}
	if f.level == accepted {
		return rapid.SampledFrom(choices).Draw(f.t, field)
	}
	return rapid.OneOf(rapid.SampledFrom(choices), rapid.Int32Min(0)).Draw(f.t, field)
}

// enum returns the values of one of the SDK's enums, and nil for another type.
func enum(t reflect.Type) []string {
	method := reflect.Zero(t).MethodByName("Values")
	if !method.IsValid() {
		return nil
	}
	var values []string
	for _, value := range method.Call(nil)[0].Seq2() {
		values = append(values, value.String())
	}
	return values
}

// fillAll sets everything under v, the nth item of its list, to values that
// count up from *next.
func fillAll(v reflect.Value, nth int, next *int) {
	*next++
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fillAll(v.Elem(), nth, next)
	case reflect.Interface:
		member := reflect.New(members[v.Type()])
		fillAll(member.Elem().Field(0), nth, next)
		v.Set(member)
	case reflect.Struct:
		for sf, value := range v.Fields() {
			if sf.IsExported() {
				fillAll(value, nth, next)
			}
		}
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fillAll(v.Index(0), 0, next)
		fillAll(v.Index(1), 1, next)
	case reflect.Map:
		v.Set(reflect.ValueOf(map[string]string{"Key": fmt.Sprint("a", *next), "dotted.key": fmt.Sprint("b", *next)}))
	case reflect.String:
		v.SetString(fmt.Sprint("s", *next))
		if values := enum(v.Type()); values != nil {
			v.SetString(values[(nth+1)%len(values)]) // the first is often the default
		}
	case reflect.Int32:
		v.SetInt(int64(1000 + *next))
	case reflect.Bool:
		v.SetBool(true)
	default:
		panic("gen: cannot fill " + v.Type().String())
	}
}
