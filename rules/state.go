package rules

import (
	"slices"
	"strings"

	"beckon/internal/core/counts"
	"beckon/internal/core/section"
	"beckon/internal/model/funnel"
	"beckon/stream"
	"beckon/windows"
)

// Bounds on one user's state.
const (
	maxRuns      = 4096
	maxCooldowns = 4096
	maxMarks     = 1024
	maxEndings   = 16
)

// state is the scenes' section of one user's state.
type state struct {
	op       *operator
	history  windows.History
	pool     runPool
	runs     runSet
	watchers runList[*run] // ended, with messages that an unless may yet withdraw
	// These reach events have not left. Both lists are oldest first.
	provisional, paused []*heldReach
	arrivals            []arrival
	early               earlyCounts
	cooldowns           cooldowns
	ranks               ranks
	misses              misses
	endings             endings
	goals               *goals // nil if there is nothing to measure
	cues                cueStates
	chain               chain
	fresh               []freshReach // oldest first
	listed              listedRuns   // as of the last call to Things

	// While an event waits for a lookup, these say how far it has got: its Seq
	// in the history, the precedence of the last scene that it has been tried on, and the
	// scenes that it has started.
	taking  uint64
	tried   string
	started []started
}

// Apply implements section.Section. It decides what was due before an event, and takes
// the event and then the reach events that it has caused.
func (s *state) Apply(in *section.Input) bool {
	o := s.op
	o.follow()
	o.decoder.Refresh(&in.Event)
	o.knowUpTo(in.Release)
	if !s.chain.causeTaken && !s.takeCause(in) {
		return false
	}
	s.chain.causeTaken = true
	if !s.followChain(section.Never) {
		return false
	}
	s.chain.causeTaken = false
	s.history.Expire(o.snapshot.plan, in.Release)
	s.ranks.expire(in.Release - o.catalog.maxAge)
	return true
}

// takeCause takes an event that has come from outside. It reports false if a lookup is out.
func (s *state) takeCause(in *section.Input) bool {
	if s.taking == 0 {
		s.followCues(in.Release)
	}
	if s.taking == 0 || s.chain.inHand != nil {
		if !s.followChain(section.Never) || !s.decide(in.Time) {
			return false
		}
		s.chain.beginAfresh()
	}
	return s.takeEvent(in)
}

// takeEvent takes an event in the stages that give every run its meaning. It reports
// false if a lookup is out.
func (s *state) takeEvent(in *section.Input) bool {
	o := s.op
	if s.taking == 0 {
		s.beforeEvent(in)
		s.remember(in)
		if strings.HasPrefix(in.Type, section.OwnPrefix) {
			s.hear(&in.Event)
		}
		if in.Delay > 0 && s.chain.inHand == nil {
			s.disturb(in.Type)
		}
	}
	o.release = in.Release
	done := s.revise(in) && s.offer(in) && (in.Number > 0 || s.start(in)) && s.review(in) && s.watch(in) && s.convert(in)
	o.release = stream.NoTime
	s.sweep()
	if done {
		if o.catalog.live() {
			s.remark(in)
		}
		s.taking = 0
		s.tried = ""
		if len(s.started) > 0 {
			s.started = slices.DeleteFunc(s.started, func(one started) bool { return one.byEvent })
		}
	}
	return done
}

// remember adds an event to the history, unless it is about a thing or is being read again.
func (s *state) remember(in *section.Input) {
	if in.Number > 0 {
		s.beginThing(in)
		return
	}
	s.expireArrivals(in.Release)
	s.taking = s.seqOfOriginal(in)
	if s.taking != 0 {
		return
	}
	s.trimEarly()
	if in.Time < s.op.snapshot.totalsFrom {
		s.countEarly(&in.Event, nextRank)
	}
	s.history.Arrive(in.Order)
	seq, fits := s.history.Add(s.op.snapshot.plan, &in.Event)
	if !fits {
		s.op.context.Counts.Add(counts.Key{Family: counts.Limits, Subject: "types_per_user"}, 1)
	}
	s.taking = seq
	if in.Delay > 0 {
		s.noteArrival(in)
	}
}

// Wake implements section.Section.
func (s *state) Wake(clock int64) bool {
	s.op.follow()
	s.op.knowUpTo(clock)
	if s.taking == 0 {
		s.followCues(clock)
	}
	if !s.followChain(section.Never) {
		return false
	}
	if s.op.pacesMessages() && !s.keepPace(clock) {
		return false
	}
	return s.wake(clock)
}

// wake is Wake for the scenes alone.
func (s *state) wake(clock int64) bool {
	s.op.knowUpTo(clock)
	if !s.confirmInOrder() {
		return false
	}
	// A wait cannot be left for the sources past the history that its next steps read.
	if !s.decide(clock-s.op.catalog.maxAge) || !s.decideAfterGrace(s.op.known) {
		return false
	}
	if !s.confirmInOrder() {
		return false
	}
	s.confirmDue(func(*heldReach) bool { return true })
	if !s.review(nil) || !s.watch(nil) || !s.convert(nil) {
		return false
	}
	s.started = s.started[:0]
	s.countGoals(clock)
	s.expireHeld(clock)
	horizon := clock - s.op.catalog.maxAge
	s.history.Expire(s.op.snapshot.plan, clock)
	s.ranks.expire(horizon)
	s.unwatch(func(w *run) bool { return w.exposed <= clock })
	s.expireFresh(clock)
	s.cooldowns.expire(s.op.snapshot, horizon)
	s.expireMisses(horizon)
	s.expireEndings(horizon)
	return true
}

// decide ends the waits that are due before a time, earliest first. It serves the user's
// next event, which must find the runs as they then were, and so gives no grace.
func (s *state) decide(before int64) bool {
	for {
		if !s.cues.empty() && !s.decideCues(before, false) {
			return false
		}
		r := s.runs.firstDue(before)
		if r == nil {
			return true
		}
		if !s.goOn(r) {
			return false
		}
	}
}

// decideAfterGrace is decide for the clock. It lets each wait have its grace first,
// which saves holding its reach events, unless the order in which they end matters.
func (s *state) decideAfterGrace(before int64) bool {
	if s.op.snapshot.decidesInOrder {
		return s.decide(before)
	}
	for {
		if !s.cues.empty() && !s.decideCues(before, true) {
			return false
		}
		r := s.runs.firstPastGrace(before)
		if r == nil {
			return true
		}
		if !s.goOn(r) {
			return false
		}
	}
}

// goOn moves on a run that is ready or whose wait is due, and takes the reach events that
// this causes. It reports false if a lookup is out.
func (s *state) goOn(r *run) bool {
	s.noteWork(1)
	if r.phase == waiting && !s.settle(r, r.due, s.elapse(r)) {
		return false
	}
	done := s.advance(r)
	s.sweep()
	return done && s.followChain(r.now+1)
}

// knowUpTo sets how far events are known, when the clock stands at a time.
func (o *operator) knowUpTo(clock int64) {
	o.clock = clock
	o.known = clock
	if o.catalog.live() {
		o.known = min(clock, o.context.ReadThrough)
	}
}

// sweep moves the runs that have ended among the endings.
func (s *state) sweep() {
	if len(s.runs.ended) == 0 {
		return
	}
	for _, r := range s.runs.sweep() {
		s.endings.add(r)
	}
}

// Next implements section.Section.
func (s *state) Next() (due, expiry int64) {
	due, expiry = s.nextWithoutCues()
	if due < section.Never {
		return min(due, s.cues.deadline()), due
	}
	s.op.follow()
	latest := max(s.ranks.latestEnd(), s.latestMiss(), s.cooldowns.latestEnd(s.op.snapshot), s.endings.latestEnd())
	if latest > stream.NoTime {
		latest += s.op.catalog.maxAge
	}
	for _, w := range s.watchers.all {
		latest = max(latest, w.exposed)
	}
	return s.cues.deadline(), max(latest, expiry, s.history.Expiry(s.op.snapshot.plan))
}

// nextWithoutCues is Next for runs, their reach events and their goals.
func (s *state) nextWithoutCues() (due, expiry int64) {
	due, expiry = s.goals.next(s.op.catalog.maxAge)
	for _, h := range s.paused {
		due = min(due, h.now+s.op.catalog.maxAge)
	}
	for _, h := range s.provisional {
		due = min(due, h.graceEnd)
	}
	for _, f := range s.fresh {
		due = min(due, f.exposed)
	}
	return min(due, s.runs.nextDeadline(), s.chain.nextTime()), expiry
}

// Empty implements section.Section.
func (s *state) Empty() bool {
	runs := len(s.runs.all) + len(s.watchers.all) + len(s.provisional) + len(s.paused) + len(s.fresh) + s.endings.count()
	notes := len(s.cooldowns.list) + len(s.ranks.marks) + len(s.misses) + len(s.early)
	return runs+notes == 0 && s.history.Empty() && s.taking == 0 && s.goals == nil && s.cues.empty() && s.chain.empty()
}

// Erase implements section.Section.
func (s *state) Erase() {
	s.op.follow()
	s.dropHeld(funnel.Discarded, "", func(*heldReach) bool { return true })
	s.dropProvisional("", func(*heldReach) bool { return true })
	for _, r := range s.runs.all {
		s.end(r, funnel.Withdrawn, r.now, "")
	}
	s.unwatch(func(*run) bool { return true })
	s.expireFresh(section.Never)
	if s.goals != nil {
		s.dropExposures(func(*exposure) bool { return true })
	}
	s.history.Erase()
	*s = state{op: s.op, history: s.history}
}
