package yamldoc

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

const byteOrderMark = "\uFEFF"

var newerVersion = regexp.MustCompile(`(?m)^%YAML 1\.2`)

// readText returns data as UTF-8, or why the parser should not be given it.
func readText(data []byte) ([]byte, *Error) {
	if len(data) > MaxSize {
		return nil, &Error{1, 1, "the file is over the limit of 4 MiB; split it"}
	}
	text := bytes.TrimPrefix(toUTF8(data), []byte(byteOrderMark))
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

// toUTF8 converts UTF-16, which shows in its byte order mark or in the zero
// half of its first character. Broken UTF-16 ends in a byte that is not UTF-8.
func toUTF8(data []byte) []byte {
	var order binary.ByteOrder
	switch {
	case len(data) < 2:
		return data
	case data[0] == 0xFF && data[1] == 0xFE, data[0] != 0 && data[1] == 0:
		order = binary.LittleEndian
	case data[0] == 0xFE && data[1] == 0xFF, data[0] == 0 && data[1] != 0:
		order = binary.BigEndian
	default:
		return data
	}
	text := make([]byte, 0, len(data)/2)
	for len(data) >= 2 {
		r, size := rune(order.Uint16(data)), 2
		if utf16.IsSurrogate(r) {
			if len(data) < 4 {
				break
			}
			if r, size = utf16.DecodeRune(r, rune(order.Uint16(data[2:]))), 4; r == utf8.RuneError {
				break
			}
		}
		text, data = utf8.AppendRune(text, r), data[size:]
	}
	if len(data) > 0 {
		text = append(text, 0xFF)
	}
	return text
}
