// Package live drives the engine by the wall clock.
//
// One goroutine repeats a turn. It empties the inbox (inbox.go), decides when each
// new event is due (place.go) and keeps it in the reorder buffer (reorder.go), steps
// the engine through the events that the clock has reached (step.go), and starts a
// commit (commit.go) if the policy asks for one (policy.go). Whatever arrives during
// one commit goes into the next.
//
// In a cluster that has seen visitors, the engine's early stages run ahead of its user
// stage (relay.go, early.go), and what they hand on leaves through an outbox (handoffs.go).
//
// Every method but Run is safe for concurrent use, unless it says otherwise.
package live

import (
	"context"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"beckon/internal/core/engine"
	"beckon/internal/core/section"
	"beckon/internal/core/store"
	"beckon/internal/ingest/deadletter"
	"beckon/internal/model/config"
	"beckon/stream"
)

// longestSleep keeps the status fresh, and notices a jump of the wall clock.
const longestSleep = 100 * time.Millisecond

// Options configure a loop. Stream and Now are required.
type Options struct {
	Stream  config.Stream
	Sources []config.Source
	Now     func() time.Time
	// HTTPLookups says that some lookup is over HTTP, which then paces a backlog.
	HTTPLookups bool
	// MinReachDelay is the least time between commits that only reach events ask for.
	// It is for a store whose commits are expensive.
	MinReachDelay time.Duration
	// Partitions is the number of a cluster's partitions, if the loop runs one. They may
	// all be on one node, so each gathers only its share of events for a step.
	Partitions int
	// SharesCounters, if set, says whether partitions read one another's counters just now.
	SharesCounters func() bool
	// Schema gives that of the rules in force. With it, events lose their original text
	// as they enter the engine, so leave it out if they may have to wait in there.
	Schema func() *stream.Schema
	// Room stops the reading of Kafka for as long as it returns an error.
	Room func() error
	// Rewound mends users' state after the machine's time has gone back. It is called
	// between steps with everything committed, and may commit as it goes.
	Rewound func(from, to int64, commit func() error) error
	// Made, if set, is called before each commit. It gives the events that tasks and steps have
	// made and not handed over, which go into that commit.
	Made func(*engine.Engine) ([]section.Input, error)
}

// Loop is a running engine.
type Loop struct {
	// Yield, if set before Run, is called before each turn and before each entry to
	// the inbox. A simulation blocks in it, to choose their order.
	Yield func(turn bool)

	options Options
	inbox   inbox

	// Each turn publishes these to other goroutines.
	status           atomic.Pointer[Status]
	bufferedBytes    atomic.Int64
	counted          atomic.Int64
	slowest          atomic.Int64
	saturated        atomic.Bool
	waitsForHandoffs atomic.Bool
	handoffs         *Handoffs

	// The rest belongs to Run's goroutine.
	engine   *engine.Engine
	clock    *stream.Clock // of the sources
	relay    *relay        // nil unless the early stages run ahead
	buffer   *reorderBuffer
	reads    unstoredReads
	dead     *deadletter.Log
	reports  map[string]Report // the latest, by source
	stepping stepping
	policy   commitPolicy
	replies  replies
	// ordered says that a visitor has come. Only from then on are events given orders.
	ordered bool
	orders  Orders
	// postponed are entries for a later turn.
	postponed []*inboxEntry
	// storedClock is the clock as last committed.
	storedClock int64
	// latestWall is the latest time on the wall clock by which anything may be dated.
	latestWall int64
}

// New resumes from the store that the engine was opened on.
func New(e *engine.Engine, db store.Reader, options Options) (*Loop, error) {
	buffer, err := openReorderBuffer(db, e.Clock())
	if err != nil {
		return nil, err
	}
	dead, err := deadletter.Open(db)
	if err != nil {
		return nil, err
	}
	handoffs, err := openHandoffs(db)
	if err != nil {
		return nil, err
	}
	wall, err := storedWall(db)
	if err != nil {
		return nil, err
	}
	started := max(wall, options.Now().UnixMilli())
	l := &Loop{
		handoffs:    handoffs,
		ordered:     e.VisitorsSince() != section.Never,
		options:     options,
		inbox:       inbox{wall: wall, signal: make(chan struct{}, 1)},
		engine:      e,
		clock:       stream.NewClock(options.Stream, options.Sources, e.EarlyClock(), started),
		buffer:      buffer,
		reads:       unstoredReads{},
		dead:        dead,
		reports:     map[string]Report{},
		stepping:    stepping{target: e.Clock(), readThrough: stream.NoTime},
		policy:      commitPolicy{minReachDelay: options.MinReachDelay},
		storedClock: e.Clock(),
		latestWall:  max(wall, e.EarlyClock()),
	}
	for _, source := range options.Sources {
		if source.Kafka != nil {
			l.reports[source.Name] = Report{Source: source.Name, Progress: math.MinInt64, Blocker: "connecting"}
		}
	}
	for _, event := range buffer.entries() {
		l.clock.Buffered(event.Placement)
		l.latestWall = max(l.latestWall, event.Release-l.reorder())
		l.ordered = l.ordered || event.Order != 0
		l.orders.last = max(l.orders.last, event.Order)
	}
	if l.needsRelay() {
		l.openRelay()
	}
	// Events that waited through a restart may be long overdue, and a task can run
	// before the first step takes them.
	unread := len(l.reports) > 0 || buffer.count > 0 || e.HasUntaken()
	l.publish(unread)
	return l, nil
}

func (l *Loop) now() time.Time { return l.options.Now() }

func (l *Loop) sharesCounters() bool {
	return l.options.SharesCounters != nil && l.options.SharesCounters()
}

// reorder is stream.reorder in milliseconds.
func (l *Loop) reorder() int64 { return l.options.Stream.Reorder.Milliseconds() }

// share is this loop's part of a node's budget.
func (l *Loop) share(bytes int64) int64 { return bytes / int64(max(l.options.Partitions, 1)) }

// Run works until ctx ends, then commits what it has taken and returns nil. Events
// that are still in the reorder buffer stay on disk for the next start.
func (l *Loop) Run(ctx context.Context) error {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		if l.Yield != nil {
			l.Yield(true)
		}
		last := ctx.Err() != nil
		idle, err := l.turn(last)
		if err != nil || last {
			return l.finish(err)
		}
		if idle <= 0 {
			continue
		}
		timer.Reset(idle)
		select {
		case <-l.inbox.signal:
		case <-l.engine.Answered():
		case <-l.engine.Committing():
		case <-timer.C:
		case <-ctx.Done():
		}
	}
}

// turn does a bounded amount of work, and returns how long there will be none. The
// last turn closes the inbox.
func (l *Loop) turn(last bool) (idle time.Duration, err error) {
	entries, wall := l.collect(last)
	entries = append(l.postponed, entries...)
	l.postponed = nil
	if err := l.beginTurn(entries, wall); err != nil {
		refuse(entries, err)
		return 0, err
	}
	for _, entry := range entries {
		if entry.whenTaken && l.engine.HasUntaken() {
			l.postponed = append(l.postponed, entry)
		} else {
			l.accept(entry)
		}
	}

	l.advance(wall)
	l.fillIntake(wall)
	l.stepping.deferred = !last && l.canDefer(wall)
	if !l.stepping.deferred {
		if err := l.step(wall); err != nil {
			return 0, err
		}
	}
	busy := l.stepping.unfinished
	if !busy && l.engine.Parked() == 0 {
		l.replies.nextCommit = append(l.replies.nextCommit, l.replies.settling...)
		l.replies.settling = nil
	}

	l.publish(l.hasUnread(wall))
	if err := l.commitIfDue(busy); err != nil {
		return 0, err
	}
	if busy || (len(l.postponed) > 0 && !l.engine.HasUntaken()) {
		return 0, nil
	}
	return l.idleTime(wall), nil
}

// beginTurn brings the engine up to date, so that it is ready for the entries.
func (l *Loop) beginTurn(entries []*inboxEntry, wall int64) error {
	l.policy.startTurn(l.now())
	rewinding := wentBack(l.latestWall, wall)
	// Neither a task nor a rewind may act on state that lacks a deferred step's events.
	if l.stepping.deferred && (rewinding || slices.ContainsFunc(entries, (*inboxEntry).hasTask)) {
		if err := l.step(l.latestWall); err != nil {
			return err
		}
		l.publish(l.hasUnread(wall))
	}
	l.engine.SetWall(wall)
	if rewinding {
		if err := l.rewind(wall); err != nil {
			return err
		}
	}
	l.latestWall = max(l.latestWall, wall)
	return nil
}

// accept runs an entry's task and buffers its events. Their source's progress counts
// only afterwards, so the clock never passes an event that is not yet in the buffer.
func (l *Loop) accept(entry *inboxEntry) {
	var err error
	if entry.Also != nil {
		err = entry.Also(l.engine)
		l.relayIfNeeded()
	}
	if entry.Caused != nil {
		entry.Caused(&entry.Submission)
		entry.packInputs()
	}
	batches := l.bufferEvents(entry)
	for _, letter := range entry.Dead {
		if letter.Stamp <= 0 || letter.Stamp > entry.arrival {
			letter.Stamp = entry.arrival
		}
		l.dead.Add(letter, l.engine.Batch(), l.engine.Sheet())
	}

	caller := reply{to: entry.done, err: err}
	switch {
	case entry.fromKafka():
		l.acceptRead(entry, batches)
		close(entry.accepted)
	case entry.look:
		caller.to <- err
	case entry.settle:
		l.replies.settling = append(l.replies.settling, caller)
	case l.canLog(entry, batches):
		l.buffer.disk.addToLog(batches[0])
		l.replies.logged = append(l.replies.logged, caller)
	default:
		for _, batch := range batches {
			l.buffer.disk.store(batch)
		}
		l.replies.nextCommit = append(l.replies.nextCommit, caller)
	}
}

// bufferEvents places an entry's events, and adds them to the reorder buffer.
func (l *Loop) bufferEvents(entry *inboxEntry) (added []*waitingBatch) {
	count := entry.count()
	for _, batch := range entry.Batches {
		if len(batch.Entries) == 0 {
			continue
		}
		l.place(batch, entry)
		waiting := l.buffer.add(batch, entry.Bytes/count)
		if l.relay != nil {
			l.relay.early.add(waiting, l.engine.EarlyClock())
		}
		added = append(added, waiting)
	}
	return added
}

// canLog reports whether an entry can be acknowledged by writing its events as they
// came, so that a flood of requests does not force a full commit for each.
func (l *Loop) canLog(entry *inboxEntry, batches []*waitingBatch) bool {
	onlyEvents := len(batches) == 1 && !entry.hasTask() && entry.Dead == nil
	// After a crash, only the events beyond the stored clock are taken again.
	return onlyEvents && l.policy.inFlood() && batches[0].waiting[0].Release > l.storedClock
}

// idleTime is how long the loop may sleep, unless something wakes it.
func (l *Loop) idleTime(wall int64) time.Duration {
	idle := longestSleep.Milliseconds()
	idle = min(idle, min(l.engine.NextTick(), section.Never)-wall)
	if left := l.policy.untilReachCommit(); left > 0 {
		idle = min(idle, left.Milliseconds()+1)
	}
	// The clock follows the wall clock only while no source holds it back.
	if l.stepping.slowest == "" {
		// A timer rings once the clock is past it.
		nextTimer := min(l.engine.NextDue(), section.Never) + 1
		next := min(l.buffer.earliest(), nextTimer)
		if left := next - l.stepping.target; left > 0 {
			idle = min(idle, left)
		}
	}
	return time.Duration(idle) * time.Millisecond
}
