package report

import (
	"encoding/json"
	"io"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func decode(t *testing.T, text string) map[string]any {
	t.Helper()
	var document map[string]any
	if err := json.Unmarshal([]byte(text), &document); err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return document
}

func TestJSONOfNothing(t *testing.T) {
	equal(t, render(t, JSON, Fleet{}, Options{}), "{\n  \"services\": []\n}\n")
}

func TestJSONWithoutValuesIsThePlanLessItsValues(t *testing.T) {
	var strip func(any)
	strip = func(node any) {
		switch node := node.(type) {
		case map[string]any:
			delete(node, "live")
			delete(node, "desired")
			for _, child := range node {
				strip(child)
			}
		case []any:
			for _, child := range node {
				strip(child)
			}
		}
	}
	want := decode(t, render(t, JSON, mixed(), Options{}))
	strip(want)
	api := func(w io.Writer, f Fleet, _ Options) error { return JSONWithoutValues(w, f) }
	if diff := cmp.Diff(want, decode(t, render(t, api, mixed(), Options{}))); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
