package rules

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"beckon/internal/base/typemap"
	"beckon/internal/core/section"
	"beckon/internal/model/funnel"
	"beckon/stream"
	"beckon/windows"
)

// offer shows an event to each waiting run that it could move, once.
func (s *state) offer(in *section.Input) bool {
	for _, r := range s.concernedRuns(&in.Event) {
		if r.phase == waiting && r.offered != s.taking && r.broken == nil {
			s.noteWork(1)
			_, err := s.meet(r, &in.Event, s.taking, in.Delay)
			if !s.settle(r, in.Time, err) {
				return false
			}
		}
		if r.phase == over {
			continue
		}
		r.offered = s.taking
		if r.phase == ready && !s.advance(r) {
			return false
		}
	}
	return true
}

// concernedRuns returns, in order of starting, every run with an unless or an expect
// that an event could match, and perhaps others.
func (s *state) concernedRuns(event *stream.Event) []*run {
	if len(s.runs.all) == 0 || !s.op.snapshot.watches(event.Type) {
		return s.runs.ready()
	}
	return s.runs.concerned(s, event, func(p *program) []match { return p.watched })
}

func watchedTypes(versions map[version]kept) *typemap.Map[bool] {
	types := &typemap.Map[bool]{}
	for _, k := range versions {
		for _, kind := range typesOf(k.watched) {
			types.Set(kind, true)
		}
	}
	return types
}

// watches reports whether an unless or an expect of any version is on a type.
func (snap *snapshot) watches(kind string) bool {
	return snap.watchedTypes.Get(kind) || (snap.watchedTypes.Get(anyType) && stands(anyType, kind))
}

// meet lets an event end a run or move it past an expect. A late event counts
// as of its own time, so it does not touch a run or a step that began after it,
// except through an unless with same.
func (s *state) meet(r *run, event *stream.Event, seq uint64, delay int64) (moved bool, err error) {
	if r.step >= len(r.steps) {
		return false, nil
	}
	if r.overdue(event.Time) {
		// The run's unsent messages must still be withdrawn, which its watcher does.
		if s.resembles(r, r.unless, event) {
			s.end(r, funnel.TimedOut, r.due, "")
		}
		return false, nil
	}
	step := &r.steps[r.step]
	ends, err := s.cancels(r, r.unless, r.trigger.Time, event, delay)
	if err == nil && !ends {
		ends, err = s.cancels(r, step.unless, r.now, event, delay)
	}
	if ends {
		s.end(r, funnel.Cancelled, max(event.Time, r.trigger.Time), strings.Clone(event.Type))
	}
	if ends || err != nil || !s.follows(r, event.Time, seq) {
		return ends, err
	}
	met, err := s.meetingsWith(r, event, seq, delay)
	if met == nil {
		return false, err
	}
	if !s.canKeep(event) {
		return false, errTooHeavy
	}
	r.met = met
	if !step.metBy(met) {
		if s.op.tracing() {
			s.op.trace(r.program, r.key, event.Time, "%s: %s came", step.text, event.Type)
		}
		return false, nil
	}
	last := met[len(met)-1]
	if s.op.tracing() {
		s.op.trace(r.program, r.key, last.Time, "%s: met", step.text)
	}
	s.pass(r, last.Time)
	r.phase = ready
	r.event, r.now, r.after = last.Event, last.Time, last.seq
	r.delay = max(r.delay, delay)
	s.moveOn(r, onward)
	return true, nil
}

// follows reports whether an event comes after the beginning of a run's step. One of
// Beckon's own comes after the waits that have ended at its instant.
func (s *state) follows(r *run, time int64, seq uint64) bool {
	return (&windows.Entry{Time: time, Seq: seq}).After(r.now, r.after) || (time == r.now && s.isOwnInHand(seq))
}

func (s *state) matches(r *run, matches []match, event *stream.Event, delay int64) (bool, error) {
	for i := range matches {
		m := &matches[i]
		if !s.isOn(m, event.Type) || !s.same(m.same, event, &r.trigger) {
			continue
		}
		if m.where == nil {
			return true, nil
		}
		scope := s.focus(r, event, event.Time, delay)
		if holds, err := s.holds(r, m.where); holds || err != nil {
			return holds, err
		}
		if s.op.tracing() {
			s.op.trace(r.program, r.key, event.Time, "%s does not match: %s", event.Type, m.where.Explain(scope.AppendSeen(nil)))
		}
		if s.remarksOn(r, event) {
			r.remark = event.Type + " of " + stamp(event.Time) + " did not match: " + m.where.Explain(scope.AppendSeen(nil))
		}
	}
	return false, nil
}

func (s *state) same(paths []string, event, trigger *stream.Event) bool {
	for _, path := range paths {
		a, hasA := s.op.catalog.library.TextOf(event, path)
		b, hasB := s.op.catalog.library.TextOf(trigger, path)
		if !hasA || !hasB || a != b {
			return false
		}
	}
	return true
}

// lookBack serves a wait that begins in the past, because a late event set it
// going: it shows the run the events that were taken before it and fall within it.
func (s *state) lookBack(r *run, due int64) (moved bool, err error) {
	events, err := s.since(r, typesOf(r.unless, r.steps[r.step].unless, r.steps[r.step].expect), due)
	for i := 0; i < len(events) && !moved && err == nil; i++ {
		moved, err = s.meet(r, &events[i].Event, events[i].seq, r.delay)
	}
	return moved, err
}

type pastEvent struct {
	stream.Event
	seq uint64
}

// since returns, in order, the remembered events of some types that came after
// the run's step began, up to a time.
func (s *state) since(r *run, wanted []string, due int64) ([]pastEvent, error) {
	events, cut := s.between(wanted, r.now, due)
	if cut != "" {
		return nil, fmt.Errorf("the history of %s no longer reaches back to the late event that began this wait", cut)
	}
	if r.delay > s.op.catalog.maxAge && slices.ContainsFunc(s.history.Types(), func(kind string) bool { return covers(wanted, kind) }) {
		return nil, errors.New("the history no longer reaches back to the late event that began this wait")
	}
	aboutThings, err := s.recall(r, wanted, due)
	if err != nil {
		return nil, err
	}
	if len(aboutThings) > 0 {
		events = append(events, aboutThings...)
		slices.SortFunc(events, inOrderTaken)
	}
	return slices.DeleteFunc(events, func(event pastEvent) bool {
		entry := windows.Entry{Time: event.Time, Seq: event.seq}
		return !entry.After(r.now, r.after)
	}), nil
}

// between returns, in order, the remembered events of some types from one time
// through another. cut names a type of which some have been pushed out, if any.
func (s *state) between(wanted []string, from, to int64) (events []pastEvent, cut string) {
	for _, kind := range s.history.Types() {
		if !covers(wanted, kind) {
			continue
		}
		window := s.history.Window(kind, to, to-from+1)
		if window.Cut {
			cut = kind
		}
		for _, entry := range window.Entries {
			event := stream.Event{Type: kind, User: s.op.context.User, Time: entry.Time, Fields: entry.Fields}
			events = append(events, pastEvent{event, entry.Seq})
		}
	}
	slices.SortFunc(events, inOrderTaken)
	return events, cut
}

func inOrderTaken(a, b pastEvent) int {
	return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.seq, b.seq))
}
