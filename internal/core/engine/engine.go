// Package engine keeps every user's state and moves it forward, on all cores.
//
// Users are spread over a fixed number of key groups, and each key group
// belongs to one worker, so no state is locked. Step hands the workers events
// and a time on the clock. Commit gathers what has changed (state,
// timers, reach events, counts, and whatever the caller added to Batch) and
// makes it durable at once, in the background, while the next steps run.
//
// Between visits a user is only bytes, in a cache that the garbage collector does
// not scan. A step opens each user once, takes all their events, and packs them
// again. Only a heavy or parked user stays open.
//
// The engine knows a user's state only as sections, and reads no clock. One
// goroutine drives it. After an error of Step or Commit it must be dropped and
// opened again.
package engine

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"beckon/internal/base/value"
	"beckon/internal/base/wire"
	"beckon/internal/core/counts"
	"beckon/internal/core/section"
	"beckon/internal/core/store"
	"beckon/stream"
)

// KeyGroups is how many key groups there are. It is part of the stored format.
const KeyGroups = 64

// worthSharing is the least work for which other cores are woken.
const worthSharing = 64

// Options say what an engine runs, and where its effects go.
type Options struct {
	Store  store.Store
	Outbox Outbox
	// Exports takes the records that sections export.
	Exports Outbox
	// Sealer encrypts profiles. Without one they are stored as they are.
	Sealer Sealer
	// Committed is told of each commit once it is durable, from another goroutine.
	Committed func()
	// Operators make each worker's operators. Their order is the order of the
	// sections in a user's record, so new ones go last.
	Operators []func(*section.Context) section.Operator
	Lookups   Lookups
	// Counters may be nil.
	Counters Counters
	// Cell is for section.Context, and must be safe for concurrent use.
	Cell func(lookup, key, column string) value.Scalar
	// Workers is the number of cores to use; all of them if 0.
	Workers int
	// Memory is the budget in bytes for cached users and timers.
	Memory int64
	// Dedupe is how long an event's id is remembered, in milliseconds.
	Dedupe int64
	// DedupeUndated replaces it, if longer, for an event that is dated by its arrival.
	// A repeat of that would get another time, so nothing else could tell it again.
	DedupeUndated int64
	// About has the field of each type that is about a thing. KeepThings is for how many
	// milliseconds such an event is kept once it has been offered to all its waiters.
	About      map[string]string
	KeepThings int64
	// Began is told the time of the first step ever, before it is taken.
	Began func(at int64, batch *store.Batch)
	// SawVisitors is told when visitors are first seen, before any of their events is taken.
	SawVisitors func(at int64, batch *store.Batch)
	// Owns has a bit for each key group that is this engine's, in a cluster. It takes no
	// input for the others, and its driver carries what it hands on: see HandedOn. It is 0
	// for an engine that has all users.
	Owns uint64
	// Traces picks the users whose every decision is told to Trace, which must
	// be safe for concurrent use.
	Traces func(user string) bool
	Trace  func(section.Note)
	// Fault is told of each failed evaluation, and must be safe for concurrent use.
	Fault func(section.Note)
}

// Outbox takes reach events into a commit.
type Outbox interface {
	Append(batch *store.Batch, messages []stream.Message) (committed func())
}

// Engine is the state of all users.
type Engine struct {
	options Options
	workers []*worker
	ledger  *counts.Ledger
	sheet   counts.Sheet
	answers mailbox
	things  thingState
	focused int // key groups

	// visitorsSince is when visitors were first seen, and visitorsLeftFrom is no later than
	// any input that the visitor stage has left over. Each may be section.Never.
	visitorsSince, visitorsLeftFrom int64

	// early is the early stages' clock, and clock the user stage's.
	early       int64
	clock       int64
	storedEarly bool // whether the store has an early clock of its own
	staleBefore int64
	readThrough int64
	wall        int64
	behind      bool
	schema      uint32

	batch, spare *store.Batch
	// committing is closed when the commit under way has set failure.
	committing chan struct{}
	failure    error
}

var (
	clockKey      = store.Properties.Named("clock")
	earlyClockKey = store.Properties.Named("early clock")
)

// Open resumes from whatever the store holds.
func Open(options Options) (*Engine, error) {
	e := &Engine{
		options:       options,
		visitorsSince: section.Never,
		early:         stream.NoTime,
		clock:         stream.NoTime,
		staleBefore:   stream.NoTime,
		readThrough:   section.Never,
		wall:          stream.NoTime,
		batch:         &store.Batch{},
		spare:         &store.Batch{},
		answers:       mailbox{signal: make(chan struct{}, 1)},
	}
	if err := e.resume(); err != nil {
		return nil, fmt.Errorf("read the data folder: %w", err)
	}
	e.Focus(0, KeyGroups)
	return e, nil
}

func (e *Engine) resume() error {
	err := cmp.Or(e.readTime(clockKey, &e.clock), e.readTime(earlyClockKey, &e.early), e.readTime(visitorsKey, &e.visitorsSince))
	if err != nil {
		return err
	}
	e.storedEarly = e.early != stream.NoTime
	e.early = max(e.early, e.clock)
	e.ledger, err = counts.Load(e.options.Store)
	if err != nil {
		return err
	}
	count := min(cmp.Or(e.options.Workers, runtime.GOMAXPROCS(0)), KeyGroups)
	for index := range count {
		w, err := newWorker(e, index, count)
		if err != nil {
			return err
		}
		e.workers = append(e.workers, w)
	}
	e.findVisitorsLeft()
	return e.openThings()
}

// readTime reads a stored time, if there is one.
func (e *Engine) readTime(key []byte, into *int64) error {
	record, found, err := e.options.Store.Get(key)
	if err != nil || !found {
		return err
	}
	r := wire.NewReader(record)
	*into = r.Int()
	return r.Err()
}

// Focus confines the engine to the key groups in [from, to), which share all its
// memory. The others' timers stand still, and their users leave the cache.
func (e *Engine) Focus(from, to int) {
	for _, w := range e.workers {
		w.active = nil
		for _, g := range w.keyGroups {
			g.inFocus = from <= g.number && g.number < to
			if g.inFocus {
				w.active = append(w.active, g)
			}
		}
	}
	e.focused = max(to-from, 1)
	e.Resize(e.options.Memory)
}

// Resize changes the budget for cached users. They are within it by the next commit.
func (e *Engine) Resize(memory int64) {
	e.options.Memory = memory
	memory = e.giveCountersMemory(memory)
	for _, w := range e.workers {
		w.residents.budget = memory * residentShare / allShares / int64(len(e.workers))
		for _, g := range w.active {
			g.resize(memory / int64(e.focused))
		}
	}
}

// Rewind sets the clock back, for key groups that have yet to be stepped at all.
func (e *Engine) Rewind(clock int64) {
	e.things.log.Rewind(clock)
	e.early = clock
	e.clock = clock
}

// Clock is the time of the latest step, or stream.NoTime.
func (e *Engine) Clock() int64 { return e.clock }

// SetReadThrough says that, once the events of the next step are taken, so is all
// that any log held at a time. Timers ring no further than that: the clock may
// rest on producers' timestamps, which prove no absence. A backlog thus visits a
// waiting user once, at its end. A driver that reads no log need not call it.
func (e *Engine) SetReadThrough(at int64) { e.readThrough = at }

// SetSchema says which fields the next steps' events are decoded with.
func (e *Engine) SetSchema(schema *stream.Schema) { e.schema = schema.Checksum() }

// SetStaleBefore sets the time before which reach events are too old to emit.
func (e *Engine) SetStaleBefore(at int64) { e.staleBefore = at }

// each runs a task on every worker.
func (e *Engine) each(parallel bool, task func(*worker) error) error {
	errs := make([]error, len(e.workers))
	var group sync.WaitGroup
	for i, w := range e.workers {
		if parallel && i < len(e.workers)-1 {
			group.Go(func() { errs[i] = task(w) })
		} else {
			errs[i] = task(w)
		}
	}
	group.Wait()
	return errors.Join(errs...)
}

// Batch holds the caller's own writes for the next commit, such as how far the
// input has been read.
func (e *Engine) Batch() *store.Batch { return e.batch }

// Sheet holds the caller's own counts for the next commit.
func (e *Engine) Sheet() *counts.Sheet { return &e.sheet }

// Ledger holds the counts. It may be read from any goroutine.
func (e *Engine) Ledger() *counts.Ledger { return e.ledger }

// Collect adds to the next commit what the workers have counted so far.
func (e *Engine) Collect() {
	e.ledger.Collect(&e.sheet, e.batch)
	for _, w := range e.workers {
		for _, operator := range w.operators {
			if collector, ok := operator.(section.Collector); ok {
				collector.Collect(e.batch)
			}
		}
		e.ledger.Collect(&w.sheet, e.batch)
	}
}
