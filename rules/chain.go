package rules

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"beckon/internal/base/fifo"
	"beckon/internal/base/wire"
	"beckon/internal/core/counts"
	"beckon/internal/core/section"
	"beckon/stream"
)

// A reach event that has been emitted is also an event of its user. This own event waits in
// the user's chain until the event or the wait that caused it is done, and is then taken
// like any other. It is stored only while a lookup is out, or as a pause is released.

const (
	// maxDepth bounds a chain in which no time passes, or which goes on after the input has ended.
	maxDepth = 100
	// maxRapid bounds a chain whose reach events come more often than one in each rapidGap.
	maxRapid = 10_000
	rapidGap = int64(time.Minute / time.Millisecond)
	// These bound the own events of one instant, and those that wait together.
	maxOwnEvents = 10_000
	maxOwnBytes  = 8 << 20
)

// lineage says how far a chain has gone up to one of its reach events, which both counts include.
// It is zero for an event from outside.
type lineage struct {
	// depth counts the reach events since time last passed, or since the input ended.
	depth int
	// rapid counts those since the chain last slowed down.
	rapid int
}

// ownEvent is an event that Beckon has made for a user, and has yet to take.
type ownEvent struct {
	section.Input
	lineage
	// mostDelay is how late it can be. It is 0 if nothing of the user's can have overtaken it.
	mostDelay int64
}

// chain holds a user's own events.
type chain struct {
	// waiting is in order of time. Within an instant, what an own event has caused comes before
	// the own events that were made with it.
	waiting []*ownEvent
	bytes   int
	// inHand is the own event that is being taken, or nil.
	inHand *ownEvent
	// causeTaken says that the user's event in hand is done, but for its own events.
	causeTaken bool

	// furthest has the greatest counts in the chain so far, and made counts its own events at an instant.
	furthest lineage
	instant  int64
	made     int
}

// hearing says which of Beckon's own events the scenes need to be given.
type hearing struct{ reached, delivered bool }

func hearingOf(running []*program, snap *snapshot) hearing {
	var types []string
	for _, p := range running {
		types = append(types, p.on...)
	}
	for _, need := range snap.plan.Needs() {
		types = append(types, need.Type)
	}
	return hearing{reached: covers(types, stream.ReachedType), delivered: covers(types, stream.DeliveredType)}
}

// announce makes the own event for a reach event that has just been emitted.
func (s *state) announce(r *run, reach *stream.Reach, mostDelay int64) {
	hears := s.op.snapshot.hears
	if !hears.reached && !hears.delivered {
		return
	}
	line := s.lineageOfReach(r)
	s.chain.extend(line, r.now, s.op.drains(r.now))
	if !hears.reached {
		return
	}
	fields, _ := json.Marshal(struct { // the reach event has been encoded with this data
		Scene string         `json:"scene"`
		Reach string         `json:"reach"`
		Key   string         `json:"key,omitempty"`
		Data  map[string]any `json:"data,omitempty"`
	}{reach.Scene, reach.Reach, reach.Key, reach.Data})
	event := stream.Event{Type: stream.ReachedType, ID: reach.ID, Time: r.now}
	s.addToChain(event, fields, line, mostDelay)
}

// lineageOfReach is for the reach event that a run has just emitted.
func (s *state) lineageOfReach(r *run) lineage {
	line := lineage{depth: 1, rapid: 1}
	lasted := r.now - r.trigger.Time
	if lasted == 0 || s.op.drains(r.now) {
		line.depth += r.lineage.depth
	}
	reaches := len(r.reaches) + 1
	if lasted < int64(reaches)*rapidGap {
		line.rapid = r.lineage.rapid + reaches
	}
	return line
}

// drains reports whether a time is after the end of a replay's or a test's input.
func (o *operator) drains(at int64) bool { return at > o.cues().through }

// beginAfresh forgets how far the chain had got, since the user has done something.
func (c *chain) beginAfresh() {
	c.furthest = lineage{}
	c.made = 0
}

// extend notes a reach event of some lineage and time.
func (c *chain) extend(line lineage, at int64, draining bool) {
	if at != c.instant {
		c.instant = at
		c.made = 0
		if !draining {
			c.furthest = lineage{}
		}
	}
	c.furthest.depth = max(c.furthest.depth, line.depth)
	c.furthest.rapid = max(c.furthest.rapid, line.rapid)
}

// mostDelayOf is the mostDelay for a reach event that a run emits as it takes the step.
func (c *Catalog) mostDelayOf(r *run) int64 { return max(r.delay, c.leavesAfter(r)-r.now) }

func (s *state) addToChain(event stream.Event, fields []byte, line lineage, mostDelay int64) {
	c := &s.chain
	event.User = strings.Clone(s.op.context.User)
	s.op.decoder.Fill(&event, fields)
	c.made++
	switch {
	case line.depth >= maxDepth:
		s.cutChain(&event, "chain_depth", fmt.Sprintf("its chain is %d reach events deep", maxDepth))
	case line.rapid >= maxRapid:
		s.cutChain(&event, "rapid_chain", fmt.Sprintf("its chain has had %d reach events at more than one a minute", maxRapid))
	case c.made > maxOwnEvents || len(c.waiting) >= maxOwnEvents || c.bytes+event.Size() > maxOwnBytes:
		s.cutChain(&event, "chained_per_user", fmt.Sprintf("the user has had %d such events or %d MiB of them at once", maxOwnEvents, maxOwnBytes>>20))
	default:
		c.add(&ownEvent{Input: section.Input{Event: event}, lineage: line, mostDelay: mostDelay})
	}
}

func (s *state) cutChain(event *stream.Event, limit, reason string) {
	s.op.context.Counts.Add(counts.Key{Family: counts.Limits, Subject: limit}, 1)
	s.traceOwn(event, ": not taken, as "+reason)
}

func (s *state) traceOwn(event *stream.Event, remark string) {
	if s.op.tracing() {
		s.op.context.Trace(section.Note{Time: event.Time, User: event.User, Text: event.Type + event.Fields.String() + remark})
	}
}

func (c *chain) add(own *ownEvent) {
	at := len(c.waiting)
	for at > 0 && own.goesBefore(c.waiting[at-1]) {
		at--
	}
	c.waiting = slices.Insert(c.waiting, at, own)
	c.bytes += own.Size()
}

func (own *ownEvent) goesBefore(other *ownEvent) bool {
	return own.Time < other.Time || (own.Time == other.Time && own.depth > other.depth)
}

// followChain takes the own events that are dated before a time, and those that they lead to.
// It reports false if a lookup is out.
func (s *state) followChain(before int64) bool {
	nothingWaits := s.chain.inHand == nil && len(s.chain.waiting) == 0
	return nothingWaits || s.takeOwnEvents(before)
}

func (s *state) takeOwnEvents(before int64) bool {
	c := &s.chain
	for c.inHand != nil || c.nextTime() < before {
		if c.inHand == nil {
			first := c.waiting[0]
			if !s.decide(first.Time) {
				return false
			}
			if len(c.waiting) == 0 || c.waiting[0] != first {
				continue
			}
			s.pickUpOwn()
		}
		s.op.decoder.Refresh(&c.inHand.Event)
		if !s.takeEvent(&c.inHand.Input) {
			return false
		}
		c.inHand = nil
	}
	return true
}

// pickUpOwn takes the first own event in hand. One that left after its time is a late event.
func (s *state) pickUpOwn() {
	c := &s.chain
	own := c.waiting[0]
	c.waiting = fifo.Drop(c.waiting, 1)
	c.bytes -= own.Size()
	c.inHand = own
	own.Delay = max(min(own.mostDelay, s.op.clock-own.Time), 0)
	own.Release = own.Time + own.Delay
	own.Stale = own.Delay > s.op.catalog.maxAge
	s.noteWork(1)
	s.traceOwn(&own.Event, "")
}

// nextTime is that of the first own event that waits, or section.Never.
func (c *chain) nextTime() int64 {
	if len(c.waiting) == 0 {
		return section.Never
	}
	return c.waiting[0].Time
}

// lineage is that of a run which starts now.
func (c *chain) lineage() lineage {
	if c.inHand == nil {
		return lineage{}
	}
	return c.inHand.lineage
}

// isOwnInHand reports whether the event of a Seq is the own event in hand.
func (s *state) isOwnInHand(seq uint64) bool { return s.chain.inHand != nil && seq == s.taking }

// firstInstantAfter is the earliest time at which a run that has ended could have stood in
// the way of a late event. An own event comes after whatever has ended at its own instant.
func (s *state) firstInstantAfter(in *section.Input) int64 {
	if s.chain.inHand != nil {
		return in.Time + 1
	}
	return in.Time
}

// announces reports whether the own event in hand tells of one of a run's own reach events.
func (c *chain) announces(r *run) bool {
	return c.inHand != nil && slices.ContainsFunc(r.reaches, func(made reachMade) bool {
		return made.time == c.inHand.Time && r.reachID(made.step) == c.inHand.ID
	})
}

// rewind dates at a time the own events that are dated after it.
func (c *chain) rewind(to int64) {
	for _, own := range c.waiting {
		own.Time = min(own.Time, to)
	}
}

func (c *chain) empty() bool { return len(c.waiting) == 0 && c.inHand == nil && !c.causeTaken }

func (c *chain) append(dst []byte) []byte {
	dst = appendFlags(dst, c.causeTaken, c.inHand != nil)
	dst = c.furthest.append(dst)
	dst = wire.Int(dst, c.instant)
	dst = wire.Len(dst, c.made)
	if c.inHand != nil {
		dst = c.inHand.append(dst)
	}
	dst = wire.Len(dst, len(c.waiting))
	for _, own := range c.waiting {
		dst = own.append(dst)
	}
	return dst
}

func (c *chain) read(r *wire.Reader) {
	var hasInHand bool
	unpackFlags(r, &c.causeTaken, &hasInHand)
	c.furthest = readLineage(r)
	c.instant = r.Int()
	c.made = r.Index()
	if hasInHand {
		c.inHand = readOwnEvent(r)
	}
	for range r.Count() {
		c.add(readOwnEvent(r))
	}
}

func (l lineage) append(dst []byte) []byte { return wire.Len(wire.Len(dst, l.depth), l.rapid) }

func readLineage(r *wire.Reader) lineage { return lineage{depth: r.Index(), rapid: r.Index()} }

func (own *ownEvent) append(dst []byte) []byte {
	dst = own.Append(dst)
	dst = own.lineage.append(dst)
	return wire.Int(dst, own.mostDelay)
}

func readOwnEvent(r *wire.Reader) *ownEvent {
	own := &ownEvent{}
	own.Unpack(r)
	own.lineage = readLineage(r)
	own.mostDelay = r.Int()
	return own
}
