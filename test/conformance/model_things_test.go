package conformance

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"
)

// What the model knows of events about things. It has no index and nothing pending: it
// shows each event to every run of everyone.

var thingKinds = []string{"price", "gone"}

func (e *event) aboutThing() bool { return slices.Contains(thingKinds, e.kind) }

// inOrderTaken puts an event about a thing after the users' own of its instant.
func inOrderTaken(a, b *event) int {
	place := func(e *event) int {
		if e.aboutThing() {
			return 1
		}
		return 0
	}
	return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(place(a), place(b)))
}

// happenings are the events about things that have been taken.
type happenings []*event

func (h *happenings) take(e *event, people map[string]*person, dedupe time.Duration) {
	if slices.ContainsFunc(*h, func(old *event) bool {
		return e.id != "" && old.id == e.id && old.kind == e.kind && sameText(old.fields["item"], e.fields["item"]) && e.at-old.at < dedupe
	}) {
		return
	}
	*h = append(*h, e)
	for _, p := range people {
		p.decideBefore(e.at)
		p.withdrawBy(e)
		for _, r := range slices.Clone(p.runs) {
			p.offer(r, e)
		}
		p.takeCaused()
	}
}

// waitOnThings turns some of a scene's matches into ones on things.
func (d dice) waitOnThings(s *scene) {
	d.turnToThings(s.unless)
	var walk func(steps []step)
	walk = func(steps []step) {
		for _, one := range steps {
			d.turnToThings(one.unless)
			d.turnToThings(one.expect)
			walk(one.then)
			walk(one.otherwise)
		}
	}
	walk(s.steps)
	if d.oneIn(2) {
		first := step{expect: []match{{kind: "price", same: "item"}}, within: d.span()}
		s.steps = slices.Insert(s.steps, 0, first)
	}
}

func (d dice) turnToThings(matches []match) {
	for i := range matches {
		if d.oneIn(2) {
			matches[i].kind, matches[i].same = pick(d, thingKinds...), "item"
		}
	}
}

// withThings adds events about things, many of them at the very time of another event.
func (d dice) withThings(events []*event) []*event {
	all := slices.Clone(events)
	for i, beside := range events {
		if !d.oneIn(3) {
			continue
		}
		e := &event{
			id: pick(d, "", fmt.Sprint("t", i), "again"), kind: pick(d, "price", "price", "gone"),
			at: beside.at + pick(d, 0, 0, time.Minute), fields: maps.Clone(pick(d, events...).fields),
		}
		e.fields["item"] = pick[any](d, 1, "1", 2, 3)
		all = slices.Insert(all, d.IntN(len(all)), e)
	}
	slices.SortStableFunc(all, func(a, b *event) int { return cmp.Compare(a.at, b.at) })
	return all
}
