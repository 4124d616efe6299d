package simulation

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"beckon/internal/setup/project"
)

const (
	defaultSeeds = 300
	// One seed in so many is run twice, and its traces compared.
	repeatEvery = 10
	// Of those, one in so many may part: see the package's comment.
	partEvery = 100
	// One seed in so many has a Kafka source. None of those is run twice.
	kafkaEvery = 5
	// One seed in so many has visitors.
	visitorsEvery = 3
)

var (
	seeds    = flag.Int("seeds", defaultSeeds, "how many seeds to simulate")
	from     = flag.Int("from", 1, "the first of them")
	onlySeed = flag.Int("seed", 0, "simulate only this seed, and log its trace")
)

const parted = "two runs of a seed parted"

// wanted is what must each happen in some seed, or the checks prove too little.
var wanted = []string{
	"power cut between steps", "power cut before a write", "power cut before a sync", "power cut after a sync",
	"power cut while opening", "power cut while closing", "failed write", "failed sync", "torn file", "failed read",
	"exit after a failed read", "restart", "reload", "clock forward", "clock back", "start behind the clock",
	"pause of a scene", "pause of a category", "slow lookup", "failed lookup",
	"slow sink", "sink down", "sink took some", "sink took all and failed", "sink got a repeat",
	"slow provider", "provider timed out", "provider transient", "provider permanent", "provider ambiguous",
	"repeat under one key", "failover", "unanswered request kept", "unanswered request lost", "repeated event",
	"repeated notification", "reach of seen", "reach of unpaid", "reach of browsing", "reach of vetted", "reach of commented",
	"run ended by a payment", "run outlived its edition", "reach held by a pause", "deferred by quiet hours", "digest of several",
	"state accepted", "state failed", "state unknown", "state blocked", "state cancelled", "state digested",
	"late order", "late pay", "late comment", "run ended by a late payment",
	"run met by price", "run met by gone", "late run met by an earlier price", "late run met by an earlier gone", "repeated event about a thing",
	"reach of daily", "reach of renewal", "reach of lapsed", "date moved before its moment",
	"reach of left", "visitor's cart reached their user", "run ended by the other side of a link", "run ended on a shared device", "link refused as known",
	"branching: thanks", "branching: nudge", "branching: survey", "branching: exact", "branching: in doubt",
	"reach of gold", "reach of silver", "reach of echoed", "run outranked", "group taken",
	"listing: several items", "listing: an item was ordered",
	"broker cut off", "broker back", "record stamped fast", "run ended by a payment in a backlog",
}

func TestSimulation(t *testing.T) {
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.DiscardHandler))
	t.Setenv("GODEBUG", "tracebacklabels=1")
	defer debug.SetGCPercent(debug.SetGCPercent(800)) // the heap is tiny, and each start fills it
	// Garbage that outlasts one collection would raise each next goal, without end.
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(1 << 30))
	// With two, a goroutine that is woken would race with the one that woke it.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	editions := projects{plain: loadEditions(t, ""), withKafka: loadEditions(t, kafkaSource)}
	if *onlySeed != 0 {
		t.Log("\n" + strings.Join(simulate(t, editions, *onlySeed, true).trace, "\n"))
		return
	}
	happened := map[string]int{}
	for seed := *from; seed < *from+*seeds && !t.Failed(); seed++ {
		for what, times := range simulate(t, editions, seed, seed%repeatEvery == 0).happened {
			happened[what] += times
		}
	}
	for _, what := range slices.Sorted(maps.Keys(happened)) {
		t.Logf("%8d %s", happened[what], what)
	}
	if most := *seeds / repeatEvery / partEvery; happened[parted] > most {
		t.Errorf("%d seeds gave two different traces, and at most %d may", happened[parted], most)
	}
	for _, what := range wanted {
		if happened[what] == 0 && *seeds >= defaultSeeds && !t.Failed() {
			t.Errorf("in %d seeds there was never a case of: %s", *seeds, what)
		}
	}
}

// projects holds the editions for each kind of world.
type projects struct{ plain, withKafka []*project.Project }

// simulate runs a seed, and reports what went wrong in it.
func simulate(t *testing.T, editions projects, seed int, twice bool) *world {
	rerun := fmt.Sprintf("seed %d; see it again with: go test ./test/simulation -seed %[1]d -v", seed)
	run := func() (w *world) {
		// The label names the seed even if one of the node's own goroutines panics or hangs.
		pprof.Do(t.Context(), pprof.Labels("seed", strconv.Itoa(seed)), func(context.Context) {
			synctest.Test(t, func(*testing.T) { w = newWorld(editions, seed); w.play() })
		})
		return w
	}
	w := run()
	if twice && w.broker == nil && len(w.faults) == 0 {
		if again := run(); !slices.Equal(w.trace, again.trace) {
			at := 0
			for at < min(len(w.trace), len(again.trace))-1 && w.trace[at] == again.trace[at] {
				at++
			}
			t.Logf("%s\ntwo runs part at line %d of the trace:\n%s\n%s", rerun, at+1, w.trace[at], again.trace[at])
			w = again
			w.count(parted)
		}
	}
	if len(w.faults) > 0 {
		t.Errorf("%s\n%s", rerun, strings.Join(w.faults[:min(len(w.faults), 10)], "\n"))
	}
	return w
}

// world is all that outlives a process: the disk, the clock, the services around
// the node, and what its clients have been told. The scheduler lets only one
// goroutine at a time touch it.
type world struct {
	dice
	editions    []*project.Project
	broker      *broker // nil unless the node has a Kafka source
	disk        *disk
	hasVisitors bool
	process     *process
	clock       clock
	// healthy ends the faults, so that the node can finish its work.
	healthy bool
	// cutIn counts the steps to a power cut, unless it is 0.
	cutIn int
	// strike is the fault that waits for a commit, if any.
	strike *strike

	history
	sinks []*sink
	calls []*call

	trace, faults []string
	counting      sync.Mutex // reads fail on any goroutine
	happened      map[string]int
}

func newWorld(editions projects, seed int) *world {
	w := &world{dice: newDice(uint64(seed)), editions: editions.plain, disk: newDisk(), happened: map[string]int{}}
	w.hasVisitors = seed%visitorsEvery == 0
	if seed%kafkaEvery == 1 {
		w.editions, w.broker = editions.withKafka, newBroker()
	}
	w.clock.set(time.Date(2026, 3, 2, w.IntN(24), w.IntN(60), 0, 0, time.UTC))
	w.history = newHistory()
	w.sinks = []*sink{newSink("one"), newSink("two")}
	return w
}

func (w *world) log(format string, args ...any) {
	w.trace = append(w.trace, w.clock.now().Format("02 15:04:05.000 ")+fmt.Sprintf(format, args...))
}

func (w *world) count(what string) {
	w.counting.Lock()
	defer w.counting.Unlock()
	w.happened[what]++
}

// note counts something that happened, and puts it in the trace.
func (w *world) note(what string) { w.count(what); w.log("%s", what) }

// fail records a broken promise.
func (w *world) fail(format string, args ...any) {
	w.log("WRONG: "+format, args...)
	w.faults = append(w.faults, fmt.Sprintf(format, args...))
}

type dice struct{ *rand.Rand }

func newDice(seed uint64) dice { return dice{rand.New(rand.NewPCG(seed, 0))} }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

// upTo is a whole number of milliseconds, at least one.
func (d dice) upTo(most time.Duration) time.Duration {
	return time.Duration(1+d.Int64N(most.Milliseconds())) * time.Millisecond
}

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }
