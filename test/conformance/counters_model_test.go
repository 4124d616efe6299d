package conformance

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"beckon/internal/core/counts"
	"beckon/internal/core/engine"
	"beckon/internal/core/store"
)

// modelCounter is one as the model knows it.
type modelCounter struct {
	name, by, distinct, sum string
	on                      []string
	dearOnly                bool
	over                    time.Duration
}

func (d dice) counter(name string) modelCounter {
	c := modelCounter{
		name: name, on: pick(d, []string{"view"}, []string{"view", "pay"}, []string{"*"}), by: pick(d, "item", "item", "source", "user"),
		dearOnly: d.oneIn(3), over: d.span(),
	}
	switch d.IntN(3) {
	case 0:
		c.distinct = pick(d, "price", map[bool]string{true: "item", false: "user"}[c.by == "user"])
	case 1:
		c.sum = "price"
	}
	return c
}

func (c modelCounter) yaml() string {
	k := keys{"counter": c.name, "on": c.on, "by": c.by, "over": spanText(c.over)}
	k.set(c.dearOnly, "where", "event.price > 1")
	k.set(c.distinct != "", "distinct", c.distinct)
	k.set(c.sum != "", "sum", c.sum)
	return "---\n" + flow(k) + "\n"
}

func fieldOf(e *event, path string) any {
	if path == "user" && !e.aboutThing() {
		return cmp.Or(e.user, e.anonymous)
	}
	return e.fields[path]
}

// senderOf is the user or the thing within which an event's id counts.
func senderOf(e *event) any {
	if e.aboutThing() {
		return e.fields["item"]
	}
	return fieldOf(e, "user")
}

// read goes through all users' events, which are in order of time.
func (c modelCounter) read(events []*event, key any, now, dedupe time.Duration) any {
	if key == nil {
		return nil
	}
	var counted []*event
	for _, e := range events {
		isOn := slices.Contains(c.on, e.kind) || c.on[0] == "*"
		hasAll := fieldOf(e, cmp.Or(c.distinct, c.sum, c.by)) != nil
		isRepeat := slices.ContainsFunc(counted, func(old *event) bool {
			return e.id != "" && old.id == e.id && old.kind == e.kind && sameText(senderOf(old), senderOf(e)) && e.at-old.at < dedupe
		})
		if e.at <= now && isOn && sameText(fieldOf(e, c.by), key) && hasAll && !isRepeat && (!c.dearOnly || less(1, e.fields["price"])) {
			counted = append(counted, e)
		}
	}
	total, seen := 0, map[string]bool{}
	for _, e := range those(counted, func(e *event) bool { return e.at > now-c.over }) {
		switch {
		case c.distinct != "":
			seen[fmt.Sprint(fieldOf(e, c.distinct))] = true
			total = len(seen)
		case c.sum != "":
			total += e.fields[c.sum].(int)
		default:
			total++
		}
	}
	return total
}

// call makes a call of one of some counters.
func (c *trial) call(counters []modelCounter) term[any] {
	called, ofTrigger := pick(c.dice, counters...), c.oneIn(2)
	of := map[bool]string{true: "trigger", false: "event"}[ofTrigger]
	return term[any]{fmt.Sprintf("%s(%s.%s)", called.name, of, called.by), func(s scope) any {
		keyed := s.event
		if ofTrigger {
			keyed = s.trigger
		}
		return called.read(c.events, fieldOf(keyed, called.by), s.now, c.dedupe)
	}}
}

// countingScene is a random scene that tests a counter as it starts, and passes one on later.
func (c *trial) countingScene(name string, counters []modelCounter) *scene {
	s := c.scene(name)
	call, limit := c.call(counters), 1+c.IntN(4)
	s.when = []condition{pick(c.dice,
		condition{fmt.Sprint(call.text, " >= ", limit), func(s scope) bool { return less(limit-1, call.eval(s)) }},
		condition{fmt.Sprint(call.text, " < ", limit), func(s scope) bool { return less(call.eval(s), limit) }},
	)}
	last := step{reach: "counted", data: map[string]term[any]{"count": c.call(counters)}}
	s.steps = append(s.steps, step{wait: c.span()}, last)
	return s
}

func TestCountersAgreeWithTheModel(t *testing.T) {
	first, last := cmp.Or(*seed, 1), cmp.Or(*seed, *seeds/3)
	reached := 0
	for n := first; n <= last; n++ {
		if !t.Run(fmt.Sprint(n), func(t *testing.T) { reached += tryCounters(t, n) }) {
			t.Fatalf("to see it again: go test ./test/conformance -run CountersAgree -seed %d", n)
		}
	}
	if last-first >= 10 && reached < int(last-first)*10 {
		t.Errorf("the cases reach too few users to show anything")
	}
}

// tryCounters returns how many reach events were compared.
func tryCounters(t *testing.T, seed uint64) int {
	d := dice{rand.New(rand.NewPCG(seed, 1))}
	c := &trial{dice: d, t: t, events: d.events(), reorder: pick(d, time.Second, 3*time.Minute), dedupe: pick(d, 0, 2*time.Minute, time.Hour)}
	counters := []modelCounter{d.counter("first_one"), d.counter("second_one")}
	rules := counters[0].yaml() + counters[1].yaml()
	for number := range 1 + d.IntN(3) {
		c.scenes = append(c.scenes, c.countingScene(fmt.Sprint("scene-", number), counters))
		rules += c.scenes[number].yaml()
	}
	// A user who is parked reads the counters long after they have moved on.
	portrait := fmt.Sprintf(`{http: "%s/{key}", timeout: 30s, cache: 0s}`, c.serve())
	settings := fmt.Sprintf("stream: {reorder: %s, dedupe: %s}\nlookups: {portrait: %s, banned: {file: banned.txt}}\n",
		spanText(c.reorder), spanText(c.dedupe), portrait)
	c.visitors = d.oneIn(3)
	if c.visitors {
		d.anonymize(c.events, false)
	}
	if d.oneIn(2) {
		c.events = d.withThings(c.events)
		settings += "events: {price: {about: item}, gone: {about: item}}\n"
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("\n%s%s%s", settings, rules, rows(c.events))
		}
	})
	c.project = load(t, settings, rules, "banned.txt", banned[0]+"\n"+banned[1])

	end := c.events[len(c.events)-1].at + longestRun
	want := model(c.scenes, c.events, c.dedupe, end)
	c.compare("replay", c.replay(true), want)

	// Each event arrives before the clock is at its time, so that the counters have all of a millisecond.
	events, arrival := c.arrange(func(at time.Duration) time.Duration { return at + pick(d, -c.reorder, 0, c.reorder-time.Millisecond) })
	r := c.feed(events, arrival, pick(d, 1, 4, 1000), end)
	c.compare("run", r.lines(), want)
	r.wantCount(counts.Events, "", counts.Late, 0)
	for day := range time.Duration(3) {
		r.at(end + (day+2)*24*time.Hour)
		r.at(end + (day+2)*24*time.Hour + time.Minute)
	}
	if left := r.records(store.Counters, 0, engine.KeyGroups-1); left != 0 {
		t.Errorf("%d rows of counters are left", left)
	}
	return len(want)
}
