package stream

import (
	"slices"

	"beckon/internal/base/wire"
	"beckon/internal/model/config"
)

// Clock is the watermark: how far every source has been read, less the allowance
// for disorder. No event dated before it can still be on time, so a wait that is
// due before it may be decided. Only Rewind sets it back. It reads no clock itself.
type Clock struct {
	reorder, maxAge int64
	// started is the wall clock's time at the start, or at the latest Rewind.
	started int64
	sources []source
	now     int64
	// lastLate is the latest release of any late event.
	lastLate int64
}

// source is how far one Kafka source has been read.
type source struct {
	name     string
	maxStall int64
	progress int64
	// reachedEnd is the time of the latest end to which the source has been read.
	reachedEnd int64
	// takenEnd is the time of the latest end whose events have all been taken.
	takenEnd int64
	// ends are those that have been reached, with events still to be taken.
	ends []end
}

// forget drops all that the source has reported.
func (s *source) forget() {
	s.progress = NoTime
	s.reachedEnd = NoTime
	s.takenEnd = NoTime
	s.ends = nil
}

// NewClock resumes at a committed time, or NoTime, when the wall clock shows
// wall. HTTP is always read up to the wall clock; each Kafka source holds the
// clock until it reports.
func NewClock(settings config.Stream, sources []config.Source, resume, wall int64) *Clock {
	c := &Clock{reorder: settings.Reorder.Milliseconds(), maxAge: settings.MaxAge.Milliseconds()}
	for _, s := range sources {
		if s.Kafka != nil {
			c.sources = append(c.sources, source{name: s.Name, maxStall: s.MaxStall.Milliseconds()})
		}
	}
	c.Rewind(resume, wall)
	return c
}

// WithSource returns a clock at a time that waits for one more source, which has not
// reported yet. The two clocks share nothing.
func (c *Clock) WithSource(name string, now int64) *Clock {
	with := *c
	with.now = now
	added := source{name: name}
	added.forget()
	with.sources = append(slices.Clone(c.sources), added)
	for i := range with.sources {
		with.sources[i].ends = slices.Clone(with.sources[i].ends)
	}
	return &with
}

// Rewind sets the clock back to now, as the wall clock has gone back to wall. Each
// Kafka source holds it until it reports again.
func (c *Clock) Rewind(now, wall int64) {
	c.now = now
	c.started = wall
	c.lastLate = NoTime
	for i := range c.sources {
		c.sources[i].forget()
	}
}

// Report says that everything which reached the named source up to progress
// has been placed.
func (c *Clock) Report(name string, progress int64) {
	if s := c.source(name); s != nil {
		s.progress = max(s.progress, progress)
	}
}

func (c *Clock) source(name string) *source {
	for i := range c.sources {
		if c.sources[i].name == name {
			return &c.sources[i]
		}
	}
	return nil
}

// Advance moves the clock as far as the sources allow. It returns the time, and
// the name of the source that is read least far, if that is behind wall.
func (c *Clock) Advance(wall int64) (now int64, slowest string) {
	read := wall
	for _, s := range c.sources {
		progress := s.progress
		if c.givenUp(s, wall) {
			progress = wall - s.maxStall
		}
		if progress < read {
			read = progress
			slowest = s.name
		}
	}
	c.now = max(c.now, read-c.reorder)
	return c.now, slowest
}

// GivenUp reports whether a source is so far behind that, by its max_stall,
// nothing waits for it any longer.
func (c *Clock) GivenUp(name string, wall int64) bool {
	s := c.source(name)
	return s != nil && c.givenUp(*s, wall)
}

// givenUp does not count the time that Beckon itself was down as a stall.
func (c *Clock) givenUp(s source, wall int64) bool {
	return s.maxStall > 0 && max(s.progress, c.started) <= wall-s.maxStall
}

// Placement says when and how an event is taken.
type Placement struct {
	// Release is the time on the clock at which it is taken.
	Release int64
	// Delay is how long after its time a late event arrived; 0 if on time.
	Delay int64
	// Stale marks an event older than max_age, which starts nothing.
	Stale bool
	// Redated marks an event that was dated in the future.
	Redated bool
	// Undated marks an event that came without a time.
	Undated bool
	// Order rises with arrival, and settles ties between a user's events and their
	// visitors'. It is below 1<<63, and may be 0 until visitors are seen.
	Order uint64
}

// These flags share a number that is a bool, Stale, in format 1.
const (
	isStale = 1 << iota
	isUndated
)

// Append packs the placement of an event of some time.
func (p *Placement) Append(dst []byte, eventTime int64) []byte {
	if *p == (Placement{Release: eventTime}) {
		return append(dst, usual...)
	}
	dst = wire.Int(dst, p.Release-eventTime)
	dst = wire.Int(dst, p.Delay)
	var flags uint64
	if p.Stale {
		flags |= isStale
	}
	if p.Undated {
		flags |= isUndated
	}
	dst = wire.Uint(dst, flags)
	// The order shares a number with what is a bool in format 1.
	last := p.Order << 1
	if p.Redated {
		last |= 1
	}
	return wire.Uint(dst, last)
}

// onTime is what the release, delay and flags of nearly every event pack into.
const onTime = "\x00\x00\x00"

// usual is the whole placement of such an event, until visitors are seen.
const usual = onTime + "\x00"

// Unpack reverses Append.
func (p *Placement) Unpack(r *wire.Reader, eventTime int64) {
	*p = Placement{Release: eventTime}
	if r.Skip(usual) {
		return
	}
	if !r.Skip(onTime) {
		p.Release += r.Int()
		p.Delay = r.Int()
		flags := r.Uint()
		p.Stale = flags&isStale != 0
		p.Undated = flags&isUndated != 0
	}
	last := r.Uint()
	p.Redated = last&1 != 0
	p.Order = last >> 1
}

// Place decides when an event is taken, from the time that it states and its arrival.
// It also returns the event's time, which is its arrival if it states none or one in
// the future.
func (c *Clock) Place(stated, arrival int64) (eventTime int64, _ Placement) {
	eventTime = stated
	undated := stated == NoTime
	if undated {
		eventTime = arrival
	}
	// The clock has gone on without this event, so it cannot count as having arrived
	// before then, whatever its record's timestamp says.
	arrival = max(arrival, c.now+c.reorder)
	if eventTime > arrival+c.reorder {
		return arrival, Placement{Release: arrival, Redated: true}
	}
	if delay := arrival - eventTime; delay > c.reorder {
		late := Placement{Release: arrival - c.reorder, Delay: delay, Stale: delay > c.maxAge, Undated: undated}
		c.Buffered(late)
		return eventTime, late
	}
	return eventTime, Placement{Release: eventTime, Undated: undated}
}
