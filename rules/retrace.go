package rules

import (
	"slices"

	"beckon/functions"
	"beckon/windows"
)

// retracing takes a copy of a run over its steps again, on the history as a late
// event has left it. It changes nothing else.
type retracing struct {
	*state
	copy run
	// limit is when the real run came to the step that it stands at.
	limit int64
	// late is where it begins. Whatever happened before then is as the run's trail says.
	late int64
	// passed lists the waits that the copy has left.
	passed []passage
	// lastFork says which way the copy took at the latest step that had a choice.
	lastFork string
}

// retrace says why, with a late event of some time, a run would not have come to its step
// by the time that it did. The reason is empty if it would have, even by another way.
//
// The run's trail is then untrue from that time on. So a later retracing begins there at the
// latest, and finds what several late events would have prevented only together.
func (s *state) retrace(r *run, late, clock int64) (reason string, err error) {
	if s.isRerouted(r, clock) {
		late = min(late, r.rerouted)
	}
	t := retracing{state: s, copy: *r, limit: r.now, late: late}
	reason, err = t.follow(r)
	if reason == "" && err == nil && !slices.EqualFunc(t.passed, r.trailFrom(late), passage.sameAs) {
		r.rerouted = late
	}
	return reason, err
}

// isRerouted reports whether a late event has changed the way by which a run would have
// come to its step, and the history still goes back to that event at a time on the clock.
func (s *state) isRerouted(r *run, clock int64) bool {
	return r.rerouted != 0 && r.rerouted > clock-s.op.catalog.maxAge
}

// trailFrom lists the waits that a run had not left before a time.
func (r *run) trailFrom(at int64) []passage {
	first := slices.IndexFunc(r.trail, func(p passage) bool { return at <= p.to && p.step < len(r.steps) })
	if first < 0 {
		return nil
	}
	return r.trail[first:]
}

// follow takes the copy as far as the run has come.
func (t *retracing) follow(r *run) (reason string, err error) {
	t.copy.delay = 0
	t.copy.met = nil
	reason, err = t.rewind(r)
	for reason == "" && err == nil && t.copy.step < r.step {
		reason, err = t.takeAgain()
	}
	if reason != "" || err != nil || r.step >= len(r.steps) {
		return reason, err
	}
	if t.copy.step > r.step {
		return "the run would have gone another way (" + t.lastFork + ")", nil
	}
	step := &r.steps[r.step]
	if step.emits() {
		return t.check(step.guard)
	}
	return t.beginWaitAgain(r)
}

// beginWaitAgain serves a run whose wait would have begun earlier, and could have been
// cancelled since. If the step has blocks, they could also have been skipped or chosen since.
func (t *retracing) beginWaitAgain(r *run) (reason string, err error) {
	step := &r.steps[r.step]
	if t.changesEvent(r) && r.aheadOfExits(step).event {
		return "its later steps would read the " + t.copy.event.Type + " as event", nil
	}
	if written := r.written[step.number]; len(written.then) > 0 || step.hasElse {
		reason, err = t.check(step.guard)
	}
	if reason != "" || err != nil {
		return reason, err
	}
	reason, err = t.meetAgain(step.hasElse, t.limit)
	if reason != "" || err != nil || len(t.copy.met) == 0 {
		return reason, err
	}
	first := t.copy.met[0]
	if entry := (windows.Entry{Time: first.Time, Seq: first.seq}); entry.After(r.now, r.after) {
		return "", nil // the run has seen it too
	}
	return first.Type + " would have met " + step.text, nil
}

// changesEvent reports whether the copy has met an expect that the run did not, or the reverse.
func (t *retracing) changesEvent(r *run) bool {
	return t.copy.event.Type != r.event.Type || (t.copy.event == r.trigger) != (r.event == r.trigger)
}

// moveCopy takes the copy out of its step.
func (t *retracing) moveCopy(by exit) {
	c := &t.copy
	step := &c.steps[c.step]
	if step.hasElse || by == skipped {
		t.lastFork = c.forkText(c.step, by)
	}
	c.met = nil
	c.step = step.exits[by]
}

// rewind puts the copy at the first moment that the late event could change.
func (t *retracing) rewind(r *run) (reason string, err error) {
	c := &t.copy
	// The moment of a cue comes after all the events of its millisecond.
	if t.late < r.trigger.Time || (t.late == r.trigger.Time && r.cued && r.seq == afterAll) {
		c.step = 0
		c.now = r.trigger.Time
		c.after = r.seq
		c.event = r.trigger
		reason, err = t.check(r.becomes())
		for i := 0; i < len(r.when) && reason == "" && err == nil; i++ {
			reason, err = t.check(&r.when[i])
		}
		return reason, err
	}
	trail := r.trailFrom(t.late)
	if len(trail) == 0 {
		return "", nil
	}
	p := trail[0]
	c.step = p.step
	c.now = p.from
	c.after = p.after
	c.event = p.event
	c.met = slices.DeleteFunc(slices.Clone(p.met), func(m meeting) bool { return m.Time >= t.late })
	w, waits := r.steps[p.step].action.(waiter)
	if !waits { // format 1 also kept when steps in the trail
		return "", nil
	}
	return t.waitAgain(w.dueAgain(&p))
}

// check explains a condition that does not hold at the copy's moment.
func (t *retracing) check(condition *functions.Expr) (reason string, err error) {
	if condition == nil {
		return "", nil
	}
	scope := t.focus(&t.copy, &t.copy.event, t.copy.now, 0)
	holds, err := condition.Holds(scope)
	if err != nil || holds {
		return "", err
	}
	return condition.Explain(scope.AppendSeen(nil)), nil
}

func (t *retracing) takeAgain() (reason string, err error) {
	c := &t.copy
	step := &c.steps[c.step]
	if !step.emits() {
		failure, err := t.check(step.guard)
		if err != nil {
			return "", err
		}
		if failure != "" {
			t.moveCopy(skipped)
			return "", nil
		}
	}
	return step.action.retake(t)
}

func (t *retracing) waitAgain(due int64) (reason string, err error) {
	c := &t.copy
	step := &c.steps[c.step]
	expects := len(step.expect) > 0
	began := c.now
	reason, err = t.meetAgain(expects, min(due, t.limit))
	switch {
	case err != nil || reason != "":
		return reason, err
	case step.metBy(c.met):
		last := c.met[len(c.met)-1]
		c.now = last.Time
		c.after = last.seq
		c.event = last.Event
		t.leaveWait(began, onward)
		return "", nil
	case due > t.limit:
		return step.text + " would not have ended yet", nil
	case c.endsAtTimeout():
		return c.forkText(c.step, otherwise), nil
	}
	c.now = due
	c.after = afterAll
	if expects {
		t.leaveWait(began, otherwise)
	} else {
		t.leaveWait(began, onward)
	}
	return "", nil
}

// leaveWait takes the copy out of a wait, and notes how that went.
func (t *retracing) leaveWait(began int64, by exit) {
	c := &t.copy
	p := passage{step: c.step, from: began, to: c.now}
	if c.steps[c.step].all {
		p.met = c.met
	}
	t.passed = append(t.passed, p)
	t.moveCopy(by)
}

// meetAgain shows the copy the events of its wait, up to a time or until they have met
// its expect, if that is wanted. It returns the reason for which one ends the run.
func (t *retracing) meetAgain(expects bool, until int64) (reason string, err error) {
	c := &t.copy
	step := &c.steps[c.step]
	if c.now < t.late {
		c.now = t.late - 1
		c.after = afterAll
	}
	wanted := typesOf(step.unless)
	if expects {
		wanted = typesOf(step.unless, step.expect)
	}
	events, err := t.since(c, wanted, until)
	if err != nil {
		return "", err
	}
	for _, event := range events {
		ends, err := t.matches(c, step.unless, &event.Event, 0)
		if ends {
			return event.Type + " would have cancelled " + step.text, nil
		}
		if err == nil && expects {
			c.met, err = t.gather(c, c.met, &event.Event, event.seq, 0)
		}
		if err != nil || step.metBy(c.met) {
			return "", err
		}
	}
	return "", nil
}
