// Package stream defines what flows through Beckon: events in, reach events
// out. It decodes events, assigns users to key groups, and keeps the clock that
// says how far every source has been read.
//
// Times are Unix milliseconds. Events are immutable, and their strings may
// share memory with a whole batch of input.
//
// A program that embeds Beckon needs only [Reach] and [Trigger], and only those two
// carry a promise of compatibility. The rest is for Beckon's engine.
package stream

import (
	"math"
	"strings"

	"beckon/internal/base/value"
	"beckon/internal/base/wire"
)

// NoTime is the Time of an event that came without one. It is earlier than any
// real time, and far enough from overflow that spans can be taken from it.
const NoTime = math.MinInt64 / 4

// Event is one thing that a user did. Its User and Anonymous are qualified with its tenant.
// An event about a thing has neither, so its ID is qualified instead.
type Event struct {
	ID, Type, User string
	// Anonymous is the visitor's id, if the event came with one. If it came with no
	// user, User is the same until the visitor stage hands the event on.
	Anonymous string
	Time      int64
	Fields    value.Fields
	Route     Route

	// schema is the checksum of the schema that chose Fields.
	schema uint32
	// The original text is kept while an event waits, because a reload may
	// start to read fields that were passed over when it arrived.
	text string
}

// Size is the length of all the text that the event holds.
func (e *Event) Size() int {
	return len(e.ID) + len(e.Type) + len(e.User) + len(e.Anonymous) + len(e.Fields) + len(e.text)
}

// Append packs the event. Unpack reverses it.
func (e *Event) Append(dst []byte) []byte {
	dst = wire.Fixed(dst, uint64(e.Time))
	dst = packRoute(dst, e.Route, e.Anonymous)
	dst = packParts(dst, e.Type, e.User, e.ID, string(e.Fields))
	return packText(dst, e.text, e.schema)
}

func packRoute[T string | []byte](dst []byte, route Route, anonymous T) []byte {
	if len(anonymous) == 0 {
		return dst
	}
	dst = append(dst, routeMark...)
	dst = append(dst, byte(route))
	return wire.Text(dst, anonymous)
}

func packParts[T string | []byte](dst []byte, eventType, user, id, fields T) []byte {
	dst = wire.Text(dst, eventType)
	dst = wire.Text(dst, user)
	dst = wire.Text(dst, id)
	return wire.Text(dst, fields)
}

func packText[T string | []byte](dst []byte, text T, schema uint32) []byte {
	dst = wire.Text(dst, text)
	if len(text) > 0 {
		dst = wire.Uint(dst, uint64(schema))
	}
	return dst
}

// Unpack reads an event that Append or a Decoder has packed.
func (e *Event) Unpack(r *wire.Reader) {
	e.Time = int64(r.Fixed())
	e.Route = AsSent
	e.Anonymous = ""
	if hasRouteMark(r.Rest()) {
		e.Route = Route(r.Bytes(len(routeMark) + 1)[len(routeMark)])
		e.Anonymous = r.Text()
	}
	e.Type = r.Text()
	e.User = r.Text()
	e.ID = r.Text()
	e.Fields = value.Fields(r.Text())
	e.text = r.Text()
	e.schema = 0
	if e.text != "" {
		e.schema = uint32(r.Uint())
	}
}

// Keep returns the event without its original text, route and anonymous id, and in
// memory of its own, for keeping in a user's state.
func (e *Event) Keep() Event {
	var joined strings.Builder
	joined.Grow(len(e.ID) + len(e.Type) + len(e.User) + len(e.Fields))
	own := func(text string) string {
		joined.WriteString(text)
		return joined.String()[joined.Len()-len(text):]
	}
	return Event{
		ID:     own(e.ID),
		Type:   own(e.Type),
		User:   own(e.User),
		Time:   e.Time,
		Fields: value.Fields(own(string(e.Fields))),
	}
}

// KeyGroup maps a user to one of n key groups. Stored keys depend on it.
func KeyGroup(user string, n int) int { return int(hashOfID(user) % uint64(n)) }
