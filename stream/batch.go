package stream

import (
	"encoding/binary"
	"sync"

	"beckon/internal/base/wire"
)

// FullBatchBytes is about how much JSON a batch should be made from, if there is a
// choice. Batches of that size use each other's memory.
const FullBatchBytes = 512 << 10

// Batch is some decoded events on their way to the engine. They lie packed in one
// piece of memory with no pointers, so the garbage collector has nothing to follow.
type Batch struct {
	// Entries has one for each event. They may be changed, reordered and dropped.
	Entries     []Entry
	data        []byte
	hasVisitors bool
}

// Entry is one event of a batch: when it is taken, and where the rest of it lies.
type Entry struct {
	Time int64
	Placement
	userHash uint64
	// The batch has the packed route, type, user, id and fields in data[start:text], and
	// the original text in data[text:end].
	start, text, end uint32
	schema           uint32 // as in Event
}

// KeyGroup is that of the event's user, among n.
func (e *Entry) KeyGroup(n int) int { return int(e.userHash % uint64(n)) }

var fullBatches = sync.Pool{
	// The decoded parts take room too.
	New: func() any { return &Batch{data: make([]byte, 0, FullBatchBytes*3/2)} },
}

// NewBatch returns an empty batch for about so many events and bytes of JSON.
func NewBatch(events, bytes int) *Batch {
	if bytes >= FullBatchBytes/2 && bytes <= FullBatchBytes {
		return fullBatches.Get().(*Batch)
	}
	return &Batch{Entries: make([]Entry, 0, events), data: make([]byte, 0, bytes*3/2)}
}

// Recycle ends the use of a batch.
func (b *Batch) Recycle() {
	if cap(b.data) == FullBatchBytes*3/2 {
		b.Entries = b.Entries[:0]
		b.data = b.data[:0]
		b.hasVisitors = false
		fullBatches.Put(b)
	}
}

// Add copies in an event.
func (b *Batch) Add(event *Event, placed Placement) {
	entry := Entry{Time: event.Time, Placement: placed, userHash: hashOfID(event.User), schema: event.schema}
	entry.start = uint32(len(b.data))
	b.data = packRoute(b.data, event.Route, event.Anonymous)
	addParts(b, entry, event.Type, event.User, event.ID, string(event.Fields), event.text)
}

// addParts completes an entry whose route has been packed.
func addParts[T string | []byte](b *Batch, entry Entry, eventType, user, id, fields, text T) {
	b.hasVisitors = b.hasVisitors || len(b.data) > int(entry.start)
	b.data = packParts(b.data, eventType, user, id, fields)
	entry.text = uint32(len(b.data))
	b.data = append(b.data, text...)
	entry.end = uint32(len(b.data))
	b.Entries = append(b.Entries, entry)
}

// HasVisitors reports whether an event with an anonymous id has been added.
func (b *Batch) HasVisitors() bool { return b.hasVisitors }

// Append is AppendEvent, followed by the event's placement.
func (b *Batch) Append(dst []byte, entry *Entry, current *Schema) []byte {
	dst = b.AppendEvent(dst, entry, current)
	return entry.Append(dst, entry.Time)
}

// AppendEvent packs an event for Event.Unpack. The original text is left out if the
// fields were chosen by current, which may be nil.
func (b *Batch) AppendEvent(dst []byte, entry *Entry, current *Schema) []byte {
	text := b.data[entry.text:entry.end]
	if current != nil && current.checksum == entry.schema {
		text = nil
	}
	dst = wire.Fixed(dst, uint64(entry.Time))
	dst = append(dst, b.data[entry.start:entry.text]...)
	return packText(dst, text, entry.schema)
}

// Event returns a copy of an event.
func (b *Batch) Event(entry *Entry) *Event {
	r := wire.NewReader(string(b.AppendEvent(nil, entry, nil)))
	event := new(Event)
	event.Unpack(&r)
	return event
}

// User returns an event's user, in the batch's memory.
func (b *Batch) User(entry *Entry) []byte { return b.Head(entry).User }

// Head returns an event's head, in the batch's memory.
func (b *Batch) Head(entry *Entry) Head { return headOfParts(b.data[entry.start:]) }

// cutText reverses wire.Text, for data that is known to be whole.
func cutText(data []byte) (text, rest []byte) {
	if data[0] < 0x80 { // as nearly every length is
		end := 1 + int(data[0])
		return data[1:end], data[end:]
	}
	length, n := binary.Uvarint(data)
	data = data[n:]
	return data[:length], data[length:]
}
