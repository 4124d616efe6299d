package jsonscan

import "encoding/binary"

// cachedKey is a key that has stood at one place in the outermost object. Producers
// write their keys in the same order every time, and to compare sixteen bytes is
// far quicker than to read a key and look it up.
type cachedKey struct {
	// The key's text, from its opening quote through its colon.
	words, masks [2]uint64
	length       int
	child        *node
}

// cachedKeys are the two latest keys of one place, since a field that only some events have
// moves all the keys after it.
type cachedKeys struct{ latest, earlier cachedKey }

const cachedKeyBytes = 16

func (k *cachedKey) matches(text []byte) bool {
	return len(text) >= cachedKeyBytes && k.length > 0 &&
		binary.LittleEndian.Uint64(text)&k.masks[0] == k.words[0] &&
		binary.LittleEndian.Uint64(text[8:])&k.masks[1] == k.words[1]
}

// set caches the key that is the first length bytes of text, if it is short enough.
func (c *cachedKeys) set(text []byte, length int, child *node) {
	if length > cachedKeyBytes || len(text) < cachedKeyBytes {
		return
	}
	c.earlier = c.latest
	k := &c.latest
	k.length = length
	k.child = child
	for i := range k.words {
		keyBytes := min(max(length-8*i, 0), 8) // within this word
		k.masks[i] = 1<<(8*keyBytes) - 1
		k.words[i] = binary.LittleEndian.Uint64(text[8*i:]) & k.masks[i]
	}
}
