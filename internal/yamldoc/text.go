package yamldoc

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	xunicode "golang.org/x/text/encoding/unicode"
)

const byteOrderMark = "\uFEFF"

var newerVersion = regexp.MustCompile(`(?m)^%YAML 1\.2`)

// readText returns data as UTF-8, or why the parser should not be given it.
func readText(data []byte) ([]byte, *Error) {
	if len(data) > MaxSize {
		return nil, &Error{1, 1, "the file is over the limit of 4 MiB; split it"}
	}
	text := UTF8(data)
	// Files joined with cat bring their marks along.
	if inner := []byte("\n" + byteOrderMark); bytes.Contains(text, inner) {
		text = bytes.ReplaceAll(text, inner, []byte("\n"))
	}
	// The parser refuses any version but 1.1. Scalars are read as typed, so the
	// difference does not matter.
	if bytes.Contains(text, []byte("%YAML 1.2")) {
		text = newerVersion.ReplaceAll(text, []byte("%YAML 1.1"))
	}

	// The parser builds a whole document before we can count its nodes, at 160
	// bytes each. Each mark stands for two at most.
	marks := 0
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRune(text[i:])
		switch {
		case r == utf8.RuneError && size == 1:
			return nil, errorAt(text, i, "the text is not UTF-8 or UTF-16; save the file as UTF-8")
		case unprintable(r):
			return nil, errorAt(text, i, fmt.Sprintf(`YAML does not allow the character %U; remove it, or write \u%04X inside double quotes`, r, r))
		case r == ',' || r == ':' || r == '?' || r == '[' || r == '{', r == '-' && i+1 < len(text) && text[i+1] <= ' ':
			if marks++; marks > MaxNodes {
				return nil, errorAt(text, i, tooManyNodes)
			}
		}
		i += size
	}
	return text, nil
}

func unprintable(r rune) bool {
	return unicode.IsControl(r) && !strings.ContainsRune("\t\n\r\u0085", r) || r == 0xFFFE || r == 0xFFFF
}

func errorAt(text []byte, offset int, message string) *Error {
	before := text[:offset]
	line := before[bytes.LastIndexByte(before, '\n')+1:]
	return &Error{bytes.Count(before, []byte("\n")) + 1, utf8.RuneCount(line) + 1, message}
}

// UTF8 returns a file's text as [Parse] reads it, without a byte order mark.
func UTF8(data []byte) []byte { return bytes.TrimPrefix(toUTF8(data), []byte(byteOrderMark)) }

// toUTF8 converts UTF-16, which shows in its byte order mark or in the zero
// half of its first character. Broken UTF-16 ends in a byte that is not UTF-8.
func toUTF8(data []byte) []byte {
	var order xunicode.Endianness
	switch {
	case len(data) < 2:
		return data
	case data[0] == 0xFF && data[1] == 0xFE, data[0] != 0 && data[1] == 0:
		order = xunicode.LittleEndian
	case data[0] == 0xFE && data[1] == 0xFF, data[0] == 0 && data[1] != 0:
		order = xunicode.BigEndian
	default:
		return data
	}
	utf16 := xunicode.UTF16(order, xunicode.IgnoreBOM)
	// The decoder replaces broken input with U+FFFD and returns no error. Valid
	// text may hold U+FFFD too, so encode the result again and compare.
	text, _ := utf16.NewDecoder().Bytes(data)
	encoded, _ := utf16.NewEncoder().Bytes(text)
	for i := 0; i < len(data); i += 2 {
		if !bytes.HasPrefix(data[i:], encoded[i:i+2]) {
			text, _ = utf16.NewDecoder().Bytes(data[:i])
			return append(text, 0xFF)
		}
	}
	return text
}
