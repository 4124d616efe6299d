package conformance

import (
	"cmp"
	"fmt"
	"slices"
)

// What the model says of scenes that compete in groups, and that hear one another's reach events.

const reachedType = "beckon.reached"

// inPrecedence lists scenes in the order in which they are tried.
func inPrecedence(scenes []*scene) []*scene {
	return slices.SortedFunc(slices.Values(scenes), func(a, b *scene) int {
		return cmp.Or(cmp.Compare(b.priority, a.priority), cmp.Compare(a.name, b.name))
	})
}

// hinders reports whether a scene can stand in the way of another.
func (s *scene) hinders(other *scene) bool {
	return s.group != "" && s.group == other.group && s != other && (!s.shadow || other.shadow)
}

func (p *person) groupIsTaken(s *scene) bool {
	return slices.ContainsFunc(p.started, func(other *scene) bool { return other.hinders(s) }) ||
		slices.ContainsFunc(p.runs, func(r *run) bool { return r.scene.hinders(s) && r.scene.priority >= s.priority })
}

func (p *person) takeGroup(s *scene) {
	p.started = append(p.started, s)
	p.runs = slices.DeleteFunc(p.runs, func(r *run) bool { return s.hinders(r.scene) && s.priority > r.scene.priority })
}

// joinGroups gives the runs that stay at a link: those of the higher priority, or else the user's own.
func joinGroups(own, moving []*run) []*run {
	own = slices.DeleteFunc(own, func(r *run) bool {
		return slices.ContainsFunc(moving, func(rival *run) bool { return rival.scene.hinders(r.scene) && rival.scene.priority > r.scene.priority })
	})
	moving = slices.DeleteFunc(moving, func(r *run) bool {
		return slices.ContainsFunc(own, func(rival *run) bool { return rival.scene.hinders(r.scene) && rival.scene.priority >= r.scene.priority })
	})
	return slices.Concat(own, moving)
}

// announce makes the event for a reach event.
func (p *person) announce(r *run, o outcome, data map[string]any) {
	fields := map[string]any{"scene": o.Scene, "reach": o.Reach, "data.a": data["a"]}
	if o.Key != "" {
		fields["key"] = o.Key
	}
	p.caused = append(p.caused, &event{kind: reachedType, user: o.User, at: o.At, fields: fields, madeBy: r})
}

// takeCaused follows an event or the end of a wait.
func (p *person) takeCaused() {
	caused := p.caused
	p.caused = nil
	for _, e := range caused {
		p.take(e)
	}
}

// group puts some of the scenes in groups.
func (d dice) group(scenes []*scene) {
	for _, s := range scenes {
		s.group = pick(d, "", "offers", "offers", "offers", "news")
		s.priority = pick(d, 0, 0, -1, 1, 300)
	}
}

// chain has some of the scenes hear reach events. A scene is started only by those before
// it in the list, or by itself after a wait and while it is active.
func (d dice) chain(scenes []*scene) {
	for i, s := range scenes {
		switch d.IntN(6) {
		case 0:
			s.unless = append(s.unless, d.reachedMatch())
		case 1:
			s.steps = slices.Insert(s.steps, d.IntN(len(s.steps)), step{expect: []match{d.reachedMatch()}, within: d.span()})
		case 2:
			s.steps = slices.Insert(s.steps, d.IntN(len(s.steps)), step{when: d.fewReaches()})
		}
		if d.oneIn(3) {
			continue
		}
		heard := scenes[:i]
		if i == 0 || d.oneIn(4) {
			heard = scenes[:i+1]
			s.steps = slices.Insert(s.steps, 0, step{wait: d.span()})
			s.from, s.until = 0, 3*d.span()
		}
		s.on = []string{reachedType}
		if i == 0 || d.oneIn(2) {
			s.on = append(s.on, d.kind())
		}
		s.when = slices.Insert(s.when, d.IntN(len(s.when)+1), hearsOnly(heard))
		s.per = pick(d, "", "", "", "reach", "key")
		passOn := term[any]{"trigger.data.a", func(s scope) any { return s.trigger.fields["data.a"] }}
		s.steps = append(s.steps, step{reach: "echo", data: map[string]term[any]{"a": passOn}})
	}
}

func hearsOnly(scenes []*scene) condition {
	var names []string
	for _, s := range scenes {
		names = append(names, s.name)
	}
	return condition{fmt.Sprintf("event.type != %q or event.scene in %s", reachedType, flow(names)), func(s scope) bool {
		name, _ := s.event.fields["scene"].(string)
		return s.event.kind != reachedType || slices.Contains(names, name)
	}}
}

func (d dice) reachedMatch() match {
	isCoupon := &condition{`event.reach == "coupon"`, func(s scope) bool { return s.event.fields["reach"] == "coupon" }}
	return match{kind: reachedType, where: pick(d, nil, isCoupon)}
}

func (d dice) fewReaches() *condition {
	span := d.span()
	return &condition{fmt.Sprintf("count(timeWindow(%q, %q)) < 3", reachedType, spanText(span)), func(s scope) bool {
		return len(those(s.history, func(e *event) bool { return e.kind == reachedType && e.at > s.now-span })) < 3
	}}
}
