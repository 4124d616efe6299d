package live

import (
	"time"

	"beckon/internal/core/engine"
	"beckon/stream"
)

const (
	// A step takes about stepEvents at most, and does not wait for more than stepBytes.
	stepEvents = 256 << 10
	stepBytes  = 12 << 20
	// With HTTP lookups, events that are overdue by pacedAge are taken pacedEvents at
	// a time, since a service could not answer for a whole backlog in time.
	pacedAge    = 5 * time.Second
	pacedEvents = 256
	// A partition that reads others' counters takes countedEvents at a time, and none while
	// as many wait for answers. Twice this is less than one user may have waiting.
	countedEvents = 4096
)

// stepping is how far the engine's steps have followed the clock.
type stepping struct {
	// target is the clock's time as of the latest turn, and slowest names the source
	// that holds it back, if one does.
	target  int64
	slowest string

	// intake has the next step's events: all that are due by through.
	intake  engine.Intake
	through int64
	// cutShort says that more events were due than one step takes.
	cutShort bool

	// deferred says that the latest turn took no step, to let more events gather. No
	// commit and no task may come before that step.
	deferred bool
	// unfinished says that the latest step left work for the next.
	unfinished bool
	// readThrough is as stream.Clock gave it, after the latest step.
	readThrough int64
}

// fillIntake moves the events that are due from the reorder buffer to the next step.
func (l *Loop) fillIntake(wall int64) {
	s := &l.stepping
	s.cutShort = false
	// Events that the engine has left over come before any new ones.
	if l.engine.HasUntaken() {
		s.through = l.engine.Clock()
		return
	}
	limit, mustWait := l.pace(wall)
	target := s.target
	if l.relay != nil {
		s.cutShort = !mustWait && l.fillEarly(limit)
		target = min(target, l.relay.earlyThrough)
	}
	if earliest := l.buffer.earliest(); mustWait && earliest > l.engine.Clock() {
		s.through = min(earliest-1, target)
		return
	}
	var schema *stream.Schema
	if l.options.Schema != nil && !l.sharesCounters() { // a parked event may wait through a reload
		schema = l.options.Schema()
	}
	if l.relay != nil {
		limit += s.intake.Len() // neither stage uses up the other's share
	}
	s.through = l.buffer.release(&s.intake, min(target, s.intake.Horizon(l.buffer.earliest())), limit, schema)
	s.cutShort = s.cutShort || s.through < target
}

// pace says about how many events the next step takes, or that they must wait for the
// answers that earlier ones have asked for.
func (l *Loop) pace(wall int64) (limit int, mustWait bool) {
	limit = stepEvents
	if l.sharesCounters() {
		limit = countedEvents
		mustWait = l.engine.ParkedEvents() >= countedEvents
	}
	earliest := l.buffer.earliest()
	overdue := earliest <= l.stepping.target && wall-earliest >= pacedAge.Milliseconds()+l.reorder()
	if l.options.HTTPLookups && overdue {
		limit = pacedEvents
		mustWait = mustWait || l.engine.Parked() >= pacedEvents
	}
	return limit, mustWait
}

// canDefer reports whether a step can wait for more events. A long step takes several
// events of a user together, and so opens that user only once.
func (l *Loop) canDefer(wall int64) bool {
	switch {
	case !l.policy.tooEarly(l.inBacklog()):
		return false
	case len(l.replies.nextCommit) > 0 || len(l.replies.settling) > 0:
		return false
	case l.stepping.unfinished || l.engine.HasUntaken() || l.engine.NextTick() <= wall:
		return false
	case l.options.HTTPLookups || l.engine.Parked() > 0:
		return false
	case l.relay != nil || l.sharesCounters(): // other partitions wait for this one's steps
		return false
	}
	intake := &l.stepping.intake
	enoughBytes := l.share(min(stepBytes, l.options.Stream.MaxHeld/4))
	return intake.Len() < stepEvents && int64(intake.Bytes()) < enoughBytes
}

// step has the engine take the intake, or as much as one step's allowance covers.
func (l *Loop) step(wall int64) error {
	s := &l.stepping
	hadUntaken := l.engine.HasUntaken()
	l.policy.events += s.intake.Len()
	// A late event can be due by through and still wait, behind events that were left over.
	taken := min(s.through, l.buffer.earliest()-1)
	readThrough := l.userClock().ReadThrough(taken, wall)
	// Without Kafka, the clock itself shows how far the input has been read.
	if len(l.reports) > 0 {
		l.engine.SetReadThrough(readThrough)
	}
	if l.options.Schema != nil {
		l.engine.SetSchema(l.options.Schema())
	}
	l.engine.SetStaleBefore(wall - l.options.Stream.MaxAge.Milliseconds())
	l.engine.SetBehind(s.cutShort || l.hasUnread(wall))

	early := s.through
	if l.relay != nil {
		early = l.relay.earlyThrough
	}
	more, err := l.engine.StepStages(&s.intake, early, s.through)
	s.intake.Reset()
	l.relayIfNeeded()
	if l.relay != nil {
		l.handOn(wall)
	}

	if !l.engine.HasUntaken() {
		s.readThrough = readThrough
	}
	s.deferred = false
	// Once what was left over has been taken, new events may be due.
	s.unfinished = more || s.cutShort || (hadUntaken && !l.engine.HasUntaken())
	return err
}
