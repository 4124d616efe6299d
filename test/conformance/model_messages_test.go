package conformance

import (
	"fmt"
	"slices"
	"time"
)

// What the model knows of messages: they wait, an unless withdraws them meanwhile, and a
// fresh one has its step evaluated again.

const deliveredType = "beckon.delivered"

// messageNames are the reaches that name a message, and shownData is what their text shows.
var (
	messageNames = []string{"coupon", "reminder"}
	shownData    = []string{"a", "b", "turn"}
)

// What can become of a message.
const (
	sentAsMade    = "sent as it was made"
	sentRefreshed = "sent with other data"
	outOfDate     = "out of date"
	metAnUnless   = "withdrawn by an unless"
	lostAtLink    = "withdrawn at a link"
)

// sending says when messages go, and collects them.
type sending struct {
	// Policy lets no message go before opens, and none is attempted before resumes.
	opens, resumes time.Duration
	// receipts says that a message is delivered as it is sent.
	receipts bool
	settled  []*message
}

type message struct {
	// run may go on. step and event are those that it had at the reach step.
	run   *run
	step  task
	event *event
	made  time.Duration
	// due is when it is next looked at, or when it was sent.
	due              time.Duration
	user, text, fate string
}

func (m *message) wasSent() bool { return m.fate == sentAsMade || m.fate == sentRefreshed }

// textOf shows nil as 0, since a template takes both for no.
func textOf(s step, here scope) string {
	text := "data"
	for _, name := range shownData {
		value := 0
		if t, has := s.data[name]; has {
			value, _ = t.eval(here).(int)
		}
		text += fmt.Sprint(" ", value)
	}
	return text
}

func (p *person) makeMessage(r *run, here scope) {
	if p.sending == nil || !slices.Contains(messageNames, r.at.reach) {
		return
	}
	p.unsent = append(p.unsent, &message{
		run: r, step: r.at, event: r.event, made: here.now, due: max(here.now, p.sending.opens), text: textOf(r.at.step, here),
	})
}

// settle gives a fate to the unsent messages that pass a test.
func (p *person) settle(fate string, test func(*message) bool) {
	p.unsent = slices.DeleteFunc(p.unsent, func(m *message) bool {
		if !test(m) {
			return false
		}
		m.fate, m.user = fate, m.run.trigger.user
		p.sending.settled = append(p.sending.settled, m)
		return true
	})
}

// withdrawBy applies each scene's unless to its messages, even if their runs have ended. A run's
// own reach events withdraw none of its messages.
func (p *person) withdrawBy(e *event) {
	p.settle(metAnUnless, func(m *message) bool {
		return e.madeBy != m.run && slices.ContainsFunc(m.run.scene.unless, func(u match) bool { return u.meets(m.run, e, p.history) })
	})
}

// nextMessage is the first that is due before a time, and before any wait. It may be nil.
func (p *person) nextMessage(before time.Duration) (next *message) {
	for _, r := range p.runs {
		before = min(before, r.due)
	}
	for _, m := range p.unsent {
		if m.due < before {
			next, before = m, m.due
		}
	}
	return next
}

func (p *person) send(m *message) {
	only := func(other *message) bool { return other == m }
	text := m.text
	if m.step.fresh && m.due > m.made {
		here := scope{m.due, m.run.trigger, m.event, p.history, m.step.turn, p.traits}
		if m.step.only != nil && !m.step.only.eval(here) {
			p.settle(outOfDate, only)
			return
		}
		text = textOf(m.step.step, here)
	}
	if m.due < p.sending.resumes {
		m.due = p.sending.resumes
		return
	}
	fate := sentAsMade
	if text != m.text {
		fate = sentRefreshed
	}
	m.text = text
	p.settle(fate, only)
	if p.sending.receipts {
		p.take(&event{kind: deliveredType, user: m.user, at: m.due, fields: map[string]any{"message": m.step.reach, "scene": m.run.scene.name}})
	}
}

// withdrawAtLink tries one side's messages against the other side. history is that of both.
func (p *person) withdrawAtLink(other *person, history []*event) {
	p.settle(lostAtLink, func(m *message) bool {
		r := *m.run
		if !slices.Contains(p.runs, m.run) {
			r.at = task{}
		}
		return other.cancels(&r, history)
	})
}
