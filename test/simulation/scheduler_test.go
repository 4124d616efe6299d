package simulation

import (
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing/synctest"
	"time"
)

// The node runs on its own goroutines, but each stops at a gate before it does
// anything that another could notice. Once all are blocked the scheduler opens
// one gate, so the seed alone decides their order. Time passes only while
// nobody is at a gate.

type gate struct {
	name string
	// urgent gates are opened before any other, and without the dice.
	urgent bool
	open   chan struct{}
}

func byName(a, b gate) int { return strings.Compare(a.name, b.name) }

type gates struct {
	mu      sync.Mutex
	arrived []gate
	waiting []gate
	bell    chan struct{}
	// dead is closed when the process has ended for the world. Its goroutines then
	// pass every gate, to wind down unheard.
	dead chan struct{}
}

// await blocks at a gate, and reports whether the process is still alive.
func (g *gates) await(name string, urgent bool) bool {
	if g.isDead() {
		return false
	}
	mine := gate{name, urgent, make(chan struct{})}
	g.mu.Lock()
	g.arrived = append(g.arrived, mine)
	g.mu.Unlock()
	select {
	case g.bell <- struct{}{}:
	default:
	}
	select {
	case <-mine.open:
		return true
	case <-g.dead:
		return false
	}
}

func (g *gates) isDead() bool {
	select {
	case <-g.dead:
		return true
	default:
		return false
	}
}

// sleep is for a slow service, and ends early if its caller gives up.
func (g *gates) sleep(length time.Duration, givenUp <-chan struct{}) {
	select {
	case <-time.After(length):
	case <-givenUp:
	case <-g.dead:
	}
}

// gather lets every goroutine come to rest. Those that came to gates together
// came in no fixed order, so they are given one.
func (g *gates) gather() {
	synctest.Wait()
	g.mu.Lock()
	defer g.mu.Unlock()
	slices.SortStableFunc(g.arrived, byName)
	g.waiting, g.arrived = append(g.waiting, g.arrived...), nil
}

// caller names the function that called into the loop or the store, as "package.Function".
func caller() string {
	var stack [8]uintptr
	frames := runtime.CallersFrames(stack[:runtime.Callers(3, stack[:])])
	for {
		frame, more := frames.Next()
		name := path.Base(frame.Function)
		// Several goroutines call commitPending, and under one name their order would not be fixed.
		shared := strings.HasPrefix(name, "live.") || strings.HasSuffix(name, ".commitPending")
		if !more || !shared {
			return name
		}
	}
}

// step opens one gate, and reports whether there was any. A process that has
// ended is replaced.
func (w *world) step() bool {
	p := w.process
	if p.gather(); p.isDead() {
		w.reboot()
		return true
	}
	if len(p.waiting) == 0 {
		return false
	}
	at := slices.IndexFunc(p.waiting, func(g gate) bool { return g.urgent })
	if at < 0 {
		if w.cutIn--; w.cutIn == 0 {
			w.note("power cut between steps")
			p.die(w.disk.afterPowerCut(newDice(w.Uint64()), w.count))
			return true
		}
		// Work may spread over one urgent turn or two, as Go chooses. The dice must not notice.
		slices.SortStableFunc(p.waiting, byName)
		at = w.IntN(len(p.waiting))
		w.log("  %s", p.waiting[at].name)
	}
	close(p.waiting[at].open)
	p.waiting = slices.Delete(p.waiting, at, at+1)
	synctest.Wait()
	return true
}

// proceed takes a few steps, and may leave work half done.
func (w *world) proceed(choices int) {
	for until := len(w.trace) + choices; len(w.trace) < until && w.step(); {
	}
	for p := w.process; ; p = w.process {
		if p.gather(); !p.isDead() && !slices.ContainsFunc(p.waiting, func(g gate) bool { return g.urgent }) {
			return
		}
		w.step()
	}
}

// rest steps until nobody is at a gate.
func (w *world) rest() {
	for w.step() {
	}
}

// pass lets time go by until done, for so long at most, or until the process ends.
func (w *world) pass(most time.Duration, done func() bool) {
	p, end := w.process, time.Now().Add(most)
	for w.rest(); w.process == p && time.Now().Before(end) && (done == nil || !done()); w.rest() {
		timer := time.NewTimer(time.Until(end))
		select {
		case <-p.bell:
		case <-timer.C:
		}
		timer.Stop()
	}
}

// clock is the machine's. It runs with the bubble's, and can be set.
type clock struct {
	offset atomic.Int64
	// highest is the latest time that it showed before it was last set back.
	highest time.Time
}

func (c *clock) now() time.Time    { return time.Now().Add(time.Duration(c.offset.Load())).UTC() }
func (c *clock) set(to time.Time)  { c.offset.Store(int64(time.Until(to))) }
func (c *clock) latest() time.Time { return later(c.now(), c.highest) }

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
