package conformance

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// The model shares no code with the engine. Its times are offsets from epoch.

type event struct {
	id, kind, user string
	anonymous      string
	at             time.Duration
	fields         map[string]any
	// madeBy is set for a reach event.
	madeBy *run
}

// scope is what an expression sees.
type scope struct {
	now            time.Duration
	trigger, event *event
	history        []*event
	turn           int
	profile        traits
}

// term is an expression: its text for the engine, and its meaning for the model.
type term[T any] struct {
	text string
	eval func(scope) T
}

type condition = term[bool]

type match struct {
	kind, same string
	where      *condition
}

type step struct {
	only   *condition
	unless []match

	wait   time.Duration
	until  *term[any] // an offset, or nil
	expect []match    // one, unless all is set
	all    bool
	within time.Duration
	when   *condition
	reach  string
	data   map[string]term[any]
	fresh  bool

	branch *condition
	repeat int
	stop   bool
	// otherwise is nil if there is no else.
	then, otherwise []step
}

type scene struct {
	name         string
	on           []string
	when         []condition
	unless       []match
	per          string
	restart      bool
	cooldown     time.Duration
	from, until  time.Duration // both 0 if it is always active
	shadow       bool
	group        string
	priority     int
	namesWindows bool
	steps        []step
}

type run struct {
	scene          *scene
	key            string
	trigger, event *event
	// at is the step that it waits at, and todo has those that follow.
	at   task
	todo []task
	met  []bool // by match, of an expect
	due  time.Duration
	// Its step began at a time, and by an event unless the end of a wait began it.
	began   time.Duration
	beganBy *event
}

// task is a step that a run is to take.
type task struct {
	step
	turn int
}

// enter puts a block before all that the run had left to do.
func (r *run) enter(block []step, turn int) {
	for _, s := range slices.Backward(block) {
		r.todo = slices.Insert(r.todo, 0, task{s, turn})
	}
}

// outcome is a reach event, in a form that compares with ==.
type outcome struct {
	User, Scene, Key, Reach string
	At                      time.Duration
	Trigger, Data           string
}

type person struct {
	traits
	scenes []*scene
	// started and caused are what the event in hand has led to.
	started []*scene
	caused  []*event
	history []*event
	runs    []*run
	reached map[[2]string]time.Duration // the latest, by scene and key
	out     *[]outcome
	// sending is nil if no reach names a message.
	sending *sending
	unsent  []*message
}

// model takes events, whose ties are in order of arrival, and decides every
// wait that is due by end.
func model(scenes []*scene, events []*event, dedupe, end time.Duration) []outcome {
	return modelWithMessages(scenes, events, dedupe, end, nil)
}

func modelWithMessages(scenes []*scene, events []*event, dedupe, end time.Duration, plan *sending) (out []outcome) {
	events = slices.Clone(events)
	slices.SortStableFunc(events, inOrderTaken)
	people := map[string]*person{}
	personOf := func(id string) *person {
		if people[id] == nil {
			people[id] = &person{scenes: inPrecedence(scenes), reached: map[[2]string]time.Duration{}, out: &out, sending: plan}
		}
		return people[id]
	}
	ids := directory{ids: map[string]*identity{}, personOf: personOf}
	var things happenings
	for _, sent := range events {
		if sent.aboutThing() {
			things.take(sent, people, dedupe)
			continue
		}
		e := ids.admit(sent)
		p := personOf(e.user)
		if slices.ContainsFunc(p.history, func(old *event) bool {
			return e.id != "" && old.id == e.id && old.kind == e.kind && e.at-old.at < dedupe
		}) {
			continue
		}
		p.decideBefore(e.at)
		p.take(e)
	}
	for _, p := range people {
		p.decideBefore(end + time.Millisecond)
	}
	return out
}

func (p *person) take(e *event) {
	p.history = append(p.history, e)
	p.withdrawBy(e)
	for _, r := range slices.Clone(p.runs) {
		p.offer(r, e)
	}
	p.started = nil
	for _, s := range p.scenes {
		p.start(s, e)
	}
	p.takeCaused()
}

func (p *person) decideBefore(at time.Duration) {
	for {
		if m := p.nextMessage(at); m != nil {
			p.send(m)
			continue
		}
		if len(p.runs) == 0 {
			return
		}
		r := slices.MinFunc(p.runs, func(a, b *run) int {
			return cmp.Or(cmp.Compare(a.due, b.due), cmp.Compare(a.scene.name, b.scene.name), cmp.Compare(a.key, b.key))
		})
		if r.due >= at {
			return
		}
		p.end(r)
		if r.at.expect == nil || r.at.otherwise != nil {
			r.enter(r.at.otherwise, r.at.turn)
			r.beganBy = nil
			p.proceed(r, r.due)
			p.takeCaused()
		}
	}
}

func (p *person) end(r *run) {
	p.runs = slices.DeleteFunc(p.runs, func(other *run) bool { return other == r })
}

func (m match) meets(r *run, e *event, history []*event) bool {
	if m.kind != e.kind || (m.same != "" && !sameText(e.fields[m.same], r.trigger.fields[m.same])) {
		return false
	}
	return m.where == nil || m.where.eval(scope{now: e.at, trigger: r.trigger, event: e, history: history, turn: r.at.turn})
}

func (p *person) offer(r *run, e *event) {
	meets := func(m match) bool { return m.meets(r, e, p.history) }
	if slices.ContainsFunc(r.scene.unless, meets) || slices.ContainsFunc(r.at.unless, meets) {
		p.end(r)
		p.settle(metAnUnless, func(m *message) bool { return m.run == r && e.madeBy != r })
		return
	}
	for i, m := range r.at.expect {
		if !r.met[i] && meets(m) {
			r.met[i] = true
			break
		}
	}
	if r.at.expect != nil && !slices.Contains(r.met, false) {
		p.end(r)
		r.event, r.beganBy = e, e
		r.enter(r.at.then, r.at.turn)
		p.proceed(r, e.at)
	}
}

func (p *person) start(s *scene, e *event) {
	if !slices.Contains(s.on, e.kind) && (!slices.Contains(s.on, "*") || e.kind == reachedType) {
		return
	}
	if p.groupIsTaken(s) {
		return
	}
	if s.until != 0 && (e.at < s.from || e.at >= s.until) {
		return
	}
	var key string
	if s.per != "" {
		if e.fields[s.per] == nil {
			return
		}
		key = fmt.Sprint(e.fields[s.per])
	}
	for _, c := range s.when {
		if !c.eval(scope{now: e.at, trigger: e, event: e, history: p.history}) {
			return
		}
	}
	if i := slices.IndexFunc(p.runs, func(r *run) bool { return r.scene == s && r.key == key }); i >= 0 {
		if !s.restart {
			return
		}
		p.end(p.runs[i])
	} else if last, ok := p.reached[[2]string{s.name, key}]; ok && e.at < last+s.cooldown {
		return
	}
	p.takeGroup(s)
	r := &run{scene: s, key: key, trigger: e, event: e, beganBy: e}
	r.enter(s.steps, 0)
	p.proceed(r, e.at)
}

// proceed takes steps until one waits, which puts the run among the waiting.
func (p *person) proceed(r *run, now time.Duration) {
	r.began = now
	for len(r.todo) > 0 {
		r.at, r.todo = r.todo[0], r.todo[1:]
		r.met = make([]bool, len(r.at.expect))
		here := scope{now, r.trigger, r.event, p.history, r.at.turn, p.traits}
		switch s := r.at.step; {
		case s.only != nil && !s.only.eval(here):
		case s.stop:
			return
		case s.branch != nil && s.branch.eval(here):
			r.enter(s.then, r.at.turn)
		case s.branch != nil:
			r.enter(s.otherwise, r.at.turn)
		case s.repeat > 0:
			for turn := s.repeat; turn > 0; turn-- {
				r.enter(s.then, turn)
			}
		case s.when != nil:
			if !s.when.eval(here) {
				return
			}
		case s.reach != "":
			p.reach(r, s, here)
		case s.until != nil:
			if due, ok := s.until.eval(here).(time.Duration); ok && due >= now {
				r.due, p.runs = due, append(p.runs, r)
			}
			return
		default:
			r.due, p.runs = now+s.wait+s.within, append(p.runs, r)
			return
		}
	}
}

func (p *person) reach(r *run, s step, here scope) {
	p.reached[[2]string{r.scene.name, r.key}] = here.now
	if r.scene.shadow {
		return
	}
	data := map[string]any{}
	for name, t := range s.data {
		data[name] = t.eval(here)
	}
	*p.out = append(*p.out, outcome{
		r.trigger.user, r.scene.name, r.key, s.reach, here.now,
		fmt.Sprint(r.trigger.kind, " ", r.trigger.id, " ", r.trigger.at), fmt.Sprint(data),
	})
	p.makeMessage(r, here)
	p.announce(r, (*p.out)[len(*p.out)-1], data)
}

func sameText(a, b any) bool { return a != nil && b != nil && fmt.Sprint(a) == fmt.Sprint(b) }
