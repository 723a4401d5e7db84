package tree

import (
	"fmt"
	"strconv"
)

// AppendJSON appends n as the ECS API spells it, children in their order. A
// root comes out as a RegisterTaskDefinition request.
//
// Hashes that are stored in tags are taken over this text, so for a given
// tree it must never change.
func (n *Node) AppendJSON(b []byte) []byte {
	switch t := n.Type; {
	case t == Root:
		b = append(b, '{')
		for _, c := range n.All("task") {
			b = append(c.appendMember(b), ',')
		}
		b = append(b, `"containerDefinitions":`...)
		return append(appendJoined(b, "[]", n.All("containers"), (*Node).AppendJSON), '}')
	case t.Kind == String && !t.Document:
		return appendString(b, n.Text)
	case t.Scalar():
		return append(b, n.Text...)
	case t.Pair != nil:
		return appendJoined(b, "[]", n.Items, func(c *Node, b []byte) []byte {
			b = append(strconv.AppendQuote(append(b, '{'), t.Pair[0]), ':')
			b = append(appendString(b, c.Key), ',')
			b = append(strconv.AppendQuote(b, t.Pair[1]), ':')
			return append(appendString(b, c.Text), '}')
		})
	case t.Kind == List:
		return appendJoined(b, "[]", n.Items, (*Node).AppendJSON)
	default:
		return appendJoined(b, "{}", n.Items, (*Node).appendMember)
	}
}

func (n *Node) appendMember(b []byte) []byte {
	return n.AppendJSON(append(appendString(b, n.Key), ':'))
}

func appendJoined(b []byte, brackets string, items []*Node, each func(*Node, []byte) []byte) []byte {
	b = append(b, brackets[0])
	for i, item := range items {
		if i > 0 {
			b = append(b, ',')
		}
		b = each(item, b)
	}
	return append(b, brackets[1])
}

// appendString escapes only what JSON demands. encoding/json escapes more, and
// its choices have changed between Go releases, which would change the hashes.
func appendString(b []byte, s string) []byte {
	b = append(b, '"')
	for i := range len(s) {
		switch c := s[i]; {
		case c == '"' || c == '\\':
			b = append(b, '\\', c)
		case c == '\n':
			b = append(b, `\n`...)
		case c < ' ':
			b = fmt.Appendf(b, `\u%04x`, c)
		default:
			b = append(b, c)
		}
	}
	return append(b, '"')
}
