package tree

import "encoding/binary"

// Packed is an immutable tree in one string, several times smaller than its
// nodes and invisible to the garbage collector. It is how thousands of
// definitions are kept. The encoding is private to the process. Two values are
// == if their trees are the same, positions included.
type Packed struct{ data string }

// Pack returns a packed copy of n.
func Pack(n *Node) Packed {
	var scratch [8 << 10]byte
	return Packed{string(n.pack(binary.AppendUvarint(scratch[:0], n.count())))}
}

// Size returns how many bytes p takes.
func (p Packed) Size() int { return len(p.data) }

// Unpack returns a copy of the tree in p, whose top node has type t. The
// zero Packed is an empty node.
func Unpack(p Packed, t *Type) *Node {
	if p.data == "" {
		return &Node{Type: t}
	}
	u := unpacker{data: p.data}
	count := u.number()
	u.nodes, u.links = make([]Node, count), make([]*Node, count)
	return u.node(t, t.Name)
}

func (n *Node) count() uint64 {
	count := uint64(1)
	for _, c := range n.Items {
		count += c.count()
	}
	return count
}

func (n *Node) pack(b []byte) []byte {
	if b = binary.AppendUvarint(b, uint64(n.Pos.Line)); n.Pos.Line != 0 {
		b = binary.AppendUvarint(b, uint64(n.Pos.Column))
		b = binary.AppendUvarint(b, uint64(n.Pos.Origin))
	}
	if n.Type.Scalar() {
		return packText(b, n.Text)
	}
	b = binary.AppendUvarint(b, uint64(len(n.Items)))
	for _, c := range n.Items {
		if n.Type.Kind == Object {
			b = binary.AppendUvarint(b, uint64(c.Type.ordinal))
		} else {
			b = packText(b, c.Key)
		}
		b = c.pack(b)
	}
	return b
}

func packText(b []byte, s string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(s))), s...)
}

// An unpacker hands out nodes from two slabs, and text as slices of the data.
type unpacker struct {
	data  string
	nodes []Node
	links []*Node
}

func (u *unpacker) node(t *Type, key string) *Node {
	n := &u.nodes[0]
	u.nodes = u.nodes[1:]
	n.Type, n.Key = t, key
	if n.Pos.Line = int32(u.number()); n.Pos.Line != 0 {
		n.Pos.Column = int32(u.number())
		n.Pos.Origin = int32(u.number())
	}
	if t.Scalar() {
		n.Text = u.text()
		return n
	}
	count := u.number()
	n.Items, u.links = u.links[:count:count], u.links[count:]
	for i := range n.Items {
		if t.Kind == Object {
			field := t.Fields[u.number()]
			n.Items[i] = u.node(field, field.Name)
		} else {
			n.Items[i] = u.node(t.Elem, u.text())
		}
	}
	return n
}

func (u *unpacker) number() int {
	value, size := binary.Uvarint([]byte(u.data[:min(len(u.data), binary.MaxVarintLen64)]))
	u.data = u.data[size:]
	return int(value)
}

func (u *unpacker) text() string {
	size := u.number()
	s := u.data[:size]
	u.data = u.data[size:]
	return s
}
