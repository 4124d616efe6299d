// Package windows keeps a user's history and answers time windows over it.
//
// A window is (now − span, now]. A Plan says what is worth keeping, and a
// History remembers what it had to drop, so a window can always say whether it
// is whole; a Coverage says since when the plan has kept it. A history's newest
// events are in the user's record and older ones in pages, which are rows of
// their own, so that one event never rewrites a long history. Events are decoded
// only when a window begins among them or reads them.
//
// Times are Unix milliseconds. A History belongs to one goroutine.
//
// Scenes reach it through timeWindow and total. The package is for Beckon's engine,
// and carries no promise of compatibility.
package windows

import (
	"maps"
	"slices"
	"strings"

	"beckon/internal/base/typemap"
	"beckon/internal/base/value"
	"beckon/internal/model/config"
)

const (
	anyType = "*"
	// These bound one user's history, whatever the events hold.
	maxTrackBytes = 32 << 20
	maxTracks     = 512
	// spareEvents are kept beyond Need.Enough, for `why` and for an edit that asks
	// for a few more.
	spareEvents = 64
)

// Need is one use of the history.
type Need struct {
	// Type is an event type, or "*" for all.
	Type string
	// Span is how far back it looks. With 0 it serves only late events.
	Span int64
	// Fields are the dotted paths that it reads.
	Fields []string
	// Total asks for the number of such events ever.
	Total bool
	// Counting tells the total from an earlier one of this type that lapsed.
	Counting int64
	// Enough, if it is not 0, says that it only asks whether there are so many.
	Enough int
}

// With returns a need of n's type that serves both.
func (n Need) With(other Need) Need {
	switch {
	case other.Span == 0:
	case n.Span == 0:
		n.Enough = other.Enough
	case n.Enough == 0 || other.Enough == 0:
		n.Enough = 0
	default:
		n.Enough = max(n.Enough, other.Enough)
	}
	n.Span = max(n.Span, other.Span)
	n.Total = n.Total || other.Total
	n.Counting = max(n.Counting, other.Counting)
	n.Fields = slices.Concat(n.Fields, other.Fields)
	slices.Sort(n.Fields)
	n.Fields = slices.Compact(n.Fields)
	return n
}

// Serves reports whether keeping what n needs keeps all that other does.
func (n Need) Serves(other Need) bool {
	both := n.With(other)
	return both.Span == n.Span && both.Total == n.Total && both.Enough == n.Enough && len(both.Fields) == len(n.Fields)
}

// Plan is what every history keeps. It is immutable.
type Plan struct {
	rules  *typemap.Map[*rule]
	others *rule
	grace  int64
	dedupe int64
}

// rule is the sum of the needs for one type.
type rule struct {
	Need
	keep    int
	keepsID bool
}

// Keep is the most events of a type that one user's history holds.
func Keep(events map[string]config.Event, kind string) int {
	if keep := events[kind].Keep; keep > 0 {
		return keep
	}
	return config.DefaultKeep
}

// NewPlan serves all the needs. Events are kept for grace past their spans, so
// that one which arrives that late still sees its windows whole.
func NewPlan(needs []Need, events map[string]config.Event, grace int64) *Plan {
	p := &Plan{rules: &typemap.Map[*rule]{}, grace: grace}
	for _, need := range needs {
		declared := slices.Collect(maps.Keys(events[need.Type].Fields))
		p.rules.Set(need.Type, &rule{Need: Need{Type: need.Type, Fields: declared}, keep: Keep(events, need.Type)})
	}
	for kind, r := range p.rules.All() {
		for _, need := range needs {
			if need.Type == kind || need.Type == anyType {
				r.Need = r.With(need)
			}
		}
		r.keepsID = slices.Contains(r.Fields, "id") || slices.Contains(r.Fields, value.Whole)
	}
	p.others = p.rules.Get(anyType)
	return p
}

// WithDedupe returns a plan under which events with one id are the same event, if they are less than a span apart.
func (p *Plan) WithDedupe(span int64) *Plan {
	with := *p
	with.dedupe = span
	return &with
}

// Needs returns what is kept, one entry for each type, in order.
func (p *Plan) Needs() []Need {
	var needs []Need
	for _, r := range p.rules.All() {
		needs = append(needs, r.Need)
	}
	slices.SortFunc(needs, func(a, b Need) int { return strings.Compare(a.Type, b.Type) })
	return needs
}

func (p *Plan) ruleFor(kind string) *rule {
	if r := p.rules.Get(kind); r != nil {
		return r
	}
	return p.others
}
