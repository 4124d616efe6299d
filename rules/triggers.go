package rules

import (
	"beckon/functions"
	"beckon/internal/base/typemap"
	"beckon/internal/base/value"
	"beckon/internal/core/fieldindex"
	"beckon/stream"
)

// triggers holds the scenes that one type of event may start, and an index of the tests
// on the event's own fields with which their conditions begin. It is immutable.
type triggers struct {
	// kind is the type, or anyType for all those that no scene names.
	kind string
	// places has the scenes' places in their set, in order. The index numbers them alike.
	places []int
	index  *fieldindex.Index
	// textKept is how much of a tested text it takes to test it again, and to show it.
	textKept int
}

// triggersOf indexes scenes by the types that they are on.
func triggersOf(programs []*program) *typemap.Map[*triggers] {
	byType := &typemap.Map[*triggers]{}
	for _, p := range programs {
		for _, kind := range p.on {
			byType.Set(kind, &triggers{kind: kind, textKept: functions.MaxTextSeen})
		}
	}
	for kind, t := range byType.All() {
		var rules []fieldindex.Rule
		for place, p := range programs {
			if covers(p.on, kind) {
				t.places = append(t.places, place)
				rules = append(rules, p.leading)
				for _, condition := range p.when[:len(p.leading)] {
					t.textKept = max(t.textKept, condition.LongestText()+1)
				}
			}
		}
		t.index = fieldindex.New(rules)
	}
	return byType
}

// findLeading notes the tests with which the scene's when begins.
func (p *program) findLeading() {
	if p.cue != nil { // its when is not about the event in hand
		return
	}
	for _, condition := range p.when {
		tests, whole := condition.Leading()
		if len(tests) > 0 {
			p.leading = append(p.leading, tests)
		}
		if !whole {
			return
		}
		p.indexed++
	}
}

// matcher is one worker's means of finding the candidates among some triggers: the
// scenes that an event's own fields do not rule out.
type matcher struct {
	*triggers
	*fieldindex.Matcher
	scenes []candidate
	// used says that it has matched an event since it was last drained.
	used bool
	// values are the latest event's, for the index's paths.
	values []value.Scalar
}

// matcherFor returns nil if no scene is on a type.
func (o *operator) matcherFor(kind string) *matcher {
	if m := o.matchers.Get(kind); m != nil {
		return m
	}
	t := o.snapshot.triggers.Get(kind)
	switch {
	case t != nil:
	case kind != anyType && stands(anyType, kind):
		return o.matcherFor(anyType)
	default:
		return nil
	}
	m := &matcher{triggers: t, Matcher: fieldindex.NewMatcher(t.index), values: make([]value.Scalar, len(t.index.Paths()))}
	m.scenes = o.candidatesAt(t.places)
	o.matchers.Set(t.kind, m)
	return m
}

// candidates returns their numbers among m.scenes, in order.
func (m *matcher) candidates(library *functions.Library, event *stream.Event) []int {
	m.used = true
	for i, path := range m.index.Paths() {
		m.values[i] = library.ValueOf(event, path)
	}
	return m.Match(m.values)
}

// appendTested packs the latest event's tested fields, which is all that it takes to
// explain a scene that was ruled out.
func (m *matcher) appendTested(dst []byte) []byte {
	for i, path := range m.index.Paths() {
		v := m.values[i]
		v.Text = v.Text[:min(len(v.Text), m.textKept)]
		dst = value.AppendScalarField(dst, path, v)
	}
	return dst
}

// drain moves what the matcher has counted to the scenes' own counts.
func (m *matcher) drain() {
	if !m.used {
		return
	}
	m.used = false
	m.Drain(func(scene, condition int, events int64) {
		m.scenes[scene].seen += events
		m.scenes[scene].stopped[condition] += events
	})
	for i := range m.scenes {
		m.scenes[i].drain()
	}
}
