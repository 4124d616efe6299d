package rules

import (
	"slices"

	"beckon/internal/model/funnel"
)

// A link that comes late finds runs which have gone on since its time, each knowing only its
// own side. As with a late event, what it would have prevented is undone if it has not left.

// objectInOrder says why a run or a held reach event would not have come as far as it has,
// had the link come in order. It returns nil if it would have.
func (j *judging) objectInOrder(v verdict, other *state) (*objection, error) {
	r := v.run
	isWatcher := v.isCopy && v.held == nil
	if !j.link.Late || isWatcher || r.broken != nil {
		return nil, nil
	}
	if !r.cameBefore(j.link.Time) {
		if v.held != nil && other == j.user && j.wereBothUnderWay(r) {
			return &objection{funnel.EndedAtLink, j.userHadARun()}, nil
		}
		reason, err := j.retrace(r, other)
		if reason != "" || err != nil {
			return afterLateLink(reason), err
		}
	}
	if v.isCopy {
		return nil, nil
	}
	reason, err := j.findMissedExpect(r, other)
	return afterLateLink(reason), err
}

func afterLateLink(reason string) *objection {
	if reason == "" {
		return nil
	}
	return &objection{funnel.Halted, "after a late sign-in, " + reason}
}

// wereBothUnderWay reports whether a visitor's run, and one of the user's for the same scene
// and key, had both begun and not ended at the link's time.
func (j *judging) wereBothUnderWay(visitors *run) bool {
	at := j.link.Time
	isUnderWay := func(r *run) bool { return r.name == visitors.name && r.key == visitors.key && r.trigger.Time < at }
	if !isUnderWay(visitors) {
		return false
	}
	if own := j.user.runs.find(visitors.scope(), visitors.name, visitors.key); own != nil && !own.overdue(at) && isUnderWay(own) {
		return true
	}
	return slices.ContainsFunc(j.user.provisional, func(h *heldReach) bool { return !h.cameBefore(at) && isUnderWay(h.run) })
}

// retrace takes a run over its steps since the link again, on both histories.
func (j *judging) retrace(r *run, other *state) (reason string, err error) {
	bearsOnRun := func(kind string) bool { return covers(r.retracedFor, kind) }
	// For a stale link the history would be emptier than it was.
	if j.link.Stale || !slices.ContainsFunc(other.history.Types(), bearsOnRun) {
		return "", nil
	}
	return j.bothHistories().retrace(r, j.link.Time, j.link.Time)
}

// findMissedExpect serves a run that would take an else if nothing more came. The other
// side's events after the link would have been offered to it.
func (j *judging) findMissedExpect(r *run, other *state) (reason string, err error) {
	if r.step >= len(r.steps) || !r.steps[r.step].hasElse {
		return "", nil
	}
	since := passage{from: j.link.Time, after: afterAll}
	if r.now > since.from {
		since = passage{from: r.now, after: r.after}
	}
	step := &r.steps[r.step]
	for i := range step.expect {
		if isMet(r.met, i) {
			continue
		}
		found, err := j.firstMatch(r, &step.expect[i], since, other)
		if err != nil {
			return "", err
		}
		if found != nil && found.Time <= r.due {
			return found.Type + " would have met " + step.text, nil
		}
	}
	return "", nil
}
