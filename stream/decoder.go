package stream

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"beckon/internal/base/jsonscan"
	"beckon/internal/base/typemap"
	"beckon/internal/base/value"
	"beckon/internal/base/wire"
	"beckon/internal/model/config"
)

const (
	maxEventBytes = 1 << 20
	maxNameBytes  = 512 // of an id, a type, a user or an anonymous id
)

// An event's five parts.
const (
	partID = iota
	partType
	partUser
	partTime
	partAnonymous
	partCount
)

// partNames are the parts' own keys. Only the last can also be read as a field.
var partNames = [partCount]string{"id", "type", "user", "time", config.AnonymousKey}

// Decoder turns JSON objects into events, reading only the fields in its
// schema. It belongs to one goroutine.
type Decoder struct {
	schema *Schema
	paths  jsonscan.Paths
	names  [partCount][]string // the keys that may hold each part
	parts  [partCount][]int    // their slots
	types  typemap.Map[[]slottedField]
	others []slottedField          // for the types not listed
	about  map[string]slottedField // by type
	rows   rowSlots
	tenant string

	// These are of the latest event.
	text                []byte
	found               [][]byte // raw values, by slot
	id, eventType, user []byte
	anonymous           []byte
	time                int64
	fields              []byte

	// qualified is the memory of the ids that have been qualified.
	qualified []byte
	packed    []byte
	// block is the memory that decoded events share.
	block strings.Builder
}

// slottedField is a field, and where a scan puts its value.
type slottedField struct {
	field
	slot int
}

// NewDecoder reads events whose parts lie where mapping says.
func NewDecoder(schema *Schema, mapping config.Map) *Decoder {
	d := &Decoder{schema: schema}
	d.names = [partCount][]string{mapping.ID, mapping.Type, mapping.User, mapping.Time, mapping.Anonymous}
	for part := range d.names {
		if len(d.names[part]) == 0 {
			d.names[part] = partNames[part : part+1]
		}
		for _, name := range d.names[part] {
			d.parts[part] = append(d.parts[part], d.paths.Slot(name))
		}
	}
	for eventType, fields := range schema.types {
		var slotted []slottedField
		for _, f := range fields {
			slotted = append(slotted, slottedField{f, d.paths.Slot(f.path)})
		}
		if slotted != nil {
			d.types.Set(eventType, slotted)
		}
	}
	d.others = d.types.Get(anyType)
	d.about = map[string]slottedField{}
	for eventType, path := range schema.about {
		d.about[eventType] = slottedField{field{path: path}, d.paths.Slot(path)}
	}
	d.rows = newRowSlots(&d.paths, d.names[partTime])
	d.found = make([][]byte, d.paths.Len())
	return d
}

// Read reads one event, and allocates nothing. Until the next call, the decoder's
// other methods tell of it, and text must not change.
func (d *Decoder) Read(text []byte) (err error) {
	if len(text) > maxEventBytes {
		return fmt.Errorf("the event has %d bytes, over the limit of %d", len(text), maxEventBytes)
	}
	d.text = text
	if err := d.paths.Scan(text, d.found); err != nil {
		return err
	}
	d.id, err = d.name(partID)
	if err != nil {
		return err
	}
	if d.id != nil {
		d.id = d.rows.revise(d.id, text, d.found)
	}
	d.eventType, err = d.name(partType)
	if err != nil {
		return err
	}
	if err := d.readUser(); err != nil {
		return err
	}
	d.qualify()
	d.time, err = d.readTime()
	if err != nil {
		return err
	}
	return d.packFields(d.eventType, text)
}

// readUser reads the user and the anonymous id. An event with only the latter is that visitor's.
func (d *Decoder) readUser() error {
	if about, isAbout := d.aboutField(); isAbout {
		return d.readThing(about)
	}
	var anonymousErr, err error
	d.anonymous, anonymousErr = d.name(partAnonymous)
	d.user, err = d.name(partUser)
	switch {
	case err != nil || d.user != nil:
		return err // an anonymous id that cannot be one is no reason to lose a user's event
	case anonymousErr != nil:
		return anonymousErr
	case d.anonymous == nil:
		return d.missing(partUser)
	}
	d.user = d.anonymous
	return nil
}

// HasAnonymous reports whether the event just read has an anonymous id.
func (d *Decoder) HasAnonymous() bool { return len(d.anonymous) > 0 }

// HasUser reports whether the event just read has a user who is not just its visitor.
func (d *Decoder) HasUser() bool { return len(d.user) > 0 && !bytes.Equal(d.user, d.anonymous) }

// Type is that of the event just read.
func (d *Decoder) Type() []byte { return d.eventType }

// AddTo adds the event just read to a batch.
func (d *Decoder) AddTo(batch *Batch, placed Placement) {
	entry := Entry{Time: d.time, Placement: placed, userHash: d.userHash(), schema: d.schema.checksum}
	entry.start = uint32(len(batch.data))
	batch.data = packRoute(batch.data, AsSent, d.anonymous)
	addParts(batch, entry, d.eventType, d.user, d.id, d.fields, d.text)
}

// Event returns the event just read. It keeps its text, so it may wait through a reload.
func (d *Decoder) Event() Event {
	d.packed = d.pack(d.packed[:0], d.text)
	r := wire.NewReader(d.keep(d.packed))
	var event Event
	event.Unpack(&r)
	return event
}

// Decode is Read and then Event.
func (d *Decoder) Decode(text []byte) (Event, error) {
	if err := d.Read(text); err != nil {
		return Event{}, err
	}
	return d.Event(), nil
}

// keep copies an event into a block shared with its neighbours, which come and go
// at about the same time. One object each would keep the garbage collector busy.
func (d *Decoder) keep(packed []byte) string {
	const blockBytes = 32 << 10
	if d.block.Cap()-d.block.Len() < len(packed) {
		d.block.Reset()
		d.block.Grow(max(len(packed), blockBytes))
	}
	d.block.Write(packed)
	return d.block.String()[d.block.Len()-len(packed):]
}

// Append reads one event and packs it for Event.Unpack, allocating nothing. It
// returns the event's time too, which is defaultTime if the event gives none. On
// failure dst is returned as it was.
func (d *Decoder) Append(dst, text []byte, defaultTime int64) ([]byte, int64, error) {
	if err := d.Read(text); err != nil {
		return dst, 0, err
	}
	if d.time == NoTime {
		d.time = defaultTime
	}
	return d.pack(dst, nil), d.time, nil
}

// KeyGroup is that of the user of the event just read, among n.
func (d *Decoder) KeyGroup(n int) int { return int(d.userHash() % uint64(n)) }

// Refresh reads the event's fields again if they were chosen by another schema.
func (d *Decoder) Refresh(event *Event) {
	if event.text == "" || event.schema == d.schema.checksum {
		return
	}
	// An accepted event stays accepted: what no longer converts is left missing.
	text := []byte(event.text)
	if d.paths.Scan(text, d.found) == nil {
		_ = d.packFields([]byte(event.Type), text)
		event.Fields = value.Fields(d.fields)
		event.schema = d.schema.checksum
	}
}

// pack packs the event just read, with its original text or none.
func (d *Decoder) pack(dst, text []byte) []byte {
	dst = wire.Fixed(dst, uint64(d.time))
	dst = packRoute(dst, AsSent, d.anonymous)
	dst = packParts(dst, d.eventType, d.user, d.id, d.fields)
	return packText(dst, text, d.schema.checksum)
}

// part returns the first of a part's keys that holds something.
func (d *Decoder) part(part int) []byte {
	for _, slot := range d.parts[part] {
		raw := d.found[slot]
		if len(raw) == 0 || raw[0] == 'n' || string(raw) == `""` {
			continue
		}
		// Events that share a placeholder for an id would be dropped as repeats.
		identifies := part != partType && part != partTime
		if !identifies || raw[0] != '"' || !value.IsPlaceholder(jsonscan.Unquote(raw)) {
			return raw
		}
	}
	return nil
}

// missing is the error for an event that lacks a part.
func (d *Decoder) missing(part int) error {
	for _, slot := range d.parts[part] {
		if raw := d.found[slot]; len(raw) > len(`""`) && raw[0] == '"' {
			return fmt.Errorf("the event has no %s: %.40s only stands for a missing one; send the real id, or map a second key, as in user=userId|deviceId",
				partNames[part], raw)
		}
	}
	keys := strings.Join(d.names[part], `" or "`)
	if part == partUser {
		return fmt.Errorf("the event has no user: give it the key %q, or map another key to user; for a visitor, give it %q", keys, d.names[partAnonymous][0])
	}
	return fmt.Errorf("the event has no %s: give it the key %q, or map another key to %[1]s", partNames[part], keys)
}

// name returns the text of any part but the time, or nil if it is missing and may be.
func (d *Decoder) name(part int) ([]byte, error) {
	// Nearly every name is absent, or is plain text under the first of its keys.
	raw := d.found[d.parts[part][0]]
	if raw == nil && len(d.parts[part]) == 1 && part != partType {
		return nil, nil
	}
	if len(raw) > len(`""`) && len(raw) <= maxNameBytes && raw[0] == '"' && plain(raw) {
		text := raw[1 : len(raw)-1]
		if part == partType || !value.IsPlaceholder(text) {
			return text, nil
		}
	}
	raw = d.part(part)
	switch {
	case raw == nil && part != partType:
		return nil, nil
	case raw == nil:
		return nil, d.missing(part)
	case raw[0] == '"':
		raw = jsonscan.Unquote(raw)
	case !value.IsNumber(raw):
		return nil, fmt.Errorf("%s must be text or a number", partNames[part])
	case bytes.ContainsAny(raw, ".eE"):
		text, _ := value.Text(value.Number(string(raw)))
		raw = []byte(text)
	}
	if len(raw) > maxNameBytes {
		return nil, fmt.Errorf("%s has %d bytes, over the limit of %d", partNames[part], len(raw), maxNameBytes)
	}
	if !utf8.Valid(raw) {
		return nil, fmt.Errorf("%s is not UTF-8 text", partNames[part])
	}
	return raw, nil
}

// plain reports whether text is ASCII without escapes, as names nearly always are.
func plain(text []byte) bool {
	if len(text) < 8 {
		return !slices.ContainsFunc(text, func(c byte) bool { return c >= utf8.RuneSelf || c == '\\' })
	}
	for rest := text; len(rest) > 8; rest = rest[8:] {
		if !plainWord(rest) {
			return false
		}
	}
	return plainWord(text[len(text)-8:])
}

// plainWord is plain for the first eight bytes.
func plainWord(text []byte) bool {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	// Only a backslash, or a byte beyond ASCII, leaves a high bit set.
	word := binary.LittleEndian.Uint64(text)
	return (word|((word^(ones*'\\'))-ones))&highs == 0
}

func (d *Decoder) readTime() (int64, error) {
	raw := d.part(partTime)
	if raw == nil {
		return NoTime, nil
	}
	if raw[0] == '"' {
		raw = jsonscan.Unquote(raw)
	}
	return d.schema.times.Parse(raw)
}

func (d *Decoder) fieldsOf(eventType []byte) []slottedField {
	if fields := d.types.GetBytes(eventType); fields != nil {
		return fields
	}
	return d.others
}

// packFields fills d.fields with all that converts, and reports the first
// field that does not.
func (d *Decoder) packFields(eventType, text []byte) (failure error) {
	d.fields = d.fields[:0]
	if d.types.Len() == 0 {
		return nil
	}
	for _, f := range d.fieldsOf(eventType) {
		raw := d.found[f.slot]
		if f.path == value.Whole {
			raw = bytes.TrimSpace(text)
		}
		if raw == nil || raw[0] == 'n' {
			continue
		}
		var err error
		d.fields, err = appendField(d.fields, f.field, raw, d.schema.times)
		if err != nil && failure == nil {
			failure = fmt.Errorf("field %s is declared as %s, but %w", f.path, f.kind, err)
		}
	}
	return failure
}
