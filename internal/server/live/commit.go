package live

import (
	"errors"
	"slices"
)

// reply is the answer that a caller is blocked on.
type reply struct {
	to  chan error
	err error // of the caller's own task
}

// replies sorts the blocked callers by what they wait for.
type replies struct {
	// settling wait until nothing more is due, and then for a commit.
	settling []reply
	// nextCommit wait for all that has been done so far to be durable.
	nextCommit []reply
	// logged wait only for their events to be written as they came.
	logged []reply
	// inFlight are answered by the commit under way.
	inFlight []reply
}

// answer sends each caller its own result, or else the failure.
func answer(replies []reply, failure error) {
	for _, r := range replies {
		if failure != nil {
			r.err = failure
		}
		r.to <- r.err
	}
}

// commitIfDue starts a commit if the policy asks for one. Busy says that the last
// step left work.
func (l *Loop) commitIfDue(busy bool) error {
	load := l.engine.Load()
	// Only a full cache is worth blocking the loop for.
	if l.commitUnderWay() && !load.Full {
		return nil
	}
	if err := l.awaitCommit(); err != nil {
		return err
	}
	load.Changed = load.Changed || l.buffer.disk.changed() || len(l.reads) > 0
	due := l.policy.due(demand{
		Load: load, awaited: len(l.replies.nextCommit) > 0, backlog: l.inBacklog(), busy: busy, handedOn: l.handoffs.uncommitted(),
	})
	// The events of a deferred step are in neither the reorder buffer nor the engine.
	if due && !l.stepping.deferred {
		return l.commit(false)
	}
	if len(l.replies.logged) > 0 {
		return l.commitLogged()
	}
	return nil
}

func (l *Loop) commitUnderWay() bool {
	ended := l.engine.Committing()
	if ended == nil {
		return false
	}
	select {
	case <-ended:
		return false
	default:
		return true
	}
}

// commit starts a commit, which answers its callers once it is durable. With allReads,
// it leaves no event to be read from Kafka again.
func (l *Loop) commit(allReads bool) error {
	began := l.now()
	if err := l.bufferMade(); err != nil {
		return err
	}
	callers := append(l.replies.nextCommit, l.replies.logged...)
	l.replies.nextCommit = nil
	l.replies.logged = nil
	l.reads.store(l.engine.Batch(), l.engine.Sheet(), &l.buffer.disk, l.latestWall, allReads)
	l.buffer.disk.write(l.engine.Batch(), l.engine.Clock())
	if !l.engine.Load().Changed && l.policy.events == 0 {
		l.policy.skipped(began)
		answer(callers, nil)
		return nil
	}
	l.storeWall(l.engine.Batch())
	publishHandoffs := l.handoffs.commit()
	durable := func() {
		publishHandoffs()
		answer(callers, nil)
	}
	if err := l.engine.Commit(durable); err != nil {
		answer(callers, err)
		return err
	}
	l.replies.inFlight = callers
	l.storedClock = l.engine.Clock()
	l.policy.committed(began, l.now())
	return nil
}

// commitLogged starts a commit of only the events that were logged as they came.
func (l *Loop) commitLogged() error {
	callers := l.replies.logged
	l.replies.logged = nil
	l.replies.inFlight = callers
	log := l.buffer.disk.takeLog()
	l.storeWall(log)
	return l.engine.CommitAside(log, func() { answer(callers, nil) })
}

// awaitCommit waits for the commit under way, if any. One that succeeds has answered
// its callers itself.
func (l *Loop) awaitCommit() error {
	err := l.engine.Wait()
	if err != nil {
		answer(l.replies.inFlight, err)
	}
	l.replies.inFlight = nil
	return err
}

// finish makes a last commit, unless the engine has failed, and refuses whoever is
// still waiting.
func (l *Loop) finish(failure error) error {
	if err := l.awaitCommit(); failure == nil {
		failure = err
	}
	if failure == nil {
		failure = errors.Join(l.commit(true), l.awaitCommit())
	}
	entries, _ := l.collect(true)
	refuse(append(l.postponed, entries...), ErrStopped)
	answer(slices.Concat(l.replies.nextCommit, l.replies.logged, l.replies.settling), ErrStopped)
	return failure
}

func refuse(entries []*inboxEntry, reason error) {
	for _, entry := range entries {
		if entry.done != nil {
			entry.done <- reason
		}
	}
}
