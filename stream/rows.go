package stream

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"regexp"
	"strings"

	"github.com/cespare/xxhash/v2"

	"beckon/internal/base/jsonscan"
)

// RowKey marks an event as a change to a database's row, where its own keys do not show that.
const RowKey = "$row"

// All the changes to a row have the row's id, and yet none is a repeat of another. So the
// ID of such an event ends in a revision: a mark, and a hash in hex.
const (
	revisionBytes = 1 + 16

	// changeMark is for a change that says when or where in the log it was made. The hash is of its contents.
	changeMark = 0
	// bareMark is for a bare row, which does not, and so looks the same whenever it returns to a
	// state. The first half of the hash is of its contents, and the second of its record.
	bareMark = 1
)

// RowState stands for a bare row in its upper half, and for that row's contents in its lower.
type RowState uint64

// Replaces reports whether an earlier state is another one of the same row.
func (s RowState) Replaces(earlier RowState) bool { return s != earlier && s>>32 == earlier>>32 }

// IsBareRow reports whether the event has a RowState.
func (e *Event) IsBareRow() bool {
	return len(e.ID) > revisionBytes && e.ID[len(e.ID)-revisionBytes] == bareMark
}

// RowState is that of a bare row. The type has no part in it, since that may be one of the columns.
func (e *Event) RowState() RowState {
	const recordDigits = 8
	row := xxhash.Sum64String(e.OwnID())
	contents := xxhash.Sum64String(e.ID[:len(e.ID)-recordDigits])
	return RowState(row<<32 | contents>>32)
}

// SetOffset gives the offset of the Kafka record that the decoder reads next.
func (d *Decoder) SetOffset(offset int64) { d.rows.offset = offset }

// OwnID is the id that the event came with, if any. Scenes and people see this one.
func (e *Event) OwnID() string {
	id := e.RevisedID()
	if hasRevision(id) {
		return id[:len(id)-revisionBytes]
	}
	return id
}

func hasRevision[T string | []byte](id T) bool {
	return len(id) > revisionBytes && id[len(id)-revisionBytes] <= bareMark
}

// rowSlots are where a scan puts the keys by which Debezium's changes are known.
type rowSlots struct {
	// Kafka Connect may wrap an envelope, with its schema, in "payload".
	envelopes [2]envelopeSlots
	flattened [3]int
	// times may hold the event's time, and do not hold the time of sending.
	times []int

	offset int64
	id     []byte // only memory to reuse
}

type envelopeSlots struct{ connector, op, source, after int }

func newRowSlots(paths *jsonscan.Paths, timeKeys []string) (slots rowSlots) {
	for i, prefix := range []string{"", "payload."} {
		slots.envelopes[i] = envelopeSlots{
			connector: paths.Slot(prefix + "source.connector"),
			op:        paths.Slot(prefix + "op"),
			source:    paths.Slot(prefix + "source"),
			after:     paths.Slot(prefix + "after"),
		}
	}
	slots.flattened = [...]int{paths.Slot(RowKey), paths.Slot("__op"), paths.Slot("__deleted")}
	for _, key := range timeKeys {
		if !strings.Contains(key, sendingPrefix) {
			slots.times = append(slots.times, paths.Slot(key))
		}
	}
	return slots
}

// revise adds a revision to the id of an event that is a change to a row. It is the same
// for a change that Debezium sends again after a restart, unless that is a bare row.
func (s *rowSlots) revise(id, text []byte, found [][]byte) []byte {
	for i := range s.envelopes {
		envelope := &s.envelopes[i]
		if found[envelope.connector] != nil && found[envelope.op] != nil {
			// The rest of an envelope has the time of sending.
			return s.withRevision(id, changeMark, xxhash.Sum64(found[envelope.source])*31+xxhash.Sum64(found[envelope.after]))
		}
	}
	for _, slot := range s.flattened[:] {
		if found[slot] != nil {
			return s.reviseFlattened(id, text, found)
		}
	}
	return id
}

// placeInLog finds what add.fields can give a row of its change's place or time in the database's log.
var placeInLog = regexp.MustCompile(`"__(source_ts_[mun]s|(source_)?(lsn|change_lsn|pos|scn))"\s*:\s*[^n\s]`)

func (s *rowSlots) reviseFlattened(id, text []byte, found [][]byte) []byte {
	contents := hashOfRow(text)
	if s.hasTime(found) || placeInLog.Match(text) {
		return s.withRevision(id, changeMark, contents)
	}
	// With no offset, as in a file, the time of sending may still tell two records apart.
	record := uint32(xxhash.Sum64(text)) + uint32(s.offset)
	return s.withRevision(id, bareMark, contents<<32|uint64(record))
}

func (s *rowSlots) hasTime(found [][]byte) bool {
	for _, slot := range s.times {
		if raw := found[slot]; len(raw) > 0 && raw[0] != 'n' {
			return true
		}
	}
	return false
}

func (s *rowSlots) withRevision(id []byte, mark byte, hash uint64) []byte {
	// A backfill reads events whose ids have been revised already.
	if hasRevision(id) {
		return id
	}
	var packed [8]byte
	binary.BigEndian.PutUint64(packed[:], hash)
	s.id = append(s.id[:0], id...)
	s.id = append(s.id, mark)
	s.id = hex.AppendEncode(s.id, packed[:])
	return s.id
}

// sendingPrefix begins __ts_ms, __ts_us and __ts_ns. They are the time of sending, which
// differs when a change is sent again.
const sendingPrefix = "__ts_"

// hashOfRow leaves out the time of sending.
func hashOfRow(text []byte) (hash uint64) {
	for {
		before, after, found := bytes.Cut(text, []byte(`"`+sendingPrefix))
		hash = hash*31 + xxhash.Sum64(before)
		if !found {
			return hash
		}
		_, text, _ = bytes.Cut(after, []byte(","))
	}
}
