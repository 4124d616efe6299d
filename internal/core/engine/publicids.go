package engine

import (
	"cmp"
	"strings"

	"beckon/internal/base/value"
	"beckon/internal/core/section"
	"beckon/stream"
)

// What comes with a public key is under a public id, since the plain id that a stranger
// names may be a user's. Having no known mark does not rule that out. Only a trusted source
// can, by sending the plain id as an anonymous one. That confirms it: the public id's state
// joins it, and it takes the public id's inputs from then on.
//
// The two ids have one key group, and their inputs one place in the visitor stage's queue.
// So all of this happens within that stage, in order.

// routePaired is route for a visitor who may have a public id. Either id's record is open,
// and it returns the one that is open afterwards.
func (w *worker) routePaired(u *user, in *section.Input, before int64) (_ *user, done bool, err error) {
	u, err = w.switchTo(u, stream.PlainID(in.Anonymous), in.Release)
	if err != nil {
		return nil, false, err
	}
	done = true
	switch {
	case in.Anonymous != u.id && u.marks.takesPublic() && in.Route != stream.KnownMark:
		if in.User == in.Anonymous {
			in.User = u.id
		}
		in.Anonymous = u.id
	case in.Anonymous != u.id:
		u, err = w.switchToPublic(u, in)
	case !u.marks.confirmed && !u.marks.known && makesKnown(in):
		u, done, err = w.confirm(u, in, before)
	}
	if err != nil || !done {
		return u, false, err
	}
	return u, w.route(u, in, before), nil
}

func (m *marks) takesPublic() bool { return m.confirmed && !m.known }

// switchTo goes on to an id of the same key group, with its marks as of a time.
func (w *worker) switchTo(u *user, id string, at int64) (_ *user, err error) {
	if u.id != id {
		g := u.keyGroup
		w.settle(u)
		w.close(u)
		u, err = w.open(g, id)
		if err != nil {
			return nil, err
		}
	}
	u.marks.lapse(at, w.engine.visitorsSince)
	return u, nil
}

// switchToPublic goes from a plain id that does not take its public id's inputs to that public id.
func (w *worker) switchToPublic(u *user, in *section.Input) (*user, error) {
	plain := u.id
	public, err := w.switchTo(u, stream.PairedID(plain), in.Release)
	// The plain id may be a user's by now, and a link to it would let a stranger in.
	if err == nil && public.marks.linkedTo == plain && in.User == in.Anonymous {
		public.marks.linkedTo = ""
	}
	return public, err
}

// confirm makes one visitor of a plain id and its public id, just before an input of the plain
// one. If it reports false a lookup is out, and it must be called again.
func (w *worker) confirm(u *user, in *section.Input, before int64) (_ *user, done bool, err error) {
	plain := u.id
	plainsUser := strings.Clone(u.marks.linkedTo)
	public, err := w.switchToPublic(u, in)
	if err != nil {
		return nil, false, err
	}
	publicsUser := strings.Clone(public.marks.linkedTo)
	if public.marks.known {
		publicsUser = cmp.Or(publicsUser, public.id)
	}
	wasShared := public.marks.shared

	var state *section.Input
	done = true
	switch {
	case public.empty() || publicsUser != "":
	case plainsUser != "":
		done = w.route(public, linkAt(in, public.id, plainsUser), before)
	default:
		state, done = w.leavePublic(public, linkAt(in, public.id, plain), before)
	}
	if !done {
		return public, false, nil
	}

	u, err = w.switchTo(public, plain, in.Release)
	if err != nil {
		return nil, false, err
	}
	if publicsUser != "" && publicsUser != plain && !w.route(u, linkAt(in, plain, publicsUser), before) {
		return u, false, nil
	}
	if state != nil {
		w.takeOwn(u, state, before)
	}
	if wasShared {
		u.marks.linkedTo = ""
		u.marks.shared = true
		u.marks.used = in.Release
	}
	u.marks.confirmed = true
	return u, true, nil
}

// leavePublic links a public id to its plain one. It returns the state that the plain one is
// to take, which is valid until the next handOver, and reports false if a lookup is out.
func (w *worker) leavePublic(public *user, link *section.Input, before int64) (state *section.Input, done bool) {
	var parcel string
	done = w.withState(public, link.Release, before, func() (packed bool) {
		parcel, packed = w.handOver(public, section.Link{Visitor: public.id, User: link.User, Time: link.Time})
		return packed
	})
	if !done {
		return nil, false
	}
	public.marks.shared = false
	public.marks.follow(firstLink, link)
	taken := *link
	taken.Route = stream.VisitorState
	taken.Fields = value.Fields(parcel)
	return &taken, true
}

// linkAt makes a link between two ids, placed where an input is.
func linkAt(in *section.Input, visitor, user string) *section.Input {
	event := stream.Event{Type: stream.LinkType, User: user, Anonymous: visitor, Time: in.Time}
	return &section.Input{Event: event, Placement: in.Placement}
}

// PairedID is the other id whose inputs may bear on this visitor's state, or empty.
func (u User) PairedID() string {
	id := u.user.id
	if id == stream.PlainID(id) && !u.user.marks.takesPublic() {
		return ""
	}
	return stream.PairedID(id)
}
