package engine

import (
	"math/bits"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"beckon/internal/core/counts"
	"beckon/internal/core/section"
	"beckon/stream"
)

// visit takes the events of the next user in a key group's queue, or as many as the
// step's allowance permits. The clock stood at before until this step.
func (w *worker) visit(g *keyGroup, before int64) error {
	in := &w.input
	last := g.untaken.next(in, w.engine.schema)
	u, err := w.open(g, in.User)
	if err != nil {
		return err
	}
	for {
		// A user stays known for as long as a visitor gives them events.
		if makesKnown(in) || in.Route == stream.FromVisitor {
			w.noteUser(u, in.Release)
		}
		if u.parking != nil || !w.take(u, in) {
			w.park(u, in, min(before, in.Release))
		}
		w.settle(u)
		if last || w.spent() {
			break
		}
		last = g.untaken.next(in, w.engine.schema)
	}
	if last {
		w.ringIfDue(u)
	}
	w.close(u)
	return nil
}

// take gives an event to the user's sections. It reports false if one of them
// waits for a lookup; u.stage then says how far the event has got.
func (w *worker) take(u *user, in *section.Input) bool {
	if in.Route == stream.VisitorState {
		return w.takeVisitor(u, in)
	}
	if u.stage == 0 {
		if !w.takeThings(u, in.Release) {
			return false
		}
		if u.armed < in.Release && !w.wakeSections(u, in.Release) {
			return false
		}
		if in.Anonymous != "" && in.Anonymous != u.id {
			w.noteVisitor(u, in)
		}
		if in.Type == stream.LinkType || !w.admit(u, in) {
			return true
		}
		u.stage = 1
	}
	for ; u.stage <= len(u.parts); u.stage++ {
		index := u.stage - 1
		if !w.ignoresEvents[index] && !w.Section(index).Apply(in) {
			return false
		}
	}
	u.stage = 0
	return true
}

// admit counts an event, and reports false if it is a repeat.
func (w *worker) admit(u *user, in *section.Input) bool {
	repeat := w.isRepeat(u, in)
	if w.context.Trace != nil {
		w.context.Trace(section.Note{Time: in.Time, User: u.id, Text: describe(in, repeat)})
	}
	w.count(in, repeat)
	return !repeat
}

func (w *worker) count(in *section.Input, repeat bool) {
	if repeat {
		w.countAs(in, counts.Duplicate)
		return
	}
	*w.takenCounter(in.Type)++
	if in.Delay > 0 {
		w.countAs(in, counts.Late)
	}
	if in.Stale {
		w.countAs(in, counts.Stale)
	}
	if in.Redated {
		w.countAs(in, counts.Redated)
	}
}

// isRepeat reports whether an event's id is remembered, and remembers it if not.
func (w *worker) isRepeat(u *user, in *section.Input) bool {
	dedupe := w.engine.options.Dedupe
	if in.ID == "" || dedupe <= 0 {
		return false
	}
	u.ids.expire(in.Release - dedupe)
	longer := max(w.engine.options.DedupeUndated-dedupe, 0)
	if len(u.ids.list) == maxIDs {
		// An id that is only kept longer gives way before any that is within dedupe.
		u.ids.spare(in.Release, in.Release+longer-dedupe)
	}
	at := in.Release
	if in.Undated || in.Redated {
		at += longer
	}
	hash := xxhash.Sum64String(in.ID) ^ bits.RotateLeft64(xxhash.Sum64String(in.Type), 1)
	repeat, crowded := u.ids.add(hash, at)
	if in.IsBareRow() && !repeat {
		var stateCrowded bool
		repeat, stateCrowded = u.ids.addRowState(in.RowState(), at)
		crowded = crowded || stateCrowded
	}
	if crowded {
		w.sheet.Add(counts.Key{Family: counts.Limits, Subject: "ids_per_user"}, 1)
	}
	return repeat
}

func (w *worker) countAs(in *section.Input, detail string) {
	w.sheet.Add(counts.Key{Family: counts.Events, Subject: in.Type, Detail: detail}, 1)
}

// takenCounter returns the count of the events of a type that have been taken.
func (w *worker) takenCounter(kind string) *int64 {
	counter := w.takenByType.Get(kind)
	if counter == nil {
		kind = strings.Clone(kind)
		counter = w.sheet.Counter(counts.Key{Family: counts.Events, Subject: kind, Detail: counts.Counted})
		if w.takenByType.Len() < counts.MaxTypes {
			w.takenByType.Set(kind, counter)
		}
	}
	return counter
}

func describe(in *section.Input, repeat bool) string {
	text := in.Type
	if in.ID != "" {
		text += " id=" + strconv.Quote(in.OwnID())
	}
	if repeat {
		return text + ": dropped as a repeat"
	}
	return text + in.Fields.String()
}
