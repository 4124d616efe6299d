package engine

import (
	"unsafe"

	"beckon/internal/base/value"
	"beckon/internal/base/wire"
	"beckon/internal/core/counts"
	"beckon/internal/core/section"
	"beckon/internal/core/store"
	"beckon/stream"
)

// The visitor stage takes every event that came with an anonymous id, at that id's record.
// The visitor takes the event as any user would, or hands it on to the user stage.

var visitorsKey = store.Properties.Named("visitors")

// SeeVisitors says that events have anonymous ids from a time on. Step sees that for itself
// in its own intake. A driver that knows sooner, or of another engine's, calls this.
func (e *Engine) SeeVisitors(at int64) {
	if e.visitorsSince != section.Never {
		return
	}
	e.visitorsSince = at
	e.batch.Set(visitorsKey, wire.Int(nil, at))
	if e.options.SawVisitors != nil {
		e.options.SawVisitors(at, e.batch)
	}
}

// VisitorsSince is when visitors were first seen, or section.Never.
func (e *Engine) VisitorsSince() int64 { return e.visitorsSince }

// stepVisitors is the worker's share of the visitor stage.
func (w *worker) stepVisitors(intake *Intake, before int64) error {
	for i := range w.active {
		g := w.active[(w.turn+i)%len(w.active)]
		if w.engine.owns(g.number) {
			w.queueVisitors(intake, g)
		}
		for !g.visitors.empty() && !w.spent() {
			if err := w.visitVisitor(g, before); err != nil {
				return err
			}
		}
		w.more = w.more || !g.visitors.empty()
		g.visitors.putBack(w.blocked, &w.orderer)
		w.blocked = emptied(w.blocked)
	}
	return nil
}

// queueVisitors gives a key group its new inputs for the visitor stage, and a mark for
// each event that makes an id known and that the user stage would note too late.
func (w *worker) queueVisitors(intake *Intake, g *keyGroup) {
	inputs := intake.visitors.keyGroups[g.number]
	w.gathered = append(w.gathered[:0], inputs...)
	// The user stage takes these in some later step.
	eachInput(view(intake.early.keyGroups[g.number]), func(in *section.Input) { w.gathered = appendKnownMark(w.gathered, in) })
	g.visitors.add(w.gathered, w.engine.schema, &w.orderer)
	if len(inputs) == 0 {
		return
	}
	// It is about to take these, so only the visitors who have just been queued need a mark.
	var marks []byte
	for _, packed := range []string{g.untaken.events.packed, view(intake.users.keyGroups[g.number])} {
		eachInput(packed, func(in *section.Input) {
			if w.orderer.ids.Has(stream.PlainID(in.User)) {
				marks = appendKnownMark(marks, in)
			}
		})
	}
	g.visitors.add(marks, w.engine.schema, &w.orderer)
}

func appendKnownMark(dst []byte, in *section.Input) []byte {
	if !makesKnown(in) {
		return dst
	}
	mark := section.Input{Event: stream.Event{Route: stream.KnownMark, Anonymous: in.User, Time: in.Time}, Placement: in.Placement}
	return mark.Append(dst)
}

// view saves a copy of bytes that outlast all that is read from them.
func view(packed []byte) string { return unsafe.String(unsafe.SliceData(packed), len(packed)) }

// visitVisitor takes the inputs of the next visitor in a key group's queue, or as many as
// the step's allowance permits. Those that must wait for a lookup go to w.blocked.
func (w *worker) visitVisitor(g *keyGroup, before int64) error {
	w.visiting = true
	defer func() { w.visiting = false }()
	in := &w.input
	last := g.visitors.next(in, w.engine.schema)
	u, err := w.open(g, stream.PlainID(in.Anonymous))
	if err != nil {
		return err
	}
	paired := stream.HasPair(u.id)
	blocked := false
	for {
		routed := false
		switch {
		case blocked:
		case paired:
			u, routed, err = w.routePaired(u, in, min(before, in.Release))
		default:
			routed = w.route(u, in, min(before, in.Release))
		}
		if err != nil {
			return err
		}
		blocked = !routed
		if blocked {
			w.blocked = in.Append(w.blocked)
		}
		if last || (w.spent() && !blocked) {
			break
		}
		last = g.visitors.next(in, w.engine.schema)
	}
	w.settle(u)
	// Only a known id can have events in the user stage. In a cluster some may be on their way.
	if last && !blocked && !u.marks.known && w.engine.options.Owns == 0 {
		w.ringIfDue(u)
	}
	w.close(u)
	return nil
}

// route decides whose an input is. It reports false, and must be called again, if the
// visitor's state is needed while they wait for a lookup.
func (w *worker) route(u *user, in *section.Input, before int64) bool {
	u.marks.lapse(in.Release, w.engine.visitorsSince)
	if in.Route == stream.KnownMark {
		u.marks.noteKnown(in.Release)
		return true
	}
	v := u.marks.judge(in)
	// An event with both ids goes straight to its user, and only its link comes here.
	switch v {
	case ownEvent:
		w.takeOwn(u, in, before)
	case knownEvent:
		w.handOn(in, stream.FromVisitor, u.id)
	case linkedEvent:
		w.handOn(in, stream.FromVisitor, u.marks.linkedTo)
	case firstLink:
		if !w.withState(u, in.Release, before, func() bool { return w.handOnState(u, in) }) {
			return false
		}
	case secondUser:
		w.countLink(counts.Shared)
		w.traceLink(in, "is not linked to the user %q, and is shared from now on", in.User)
		w.handOn(in, stream.RefusedShared, in.User)
	case alreadyShared:
		if !w.withState(u, in.Release, before, func() bool { return w.endWaiting(u, in.Time) }) {
			return false
		}
		w.traceLink(in, "is not linked to the user %q, being shared", in.User)
		w.handOn(in, stream.RefusedShared, in.User)
	case alreadyKnown:
		w.traceLink(in, "is not linked to the user %q, being known as a user", in.User)
		w.handOn(in, stream.RefusedKnown, in.User)
	}
	u.marks.follow(v, in)
	return true
}

// takeOwn has a visitor take an input, or queues it behind their lookup.
func (w *worker) takeOwn(u *user, in *section.Input, before int64) {
	if u.parking != nil || !w.take(u, in) {
		w.park(u, in, before)
	}
	w.settle(u)
}

// withState wakes a visitor up to a time, and then changes their state. It reports false
// while either waits for a lookup.
func (w *worker) withState(u *user, at, before int64, change func() bool) bool {
	if p := u.parking; p != nil && !p.blocks && len(p.out) == 0 {
		w.resume(u, before) // as after a restart, when no timer can ring yet
	}
	if p := u.parking; p != nil && (!p.blocks || len(p.out) > 0) {
		return false
	}
	if !w.wake(u, at) || !change() {
		u.parking.blocks = true
		return false
	}
	w.unpark(u)
	w.settle(u)
	return true
}

// handOn gives an input to the user stage.
func (w *worker) handOn(in *section.Input, route stream.Route, user string) {
	handed := *in
	handed.Route = route
	handed.User = user
	packed := &w.handedOn[stream.KeyGroup(user, KeyGroups)]
	before := len(*packed)
	*packed = handed.Append(*packed)
	w.grownBytes += int64(len(*packed) - before)
}

// handOnState gives all of a visitor's state to the user of the event that links them.
// It reports false if a lookup is out.
func (w *worker) handOnState(u *user, link *section.Input) bool {
	parcel, done := w.handOver(u, section.Link{Visitor: u.id, User: link.User, Time: link.Time})
	if done {
		state := *link
		state.Fields = value.Fields(parcel)
		w.handOn(&state, stream.VisitorState, link.User)
	}
	return done
}
