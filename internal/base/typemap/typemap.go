// Package typemap is a map for the names of events' types. An event's type is looked up many
// times on its way, and a project has few types, so hashing the whole name would be most of the cost.
//
// Like Go's own map, one that nobody changes may be read by many goroutines.
package typemap

import (
	"iter"
	"maps"
)

// Map gives a value for each name. The zero value is empty and ready.
type Map[V any] struct {
	all   map[string]V
	slots [64]slot[V]
}

// slot repeats the first entry whose name leads to it.
type slot[V any] struct {
	name  string
	value V
	// names counts those that lead here. Only with several is the full map needed.
	names int
}

func slotOf[T string | []byte](name T) int {
	if len(name) == 0 {
		return 0
	}
	return (len(name)*9 + int(name[0]) + int(name[len(name)-1])*3) & 63
}

// Set gives a name a value.
func (m *Map[V]) Set(name string, value V) {
	s := &m.slots[slotOf(name)]
	if s.names == 0 || s.name == name {
		s.name = name
		s.value = value
	}
	if _, known := m.all[name]; !known {
		s.names++
	}
	if m.all == nil {
		m.all = map[string]V{}
	}
	m.all[name] = value
}

// Get returns a name's value, or the zero value.
func (m *Map[V]) Get(name string) (value V) {
	s := &m.slots[slotOf(name)]
	switch {
	case s.name == name:
		return s.value
	case s.names > 1:
		return m.all[name]
	}
	return value
}

// GetBytes is Get, without a copy of the name.
func (m *Map[V]) GetBytes(name []byte) (value V) {
	s := &m.slots[slotOf(name)]
	switch {
	case s.name == string(name):
		return s.value
	case s.names > 1:
		return m.all[string(name)]
	}
	return value
}

// Len is the number of names.
func (m *Map[V]) Len() int { return len(m.all) }

// All lists the names and their values, in no order.
func (m *Map[V]) All() iter.Seq2[string, V] { return maps.All(m.all) }
