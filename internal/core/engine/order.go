package engine

import (
	"cmp"
	"slices"
	"strings"

	"beckon/internal/base/numbering"
	"beckon/internal/base/wire"
	"beckon/internal/core/section"
	"beckon/stream"
)

// orderedEvents are packed events in the order in which a worker takes them: user by
// user, and each user's by release. A user is then opened once for all of them.
type orderedEvents struct {
	// ofVisitors says that the events go by their anonymous ids, with a public id's among its plain one's.
	ofVisitors bool
	packed     string
	// last says of each event whether it is its user's last.
	last     []bool
	earliest int64 // of their releases
}

// orderer makes orderedEvents.
type orderer struct {
	// ids has the users of the latest events, for as long as those stay unchanged where they were given.
	ids numbering.Table

	// These are only memory to reuse.
	events, sorted []eventPlace
	users          []orderedUser // in order of their first event
}

type eventPlace struct {
	release, time int64
	// tie settles events with the same release and time. What a link makes comes just before its event.
	tie      uint64
	from, to uint32
	user     uint32
}

type orderedUser struct {
	latest eventPlace
	// The user's events begin at from among the sorted ones.
	from, count uint32
	jumbled     bool // whether an event follows one that is placed later
}

// order copies packed events, and reuses the memory of into's list. One user's events
// with the same release, time and order keep their order.
func (o *orderer) order(packed []byte, into *orderedEvents) {
	into.earliest = o.read(view(packed), into.ofVisitors)
	o.sortByUser()
	into.last = slices.Grow(into.last[:0], len(o.events))[:len(o.events)]
	clear(into.last)
	for _, u := range o.users {
		if u.jumbled {
			slices.SortStableFunc(o.sorted[u.from:u.from+u.count], byRelease)
		}
		into.last[u.from+u.count-1] = true
	}

	var copied strings.Builder
	copied.Grow(len(packed))
	for _, event := range o.sorted {
		copied.Write(packed[event.from:event.to])
	}
	into.packed = copied.String()
}

func byRelease(a, b eventPlace) int {
	if a.release != b.release {
		return cmp.Compare(a.release, b.release)
	}
	return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.tie, b.tie))
}

// read lists the events and their users.
func (o *orderer) read(packed string, ofVisitors bool) (earliest int64) {
	o.events = o.events[:0]
	o.users = o.users[:0]
	o.ids.Reset()
	earliest = section.Never
	var in section.Input
	for r := wire.NewReader(packed); r.More(); {
		from := len(packed) - len(r.Rest())
		in.Unpack(&r)
		to := len(packed) - len(r.Rest())
		place := eventPlace{release: in.Release, time: in.Time, tie: in.Order << 1, from: uint32(from), to: uint32(to)}
		if in.Route.IsEvent() {
			place.tie++
		}
		id := in.User
		if ofVisitors {
			id = stream.PlainID(in.Anonymous)
		}
		number, isNew := o.ids.Number(id)
		if isNew {
			o.users = append(o.users, orderedUser{latest: place})
		}
		u := &o.users[number]
		u.count++
		u.jumbled = u.jumbled || byRelease(place, u.latest) < 0
		u.latest = place
		place.user = uint32(number)
		o.events = append(o.events, place)
		earliest = min(earliest, in.Release)
	}
	return earliest
}

// sortByUser is a counting sort of events into sorted.
func (o *orderer) sortByUser() {
	var from uint32
	for i := range o.users {
		u := &o.users[i]
		u.from = from
		from += u.count
		u.count = 0
	}
	o.sorted = slices.Grow(o.sorted[:0], len(o.events))[:len(o.events)]
	for _, event := range o.events {
		u := &o.users[event.user]
		o.sorted[u.from+u.count] = event
		u.count++
	}
}
