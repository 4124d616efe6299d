package conformance

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"beckon/internal/core/counts"
	"beckon/internal/core/engine"
	"beckon/internal/core/store"
	"beckon/internal/setup/project"
	"beckon/internal/tools/replay"
	"beckon/test/kit/testkit"
)

var (
	seeds = flag.Uint64("seeds", 60, "how many random cases to compare with the model")
	seed  = flag.Uint64("seed", 0, "the one random case to run")
)

// longestRun is more than any generated run can take.
const longestRun = 4 * time.Hour

// trial is one random case.
type trial struct {
	dice
	t               *testing.T
	scenes          []*scene
	events          []*event
	reorder, dedupe time.Duration
	project         *project.Project
	// visitors says that events have anonymous ids, and tied that two may then share a time.
	visitors, tied bool
	// chained says that scenes hear reach events.
	chained bool
	// gate is locked to keep the lookup service from answering.
	gate   sync.RWMutex
	closed bool
}

func TestReplayAndRunAgreeWithTheModel(t *testing.T) {
	first, last := cmp.Or(*seed, 1), cmp.Or(*seed, *seeds)
	reached := 0
	for n := first; n <= last; n++ {
		if !t.Run(fmt.Sprint(n), func(t *testing.T) { reached += newTrial(t, n).run() }) {
			t.Fatalf("to see it again: go test ./test/conformance -run Model -seed %d", n)
		}
	}
	t.Logf("%d reach events in %d cases", reached, last-first+1)
	if last-first >= 10 && reached < int(last-first)*10 {
		t.Errorf("the cases reach too few users to show anything")
	}
}

func newTrial(t *testing.T, seed uint64) *trial {
	d := dice{rand.New(rand.NewPCG(seed, 0))}
	c := &trial{
		dice: d, t: t, events: d.events(),
		reorder: pick(d, 0, time.Second, 3*time.Minute, time.Hour), dedupe: pick(d, 0, 2*time.Minute, 10*time.Minute, time.Hour),
	}
	var scenes string
	hasThings := d.oneIn(3)
	for _, name := range d.Perm(1 + d.IntN(4)) {
		s := d.scene(fmt.Sprint("scene-", name))
		if d.oneIn(2) {
			s.steps = d.blocks()
		}
		if hasThings {
			d.waitOnThings(s)
		}
		c.scenes = append(c.scenes, s)
	}
	if d.oneIn(3) {
		d.group(c.scenes)
	}
	c.chained = d.oneIn(3)
	if c.chained {
		d.chain(c.scenes)
	}
	for _, s := range c.scenes {
		scenes += s.yaml()
	}
	if !c.chained && d.oneIn(2) {
		c.visitors, c.tied = true, d.oneIn(2)
		d.anonymize(c.events, c.tied)
	}
	portrait := "{file: levels.csv, key: key}"
	if d.oneIn(3) {
		portrait = fmt.Sprintf(`{http: "%s/{key}", timeout: 30s, cache: %s}`, c.serve(), pick(d, "0s", "0s", "1m"))
	}
	settings := fmt.Sprintf("stream: {reorder: %s, dedupe: %s}\nlookups: {portrait: %s, banned: {file: banned.txt}}\n",
		spanText(c.reorder), spanText(c.dedupe), portrait)
	if hasThings {
		c.events = d.withThings(c.events)
		settings += "events: {price: {about: item}, gone: {about: item}}\n"
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("\n%s%s%s", settings, scenes, rows(c.events))
		}
	})
	c.project = load(t, settings, scenes, lookupFiles()...)
	return c
}

// lookupFiles gives names and texts.
func lookupFiles() []string {
	table := "key,level\n"
	for key, level := range levels {
		table += fmt.Sprintf("%s,%d\n", key, level)
	}
	return []string{"levels.csv", table, "banned.txt", strings.Join(banned, "\n")}
}

func (c *trial) serve() (url string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c.gate.RLock()
		defer c.gate.RUnlock()
		if level, found := levels[path.Base(r.URL.Path)]; found {
			_, _ = fmt.Fprintf(w, `{"level":%d}`, level) // the caller may have been stopped
		} else {
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	c.t.Cleanup(func() { c.stall(false); server.Close() })
	return server.URL
}

func (c *trial) stall(closed bool) {
	if closed && !c.closed {
		c.gate.Lock()
	} else if c.closed && !closed {
		c.gate.Unlock()
	}
	c.closed = closed
}

func rows(events []*event) (text string) {
	for _, e := range events {
		text += e.json() + "\n"
	}
	return text
}

// run returns how many reach events were compared.
func (c *trial) run() int {
	end, drain := c.events[len(c.events)-1].at, !c.oneIn(3)
	if drain {
		end += time.Duration(len(c.scenes)) * longestRun // each may start the next
	}
	if !drain || c.chained {
		// Replay has no grace. It shows if the log ends at the instant that a wait is due, or
		// if events overtake a reach event that scenes hear.
		c.project.Settings.Stream.Grace = new(time.Duration)
	}
	want := model(c.scenes, c.events, c.dedupe, end)
	replayed := c.replay(drain)
	c.compare("replay", replayed, want)
	lived := c.live(end)
	c.compare("run", lived, want)
	if !slices.Equal(replayed, lived) {
		c.t.Fatalf("ids differ:\nreplay: %s\nrun: %s", replayed, lived)
	}
	return len(want)
}

func (c *trial) compare(driver string, lines []string, want []outcome) {
	surplus, ids := map[outcome]int{}, map[string]bool{}
	for _, line := range lines {
		r := parse(c.t, line)
		if ids[r.ID] {
			c.t.Errorf("%s: two reach events have the id %s", driver, r.ID)
		}
		ids[r.ID] = true
		if r.Trigger.Type == reachedType || r.Trigger.Type == deliveredType {
			r.Trigger.ID = "" // the model has no ids for these
		}
		trigger := fmt.Sprint(r.Trigger.Type, " ", r.Trigger.ID, " ", r.Trigger.Time.Sub(epoch))
		surplus[outcome{r.User, r.Scene, r.Key, r.Reach, r.Time.Sub(epoch), trigger, fmt.Sprint(r.Data)}]++
	}
	for _, o := range want {
		surplus[o]--
	}
	for o, n := range surplus {
		if n != 0 {
			c.t.Errorf("%s has %+d of %+v", driver, n, o)
		}
	}
	if c.t.Failed() {
		c.t.FailNow()
	}
}

// reconfigure changes all that must make no difference.
func (c *trial) reconfigure() (workers int) {
	c.project = new(*c.project) // a running node still reads the one before
	c.project.Settings.Memory = pick[int64](c.dice, 1, 1, 128<<10, 64<<20)
	return pick(c.dice, 1, 2, 3, 7)
}

// arrange sorts the events by a time that is drawn once for each user's ties.
func (c *trial) arrange(draw func(at time.Duration) time.Duration) (events []*event, when func(*event) time.Duration) {
	type tie struct {
		user string
		at   time.Duration
	}
	tieOf := func(e *event) tie {
		if c.visitors { // any two may come to be one user's
			return tie{at: e.at}
		}
		return tie{e.user, e.at}
	}
	drawn := map[tie]time.Duration{}
	for _, e := range c.events {
		drawn[tieOf(e)] = draw(e.at)
	}
	events, when = slices.Clone(c.events), func(e *event) time.Duration { return drawn[tieOf(e)] }
	slices.SortStableFunc(events, func(a, b *event) int { return cmp.Compare(when(a), when(b)) })
	return events, when
}

func (c *trial) replay(drain bool) []string {
	shuffled, _ := c.arrange(func(time.Duration) time.Duration { return time.Duration(c.Int64()) })
	var out strings.Builder
	summary, err := replay.Run(c.t.Context(), replay.Options{
		Workers: c.reconfigure(), Project: c.project, Drain: drain, Strict: true, Stdout: &out,
		Input: replay.Input{Files: []string{"-"}, Stdin: strings.NewReader(rows(shuffled))},
	})
	testkit.Must(c.t, err)
	for _, s := range summary.Scenes {
		if s.LastError != "" {
			c.t.Errorf("%s failed: %s", s.Name, s.LastError)
		}
	}
	return slices.Sorted(strings.FieldsFuncSeq(out.String(), func(r rune) bool { return r == '\n' }))
}

func (c *trial) live(end time.Duration) []string {
	events, arrival := c.arrange(func(at time.Duration) time.Duration {
		// Ties between the two sides of a link are exact only if neither has had events out of order.
		if c.tied || c.oneIn(2) {
			return at.Truncate(max(c.reorder, 1)) // with many others
		}
		return at + pick(c.dice, -c.reorder, 0, c.reorder, time.Duration(c.Int64N(int64(c.reorder)+1)).Truncate(time.Millisecond))
	})
	r := c.feed(events, arrival, pick(c.dice, 1, 4, 1000), end)
	lines := r.lines()
	r.wantCount(counts.Events, "", counts.Late, 0)

	// Only totals are kept for ever.
	r.at(end + 3*24*time.Hour)
	if c.visitors {
		r.at(end + 500*24*time.Hour)
	}
	r.wantCount(counts.Runs, "", "", 0)
	users := r.count(counts.Users, "", "")
	if stored := r.records(store.Users, 0, engine.KeyGroups-1); int64(stored) != users {
		c.t.Errorf("%d users are stored, and %d counted", stored, users)
	}
	if left := r.records(store.Timers, 0, engine.KeyGroups-1); left != 0 {
		c.t.Errorf("%d timers are left", left)
	}
	if left := r.records(store.Waiters, store.Node, store.Node); left != 0 {
		c.t.Errorf("%d waiters are left", left)
	}
	return lines
}

// feed sends events to a node that is disturbed at random, and moves its clock
// past end.
func (c *trial) feed(events []*event, arrival func(*event) time.Duration, batchSize int, end time.Duration) *rig {
	r := newRig(c.t, c.project)
	r.workers = c.reconfigure()
	r.set(arrival(events[0]))
	r.start()
	for calm := pick(c.dice, 25, 60); len(events) > 0; {
		wall := arrival(events[0])
		r.set(wall)
		c.disturb(r, calm)
		var batch []string
		for ; len(events) > 0 && len(batch) < batchSize && arrival(events[0]) == wall; events = events[1:] {
			batch = append(batch, events[0].json())
		}
		r.send(wall, batch...)
		c.disturb(r, calm)
	}
	r.set(end + c.reorder + time.Millisecond)
	c.disturb(r, 8)
	c.stall(false)
	return r
}

func (c *trial) disturb(r *rig, calm int) {
	switch c.IntN(calm) {
	case 0:
		r.halt()
	case 1:
		r.cutPower()
	case 2, 3:
		c.stall(true)
		return
	case 4, 5:
		c.stall(false)
		testkit.Must(c.t, r.Settle(r.ctx))
		return
	default:
		return
	}
	r.workers = c.reconfigure()
	r.start()
}
