package conformance

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// What the model knows of visitors. Its cases are far shorter than a link's life, and give
// a user fewer visitors than a day allows.

// identity is what has been learnt of an id.
type identity struct {
	linkedTo      string
	shared, known bool
}

// directory finds whose each event is.
type directory struct {
	ids      map[string]*identity
	personOf func(id string) *person
	// arrived lists the events so far, in order.
	arrived []*event
}

func (d *directory) identity(id string) *identity {
	if d.ids[id] == nil {
		d.ids[id] = &identity{}
	}
	return d.ids[id]
}

// admit makes any link that an event asks for. It returns a copy with the user who takes it.
func (d *directory) admit(sent *event) *event {
	e := new(*sent)
	d.arrived = append(d.arrived, e)
	visitor := d.identity(e.anonymous)
	if e.user == "" || e.user == e.anonymous {
		e.user = e.anonymous
		if visitor.linkedTo != "" {
			e.user = visitor.linkedTo
		}
		return e
	}
	d.identity(e.user).known = true
	switch {
	case e.anonymous == "" || visitor.linkedTo == e.user:
	case visitor.linkedTo != "":
		visitor.linkedTo, visitor.shared = "", true
	case visitor.known:
	case visitor.shared:
		d.personOf(e.anonymous).decideBefore(e.at)
		d.personOf(e.anonymous).runs = nil
	default:
		visitor.linkedTo = e.user
		d.merge(d.personOf(e.user), d.personOf(e.anonymous), e)
	}
	return e
}

func (d *directory) merge(user, visitor *person, link *event) {
	user.decideBefore(link.at)
	visitor.decideBefore(link.at)
	for _, e := range visitor.history {
		e.user = link.user
	}
	history := those(d.arrived, func(e *event) bool { return slices.Contains(user.history, e) || slices.Contains(visitor.history, e) })
	user.withdrawAtLink(visitor, history)
	visitor.withdrawAtLink(user, history)
	visitor.settle(lostAtLink, func(m *message) bool { return len(m.run.scene.unless) > 0 && user.cools(m.run, link.at) })
	user.unsent = append(user.unsent, visitor.unsent...)
	moving := slices.DeleteFunc(visitor.runs, func(r *run) bool {
		return slices.ContainsFunc(user.runs, func(own *run) bool { return own.scene == r.scene && own.key == r.key })
	})
	user.runs = joinGroups(
		slices.DeleteFunc(user.runs, func(r *run) bool { return visitor.stops(r, history, link.at) }),
		slices.DeleteFunc(moving, func(r *run) bool { return user.stops(r, history, link.at) }),
	)
	user.history = history
	for scope, at := range visitor.reached {
		if own, has := user.reached[scope]; !has || own < at {
			user.reached[scope] = at
		}
	}
	visitor.history, visitor.runs, visitor.unsent = nil, nil, nil
	clear(visitor.reached)
}

// stops reports whether one side of a link ends a run of the other. history is that of both.
func (p *person) stops(r *run, history []*event, now time.Duration) bool {
	return p.cools(r, now) || p.cancels(r, history)
}

func (p *person) cools(r *run, now time.Duration) bool {
	last, ok := p.reached[[2]string{r.scene.name, r.key}]
	return ok && now < last+r.scene.cooldown
}

func (p *person) cancels(r *run, history []*event) bool {
	for i, e := range history {
		if !slices.Contains(p.history, e) {
			continue
		}
		meets := func(m match) bool {
			return m.meets(r, e, those(history, func(old *event) bool { return old.at <= e.at }))
		}
		// A step that an event began comes after that event. One that a wait or a thing began comes after its whole instant.
		inStep := e.at > r.began || (slices.Contains(history, r.beganBy) && i > slices.Index(history, r.beganBy))
		if i > slices.Index(history, r.trigger) && slices.ContainsFunc(r.scene.unless, meets) {
			return true
		}
		if inStep && slices.ContainsFunc(r.at.unless, meets) {
			return true
		}
	}
	return false
}

// anonymize gives many events a visitor's id, beside or in place of their user's. Unless
// they may be tied, it also moves each to a time of its own.
func (d dice) anonymize(events []*event, tied bool) {
	devices := pick(d, 2, 5, 15)
	signIns := pick(d, 4, 12)
	for i, e := range events {
		if !tied && i > 0 {
			e.at = max(e.at, events[i-1].at+time.Millisecond)
		}
		device := d.IntN(devices)
		owner := fmt.Sprint("u", device%3)
		switch {
		case d.oneIn(3):
		case d.oneIn(40): // a producer's mistake
			e.anonymous = fmt.Sprint("u", d.IntN(3))
		case d.oneIn(80):
			e.user = fmt.Sprint("v", device)
		case d.oneIn(signIns):
			e.anonymous = fmt.Sprint("v", device)
			e.user = cmp.Or(pick(d, owner, owner, owner, ""), e.user)
		default:
			e.anonymous = fmt.Sprint("v", device)
			e.user = pick(d, "", "", e.anonymous)
		}
	}
}
