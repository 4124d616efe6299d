package simulation

import (
	"context"
	"errors"
	"strconv"
	"time"

	"beckon/internal/send/provider"
	"beckon/sinks"
)

var errDown = errors.New("the service is down")

// mischief says whether a service misbehaves this time.
func (w *world) mischief(oneIn int) bool { return !w.healthy && w.oneIn(oneIn) }

// lookups answers by the key alone, so that the checks know each answer.
type lookups struct{ *process }

func inGoodStanding(n int) bool { return n%4 > 1 }

func (lookups) Peek(string, string) (any, bool) { return nil, false }

func (l lookups) Ask(_, key string, answer func(any, error)) {
	go func() {
		if l.await("lookup of "+key, false) && l.w.mischief(3) {
			l.w.note("slow lookup")
			l.sleep(l.w.upTo(3*time.Second), nil)
			l.await("late lookup of "+key, false)
		}
		switch n := must(strconv.Atoi(key)); {
		case inGoodStanding(n):
			answer(map[string]any{"good": true}, nil)
		case n%4 == 1:
			answer(nil, nil)
		default:
			l.w.count("failed lookup")
			answer(nil, errDown)
		}
	}()
}

// sink is the far end of one, and outlives the process.
type sink struct {
	name string
	// got has each reach event's text by its id, and order their ids as they first came.
	got   map[string]string
	order []string
	// last is what it has just accepted, which a crash may repeat. The confirmed may not come again.
	last      []string
	confirmed map[string]bool
}

func newSink(name string) *sink {
	return &sink{name: name, got: map[string]string{}, confirmed: map[string]bool{}}
}

func (s *sink) confirm() {
	for _, id := range s.last {
		s.confirmed[id] = true
	}
	s.last = nil
}

type connection struct {
	*sink
	p *process
}

func (connection) Close() error { return nil }

func (c connection) Send(ctx context.Context, messages []sinks.Message) error {
	w := c.p.w
	if !c.p.await("sink "+c.name, false) {
		return errDown
	}
	if c.confirm(); w.mischief(10) {
		w.note("slow sink")
		if c.p.sleep(w.upTo(2*time.Second)+time.Microsecond, ctx.Done()); !c.p.await("slow sink "+c.name, false) || ctx.Err() != nil {
			return errDown
		}
	}
	switch {
	case w.mischief(10):
		w.note("sink down")
		return errDown
	case w.mischief(15):
		w.note("sink took all and failed")
		c.take(messages)
		return errDown
	case len(messages) > 1 && w.mischief(8):
		w.note("sink took some")
		c.last = c.take(messages[:1])
		return &sinks.SendError{Cause: errDown, Accepted: []int{0}}
	}
	c.last = c.take(messages)
	return nil
}

func (c connection) take(messages []sinks.Message) (ids []string) {
	w := c.p.w
	for _, m := range messages {
		text := string(m.JSON)
		w.log("sink %s takes %s", c.name, text)
		switch before, repeated := c.got[m.ID]; {
		case !repeated:
			c.got[m.ID], c.order = text, append(c.order, m.ID)
		case before != text:
			w.fail("sink %s got two texts under one id:\n%s\n%s", c.name, before, text)
		case c.confirmed[m.ID]:
			w.fail("sink %s got again what it had confirmed: %s", c.name, text)
		default:
			w.count("sink got a repeat")
		}
		ids = append(ids, m.ID)
	}
	return ids
}

// call is an attempt as its provider saw it.
type call struct {
	provider.Request
	by string
	at time.Time
	// taken says that the user got the message, whatever the node was told.
	taken bool
}

// gateway is a provider.
type gateway struct {
	p    *process
	name string
}

func (gateway) Health(context.Context) error  { return nil }
func (gateway) Cost(provider.Request) float64 { return 0 }
func (gateway) Close() error                  { return nil }

func (g gateway) Send(ctx context.Context, request provider.Request) provider.Outcome {
	w := g.p.w
	if !g.p.await("call "+request.Attempt, true) {
		return provider.Outcome{Kind: provider.Transient}
	}
	kind := provider.Accepted
	if w.mischief(3) {
		kind = pick(w.dice, provider.Transient, provider.Transient, provider.Permanent, provider.Ambiguous)
		w.count("provider " + string(kind))
	}
	c := &call{request, g.name, w.clock.latest(), kind == provider.Accepted || (kind == provider.Ambiguous && w.oneIn(2))}
	w.log("%s is called: %s for %s, %s %v; %s", g.name, request.Attempt, request.User, request.Message, request.Content, kind)
	w.checkCall(c)
	if w.calls = append(w.calls, c); w.mischief(5) {
		w.note("slow provider")
		g.p.sleep(w.upTo(callTimeout*3/2)+time.Microsecond, ctx.Done())
	}
	if g.p.await("outcome of "+request.Attempt, false) && ctx.Err() != nil {
		w.note("provider timed out")
		kind = provider.Ambiguous
	}
	return provider.Outcome{Kind: kind}
}
