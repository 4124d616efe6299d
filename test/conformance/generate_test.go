package conformance

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

func (d dice) scene(name string) *scene {
	s := &scene{
		name: name, on: pick(d, []string{"view"}, []string{"order"}, []string{"view", "pay"}, []string{"*"}),
		per: pick(d, "", "", "item"), restart: d.oneIn(3), shadow: d.oneIn(20), unless: d.matches(),
		namesWindows: d.oneIn(3),
	}
	for range d.IntN(3) {
		s.when = append(s.when, *d.condition())
	}
	if d.oneIn(3) {
		s.cooldown = d.span()
	}
	if d.oneIn(8) {
		s.from = d.span()
		s.until = s.from + 2*d.span()
	}
	for range d.IntN(4) {
		s.steps = append(s.steps, d.step(d.IntN(7)))
	}
	s.steps = append(s.steps, d.step(0))
	if d.oneIn(8) {
		s.steps = append(s.steps, d.step(1), d.step(0))
	}
	return s
}

func (d dice) step(kind int) (s step) {
	switch kind {
	case 0:
		s.reach, s.data = pick(d, "coupon", "reminder"), map[string]term[any]{}
		for _, name := range []string{"a", "b"}[:d.IntN(3)] {
			s.data[name] = d.number()
		}
	case 1, 2:
		s.wait, s.unless = d.span(), d.matches()
	case 3, 4:
		s.expect, s.within, s.unless = []match{d.match()}, d.span(), d.matches()
	case 5:
		s.until, s.unless = d.moment(), d.matches()
	default:
		s.when = d.condition()
	}
	if d.oneIn(5) {
		s.only = d.condition()
	}
	return s
}

func (d dice) match() match {
	m := match{kind: d.kind(), same: pick(d, "", "item")}
	if d.oneIn(2) {
		m.where = d.condition()
	}
	return m
}

func (d dice) matches() (matches []match) {
	for range pick(d, 0, 0, 0, 1, 1, 2) {
		matches = append(matches, d.match())
	}
	return matches
}

// events come in order of time, with many ties and repeated ids.
func (d dice) events() []*event {
	events, users := make([]*event, 20+d.IntN(130)), pick(d, 1, 3, 3, 12)
	var at time.Duration
	for i := range events {
		at += pick(d, 0, 0, time.Minute, time.Minute, 2*time.Minute)
		if d.oneIn(40) {
			at += 40 * time.Minute // long enough for state to expire
		}
		e := &event{
			id: pick(d, "", fmt.Sprint("e", i), fmt.Sprint("again", d.IntN(2))), kind: d.kind(), user: fmt.Sprint("u", d.IntN(users)),
			at: at, fields: map[string]any{
				"item": pick[any](d, nil, 1, "1", 2, 3), "price": pick[any](d, nil, 0, 1, 2, 3, 4), "source": pick[any](d, nil, "dp", "mt", "web"),
				"checkIn": pick[any](d, nil, at, at-time.Minute, at+d.span()),
			},
		}
		if d.oneIn(15) {
			e.kind = "unread"
		}
		if d.oneIn(15) {
			e.at += pick(d, -time.Millisecond, time.Millisecond)
		}
		maps.DeleteFunc(e.fields, func(_ string, v any) bool { return v == nil })
		events[i] = e
	}
	slices.SortStableFunc(events, func(a, b *event) int { return int(a.at - b.at) })
	return events
}

func (e *event) json() string {
	object := map[string]any{"type": e.kind, "user": e.user, "time": epoch.Add(e.at)}
	if e.anonymous != "" {
		object["anonymousId"] = e.anonymous
	}
	if e.id != "" {
		object["id"] = e.id
	}
	for name, v := range e.fields {
		if offset, isTime := v.(time.Duration); isTime {
			v = epoch.Add(offset)
		}
		object[name] = v
	}
	return flow(object)
}

// flow writes JSON, which is also YAML.
func flow(v any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		panic(err)
	}
	return strings.TrimSpace(text.String())
}

// keys is a YAML map that leaves out what is not set.
type keys map[string]any

func (k keys) set(when bool, key string, v any) {
	if when {
		k[key] = v
	}
}

func (k keys) expression(key string, c *condition) {
	if c != nil {
		k[key] = c.text
	}
}

func (k keys) unless(matches []match) {
	var list []any
	for _, m := range matches {
		list = append(list, m.yaml())
	}
	if k.set(len(list) > 1, "unless", list); len(list) == 1 {
		k["unless"] = list[0]
	}
}

func (m match) yaml() any {
	if m.same == "" && m.where == nil {
		return m.kind
	}
	k := keys{"on": m.kind}
	k.set(m.same != "", "same", m.same)
	k.expression("where", m.where)
	return k
}

func (s step) yaml() keys {
	k := keys{}
	k.expression("if", s.only)
	k.expression("when", s.when)
	k.unless(s.unless)
	k.set(s.wait != 0, "wait", spanText(s.wait))
	k.set(s.reach != "", "reach", s.reach)
	k.set(s.fresh, "fresh", true)
	if s.until != nil {
		k["until"] = s.until.text
	}
	if s.expect != nil {
		k["expect"], k["within"] = s.expectYAML(), spanText(s.within)
	}
	data := keys{}
	for name, t := range s.data {
		data[name] = t.text
	}
	k.set(len(data) > 0, "data", data)
	k.blocks(s)
	return k
}

func (s *scene) yaml() string {
	k := keys{"on": s.on}
	var when []string
	for _, c := range s.when {
		when = append(when, c.text)
	}
	k.set(len(s.on) == 1, "on", s.on[0])
	k.set(when != nil, "when", when)
	k.unless(s.unless)
	k.set(s.per != "", "per", s.per)
	k.set(s.restart, "retrigger", "restart")
	k.set(s.cooldown != 0, "cooldown", spanText(s.cooldown))
	k.set(s.until != 0, "active", keys{"from": epoch.Add(s.from), "until": epoch.Add(s.until)})
	k.set(s.group != "", "group", s.group)
	k.set(s.priority != 0, "priority", s.priority)
	k.set(s.shadow, "mode", "shadow")
	text := "---\nscene: " + s.name + "\n"
	for _, key := range slices.Sorted(maps.Keys(k)) {
		text += key + ": " + flow(k[key]) + "\n"
	}
	text += "then:\n"
	for _, step := range s.steps {
		text += "  - " + flow(step.yaml()) + "\n"
	}
	if s.namesWindows {
		return withNamedWindows(text)
	}
	return text
}
