// Package section is the seam between the engine and what it runs. A user's
// state is made of sections; the engine stores them, orders their input and
// wakes them, and knows nothing of what they mean.
//
// A section is a deterministic function of its state and input. It reads no
// clock and calls no service, and its effects leave through its Context.
package section

import (
	"errors"
	"math"

	"beckon/internal/base/tenant"
	"beckon/internal/base/value"
	"beckon/internal/core/counts"
	"beckon/internal/core/store"
	"beckon/stream"
)

// Never is later than any time, and far enough from overflow to add spans to.
const Never = math.MaxInt64 / 4

// ErrPending is a lookup's answer while the real one is on its way.
var ErrPending = errors.New("the lookup has not answered yet")

// Section is one part of one user's state.
//
// Apply and Wake return false if they met ErrPending. They are then called
// again in the same way once the answer is in, perhaps after Encode and a
// restart, and go on from where they stopped.
type Section interface {
	// Apply takes the user's next event.
	Apply(in *Input) bool
	// Wake decides what is due before clock, and forgets what has expired.
	Wake(clock int64) bool
	// Next returns the time after which Wake has something to decide, or Never;
	// and the time after which it will have forgotten all that it ever will,
	// or stream.NoTime if it already has.
	Next() (due, expiry int64)
	// Tick decides what is due by Context.Wall. No backlog of events holds it up.
	Tick()
	// NextTick returns the time on the wall clock at which Tick has something to
	// decide, or Never.
	NextTick() int64
	// Empty reports that there is nothing to store.
	Empty() bool
	// Size is about how many bytes of memory it takes. It is asked after every
	// visit to the user, so it must be quick.
	Size() int
	// Encode appends the record that Operator.Open reads.
	Encode(dst []byte) []byte
	// Erase drops everything, because the user is being erased.
	Erase()
}

// Operator opens one kind of section for one worker. It and its sections are
// used by one goroutine at a time.
type Operator interface {
	// Open decodes a record, or makes an empty section from an empty one.
	Open(record string) (Section, error)
}

// Reusable is a Section whose memory can serve one user after another.
type Reusable interface {
	// Reopen replaces all that the section holds, as Operator.Open would make it.
	Reopen(record string) error
}

// Scheduled is a Section with moments that many users may share, such as a cron's.
type Scheduled interface {
	// AfterMoment returns the next due time after Next's, if that is such a moment, or
	// else Never. The engine then need not leave the user in the crowd until their turn.
	AfterMoment() int64
}

// EventIgnorer is an Operator whose sections do nothing in Apply, and in Wake only
// what Next has announced or a lookup has interrupted. They stay encoded until they
// are due or asked for.
type EventIgnorer interface {
	IgnoresEvents()
}

// Collector is an Operator that sums up its sections' changes on its own.
type Collector interface {
	// Collect moves those sums to a batch, and to its context's counts. It is called
	// between steps, before each commit, by the goroutine that drives the engine.
	Collect(batch *store.Batch)
}

// Context is a worker's view of the user whose section it is calling.
type Context struct {
	User     string
	KeyGroup int
	// StaleBefore is the time before which a reach event is too old to emit.
	StaleBefore int64
	// ReadThrough is a time such that the user has been given all that any log held
	// then. It is stream.NoTime while that cannot be said, and Never without logs.
	// A timer due at or after it does not ring.
	ReadThrough int64
	// Visitors says that events with anonymous ids have been seen, so that any user's
	// state may come to be merged with another's.
	Visitors bool
	Counts   *counts.Sheet
	// Work is raised by one for each scene that is tried and each run that is looked
	// at. The engine ends a step by it.
	Work int
	Host
	// InputPending is set only during Tick. It says that events which are due may be still to come.
	InputPending bool
	// Wall is the time on the wall clock.
	Wall   int64
	Rows   Rows
	Things Things
	// Cell, if not nil, is a quicker Lookup for files: it gives one column of the
	// row or, with no column, the answer. It gives value.Other where it cannot.
	Cell func(lookup, key, column string) value.Scalar
	// Counters is nil where no expression can call one.
	Counters Counters
	// Trace, if not nil, is told every decision about this user.
	Trace func(Note)
}

// Host is what the engine does for sections.
type Host interface {
	// Section returns another of the user's sections, by its operator's place.
	Section(index int) Section
	// Profile returns the user's profile, or nil. It must not be changed.
	Profile() map[string]any
	// Timezone is that key of the profile, or empty. Asked once, it is quicker than Profile.
	Timezone() string
	// Lookup answers from a table, a cache or an earlier call, or else starts a
	// call and returns ErrPending.
	Lookup(name, key string) (any, error)
	// Emit puts a reach event in the next commit.
	Emit(reach *stream.Reach) error
	// Fault reports a failed evaluation.
	Fault(note Note)
}

// Note is one line of a user's story.
type Note struct {
	Time       int64
	User       string
	Scene, Key string // empty for a line about an event
	Text       string
	// Version is set on a fault, to that of the scene which failed.
	Version string
	// Visitor is set on the line that tells of a link, to the id that User takes over.
	Visitor string
}

// WithOwnIDs returns the note with its ids as their tenant knows them.
func (n Note) WithOwnIDs() Note {
	n.User = tenant.Own(n.User)
	n.Visitor = tenant.Own(n.Visitor)
	return n
}
