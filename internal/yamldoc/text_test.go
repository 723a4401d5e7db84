package yamldoc_test

import (
	"encoding/binary"
	"strings"
	"testing"

	"github.com/ecsreconciler/ecsreconciler/internal/yamldoc"
)

// eachUTF16 runs a test in both byte orders, with and without a byte order mark.
func eachUTF16(t *testing.T, test func(t *testing.T, order binary.AppendByteOrder, mark string)) {
	for _, order := range []binary.AppendByteOrder{binary.LittleEndian, binary.BigEndian} {
		t.Run(order.String(), func(t *testing.T) { test(t, order, "") })
		t.Run(order.String()+" with BOM", func(t *testing.T) { test(t, order, "\uFEFF") })
	}
}

func TestUTF16(t *testing.T) {
	long := strings.Repeat("é😀", 5000)
	eachUTF16(t, func(t *testing.T, order binary.AppendByteOrder, mark string) {
		for name, c := range map[string]struct{ text, want string }{
			"empty":           {"", ""},
			"one character":   {"a", "a"},
			"ends in a pair":  {"a: é😀", "{a é😀}"},
			"U+FFFD as typed": {"a: \uFFFDb\uFFFD", "{a \uFFFDb\uFFFD}"},
			"joined files":    {"a: 1\r\n---\r\n\uFEFFb: 2\r\n", "{a 1} {b 2}"},
			"long":            {"a: " + long, "{a " + long + "}"},
		} {
			documents, errs := yamldoc.Parse([]byte(inUTF16(order, mark+c.text)))
			if got := show(documents); got != c.want || errs != nil {
				t.Errorf("%s: got %.40q, %v; want %.40q", name, got, errs, c.want)
			}
		}
	})
}

func TestBrokenUTF16IsRefusedWhereItBreaks(t *testing.T) {
	const want = "2:6: the text is not UTF-8 or UTF-16; save the file as UTF-8"
	eachUTF16(t, func(t *testing.T, order binary.AppendByteOrder, mark string) {
		start, rest := inUTF16(order, mark+"a: 1\nb: \uFFFD😀"), inUTF16(order, "x\nc: 3\n")
		pair := inUTF16(order, "😀")
		high, low := pair[:2], pair[2:]
		for name, end := range map[string]string{
			"odd byte":              "x",
			"half of U+FFFD":        inUTF16(order, "\uFFFD")[:1],
			"half of a pair":        high,
			"three bytes of a pair": pair[:3],
			"lone high surrogate":   high + rest,
			"lone low surrogate":    low + rest,
			"two high surrogates":   high + pair + rest,
			"two low surrogates":    low + low + rest,
			"reversed pair":         low + high + rest,
		} {
			documents, errs := yamldoc.Parse([]byte(start + end))
			if len(documents) != 0 || len(errs) != 1 || errs[0].Error() != want {
				t.Errorf("%s: got %q, %v; want %s", name, show(documents), errs, want)
			}
		}
	})
}
