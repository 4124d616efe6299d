package rules

import (
	"errors"
	"math"
	"time"

	"beckon/functions"
	"beckon/internal/base/value"
	"beckon/internal/core/section"
	"beckon/internal/model/apitypes"
	"beckon/internal/model/funnel"
	"beckon/stream"
)

// phase is where a run stands with its step. The numbers are stored.
type phase uint8

const (
	ready   phase = iota // about to take it; stored only while a lookup is out, or for a new watcher
	waiting              // for its due time, or for an event
	over
)

// run is one passage of a user through a scene.
type run struct {
	*program
	key            string
	trigger, event stream.Event
	rank           uint64
	seq            uint64  // the trigger's Seq
	redated        bool    // whether the trigger was dated in the future
	lineage        lineage // of the trigger
	link           runLink

	phase phase
	step  int
	// The step began at now, after the event with this Seq. Once the run is
	// over, now is when it ended.
	now   int64
	after uint64
	due   int64
	// delay is how late the trigger was, or an event that met an expect if that was later.
	delay int64
	// graceEnd is the time that the clock and the sources must pass before a reach
	// event of the run leaves.
	graceEnd int64
	offered  uint64 // the Seq of the last event that it was offered
	// exposed is when the last message that it could still withdraw expires; 0 if
	// there is none.
	exposed int64
	held    membership
	reaches []reachMade
	trail   []passage
	// rerouted is the time from which a late event has made the trail untrue, without
	// ending the run; 0 if none has.
	rerouted int64
	// met has, in order, the events that have met part of the all that it waits at.
	met []meeting

	// These are its place in a list of runs, and in the queue of a runSet.
	order     uint64
	queued    bool
	queuedDue int64

	// These only explain it.
	cut     bool
	grounds string // the values over which the scene's conditions held, packed
	forks   []fork
	outcome funnel.Stage
	detail  string
	remark  string // of an event that came at the wrong time to count
}

// afterAll is run.after when a wait's end began the step: every event of that
// instant came first.
const afterAll = math.MaxUint64

type reachMade struct {
	step    int
	time    int64
	outcome funnel.Stage
	// These are followed only if the scene asks.
	opened, clicked bool
	// paused says that it was behind a gate, and cause why a held one never left.
	paused bool
	cause  string
}

// advance takes steps until the run waits or ends. It reports false if a lookup is out.
func (s *state) advance(r *run) (done bool) {
	done = true
	for r.phase == ready && done {
		if r.broken == nil && r.step >= len(r.steps) {
			s.end(r, funnel.Finished, r.now, "")
		} else {
			done = s.settle(r, r.now, s.take(r))
		}
	}
	if r.phase != over { // end has seen to the others
		s.requeue(r)
	}
	return done
}

// endsAtTimeout reports whether the run's step is an expect without an else.
func (r *run) endsAtTimeout() bool {
	return r.step < len(r.steps) && len(r.steps[r.step].expect) > 0 && !r.steps[r.step].hasElse
}

// overdue reports whether the run's wait had ended by an event's time. Such a run is
// still there only because its expect gives late events their grace.
func (r *run) overdue(at int64) bool { return r.phase == waiting && r.due < at && r.endsAtTimeout() }

// requeue follows any change to the phase, due time or grace of one of the user's runs.
func (s *state) requeue(r *run) { s.runs.requeue(r, s.op.catalog.graceOf(r)) }

// settle deals with an evaluation's error, and reports false if it is pending.
func (s *state) settle(r *run, at int64, err error) bool {
	if errors.Is(err, section.ErrPending) {
		return false
	}
	if asUnsure(err) != nil {
		s.end(r, funnel.UnsureAtStep, at, err.Error())
	} else if err != nil {
		s.op.fault(r.program, r.key, at, err)
		s.end(r, funnel.Failed, at, err.Error())
	}
	return true
}

// take takes the run's step. If it returns an error, it has changed nothing.
func (s *state) take(r *run) error {
	if r.broken != nil {
		return r.broken
	}
	step := &r.steps[r.step]
	scope := s.focus(r, &r.event, r.now, r.delay)
	if step.guard != nil {
		holds, err := s.holds(r, step.guard)
		if err != nil {
			return err
		}
		if !holds {
			if s.op.tracing() {
				s.op.trace(r.program, r.key, r.now, "skipped %s: %s", step.text, step.guard.Explain(scope.AppendSeen(nil)))
			}
			s.moveOn(r, skipped)
			return nil
		}
	}
	return step.action.take(s, r)
}

// focus points the scope at a moment of a run.
func (s *state) focus(r *run, event *stream.Event, now, delay int64) *functions.Scope {
	s.history.Follow(s.op.snapshot.plan)
	s.op.scope.At(&s.history, now, delay > s.op.catalog.maxAge)
	s.readAsTaken(r, delay)
	s.op.scope.Bind(event, &r.trigger)
	s.op.subject.program = r.program
	s.op.subject.run = r
	return s.op.scope
}

func (s *state) holds(r *run, condition *functions.Expr) (bool, error) {
	holds, err := condition.Holds(s.op.scope)
	s.flagCut(r, err)
	return holds, err
}

func (s *state) flagCut(r *run, err error) {
	if (err == nil || asUnsure(err) != nil) && s.op.scope.Cut() {
		r.cut = true
		s.op.funnel(r.program).count(funnel.Truncated)
	}
}

func (s *state) wait(r *run, due int64) error {
	if ended, err := s.lookBefore(r, due); ended || err != nil {
		return err
	}
	if s.latestFor(r) > r.now {
		if moved, err := s.lookBack(r, due); moved || err != nil {
			return err
		}
	}
	r.phase = waiting
	r.due = due
	if s.op.tracing() {
		s.op.trace(r.program, r.key, r.now, "%s: due at %s", r.steps[r.step].text, stamp(due))
	}
	return nil
}

// elapse ends a wait whose time has come.
func (s *state) elapse(r *run) error {
	if r.step < len(r.steps) {
		if w, waits := r.steps[r.step].action.(waiter); waits {
			return w.elapse(s, r)
		}
	}
	// Its version no longer compiles, which taking a step reports.
	r.comeToDue()
	return nil
}

// finishWait moves a run on from a wait that has lasted until its due time.
func (s *state) finishWait(r *run, by exit) {
	r.graceEnd = max(r.graceEnd, r.due+s.op.catalog.graceOf(r))
	s.pass(r, r.due)
	r.comeToDue()
	s.moveOn(r, by)
}

func (r *run) comeToDue() {
	r.phase = ready
	r.now = r.due
	r.after = afterAll
}

func (s *state) end(r *run, outcome funnel.Stage, at int64, detail string) {
	f := s.op.funnel(r.program)
	f.count(outcome)
	f.countEnding(r.step, outcome)
	f.addRuns(-1)
	// A wait still takes an event at its very due time, so it covers that instant.
	until := at
	if outcome == funnel.TimedOut || (r.after == afterAll && at == r.now) {
		until++
	}
	s.ranks.ended(r.scope(), r.trigger.Time, until)
	s.markForGroup(r, until)
	s.leave(r, outcome, at, detail)
	r.phase = over
	r.now = at
	r.outcome = outcome
	r.detail = detail
	var compared value.Fields
	if s.op.catalog.live() && r.missed() != nil {
		compared = r.sameFields()
	}
	r.trigger.Fields = compared
	r.event = stream.Event{}
	r.trail = nil
	r.rerouted = 0
	r.met = timesOf(r.met)
	s.requeue(r)
	if s.op.tracing() && outcome != funnel.Finished {
		s.op.trace(r.program, r.key, at, "run ended: %s", r.reason())
	}
}

func stamp(at int64) string { return apitypes.Time(at).Format(time.RFC3339Nano) }
