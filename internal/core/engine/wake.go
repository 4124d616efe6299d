package engine

import (
	"beckon/internal/core/section"
	"beckon/stream"
	"beckon/timers"
)

// A user has two timers, each for the earliest thing that is due. One rings by the
// event clock and wakes their sections, and the other ticks by the wall clock. If the
// first is for a moment that may be crowded, a second timer rings for what follows it.

// SetWall gives the engine the time on the wall clock.
func (e *Engine) SetWall(wall int64) { e.wall = wall }

// SetBehind says whether the next step lacks input that is due.
func (e *Engine) SetBehind(behind bool) { e.behind = behind }

// Wall is the time that SetWall last gave.
func (e *Engine) Wall() int64 { return e.wall }

// NextDue is a time on the event clock before which no timer is due, and no event about a thing.
func (e *Engine) NextDue() int64 {
	due := e.things.log.Due()
	for _, w := range e.workers {
		for _, g := range w.active {
			due = min(due, g.timers.Earliest())
		}
	}
	return due
}

// NextTick is a time on the wall clock before which no section is due.
func (e *Engine) NextTick() int64 {
	due := int64(timers.None)
	for _, w := range e.workers {
		for _, g := range w.active {
			due = min(due, g.ticks.Earliest())
		}
	}
	return due
}

// settle follows any change to a user: it lets their sections tick, works out
// their timers, and marks them for the next commit.
func (w *worker) settle(u *user) {
	w.tick(u)
	due, expiry := int64(section.Never), u.ids.expiry(w.engine.options.Dedupe)
	tick := int64(section.Never)
	for i := range u.parts {
		p := &u.parts[i]
		if p.open {
			p.due, p.expiry = p.section.Next()
		}
		due = min(due, p.due)
		expiry = max(expiry, p.expiry)
		tick = min(tick, p.tick)
	}
	// Marks last for months, and must not keep the rest for that long.
	if expiry <= stream.NoTime {
		expiry = u.marksExpiry()
	}
	// The next due time may be a year away, and nothing is kept waiting for it.
	if expiry > stream.NoTime {
		due = min(due, expiry)
	}
	switch {
	case u.parking != nil:
		u.armed = resumeAtOnce
	case due == section.Never:
		u.armed = timers.None
	case due < u.armed:
		// A timer that is too early is left to ring and be set again: moving it
		// at every event would cost far more.
		u.armed = due
	}
	u.setSecond()
	if tick >= section.Never {
		u.ticks = timers.None
	} else if tick != u.ticks {
		u.ticks = tick
		u.keyGroup.ticks.Set(tick, u.id)
	}
	u.changed = true
	u.unsaved = true
}

// setSecond follows a change to the first timer or to a section. The first covers all that
// is due, so the second only ever makes a wake sooner.
func (u *user) setSecond() {
	for i := range u.parts {
		p := &u.parts[i]
		if !p.open || p.scheduled == nil {
			continue
		}
		if due := p.scheduled.AfterMoment(); due < section.Never {
			u.second = min(u.second, due)
		} else {
			u.second = timers.None
		}
	}
	if u.second <= u.armed {
		u.second = timers.None
	}
}

// tick lets the user's sections decide what is due on the wall clock. It runs after
// everything else that an input does, so a section sees all of the input's reach
// events at once.
func (w *worker) tick(u *user) {
	for i := range u.parts {
		p := &u.parts[i]
		if p.open {
			p.tick = p.section.NextTick()
		}
		if p.tick <= w.engine.wall {
			w.context.InputPending = w.inputPending(u)
			w.Section(i).Tick()
			w.context.InputPending = false
			p.tick = p.section.NextTick()
		}
	}
}

// inputPending reports whether the user may have events that are due, and not yet taken.
func (w *worker) inputPending(u *user) bool {
	leftOver := !u.keyGroup.untaken.empty() || w.engine.visitorsLeftFrom != section.Never
	return w.visiting || leftOver || w.engine.behind
}

// wake brings a user up to a time on the clock. It reports false if a lookup is out.
func (w *worker) wake(u *user, clock int64) bool {
	return w.takeThings(u, clock) && w.wakeSections(u, clock)
}

// wakeSections lets the user's sections decide what is due before clock.
func (w *worker) wakeSections(u *user, clock int64) bool {
	for i := range u.parts {
		p := &u.parts[i]
		nothingDue := p.due >= clock && p.expiry == stream.NoTime && u.parking == nil
		if w.ignoresEvents[i] && !p.open && nothingDue {
			continue
		}
		if !w.Section(i).Wake(clock) {
			return false
		}
	}
	u.ids.expire(clock - w.engine.options.Dedupe)
	w.lapseMarks(u, clock)
	u.armed = timers.None
	u.second = timers.None
	return true
}

// ringsBefore is the time before which timers ring in this step. With many of their
// lookups out none does, and the answers bring the next step.
func (w *worker) ringsBefore() int64 {
	if w.asked >= maxParkedByTimers {
		return resumeAtOnce
	}
	return w.engine.dueBefore()
}

// dueBefore is the time before which timers are due.
func (e *Engine) dueBefore() int64 { return min(e.clock, e.readThrough) }

// ring serves an open user whose timer is due, and who has no event still to come
// in this step.
func (w *worker) ring(u *user) {
	w.ringing = true
	if u.parking != nil {
		w.resume(u, w.engine.clock)
	} else {
		w.context.ReadThrough = w.engine.readThrough
		w.wake(u, w.engine.clock) // if it meets a lookup, that parks the user
	}
	w.settle(u)
	w.ringing = false
}

// ringIfDue ends a visit in which a user has taken all their events of this step. Ringing
// now saves queueing the timer and opening the user again.
func (w *worker) ringIfDue(u *user) {
	if u.parking == nil && u.armed < w.ringsBefore() && !w.spent() {
		w.ring(u)
	}
}

// fire rings the timers that are due, from one of a key group's cursors.
func (w *worker) fire(g *keyGroup, cursor *timers.Cursor) error {
	for ; cursor.Earliest() < w.ringsBefore(); w.wakesLeft-- {
		if w.wakesLeft == 0 || w.spent() {
			w.more = true
			break
		}
		due, id, err := cursor.Pop(w.ringsBefore())
		if err != nil {
			return err
		}
		if due == timers.None {
			continue
		}
		if cursor == &g.timers.Current {
			w.streak.add(due)
		}
		u, err := w.open(g, id)
		if err != nil {
			return err
		}
		awaitsAnswer := u.parking != nil && len(u.parking.out) > 0
		switch {
		case awaitsAnswer:
		case u.armed == due:
			u.queued = timers.None
			w.ring(u)
		case u.second == due:
			u.queuedSecond = timers.None
			w.ring(u)
		}
		w.close(u)
	}
	return nil
}

// fireTicks serves the users who are due on the wall clock. It has an allowance of
// its own, so that a wave of waits does not hold up a retry.
func (w *worker) fireTicks(g *keyGroup) error {
	for ; g.ticks.Current.Earliest() <= w.engine.wall; w.ticksLeft-- {
		if w.ticksLeft == 0 {
			w.more = true
			break
		}
		due, id, err := g.ticks.Current.Pop(w.engine.wall + 1)
		if err != nil {
			return err
		}
		if due == timers.None {
			continue
		}
		u, err := w.open(g, id)
		if err != nil {
			return err
		}
		if u.ticks == due {
			u.ticks = timers.None
			w.settle(u)
		}
		w.close(u)
	}
	return nil
}
