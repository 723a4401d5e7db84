package report

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"
	"unicode"
	"unicode/utf16"

	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// The keys of these types are a public interface: add, but never rename.
type (
	keyJSON struct {
		Target  string `json:"target"`
		Cluster string `json:"cluster"`
		Service string `json:"service,omitempty"`
		Task    string `json:"task,omitempty"`
	}
	serviceJSON struct {
		keyJSON
		Revision   string          `json:"revision"`
		State      reconcile.State `json:"state"`
		Code       reconcile.Code  `json:"code"`
		Reason     string          `json:"reason"`
		Wave       string          `json:"wave,omitempty"`
		HeldUntil  time.Time       `json:"heldUntil,omitzero"`
		Stuck      bool            `json:"stuck,omitempty"`
		SoakUntil  time.Time       `json:"soakUntil,omitzero"`
		Changes    []changeJSON    `json:"changes"`
		KeptImages []imageJSON     `json:"keptImages,omitempty"`
		Warnings   []string        `json:"warnings,omitempty"`
	}
	changeJSON struct {
		Path    string         `json:"path"`
		Op      taskdef.Op     `json:"op"`
		Effect  taskdef.Effect `json:"effect,omitempty"`
		Live    *string        `json:"live,omitempty"`
		Desired *string        `json:"desired,omitempty"`
		Fields  []changeJSON   `json:"fields,omitempty"`
	}
	imageJSON struct {
		Container string `json:"container"`
		Image     string `json:"image"`
		Declared  string `json:"declared"`
	}
	problemJSON struct {
		Level   string `json:"level"`
		File    string `json:"file"`
		Line    int    `json:"line"`
		Column  int    `json:"column"`
		Path    string `json:"path,omitempty"`
		Message string `json:"message"`
	}
)

// JSON writes a plan for programs. Values are whole, or masked as in [Text].
func JSON(w io.Writer, f Fleet, opts Options) error {
	p := opts.privacy(maskSecrets)
	return writeJSON(w, f, func(c taskdef.Change) (live, desired *string) {
		if p.masks(c) {
			c.Live, c.Desired = masked, masked
		}
		if c.Op != taskdef.OpAdd {
			live = &c.Live
		}
		if c.Op != taskdef.OpRemove {
			desired = &c.Desired
		}
		return live, desired
	})
}

// JSONWithoutValues writes what [JSON] does, less the Tasks and every "live" and "desired".
func JSONWithoutValues(w io.Writer, f Fleet) error {
	f.Services, _ = f.Split()
	return writeJSON(w, f, noValues)
}

// TasksJSON is [JSONWithoutValues] for only the Tasks.
func TasksJSON(w io.Writer, f Fleet) error {
	_, tasks := f.Split()
	return writeList(w, "tasks", tasks, func(s reconcile.Status) serviceJSON { return newServiceJSON(s, noValues) })
}

// writeList writes an object whose one key holds an array.
func writeList[T, J any](w io.Writer, key string, items []T, convert func(T) J) error {
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "{\n  %q: ", key)
	err := writeArray(out, items, convert)
	fmt.Fprint(out, "\n}\n")
	return errors.Join(err, out.Flush())
}

func noValues(taskdef.Change) (_, _ *string) { return nil, nil }

// values chooses what is shown of a change's two sides.
type values func(taskdef.Change) (live, desired *string)

func writeJSON(w io.Writer, f Fleet, show values) error {
	out := bufio.NewWriter(w)
	fmt.Fprint(out, "{\n  \"services\": ")
	services, tasks := f.Split()
	convert := func(s reconcile.Status) serviceJSON { return newServiceJSON(s, show) }
	err := writeArray(out, services, convert)
	if err == nil && len(tasks) > 0 {
		fmt.Fprint(out, ",\n  \"tasks\": ")
		err = writeArray(out, tasks, convert)
	}
	if problems := f.Problems(); err == nil && len(problems) > 0 {
		fmt.Fprint(out, ",\n  \"problems\": ")
		err = writeArray(out, problems, func(p spec.Problem) problemJSON {
			return problemJSON{level(p), p.Position.File, p.Position.Line, p.Position.Column, p.Path, p.Message}
		})
	}
	if err == nil && f.Base != nil {
		fmt.Fprint(out, ",\n  \"added\": ")
		err = writeArray(out, f.Base.Added, newKeyJSON)
		fmt.Fprint(out, ",\n  \"removed\": ")
		err = errors.Join(err, writeArray(out, f.Base.Removed, newKeyJSON))
	}
	if err != nil {
		return err
	}
	fmt.Fprint(out, "\n}\n")
	return out.Flush()
}

// writeArray encodes one item at a time, so that a large fleet is never in
// memory as JSON.
func writeArray[T, J any](out io.Writer, items []T, convert func(T) J) error {
	var item bytes.Buffer
	encoder := json.NewEncoder(&item)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("    ", "  ")
	opening, closing := "[", "[]"
	for i := range items {
		item.Reset()
		if err := encoder.Encode(convert(items[i])); err != nil {
			return err
		}
		if _, err := fmt.Fprintf(out, "%s\n    %s", opening, escapeInvisible(bytes.TrimSpace(item.Bytes()))); err != nil {
			return err
		}
		opening, closing = ",", "\n  ]"
	}
	_, err := io.WriteString(out, closing)
	return err
}

// escapeInvisible escapes the characters that JSON allows but a terminal would
// obey, such as C1 and bidirectional controls. The JSON means the same.
func escapeInvisible(text []byte) []byte {
	invisible := func(r rune) bool { return r > '~' && !unicode.IsGraphic(r) }
	if !bytes.ContainsFunc(text, invisible) {
		return text
	}
	var escaped []byte
	for _, r := range string(text) {
		if !invisible(r) {
			escaped = append(escaped, string(r)...)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		}
	}
	return escaped
}

func newKeyJSON(key spec.Key) keyJSON {
	if key.IsTask() {
		return keyJSON{Target: key.Target, Cluster: key.Cluster, Task: key.ShortName()}
	}
	return keyJSON{Target: key.Target, Cluster: key.Cluster, Service: key.Name}
}

func newServiceJSON(s reconcile.Status, show values) serviceJSON {
	service := serviceJSON{
		keyJSON: newKeyJSON(s.Key), Revision: s.Revision, State: s.State, Code: s.Code, Reason: s.Reason,
		Wave: s.Wave, HeldUntil: s.HeldUntil.UTC().Truncate(time.Second), Stuck: s.EarlierWaveStuck, SoakUntil: s.SoakUntil.UTC().Truncate(time.Second),
		Changes: newChangesJSON(s.Changes, show), Warnings: s.Warnings,
	}
	for _, image := range s.Images {
		if image.Kept() {
			service.KeptImages = append(service.KeptImages, imageJSON{image.Container, image.Live, image.Declared})
		}
	}
	return service
}

func newChangesJSON(changes []taskdef.Change, show values) []changeJSON {
	list := make([]changeJSON, len(changes))
	for i, c := range changes {
		list[i] = changeJSON{Path: c.Path, Op: c.Op, Effect: effectOf(c), Fields: newChangesJSON(leaves(c.Fields), show)}
		if len(c.Fields) == 0 {
			list[i].Live, list[i].Desired = show(c)
		}
	}
	return list
}
