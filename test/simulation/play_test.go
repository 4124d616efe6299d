package simulation

import (
	"context"
	"slices"
	"time"

	"beckon/internal/core/store"
	"beckon/internal/model/apitypes"
	"beckon/internal/send/delivery"
	"beckon/internal/server/node"
)

const moves = 36

// play is one whole run.
func (w *world) play() {
	w.boot()
	for user := range zones {
		for !w.setProfile(user) {
		}
	}
	type choice struct {
		weight int
		move   func()
	}
	weighted := []choice{
		{10, w.notify}, {2, func() { w.setProfile(w.IntN(len(zones))) }},
		{9, func() { w.pass(w.upTo(1500*time.Millisecond), nil) }}, {14, w.stepForward},
		{2, w.reload}, {2, w.settle}, {4, w.togglePause}, {1, w.restart}, {6, w.planCrash}, {1, w.toggleReads},
	}
	if w.broker == nil {
		weighted = append(weighted, choice{30, func() { w.sendEvents() }}, choice{2, w.stepBack})
	} else {
		defer w.broker.close()
		weighted = append(weighted, choice{10, func() { w.sendEvents() }}, choice{40, w.produce}, choice{8, w.toggleBroker})
	}
	var choices []func()
	for _, choice := range weighted {
		choices = append(choices, slices.Repeat([]func(){choice.move}, choice.weight)...)
	}
	for i := 0; i < moves && len(w.faults) == 0; i++ {
		pick(w.dice, choices...)()
		w.proceed(w.IntN(6))
	}
	if w.mend(); len(w.faults) == 0 {
		records := w.drain()
		w.checkProfiles()
		w.checkNotifications(records, w.checkReaches())
	}
	w.process.die(w.disk)
	w.bury()
}

func (w *world) planCrash() {
	if w.oneIn(4) {
		w.cutIn = 1 + w.IntN(20)
	} else {
		w.strike = &strike{pick(w.dice, commitFaults...), w.IntN(5), newDice(w.Uint64())}
	}
}

// toggleReads makes one table unreadable for this process, or readable again.
func (w *world) toggleReads() {
	p := w.process
	table := pick(w.dice, store.Users, store.Notifications, store.Queue, store.Outbox, store.Timers, store.WallTimers, store.Holds, store.Things, store.Waiters)
	if p.storage.unreadable.Swap(0) == 0 {
		w.log("table %c cannot be read", table)
		p.sick = true
		p.storage.unreadable.Store(uint32(table))
	}
}

func (w *world) stepForward() {
	w.rest()
	w.clock.set(w.clock.now().Add(w.upTo(pick(w.dice, 5*time.Second, 6*time.Minute, 20*time.Minute, 3*time.Hour))))
	w.note("clock forward")
	w.pass(w.upTo(200*time.Millisecond), nil)
}

// stepBack first has the node commit its clock. Producers keep the true time, so
// a node that had not seen it would take their events to be from the future.
func (w *world) stepBack() {
	w.rest()
	p, sent := w.process, w.sendEvents()
	if w.rest(); w.process != p || !sent.acknowledged {
		return
	}
	w.clock.highest = w.clock.latest()
	// The node would follow a longer step, and no longer agree with the producers.
	w.clock.set(w.clock.highest.Add(-w.upTo(pick(w.dice, 2*time.Second, 55*time.Second))))
	w.note("clock back")
}

// mend ends the faults and the pauses.
func (w *world) mend() {
	w.rest() // or the clock would move on from events that are still on their way
	w.healthy, w.strike, w.cutIn = true, nil, 0
	if w.broker != nil {
		w.broker.cutOff.Store(false)
	}
	if w.log("all is mended"); w.process.sick {
		w.restart()
	}
	for _, target := range pausable {
		if w.everPaused[target] {
			w.resume(target)
		}
	}
}

// drain moves the clock on until the node has nothing left to do, and returns its records.
func (w *world) drain() (records []apitypes.Notification) {
	const rounds = 100
	for range rounds {
		w.clock.set(w.clock.latest().Add(5 * time.Hour))
		w.pass(200*time.Millisecond, nil)
		w.awaitSources()
		w.await("settle", func(ctx context.Context, n *node.Node) error { return n.Loop().Settle(ctx) }, func() {})
		records = nil
		must(0, delivery.Scan(w.process.storage.Store, "", func(n apitypes.Notification) bool { records = append(records, n); return true }))
		n := w.process.node
		busy := slices.ContainsFunc(records, func(n apitypes.Notification) bool {
			return n.State == apitypes.Pending || n.State == apitypes.Sending || n.State == apitypes.RetryWait
		}) || slices.ContainsFunc(n.Scenes(), func(s apitypes.Scene) bool { return s.Held > 0 })
		for _, s := range n.Status().Sinks {
			busy = busy || s.Backlog > 0
		}
		if !busy {
			return records
		}
	}
	w.fail("the node still has work after %d rounds", rounds)
	return records
}
