package ecssim

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"time"
)

// object is a JSON object. Definitions are kept generic so that every field is
// echoed, including those that are newer than this package.
type object = map[string]any

// parseObject decodes data without its nulls, which ECS reads as absent.
func parseObject(data []byte) (object, error) {
	var doc object
	if err := decode(data, &doc); err != nil {
		return nil, err
	}
	if doc == nil {
		return nil, refuse(codeSerialization, "The request is not a JSON object.")
	}
	dropNulls(doc)
	return doc, nil
}

func decode(data []byte, into any) error {
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	if err := dec.Decode(into); err != nil {
		return refuse(codeSerialization, "%v", err)
	}
	return nil
}

// encode renders values built by this package, which are always valid JSON.
func encode(v any) []byte {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(v); err != nil {
		panic(fmt.Sprintf("ecssim: encoding %T: %v", v, err))
	}
	return bytes.TrimSpace(buf.Bytes())
}

func dropNulls(v any) {
	switch v := v.(type) {
	case object:
		for key, item := range v {
			if item == nil {
				delete(v, key)
			}
			dropNulls(item)
		}
	case []any:
		for _, item := range v {
			dropNulls(item)
		}
	}
}

func child(o object, key string) object {
	c, _ := o[key].(object)
	return c
}

func children(o object, key string) []object {
	items, _ := o[key].([]any)
	var out []object
	for _, item := range items {
		if c, ok := item.(object); ok {
			out = append(out, c)
		}
	}
	return out
}

func setChildren(o object, key string, items []object) {
	list := make([]any, len(items))
	for i, item := range items {
		list[i] = item
	}
	o[key] = list
}

// text returns a string or number field as text, and "" for anything else.
func text(o object, key string) string {
	switch v := o[key].(type) {
	case string:
		return v
	case json.Number:
		return v.String()
	}
	return ""
}

// fill sets a field that is absent. An object that is itself absent stays so.
func fill(o object, key string, value any) {
	if _, ok := o[key]; !ok && o != nil {
		o[key] = value
	}
}

func fillLists(o object, keys ...string) {
	for _, key := range keys {
		fill(o, key, []any{})
	}
}

// epoch is a time as ECS writes it: seconds since 1970, to the millisecond.
type epoch struct{ time.Time }

func (e epoch) MarshalJSON() ([]byte, error) {
	return strconv.AppendFloat(nil, float64(e.UnixMilli())/1000, 'f', 3, 64), nil
}

// UnmarshalJSON also reads RFC 3339 text, which is how the AWS CLI prints a time.
func (e *epoch) UnmarshalJSON(data []byte) error {
	seconds, err := strconv.ParseFloat(string(data), 64)
	if err != nil {
		return e.Time.UnmarshalJSON(data)
	}
	e.Time = time.UnixMilli(int64(math.Round(seconds * 1000)))
	return nil
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
