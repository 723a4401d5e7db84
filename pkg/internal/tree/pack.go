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

// Select is Unpack for callers that read only the fields at a path, in which "*"
// is any key. It leaves out the rest, which is most of the cost.
func Select(p Packed, t *Type, path ...string) *Node {
	if p.data == "" {
		return &Node{Type: t}
	}
	u := unpacker{data: p.data}
	u.number()
	return u.pick(t, t.Name, path)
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
	// How much of each is used. Reslicing them would cost a write barrier each time.
	at, usedNodes, usedLinks int
}

func (u *unpacker) node(t *Type, key string) *Node {
	n := &u.nodes[u.usedNodes]
	u.usedNodes++
	n.Type, n.Key = t, key
	count := u.head(n)
	if !t.Scalar() {
		u.usedLinks += count
		n.Items = u.links[u.usedLinks-count : u.usedLinks : u.usedLinks]
	}
	for i := range n.Items {
		n.Items[i] = u.node(u.child(t))
	}
	return n
}

func (u *unpacker) pick(t *Type, key string, path []string) *Node {
	n := &Node{Type: t, Key: key}
	for range u.head(n) {
		if child, key := u.child(t); len(path) == 0 || path[0] == "*" || path[0] == key {
			n.Items = append(n.Items, u.pick(child, key, path[min(1, len(path)):]))
		} else {
			u.skip(child)
		}
	}
	return n
}

func (u *unpacker) skip(t *Type) {
	for range u.head(&Node{Type: t}) {
		child, _ := u.child(t)
		u.skip(child)
	}
}

// head reads n's position and text, and returns how many children follow.
func (u *unpacker) head(n *Node) int {
	if n.Pos.Line = int32(u.number()); n.Pos.Line != 0 {
		n.Pos.Column = int32(u.number())
		n.Pos.Origin = int32(u.number())
	}
	if n.Type.Scalar() {
		n.Text = u.text()
		return 0
	}
	return u.number()
}

// child reads which child of a node of type t comes next.
func (u *unpacker) child(t *Type) (_ *Type, key string) {
	if t.Kind == Object {
		field := t.Fields[u.number()]
		return field, field.Name
	}
	return t.Elem, u.text()
}

// number reads what [binary.AppendUvarint] wrote.
func (u *unpacker) number() (value int) {
	for shift := 0; ; shift += 7 {
		b := u.data[u.at]
		u.at++
		if value |= int(b&0x7f) << shift; b < 0x80 {
			return value
		}
	}
}

func (u *unpacker) text() string {
	size := u.number()
	u.at += size
	return u.data[u.at-size : u.at]
}
