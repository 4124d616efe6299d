// Package jsonscan checks a JSON object and finds the values at a fixed set of
// dotted paths, in one pass and without allocating. It exists because decoding
// is the engine's largest cost, and scenes read few of an event's fields.
package jsonscan

// Paths is a set of dotted paths, each with a slot. It belongs to one goroutine.
type Paths struct {
	root  node
	nodes map[string]*node
	slots int
	keys  [32]cachedKeys // by place in the outermost object
}

// node is a path, or the beginning of one.
type node struct {
	slot    int // -1 if only longer paths pass through
	buckets *[64][]edge
}

type edge struct {
	key string
	to  *node
}

// Slot adds a path if it is new, and returns where Scan will put its value.
func (p *Paths) Slot(path string) int {
	clear(p.keys[:])
	// "a.b.c" may be spelt by nesting, by a key with dots in it, or by both. So each
	// beginning of the path is linked to every longer one.
	ends := []int{-1}
	for i := range len(path) {
		if path[i] == '.' {
			ends = append(ends, i)
		}
	}
	ends = append(ends, len(path))
	for i, from := range ends {
		parent := &p.root
		if from >= 0 {
			parent = p.node(path[:from])
		}
		for _, to := range ends[i+1:] {
			parent.link(path[from+1:to], p.node(path[:to]))
		}
	}
	last := p.node(path)
	if last.slot < 0 {
		last.slot = p.slots
		p.slots++
	}
	return last.slot
}

// Len is the number of slots.
func (p *Paths) Len() int { return p.slots }

func (p *Paths) node(path string) *node {
	if p.nodes == nil {
		p.nodes = map[string]*node{}
	}
	if p.nodes[path] == nil {
		p.nodes[path] = &node{slot: -1}
	}
	return p.nodes[path]
}

func (n *node) link(key string, to *node) {
	if n.buckets == nil {
		n.buckets = new([64][]edge)
	}
	if n.child([]byte(key)) == nil {
		b := bucket([]byte(key))
		n.buckets[b] = append(n.buckets[b], edge{key, to})
	}
}

func (n *node) child(key []byte) *node {
	for _, e := range n.buckets[bucket(key)] {
		if e.key == string(key) {
			return e.to
		}
	}
	return nil
}

// bucket is far cheaper than a map's hash, and most keys meet an empty one.
func bucket(key []byte) int {
	if len(key) == 0 {
		return 0
	}
	return (len(key)*9 + int(key[0]) + int(key[len(key)-1])*3) & 63
}
