package engine

import (
	"beckon/internal/core/section"
	"beckon/stream"
)

// Intake is the inputs of one step, in order of release, sorted by the stages that take
// them. The zero value is empty, and one may be filled while the engine steps through another.
//
// Events are packed by key group and taken a key group at a time. Waiting for
// memory is most of what a step costs, and this way a user's events find the
// user still in the processor's cache.
type Intake struct {
	// things has the events with no id at all.
	things []byte
	// visitors has the events with only an anonymous id, and a link for each that has
	// both. They lie in the key groups of their anonymous ids.
	visitors    byKeyGroup
	hasVisitors bool
	// The events that have a user are for all stages, or only for the early or the user stage.
	users, early, late byKeyGroup
	hasEarly           bool

	count       int
	bytes       int
	first, last int64
}

// Add copies in the next event.
func (t *Intake) Add(in *section.Input) {
	t.addPacked(stream.KeyGroup(in.User, KeyGroups), in.Time, &in.Placement, in.Event.Append(nil))
}

// AddPacked copies in the next event, as a Decoder has packed it, to be taken at its own
// time. The key group is its user's, and order is as in stream.Placement.
func (t *Intake) AddPacked(keyGroup int, time int64, order uint64, event []byte) {
	t.addPacked(keyGroup, time, &stream.Placement{Release: time, Order: order}, event)
}

func (t *Intake) addPacked(keyGroup int, time int64, placed *stream.Placement, event []byte) {
	var packed *[]byte
	if stream.HasOnlyUser(event) {
		packed = t.users.of(keyGroup)
	} else {
		packed = t.listFor(stream.HeadOf(event), keyGroup, time, placed, &t.users)
	}
	before := len(*packed)
	*packed = placed.Append(append(*packed, event...), time)
	t.added(placed.Release, len(*packed)-before)
}

// AddEntry copies in the next event from a batch. Schema is as in stream.Batch.Append.
func (t *Intake) AddEntry(batch *stream.Batch, entry *stream.Entry, schema *stream.Schema) {
	t.addEntry(t.listFor(batch.Head(entry), entry.KeyGroup(KeyGroups), entry.Time, &entry.Placement, &t.users), batch, entry, schema)
}

// AddEarly is AddEntry for the early stages alone. The driver must give the event to
// AddLate too, once the user stage's clock has reached it.
func (t *Intake) AddEarly(batch *stream.Batch, entry *stream.Entry, schema *stream.Schema) {
	if head := batch.Head(entry); head.Route == stream.AsSent {
		t.hasEarly = true
		t.addEntry(t.listFor(head, entry.KeyGroup(KeyGroups), entry.Time, &entry.Placement, &t.early), batch, entry, schema)
	}
}

// AddLate is AddEntry for the user stage alone. It also takes what has been handed on.
func (t *Intake) AddLate(batch *stream.Batch, entry *stream.Entry, schema *stream.Schema) {
	head := batch.Head(entry)
	if head.Route != stream.AsSent || (len(head.User) > 0 && string(head.User) != string(head.Anonymous)) {
		t.addEntry(t.late.of(entry.KeyGroup(KeyGroups)), batch, entry, schema)
	}
}

func (t *Intake) addEntry(packed *[]byte, batch *stream.Batch, entry *stream.Entry, schema *stream.Schema) {
	before := len(*packed)
	*packed = batch.Append(*packed, entry, schema)
	t.added(entry.Release, len(*packed)-before)
}

// listFor returns where an event goes, which is among users if it has a user of its own.
// For an event with both ids, it gives the visitor stage their link.
func (t *Intake) listFor(head stream.Head, keyGroup int, time int64, placed *stream.Placement, users *byKeyGroup) *[]byte {
	switch {
	case len(head.User) == 0:
		return &t.things
	case len(head.Anonymous) == 0 || head.Route != stream.AsSent:
		return users.of(keyGroup)
	}
	t.hasVisitors = true
	if string(head.User) == string(head.Anonymous) {
		return t.visitors.of(keyGroup)
	}
	link := section.Input{
		Event:     stream.Event{Type: stream.LinkType, User: view(head.User), Anonymous: view(head.Anonymous), Time: time},
		Placement: *placed,
	}
	links := t.visitors.of(stream.KeyGroup(link.Anonymous, KeyGroups))
	*links = link.Append(*links)
	return users.of(keyGroup)
}

func (t *Intake) added(release int64, bytes int) {
	if t.count == 0 || release < t.first {
		t.first = release
	}
	t.last = release
	t.count++
	t.bytes += bytes
}

// Len is the number of inputs.
func (t *Intake) Len() int { return t.count }

// Bytes is the packed size of the inputs.
func (t *Intake) Bytes() int { return t.bytes }

// Last is the release time of the last input.
func (t *Intake) Last() int64 { return t.last }

// Horizon is the latest release that the intake should take. If it is empty, that depends
// on the release of the next input.
//
// Were a known mark to be made and to lapse within a step, the visitor stage would give the id an event
// ahead of the earlier ones in the user stage.
func (t *Intake) Horizon(next int64) int64 {
	if t.count > 0 {
		next = t.first
	}
	return next + markLife - 1
}

// Reset empties the intake, and keeps its memory unless a burst has swollen it.
func (t *Intake) Reset() {
	t.things = emptied(t.things)
	for _, lists := range []*byKeyGroup{&t.visitors, &t.users, &t.early, &t.late} {
		lists.reset()
	}
	t.hasVisitors = false
	t.hasEarly = false
	t.count = 0
	t.bytes = 0
}

// byKeyGroup is a list of packed inputs for each key group.
type byKeyGroup struct {
	keyGroups [KeyGroups][]byte
	spare     [][]byte // for whichever key groups the next inputs have
}

// of returns a key group's inputs so far.
func (b *byKeyGroup) of(keyGroup int) *[]byte {
	if last := len(b.spare) - 1; b.keyGroups[keyGroup] == nil && last >= 0 {
		b.keyGroups[keyGroup] = b.spare[last]
		b.spare = b.spare[:last]
	}
	return &b.keyGroups[keyGroup]
}

func (b *byKeyGroup) reset() {
	const mostKept = 32 << 20
	kept := 0
	for i, packed := range b.keyGroups {
		if packed != nil {
			b.keyGroups[i] = nil
			b.spare = append(b.spare, packed[:0])
		}
	}
	for _, spare := range b.spare {
		kept += cap(spare)
	}
	if kept > mostKept {
		b.spare = nil
	}
}
