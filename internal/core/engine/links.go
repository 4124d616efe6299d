package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"beckon/internal/base/tenant"
	"beckon/internal/base/wire"
	"beckon/internal/core/counts"
	"beckon/internal/core/section"
	"beckon/stream"
)

const (
	// maxVisitorsADay is how many visitors' state a user takes in 24 hours.
	maxVisitorsADay = 20
	// maxListedVisitors bounds a user's list. It holds all whose state they can have taken
	// within a link's life. Past it, one that brought none is forgotten.
	maxListedVisitors = 2000
)

// Outcome is what came of a visitor's id being seen with a user's. The values are stored.
type Outcome uint8

// The outcomes.
const (
	// Merged is a link at which the user took the visitor's state.
	Merged Outcome = iota
	// Dropped is a link at which they dropped it, having taken too many that day.
	Dropped
	// RefusedShared is no link, because the visitor's id is shared.
	RefusedShared
	// RefusedKnown is no link, because the visitor's id is known as a user's.
	RefusedKnown
)

// outcomes has the name by which each is counted, and its line in a user's story.
var outcomes = [...]struct{ count, story string }{
	Merged:        {counts.Merged, "takes over the visitor %q"},
	Dropped:       {counts.Dropped, "is linked to the visitor %q, but drops their state, having had too many in a day"},
	RefusedShared: {counts.RefusedShared, "is not linked to the visitor %q, which is shared"},
	RefusedKnown:  {counts.RefusedKnown, "is not linked to %q, which is known as a user"},
}

// Link is a user's note of a visitor whose id has come with theirs.
type Link struct {
	Visitor string
	Outcome Outcome
	// At is when that was decided, and Used when the visitor last gave the user an event.
	At, Used int64
}

// links are a user's notes of visitors, oldest first. They stay packed until needed.
type links struct {
	packed string
	list   []Link
	// used is the latest Used, if there are any.
	used int64
	// partial says that some visitor has been left off the list.
	partial bool
}

func (l *links) empty() bool { return l.packed == "" && len(l.list) == 0 }

func (l *links) reset() { *l = links{list: l.list[:0]} }

func (l *links) size() int {
	const linkBytes = 80
	return len(l.list) * linkBytes
}

func (l *links) unpack() error {
	r := wire.NewReader(l.packed)
	for r.More() {
		link := Link{Visitor: r.Text(), Outcome: Outcome(r.Uint())}
		link.Used = l.used - r.Int()
		link.At = link.Used - r.Int()
		l.list = append(l.list, link)
	}
	l.packed = ""
	return r.Err()
}

func (l *links) append(dst []byte) []byte {
	dst = wire.Int(dst, l.used)
	dst = wire.Bool(dst, l.partial)
	dst, start := wire.BeginText(dst)
	dst = append(dst, l.packed...)
	for _, link := range l.list {
		dst = wire.Text(dst, link.Visitor)
		dst = wire.Uint(dst, uint64(link.Outcome))
		dst = wire.Int(dst, l.used-link.Used)
		dst = wire.Int(dst, link.Used-link.At)
	}
	return wire.EndText(dst, start)
}

func (l *links) read(r *wire.Reader) {
	l.used = r.Int()
	l.partial = r.Bool()
	l.packed = r.Text()
}

// find returns the note of a visitor, or nil. The list must be unpacked.
func (l *links) find(visitor string) *Link {
	for i := range slices.Backward(l.list) {
		if l.list[i].Visitor == visitor {
			return &l.list[i]
		}
	}
	return nil
}

// set replaces the note of a visitor, and reports whether another had to make room.
func (l *links) set(visitor string, outcome Outcome, at int64) (crowded bool) {
	l.list = slices.DeleteFunc(l.list, func(link Link) bool { return link.Visitor == visitor || link.Used+markLife <= at })
	crowded = len(l.list) >= maxListedVisitors
	if crowded {
		l.partial = true
		oldest := max(slices.IndexFunc(l.list, func(link Link) bool { return link.Outcome != Merged }), 0)
		l.list = slices.Delete(l.list, oldest, oldest+1)
	}
	if len(l.list) == 0 || at > l.used {
		l.used = at
	}
	l.list = append(l.list, Link{Visitor: strings.Clone(visitor), Outcome: outcome, At: at, Used: at})
	return crowded
}

func (l *links) mergedAfter(horizon int64) (count int) {
	for _, link := range l.list {
		if link.Outcome == Merged && link.At > horizon {
			count++
		}
	}
	return count
}

// takeVisitor is take for the state of a visitor who has been linked to the user.
func (w *worker) takeVisitor(u *user, in *section.Input) bool {
	if u.stage == 0 && !w.wake(u, in.Release) {
		return false
	}
	w.Fail(u.links.unpack())
	crowded := u.links.mergedAfter(in.Release-day) >= maxVisitorsADay
	link := section.Link{Visitor: in.Anonymous, User: u.id, Time: in.Time, Late: in.Delay > 0, Stale: in.Stale, Crowded: crowded}
	if !w.absorb(u, link, string(in.Fields)) {
		return false
	}
	if crowded {
		w.sheet.Add(counts.Key{Family: counts.Limits, Subject: "visitors_a_day"}, 1)
		w.setLink(u, in, Dropped)
	} else {
		w.setLink(u, in, Merged)
	}
	return true
}

// noteVisitor keeps the user's links up with any other input that names a visitor.
func (w *worker) noteVisitor(u *user, in *section.Input) {
	w.Fail(u.links.unpack())
	link := u.links.find(in.Anonymous)
	// A signed call has the public id, even if the link is its plain id's.
	if plain := stream.PlainID(in.Anonymous); plain != in.Anonymous && in.Route == stream.AsSent {
		link = cmp.Or(u.links.find(plain), link)
	}
	switch {
	case in.Route == stream.RefusedShared && (link == nil || link.Outcome != RefusedShared):
		w.setLink(u, in, RefusedShared)
	case in.Route == stream.RefusedKnown && (link == nil || link.Outcome != RefusedKnown):
		w.setLink(u, in, RefusedKnown)
	case link != nil:
		link.Used = max(link.Used, in.Release)
		u.links.used = max(u.links.used, in.Release)
	case u.links.partial:
		u.links.used = max(u.links.used, in.Release)
	}
}

// setLink notes, counts and tells a new outcome for the visitor whom an input names.
func (w *worker) setLink(u *user, in *section.Input, outcome Outcome) {
	if u.links.set(in.Anonymous, outcome, in.Release) {
		w.sheet.Add(counts.Key{Family: counts.Limits, Subject: "visitors_listed"}, 1)
	}
	w.countLink(outcomes[outcome].count)
	w.traceLink(in, outcomes[outcome].story, in.Anonymous)
}

func (w *worker) countLink(what string) {
	w.sheet.Add(counts.Key{Family: counts.Links, Subject: what}, 1)
}

// traceLink tells in the current user's story what came of meeting another id.
func (w *worker) traceLink(in *section.Input, format, other string) {
	if w.context.Trace == nil {
		return
	}
	note := section.Note{Time: in.Time, User: w.current.id, Text: fmt.Sprintf(format, tenant.Own(other))}
	if in.Route == stream.VisitorState {
		note.Visitor = strings.Clone(other)
	}
	w.context.Trace(note)
}

// Links returns the user's notes of visitors, oldest first.
func (u User) Links() []Link {
	u.worker.Fail(u.user.links.unpack())
	return slices.Clone(u.user.links.list)
}

// HasUnlistedVisitors reports whether Links may lack some. Engine.VisitorsOf finds those too.
func (u User) HasUnlistedVisitors() bool { return u.user.links.partial }
