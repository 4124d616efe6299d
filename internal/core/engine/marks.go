package engine

import (
	"strings"

	"beckon/internal/base/wire"
	"beckon/internal/core/section"
	"beckon/stream"
)

const (
	day = 24 * 60 * 60 * 1000
	// markLife is how long a link or a mark lasts without being used, in milliseconds.
	markLife = 90 * day
)

// marks say what the visitor stage does with an id's events.
type marks struct {
	// An id is linked to a user, or shared, or neither. used is when that last mattered.
	linkedTo string
	shared   bool
	used     int64
	// refused is the latest user to whom it was not linked, being shared or known, at refusedAt.
	refused   string
	refusedAt int64

	// known says that the id has come as a user. Until visitors are seen the mark has no
	// time, and so takes no room and keeps no record alive. After that it is dated, and
	// knownAt is when it last mattered.
	known, dated bool
	knownAt      int64

	// confirmed says that a trusted source has sent the id as an anonymous one, and that its
	// public id has joined it. This mark keeps no record alive.
	confirmed bool
}

func (m *marks) noteKnown(at int64) {
	if !m.dated || at > m.knownAt {
		m.knownAt = at
	}
	m.known = true
	m.dated = true
}

func (m *marks) linkedOrShared() bool { return m.linkedTo != "" || m.shared }

// empty reports that the marks alone are no reason to keep a record.
func (m *marks) empty() bool { return !m.linkedOrShared() && !m.dated }

// lapse drops what has gone unused for too long at a time. An undated mark counts from
// when visitors were first seen.
func (m *marks) lapse(at, visitorsSince int64) {
	if m.known && !m.dated {
		m.noteKnown(visitorsSince)
	}
	if m.known && m.knownAt+markLife <= at {
		m.known = false
		m.dated = false
		m.confirmed = false // it has been a user's since
	}
	if m.used+markLife <= at {
		m.linkedTo = ""
		m.shared = false
	}
	if m.refusedAt+markLife <= at {
		m.refused = ""
	}
}

// makesKnown reports whether an input of the user stage names its user as a producer did.
// Beckon's own events may be about a visitor.
func makesKnown(in *section.Input) bool {
	return in.Route == stream.AsSent && (!strings.HasPrefix(in.Type, section.OwnPrefix) || in.Type == stream.LinkType)
}

// noteUser marks an id that has come as a user.
func (w *worker) noteUser(u *user, at int64) {
	if w.engine.visitorsSince == section.Never {
		u.marks.known = true
	} else {
		u.marks.noteKnown(at)
	}
}

// lapseMarks forgets the marks and links that have gone unused for too long at a time.
func (w *worker) lapseMarks(u *user, at int64) {
	if w.engine.visitorsSince == section.Never {
		return
	}
	u.marks.lapse(at, w.engine.visitorsSince)
	if u.links.used+markLife <= at {
		u.links.reset()
	}
}

// marksExpiry is the time after which all of a user's marks and links will have lapsed,
// or stream.NoTime if they have none.
func (u *user) marksExpiry() int64 {
	used := int64(stream.NoTime - markLife)
	if u.marks.linkedOrShared() {
		used = u.marks.used
	}
	if u.marks.dated {
		used = max(used, u.marks.knownAt)
	}
	if !u.links.empty() {
		used = max(used, u.links.used)
	}
	return used + markLife
}

// These flags say what a record holds between its profile and its parts.
const (
	isParked = 1 << iota
	isKnown
	isDated
	isLinked
	isShared
	hasLinks
	hasRefusal
	hasWaits
	isConfirmed
)

func flagIf(set bool, flag uint64) uint64 {
	if set {
		return flag
	}
	return 0
}

// appendMarks writes the flags, and then the marks and links that they announce.
func (u *user) appendMarks(dst []byte) []byte {
	m := &u.marks
	dst = wire.Uint(dst, flagIf(u.parking != nil, isParked)|flagIf(m.known, isKnown)|flagIf(m.dated, isDated)|
		flagIf(m.linkedTo != "", isLinked)|flagIf(m.shared, isShared)|flagIf(!u.links.empty(), hasLinks)|
		flagIf(m.refused != "", hasRefusal)|flagIf(u.storesWaits(), hasWaits)|flagIf(m.confirmed, isConfirmed))
	if m.dated {
		dst = wire.Int(dst, m.knownAt)
	}
	if m.linkedTo != "" {
		dst = wire.Text(dst, m.linkedTo)
	}
	if m.linkedOrShared() {
		dst = wire.Int(dst, m.used)
	}
	if !u.links.empty() {
		dst = u.links.append(dst)
	}
	if m.refused != "" {
		dst = wire.Int(wire.Text(dst, m.refused), m.refusedAt)
	}
	if u.storesWaits() {
		dst = u.waits.append(dst)
	}
	return dst
}

// readMarks reverses appendMarks.
func (u *user) readMarks(r *wire.Reader) (parked bool) {
	flags := r.Uint()
	m := &u.marks
	*m = marks{known: flags&isKnown != 0, dated: flags&isDated != 0, shared: flags&isShared != 0, confirmed: flags&isConfirmed != 0}
	if m.dated {
		m.knownAt = r.Int()
	}
	if flags&isLinked != 0 {
		m.linkedTo = r.Text()
	}
	if m.linkedOrShared() {
		m.used = r.Int()
	}
	if flags&hasLinks != 0 {
		u.links.read(r)
	}
	if flags&hasRefusal != 0 {
		m.refused = r.Text()
		m.refusedAt = r.Int()
	}
	if flags&hasWaits != 0 {
		u.waits.read(r)
	}
	return flags&isParked != 0
}

// Marks is what Beckon knows of an id as a visitor's.
type Marks struct {
	// LinkedTo is the user who gets the id's anonymous events, if it is not Known.
	LinkedTo string
	Shared   bool
	// Used is when the id last came as a visitor's, if it is linked or shared.
	Used  int64
	Known bool
	// Refused is the latest user to whom it was not linked, at RefusedAt.
	Refused   string
	RefusedAt int64
}

// Marks returns the id's marks, as of the engine's clock.
func (u User) Marks() Marks {
	m := u.user.marks
	if e := u.worker.engine; e.visitorsSince != section.Never {
		m.lapse(e.clock, e.visitorsSince)
	}
	return Marks{LinkedTo: m.linkedTo, Shared: m.shared, Used: m.used, Known: m.known, Refused: m.refused, RefusedAt: m.refusedAt}
}

// Unlink makes an id forget a user who is being erased.
func (u User) Unlink(user string) {
	m := &u.user.marks
	if m.linkedTo == user {
		m.linkedTo = ""
	}
	if m.refused == user {
		m.refused = ""
	}
	*u.changed = true
}
