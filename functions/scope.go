package functions

import (
	"errors"
	"fmt"
	"time"

	"github.com/expr-lang/expr/vm"
	"github.com/expr-lang/expr/vm/runtime"

	"beckon/internal/base/tenant"
	"beckon/internal/base/value"
	"beckon/internal/core/section"
	"beckon/stream"
	"beckon/windows"
)

// Scope is what an expression sees: one user, at one moment.
type Scope struct {
	context *section.Context
	machine vm.VM
	run     Run

	history        *windows.History
	coverage       *windows.Coverage
	now            int64
	countsAt       int64 // the time as of which counters are read
	expired        bool
	event, trigger happening
	values         map[string]any // of a formula

	// Lists are built once for all the expressions at one moment, in memory
	// that the next moment reuses. No event leaves an evaluation uncopied.
	lists      []builtList
	happenings []happening
	items      []any

	memos
	// These are room for a series and a verdict that have no slot.
	unshared        running
	unsharedVerdict Verdict

	// These describe the latest evaluation.
	doubts
	steps   int
	seen    Seen
	noted   int // how many values seen holds
	cut     bool
	pending bool
}

type happening struct {
	windows.Entry
	kind, id string
	// beforeGap says that its window may lack events that came after it.
	beforeGap bool
}

func happeningOf(event *stream.Event) happening {
	return happening{Entry: windows.Entry{Time: event.Time, Fields: event.Fields}, kind: event.Type, id: event.OwnID()}
}

// eventRef is an event inside an expression. Being a struct, it is safe from
// expr's habit of following pointers; holding only a pointer, it is free to box.
type eventRef struct{ to *happening }

// NewScope evaluates for whichever user the context is on.
func NewScope(context *section.Context) *Scope { return &Scope{context: context} }

// At moves the scope to a moment in a user's history, and must be called again
// whenever that history changes. If expired, the moment is so long past that
// its windows may have been forgotten, and reading one is an error.
func (s *Scope) At(history *windows.History, now int64, expired bool) {
	s.history = history
	s.now = now
	s.countsAt = now
	s.expired = expired
	s.moment++
	s.lists = s.lists[:0]
	s.happenings = s.happenings[:0]
	s.items = s.items[:0]
}

// Bind sets what event and trigger mean.
func (s *Scope) Bind(event, trigger *stream.Event) {
	s.event = happeningOf(event)
	s.trigger = s.event
	if trigger != event {
		s.trigger = happeningOf(trigger)
	}
	s.moment++
}

// begin starts an evaluation.
func (s *Scope) begin(e *Expr) {
	s.use(e.shared)
	s.seen = s.seen[:0]
	s.noted = 0
	s.cut = false
	s.reset()
}

// Cut reports whether the last evaluation read a window that keep had cut short.
func (s *Scope) Cut() bool { return s.cut }

func (s *Scope) time(at int64) time.Time { return time.UnixMilli(at).In(s.library.settings.Timezone) }

func (s *Scope) lookup(name string, key any) (any, error) {
	text, present := value.Text(key)
	if !present {
		return nil, nil
	}
	answer, err := s.context.Lookup(name, text)
	if err != nil {
		s.pending = errors.Is(err, section.ErrPending)
		return nil, fmt.Errorf("lookup %s: %w", name, err)
	}
	return answer, nil
}

// TextOf returns the value at a dotted path of an event as text, if it has one.
func (l *Library) TextOf(event *stream.Event, path string) (string, bool) {
	if v := event.Fields.Scalar(path); v.Kind != value.Other && isField(path) {
		return v.AsText()
	}
	return value.Text(l.field(new(happeningOf(event)), event.User, path))
}

// ValueOf returns the value at a dotted path of an event, as expressions see it.
func (l *Library) ValueOf(event *stream.Event, path string) value.Scalar {
	h := happeningOf(event)
	return l.scalar(&h, event.User, path)
}

// scalar is field, without boxing.
func (l *Library) scalar(event *happening, user, path string) value.Scalar {
	switch {
	case path == "type":
		return value.Scalar{Kind: value.String, Text: event.kind}
	case path == "user":
		return value.Scalar{Kind: value.String, Text: tenant.Own(user)}
	case path == "time":
		return unusual
	case path == "id" && event.id != "":
		return value.Scalar{Kind: value.String, Text: event.id}
	}
	return l.fieldScalar(event.Fields, path)
}

func (l *Library) fieldScalar(fields value.Fields, path string) value.Scalar {
	v := fields.Scalar(path)
	if v.Kind == value.Other { // it may only have been hard to find
		return value.Of(fields.Get(path, l.settings.Timezone))
	}
	return v
}

// isField is false for an event's own parts.
func isField(path string) bool {
	return path != "id" && path != "type" && path != "user" && path != "time" && path != value.Whole
}

func (l *Library) field(event *happening, user, path string) any {
	switch {
	case path == "type":
		return event.kind
	case path == "user":
		return tenant.Own(user)
	case path == "time":
		return time.UnixMilli(event.Time).In(l.settings.Timezone)
	case path == "id" && event.id != "":
		return event.id
	}
	return event.Fields.Get(path, l.settings.Timezone)
}

func (s *Scope) field(of any, path string) any {
	if event, ok := of.(eventRef); ok {
		s.spend(len(event.to.Fields) / bytesAStep)
		return s.library.field(event.to, s.context.User, path)
	}
	return value.At(of, path)
}

func item(_ *Scope, args []any) (any, error) {
	if args[0] == nil || args[1] == nil {
		return nil, nil
	}
	if object, ok := args[0].(map[string]any); ok {
		key, _ := value.Text(args[1])
		return object[key], nil
	}
	return runtime.Fetch(args[0], args[1]), nil
}

// plain turns an event, or those in a list, into objects.
func (s *Scope) plain(v any) any {
	switch v := v.(type) {
	case eventRef:
		s.spend(objectSteps + len(v.to.Fields)/bytesAStep)
		object := v.to.Fields.Object(s.library.settings.Timezone)
		for _, part := range []string{"id", "type", "user", "time"} {
			if found := s.field(v, part); found != nil {
				object[part] = found
			}
		}
		return object
	case []any:
		s.spend(len(v))
		items := make([]any, len(v))
		for i := range v {
			items[i] = s.plain(v[i])
		}
		return items
	}
	return v
}
