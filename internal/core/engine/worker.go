package engine

import (
	"bytes"
	"fmt"

	"beckon/internal/base/typemap"
	"beckon/internal/core/counts"
	"beckon/internal/core/section"
	"beckon/internal/core/store"
	"beckon/internal/core/things"
	"beckon/stream"
)

const (
	// In one step a worker rings no more current timers than this or its share of the
	// events, so that ten million timers due together keep no event waiting.
	leastWakes    = 2048
	maxReachEvent = 256 << 10
)

// worker owns some key groups, and runs their users' sections.
type worker struct {
	engine    *Engine
	keyGroups []*keyGroup
	active    []*keyGroup // those in focus
	operators []section.Operator
	// ignoresEvents says which operators are a section.EventIgnorer.
	ignoresEvents []bool
	context       section.Context

	// visiting says that it is amid the events of a user or a visitor.
	visiting bool

	current   *user
	spare     *user // whose memory the next visit reuses
	residents residents
	// stored reads users. Within a long step it is a Finder, which misses no commit
	// that matters: a user is evicted only if they were durable before the step.
	stored interface {
		Get([]byte) (string, bool, error)
	}

	// These are about the present step.
	allowance            allowance
	wakesLeft, ticksLeft int
	grownBytes           int64
	more                 bool // whether it has left work that is due
	long                 bool // whether it is likely to read many users
	turn                 int  // the key group that comes first
	failure              error

	// wasDueBefore is the time before which timers were due in the last step.
	wasDueBefore int64
	streak       streak

	// handedOn has what the visitor stage has handed on, packed, by its user's key group.
	// blocked has the inputs of one key group that wait for their visitors' lookups.
	handedOn [KeyGroups][]byte
	blocked  []byte

	answers []answer
	// parked counts users, and parkedEvents their events.
	parked, parkedEvents int
	// asked counts the lookups that timers have out, and ringing is set while one rings.
	asked   int
	ringing bool

	// These gather for the next commit.
	batch       store.Batch
	sheet       counts.Sheet
	takenByType typemap.Map[*int64]
	users       *int64
	reaches     []stream.Message
	exports     []stream.Message
	outputBytes int // of both
	rows        rows
	waiters     things.Waiters
	tallies     map[things.Ref]*section.Tally

	// These are only memory to reuse.
	input, thingInput section.Input
	thingKeys         []section.ThingKey
	orderer           orderer
	key, scratch      []byte
	gathered          []byte
	parcel            parcel
	packedParcel      []byte
}

func newWorker(e *Engine, index, count int) (*worker, error) {
	w := &worker{engine: e, stored: e.options.Store, wasDueBefore: stream.NoTime}
	w.context = section.Context{Counts: &w.sheet, Host: w, Rows: w, Things: w, Cell: e.options.Cell, Counters: e.options.Counters}
	w.users = w.sheet.Counter(counts.Key{Family: counts.Users})
	for _, open := range e.options.Operators {
		operator := open(&w.context)
		_, ignores := operator.(section.EventIgnorer)
		w.operators = append(w.operators, operator)
		w.ignoresEvents = append(w.ignoresEvents, ignores)
	}
	for number := index; number < KeyGroups; number += count {
		g, err := openKeyGroup(e.options.Store, number, e.options.Memory/KeyGroups)
		if err != nil {
			return nil, err
		}
		for _, queue := range []*untaken{&g.untaken, &g.visitors} {
			if err := queue.read(e.options.Store, number, &w.orderer); err != nil {
				return nil, err
			}
		}
		w.keyGroups = append(w.keyGroups, g)
	}
	return w, nil
}

// openFinder has a long stage read users through a Finder, until it calls done.
//
// A Finder pays where reads are many and close together. It looks into every
// level that has the user, so for a few scattered ones it is twice as slow.
func (w *worker) openFinder() (done func() error) {
	if !w.long {
		return func() error { return nil }
	}
	finder := store.NewFinder(w.engine.options.Store)
	w.stored = finder
	return func() error {
		w.stored = w.engine.options.Store
		return finder.Close()
	}
}

func (w *worker) takeAnswers(before int64) {
	for _, a := range w.answers {
		w.answer(a, before)
	}
	clear(w.answers)
	w.answers = w.answers[:0]
}

// stepUsers is the worker's share of the user stage. The clock stood at before until now.
func (w *worker) stepUsers(intake *Intake, before int64) error {
	w.moveOverdueToBacklog()
	for i := range w.active {
		g := w.active[(w.turn+i)%len(w.active)]
		g.untaken.add(w.gather(intake, g.number), w.engine.schema, &w.orderer)
		if err := w.stepKeyGroup(g, before); err != nil {
			return err
		}
	}
	if w.engine.visitorsLeftFrom != section.Never {
		return nil
	}
	return w.fireBacklog()
}

func (w *worker) stepKeyGroup(g *keyGroup, before int64) error {
	// What the visitor stage has left may be anyone's, and come before their other events.
	if w.engine.visitorsLeftFrom != section.Never {
		return w.fireTicks(g)
	}
	for !g.untaken.empty() && !w.spent() {
		w.visiting = true
		err := w.visit(g, before)
		w.visiting = false
		if err != nil {
			return err
		}
	}
	// No wait may end before the events that could cancel it have been taken.
	if !g.untaken.empty() {
		w.more = true
	} else if err := w.fire(g, &g.timers.Current); err != nil {
		return err
	}
	return w.fireTicks(g)
}

// focus points the context at a user.
func (w *worker) focus(u *user) {
	options := &w.engine.options
	w.current = u
	w.context.User = u.id
	w.context.StaleBefore = w.engine.staleBefore
	w.context.Wall = w.engine.wall
	w.context.Visitors = w.engine.visitorsSince != section.Never
	w.context.KeyGroup = u.keyGroup.number
	// Only ring knows that none of the user's events is still to come in this step.
	w.context.ReadThrough = stream.NoTime
	if w.engine.readThrough == section.Never {
		w.context.ReadThrough = section.Never
	}
	w.context.Trace = nil
	if options.Traces != nil && options.Traces(u.id) {
		w.context.Trace = options.Trace
	}
}

// Fault implements section.Host.
func (w *worker) Fault(note section.Note) {
	if w.engine.options.Fault != nil {
		w.engine.options.Fault(note)
	}
}

// Emit implements section.Host.
func (w *worker) Emit(reach *stream.Reach) error {
	text, err := reach.AppendJSON(w.scratch[:0])
	if err != nil {
		return err
	}
	w.scratch = text
	if len(text) > maxReachEvent {
		return fmt.Errorf("the reach event has %d bytes, over the limit of %d; put less in its data", len(text), maxReachEvent)
	}
	w.reaches = append(w.reaches, stream.Message{ID: reach.ID, User: w.current.id, Time: reach.Time.UnixMilli(), JSON: bytes.Clone(text)})
	w.outputBytes += len(text)
	return nil
}
