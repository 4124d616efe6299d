package rules

import (
	"errors"
	"slices"
	"strings"

	"beckon/internal/core/pauses"
	"beckon/internal/core/section"
	"beckon/internal/model/funnel"
	"beckon/stream"
	"beckon/windows"
)

// passage is a wait that a run has left behind, and that a late event could prove
// it should not have.
type passage struct {
	step     int
	from, to int64
	// after and event are the run's, as the wait began.
	after uint64
	event stream.Event
	// met says when each part of an all was met.
	met []meeting
}

// sameAs reports whether two passages are of one step, and began, were met and ended at the same times.
func (p passage) sameAs(other passage) bool {
	sameMeeting := func(a, b meeting) bool { return a.match == b.match && a.Time == b.Time }
	return p.step == other.step && p.from == other.from && p.to == other.to && slices.EqualFunc(p.met, other.met, sameMeeting)
}

// pass notes that the run leaves its wait at a time.
func (s *state) pass(r *run, at int64) {
	if !s.op.catalog.live() || len(r.revisedBy) == 0 {
		return
	}
	p := passage{step: r.step, from: r.now, to: at, after: r.after, event: r.event}
	if r.steps[r.step].all {
		p.met = timesOf(r.met)
	}
	r.trail = append(r.trail, p)
}

// objection says why a run would not have come as far as it has.
type objection struct {
	outcome funnel.Stage
	detail  string
}

// cause words an objection for a reach event.
func (o *objection) cause() string {
	switch o.outcome {
	case funnel.Cancelled:
		return "withdrawn by " + o.detail
	case funnel.Outranked:
		return "withdrawn because a late event started scene " + o.detail + ", which outranks it"
	case funnel.Replaced:
		return "withdrawn because a late " + o.detail + " restarted its run"
	}
	return o.detail
}

// revise lets a late event undo what it would have prevented, had it come in order:
// reach events that have not left, and runs that are still under way. It reports
// false if a lookup is out.
func (s *state) revise(in *section.Input) bool {
	if in.Delay == 0 {
		return true
	}
	for _, h := range slices.Concat(s.paused, s.provisional) {
		if !s.concerns(in, h.run) || !s.precedes(in, h.run) {
			continue
		}
		against, err := s.objectToHeld(h, in)
		if errors.Is(err, section.ErrPending) {
			return false
		}
		if asUnsure(err) != nil {
			against = &objection{funnel.UnsureAtStep, err.Error()}
		} else if err != nil {
			s.op.fault(h.program, h.key, h.now, err)
			against = &objection{funnel.Failed, "error: " + err.Error()}
		}
		if against != nil {
			s.undo(h, against, in.Time)
		}
	}
	runs := s.runs.all
	if !covers(s.runs.retracedFor, in.Type) {
		runs = s.concernedRuns(&in.Event)
	}
	s.noteWork(len(runs))
	for _, r := range runs {
		if r.phase != waiting || !s.concerns(in, r) {
			continue
		}
		against, err := s.objectToWaiting(r, in)
		if !s.settle(r, r.now, err) {
			return false
		}
		if against != nil {
			s.endEarlier(r, against, in.Time)
		}
	}
	return true
}

// concerns reports whether the event in hand is new to a run, and of a type that could undo it.
func (s *state) concerns(in *section.Input, r *run) bool {
	return r.phase != over && r.offered != s.taking && r.broken == nil && covers(r.revisedBy, in.Type)
}

// precedes reports whether the event in hand belongs before the step that a run stands at.
func (s *state) precedes(in *section.Input, r *run) bool {
	if in.Time == r.now && s.chain.announces(r) {
		return false
	}
	taken := windows.Entry{Time: in.Time, Seq: s.taking}
	return !taken.After(r.now, r.after)
}

// objectToWaiting goes over the steps behind a run, and then over its wait so far.
func (s *state) objectToWaiting(r *run, in *section.Input) (against *objection, err error) {
	if s.precedes(in, r) {
		against, err = s.object(r, in)
	}
	if against == nil && err == nil {
		against, err = s.matchAgain(r, r.unless, in, r.sinceTrigger(r.due))
	}
	if against == nil && err == nil && r.step < len(r.steps) {
		against, err = s.matchAgain(r, r.steps[r.step].unless, in, passage{from: r.now, after: r.after, to: r.due})
	}
	if against == nil && err == nil && r.step < len(r.steps) && r.steps[r.step].hasElse {
		against, err = s.objectToTimeout(r, in)
	}
	return against, err
}

// sinceTrigger is the run's whole course up to a time.
func (r *run) sinceTrigger(to int64) passage {
	return passage{from: r.trigger.Time, after: r.seq, to: to}
}

// matchAgain shows an unless the events of a passage that follow a late one. A where
// that reads the history judged them without the late event, and may match one now.
func (s *state) matchAgain(r *run, unless []match, in *section.Input, p passage) (*objection, error) {
	readsHistory := func(m match) bool { return m.where.DependsOnEvents() }
	if in.Stale || !covers(r.retracedFor, in.Type) || !slices.ContainsFunc(unless, readsHistory) {
		return nil, nil
	}
	if in.Time >= p.to {
		return nil, nil
	}
	from := run{program: r.program, trigger: r.trigger, now: p.from, after: p.after}
	if in.Time >= p.from {
		from.now = in.Time
		from.after = s.taking
	}
	events, err := s.since(&from, typesOf(unless), p.to)
	if err != nil {
		return nil, err
	}
	for i := range events {
		matched, err := s.matches(r, unless, &events[i].Event, 0)
		if err != nil {
			return nil, err
		}
		if matched {
			return &objection{funnel.Cancelled, strings.Clone(events[i].Type)}, nil
		}
	}
	return nil, nil
}

// objectToHeld adds to object what a run that is under way meets by itself: the
// scene's unless, and a new trigger.
func (s *state) objectToHeld(h *heldReach, in *section.Input) (*objection, error) {
	matched, err := s.cancels(h.run, h.unless, h.trigger.Time, &in.Event, in.Delay)
	if matched {
		return &objection{funnel.Cancelled, strings.Clone(in.Type)}, nil
	}
	if err != nil {
		return nil, err
	}
	// A paused reach event has started its cooldown, which no new run would pass.
	if slices.Contains(s.provisional, h) {
		matched, err = s.restarts(h.run, in)
	}
	if matched {
		return &objection{funnel.Replaced, strings.Clone(in.Type)}, nil
	}
	if err != nil {
		return nil, err
	}
	against, err := s.object(h.run, in)
	if against != nil || err != nil {
		return against, err
	}
	return s.matchAgain(h.run, h.unless, in, h.sinceTrigger(h.now))
}

// restarts reports whether an event would have replaced a run.
func (s *state) restarts(r *run, in *section.Input) (bool, error) {
	p := s.op.snapshot.byName[r.name]
	if p == nil || !p.scene.Restart || p.cued || in.Number > 0 || !covers(p.on, in.Type) || in.Time < r.trigger.Time {
		return false, nil
	}
	if key, verdict := s.qualify(p, in); verdict != funnel.Started || key != r.key {
		return false, nil
	}
	s.focusOnTrigger(&in.Event, in.Stale)
	var result trial
	err := s.test(p, &result)
	return err == nil && result.stage == funnel.Started, err
}

// object goes over the steps behind a run, in the light of a late event.
func (s *state) object(r *run, in *section.Input) (*objection, error) {
	for _, p := range r.trail {
		if p.step >= len(r.steps) || in.Time > p.to {
			continue
		}
		then := *r
		then.step = p.step // a where may read the turn
		matched, err := s.cancels(&then, r.steps[p.step].unless, p.from, &in.Event, in.Delay)
		if err != nil {
			return nil, err
		}
		if matched {
			return &objection{funnel.Cancelled, strings.Clone(in.Type)}, nil
		}
	}
	// The trail of a rerouted run does not say which step's unless the event would have met.
	needsRetracing := covers(r.retracedFor, in.Type) || s.isRerouted(r, in.Release)
	// For a stale event the history would be emptier than it was.
	if in.Stale || !needsRetracing {
		return nil, nil
	}
	reason, err := s.retrace(r, in.Time, in.Release)
	if reason == "" {
		return nil, err
	}
	return &objection{funnel.Halted, "after a late " + in.Type + ", " + reason}, nil
}

// undo withdraws a held reach event and those after it, and ends their run.
func (s *state) undo(h *heldReach, against *objection, at int64) {
	undone := func(other *heldReach) bool { return other.sameAs(h.run) && other.step >= h.step }
	s.dropProvisional(against.cause(), undone)
	s.dropHeld(funnel.WithdrawnPaused, against.cause(), undone)
	for _, r := range s.runs.inScope(h.scope()) {
		if r.phase != over && r.sameAs(h.run) {
			s.endEarlier(r.run, against, at)
		}
	}
	s.ranks.shorten(h.scope(), h.trigger.Time, at)
}

// endEarlier ends a run as of the late event that would have ended it.
func (s *state) endEarlier(r *run, against *objection, at int64) {
	s.end(r, against.outcome, max(at, r.trigger.Time), against.detail)
}

// review shows each paused reach event an event, if there is one, and shows a new
// one what the history already holds. It reports false if a lookup is out.
func (s *state) review(in *section.Input) bool {
	for _, h := range s.paused {
		if h.phase == over || len(h.unless) == 0 {
			continue
		}
		match, err := s.spot(h.run, in)
		switch {
		case errors.Is(err, section.ErrPending):
			return false
		case err != nil:
			s.failHeld(h, err)
		case match != nil:
			s.withdrawHeld(h.run, "withdrawn by "+match.Type)
		}
	}
	return true
}

// findRevisers lists what late events could undo a run of the scene.
func (p *program) findRevisers() {
	p.everyUnless = slices.Clone(p.unless)
	var expects []match
	for _, step := range p.written {
		p.everyUnless = append(p.everyUnless, step.unless...)
		expects = append(expects, step.expect...)
	}
	p.watched = slices.Concat(p.everyUnless, expects)
	for _, m := range p.watched {
		p.samePaths = append(p.samePaths, m.same...)
	}
	p.retracedFor = append(typesOf(expects), p.counted()...)
	if p.reads.Engagement {
		p.retracedFor = append(p.retracedFor, section.OwnPrefix+"opened", section.OwnPrefix+"clicked")
	}
	p.revisedBy = append(typesOf(p.everyUnless), p.retracedFor...)
	if p.scene.Restart {
		p.revisedBy = append(p.revisedBy, p.on...)
	}
}

// counted lists the types that the scene's windows and totals take in.
func (p *program) counted() (types []string) {
	for _, need := range p.reads.History {
		if need.Span > 0 || need.Total {
			types = append(types, need.Type)
		}
	}
	return types
}

// pausable is a scene, with where it stands as to pauses.
type pausable struct {
	name  string
	pause *pauses.Scene
}

// disturbedBy lists, by type, the scenes whose held reach events a late event could cancel.
func disturbedBy(programs []*program, registry *pauses.Registry) map[string][]pausable {
	if registry == nil {
		return nil
	}
	byType := map[string][]pausable{}
	for _, p := range programs {
		scene := pausable{p.name, registry.Scene(p.name)}
		for _, kind := range append(typesOf(p.everyUnless), p.counted()...) {
			if !slices.Contains(byType[kind], scene) {
				byType[kind] = append(byType[kind], scene)
			}
		}
	}
	return byType
}

// disturb tells the scenes of a late event of this user's, which may delay their release.
func (s *state) disturb(kind string) {
	c := s.op.context
	for _, named := range [...]string{kind, anyType} {
		for _, scene := range s.op.snapshot.disturbed[named] {
			if scene.pause.Holds() { // otherwise it is not worth going through the runs
				holdsForUser := s.isHolding(scene.name) || s.mayWithdraw(scene.name)
				scene.pause.NoteLate(c.Wall, c.User, holdsForUser)
			}
		}
	}
}

// mayWithdraw reports whether an event could still take back a message of a scene.
func (s *state) mayWithdraw(scene string) bool {
	exposed := func(r *run) bool { return r.name == scene && r.exposed > 0 }
	return slices.ContainsFunc(s.runs.all, exposed) || slices.ContainsFunc(s.watchers.all, exposed)
}
