package counters

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"beckon/functions"
	"beckon/internal/base/diag"
	"beckon/internal/base/value"
	"beckon/internal/core/counts"
	"beckon/internal/core/section"
	"beckon/internal/core/store"
	"beckon/internal/model/config"
	"beckon/internal/model/rulefile"
	"beckon/stream"
	"beckon/test/kit/testkit"
)

const (
	minute = 60_000
	span   = 10 * minute

	threeKinds = `
{counter: views, on: view, by: item, over: 10m}
---
{counter: viewers, on: view, by: item, distinct: user, over: 10m}
---
{counter: spent, on: view, by: item, sum: price, over: 10m}
`
)

// rig is a set over a store in memory.
type rig struct {
	*Set
	t       testing.TB
	db      *store.DB
	plan    *Plan
	options Options
	memory  int64
	sheet   counts.Sheet
	clock   int64
}

func compile(t testing.TB, text string) (*Plan, diag.List) {
	t.Helper()
	folder, problems := rulefile.Parse("counters.yaml", []byte(text))
	library, err := functions.NewLibrary(functions.Settings{
		Events:  map[string]config.Event{"view": {}, "pay": {Fields: map[string]string{"card": "string", "amount": "float"}}},
		Lookups: map[string]config.Lookup{"hotels": {File: "hotels.csv"}},
	}, nil)
	testkit.Must(t, err)
	var logs []Log
	for _, c := range Compile(folder.Counters, library, &problems) {
		logs = append(logs, Log{Counter: c, Kept: c.Span, Names: []string{c.Name}})
	}
	return NewPlan(logs, library, stream.NewSchema(nil, config.Decoding{})), problems
}

func newRig(t testing.TB, text string, options Options) *rig {
	t.Helper()
	db, err := store.OpenMemory()
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, db.Close()) })
	plan, problems := compile(t, text)
	testkit.Must(t, problems.Err())
	options.Store = db
	r := &rig{t: t, db: db, plan: plan, options: options, memory: 64 << 20}
	r.reopen()
	return r
}

// reopen forgets all that has not been committed.
func (r *rig) reopen() {
	var err error
	r.Set, err = Open(r.options)
	testkit.Must(r.t, err)
	r.Install(r.plan)
	r.Resize(r.memory)
}

func (r *rig) commit() {
	r.t.Helper()
	var batch store.Batch
	testkit.Must(r.t, r.Flush(&batch))
	testkit.Must(r.t, r.db.Commit(&batch))
}

// view is an event. Its price is in cents.
type view struct {
	user, anonymous, id, item string
	cents                     int
	time, taken               int64
}

func (v view) event() stream.Event {
	fields := value.AppendScalarField(nil, "item", value.Of(v.item))
	fields = value.AppendScalarField(fields, "price", value.OfFloat(float64(v.cents)/100))
	return stream.Event{Type: "view", User: v.user, Anonymous: v.anonymous, ID: v.id, Time: v.time, Fields: value.Fields(fields)}
}

// step takes events, and moves the clock.
func (r *rig) step(clock int64, views ...view) {
	r.t.Helper()
	lists := make([][]byte, 4)
	for _, v := range views {
		in := section.Input{Event: v.event(), Placement: stream.Placement{Release: max(v.taken, v.time)}}
		list := &lists[stream.KeyGroup(v.user, len(lists))]
		*list = in.Append(*list)
	}
	r.Settle(r.clock, r.clock, clock)
	testkit.Must(r.t, r.Take(lists, &r.sheet))
	r.clock = clock
}

func (r *rig) read(name, key string, at int64) section.Reading {
	r.t.Helper()
	place := slices.IndexFunc(r.plan.logs, func(log Log) bool { return log.Name == name })
	reading, err := r.Read(section.Question{Log: r.plan.logs[place].Log, Key: key, Span: r.plan.logs[place].Span, At: at})
	testkit.Must(r.t, err)
	return reading
}

func (r *rig) want(name, key string, at int64, want float64, lack section.Lack) {
	r.t.Helper()
	if got := r.read(name, key, at); got.Value.Float() != want || got.Lack != lack {
		r.t.Fatalf("%s(%s) at %d is %v with lack %d, want %v with %d", name, key, at, got.Value.Any(), got.Lack, want, lack)
	}
}

// rows returns the keys and records of all that is stored.
func (r *rig) rows() (rows []string) {
	testkit.Must(r.t, r.db.Scan(nil, nil, func(key, record []byte) bool {
		rows = append(rows, string(key)+string(record))
		return true
	}))
	return rows
}

// wantAsNaive compares the three kinds with a pass over all events that are no repeats.
func (r *rig) wantAsNaive(counted []view, item string, at int64) {
	r.t.Helper()
	views, cents, users := 0, 0, map[string]bool{}
	for _, v := range counted {
		if v.item == item && v.taken <= at && v.time > at-span {
			views++
			cents += v.cents
			users[v.user] = true
		}
	}
	r.want("views", item, at, float64(views), section.NoLack)
	r.want("viewers", item, at, float64(len(users)), section.NoLack)
	r.want("spent", item, at, float64(cents)/100, section.NoLack)
}

// Keys are quiet or busy, events late or repeated, the cache ample or starved, and the power is cut.
func TestReadsAgreeWithAPassOverAllEvents(t *testing.T) {
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 0))
		grace := int64(random.IntN(2)) * 30 * minute
		r := newRig(t, threeKinds, Options{Dedupe: 2 * minute, Grace: grace, Workers: 2})
		r.memory = []int64{1, 64 << 20}[random.IntN(2)]
		r.reopen()
		items := []string{"busy", "busy", "busy", "busy", "busy", "quiet", strings.Repeat("long", 40), "rare"}
		var counted []view
		durable, durableClock := 0, int64(0)
		for range 60 {
			began, at := r.clock, r.clock
			var views []view
			for range []int{0, 3, 40, 500}[random.IntN(4)] {
				at += int64(random.IntN(3)) * 500
				v := view{user: fmt.Sprint("u", random.IntN(90)), item: items[random.IntN(len(items))], cents: random.IntN(9000) - 2000, time: at, taken: at}
				if random.IntN(2) == 0 {
					v.id = fmt.Sprint("e", len(counted))
				}
				if random.IntN(10) == 0 {
					v.time -= int64(random.IntN(12)) * minute
				}
				views = append(views, v)
				counted = append(counted, v)
				again := counted[max(len(counted)-1-random.IntN(300), 0)]
				if again.id != "" && random.IntN(5) == 0 {
					again.taken = at
					views = append(views, again)
				}
			}
			r.step(at+int64(random.IntN(3))*int64(random.IntN(9))*minute, views...)
			for range 6 {
				earliest := max(began-grace, r.horizon.Load())
				r.wantAsNaive(counted, items[random.IntN(len(items))], earliest+random.Int64N(r.clock-earliest+1)/500*500)
			}
			switch random.IntN(8) {
			case 0:
				r.reopen()
				counted = counted[:durable]
				r.clock = durableClock
			case 1, 2, 3, 4:
				r.commit()
				durable, durableClock = len(counted), r.clock
			}
		}
	}
}

func TestAnIDCountsAgainAfterDedupeUnlessItHasTheSameTime(t *testing.T) {
	r := newRig(t, threeKinds, Options{Dedupe: 2 * minute})
	first := view{user: "ann", id: "e1", item: "7", time: minute}
	soon, later, reread, other := first, first, first, first
	soon.time += minute
	reread.taken = 4 * minute
	later.time = 5 * minute
	other.user = "bob"
	r.step(5*minute, first, other, soon, reread, later)
	r.want("views", "7", 4*minute, 2, section.NoLack)
	r.want("views", "7", 5*minute, 3, section.NoLack)
}

func TestARepeatIsKnownByEitherOfItsIDs(t *testing.T) {
	guest := view{user: "phone", anonymous: "phone"}
	annOnPhone := view{user: "ann", anonymous: "phone"}
	for name, c := range map[string]struct {
		first, second view
		want          int
	}{
		"after signing in":     {guest, annOnPhone, 1},
		"after signing out":    {annOnPhone, guest, 1},
		"with the device":      {view{user: "ann"}, annOnPhone, 1},
		"from another device":  {annOnPhone, view{user: "ann", anonymous: "laptop"}, 1},
		"with no id in common": {guest, view{user: "ann"}, 2},
		"another user's":       {annOnPhone, view{user: "bob", anonymous: "phone"}, 2},
		"another visitor's":    {annOnPhone, view{user: "laptop", anonymous: "laptop"}, 2},
	} {
		for _, others := range []int{0, 2 * mostScanned} {
			t.Run(fmt.Sprint(name, " among ", others), func(t *testing.T) {
				r := newRig(t, threeKinds, Options{Dedupe: 2 * minute})
				views := slices.Repeat([]view{{user: "other", item: "7", time: 1}}, others)
				for i, v := range []view{c.first, c.second} {
					views = append(views, view{user: v.user, anonymous: v.anonymous, id: "e1", item: "7", time: int64(2 + i)})
				}
				r.step(minute, views...)
				r.commit()
				r.reopen()
				r.want("views", "7", minute, float64(others+c.want), section.NoLack)
			})
		}
	}
}

func TestABusyKeyKeepsOneTallyOfBoundedSizeWhileItIsRead(t *testing.T) {
	r := newRig(t, threeKinds, Options{Dedupe: 2 * minute})
	var counted []view
	step := func() {
		var views []view
		for i := range 600 {
			at := r.clock + int64(i+1)*1000
			views = append(views, view{user: fmt.Sprint("u", i%70), id: fmt.Sprint("e", at), item: "7", cents: i, time: at, taken: at})
		}
		if len(counted) > 0 {
			again := counted[len(counted)-100]
			again.taken = r.clock + 3*minute
			counted = append(counted, views...)
			views = append(views, again)
		} else {
			counted = views
		}
		r.step(r.clock+span, views...)
	}
	tallies := func() (all []*tally) {
		for _, name := range slices.Sorted(maps.Keys(r.shards[KeyGroup("7")].tallies)) {
			all = append(all, r.shards[KeyGroup("7")].tallies[name]...)
		}
		return all
	}
	var first []*tally
	for range 20 {
		step()
		for _, back := range []int64{span - 1, 0, span / 2} {
			r.wantAsNaive(counted, "7", r.clock-back)
		}
		if first == nil {
			first = tallies()
		}
	}
	if len(first) != 3 || !slices.Equal(tallies(), first) || len(first[0].changes) > 4*600 || len(first[0].originals.byMark) > 4*600 {
		t.Fatalf("the tallies were %v and are %v", first, tallies())
	}
	for range 4 {
		step()
	}
	if bytes := r.tallyBytes.Load(); bytes != 0 {
		t.Errorf("tallies that are not read take %d bytes", bytes)
	}
}

func TestAKeyIsExactUpToItsBoundAndSaysSoPastIt(t *testing.T) {
	r := newRig(t, "{counter: viewers, on: view, by: item, distinct: user, over: 10m}", Options{Dedupe: minute})
	crowd := func(count int) {
		views := make([]view, count)
		for i := range views {
			at := r.clock + int64(i) + 1
			views[i] = view{user: fmt.Sprint("u", at), item: "7", time: at}
		}
		r.step(r.clock+int64(count), views...)
		r.commit()
	}
	crowd(maxEntries)
	crowd(1)
	r.reopen()
	r.want("viewers", "7", r.clock, maxEntries+1, section.NoLack)
	crowd(1000)
	crowd(1)
	past := r.read("viewers", "7", r.clock)
	if past.Lack != section.PastBound || past.Value.Int() < maxEntries || past.Value.Int() > maxEntries+1002 {
		t.Fatalf("past the bound it is %+v", past)
	}
	r.want("viewers", "7", past.Until, float64(r.clock-(past.Until-span)), section.NoLack)
	if met := *r.sheet.Counter(counts.Key{Family: counts.Limits, Subject: "events_per_counter_key"}); met != past.Until-span {
		t.Errorf("%d dropped events were counted, of %d", met, past.Until-span)
	}
}

func TestTheLimitOnCounters(t *testing.T) {
	for count, refused := range map[int]bool{maxCounters: false, maxCounters + 1: true, 4 * maxCounters: true} {
		var text strings.Builder
		for i := range count {
			fmt.Fprintf(&text, "---\n{counter: c%d, on: view, by: item, over: 1h}\n", i)
		}
		if _, problems := compile(t, text.String()); (problems.Err() != nil) != refused {
			t.Errorf("%d counters: %v", count, problems.Err())
		}
	}
}

func TestTheLimitOnAnAmount(t *testing.T) {
	for number, want := range map[float64]bool{maxAmount: true, -maxAmount: true, maxAmount + 1: false, -maxAmount - 1: false, 1e300: false} {
		if _, got := amountOf(value.OfFloat(number)); got != want {
			t.Errorf("%v: taken is %t", number, got)
		}
	}
}

func TestTheLimitOnTallies(t *testing.T) {
	const keys, each = 6, 100_000 // of which five fit
	r := newRig(t, "{counter: views, on: view, by: item, over: 10m}", Options{})
	var past []stream.Event
	for key := range keys {
		past = append(past, slices.Repeat([]stream.Event{view{user: "ann", item: fmt.Sprint(key), time: 1}.event()}, each)...)
	}
	testkit.Must(t, r.Backfill(past))
	for i := range keys + 1 {
		r.want("views", fmt.Sprint(i%keys), int64(1+i), each, section.NoLack)
		if bytes := r.tallyBytes.Load(); bytes == 0 || bytes > leastTallyBytes {
			t.Fatalf("the tallies take %d bytes", bytes)
		}
	}
}

func TestSumsDoNotDrift(t *testing.T) {
	for want, numbers := range map[float64][]float64{
		50: {16.49, 17.75, 15.76}, 0.3: {0.1, 0.2}, -0.01: {1234567.89, -1234567.9}, 9e12 + 0.5: {9e12, 0.5}, 0.000000000003: {1e-12, 2e-12},
	} {
		third, _ := amountOf(value.OfFloat(1.0 / 3))
		total := third
		for _, number := range numbers {
			next, _ := amountOf(value.OfFloat(number))
			total = total.plus(next)
		}
		if got := total.minus(third).scalar().Float(); got != want {
			t.Errorf("%v come to %v, want %v", numbers, got, want)
		}
	}
}

func TestAnUnreadableEventLeavesItsKeyIncompleteForASpan(t *testing.T) {
	r := newRig(t, "{counter: spent, on: view, by: user, sum: item, over: 10m}\n---\n{counter: dear, on: view, where: event.item > 5, by: user, over: 10m}", Options{})
	r.step(minute, view{user: "ann", item: "text", time: minute})
	for _, log := range r.plan.logs {
		r.want(log.Name, "ann", minute-1, 0, section.NoLack)
		r.want(log.Name, "ann", minute+span-1, 0, section.Unreadable)
		r.want(log.Name, "ann", minute+span, 0, section.NoLack)
		if !strings.Contains(r.LastFault(log.Log), "item") {
			t.Errorf("the fault of %s is %q", log.Name, r.LastFault(log.Log))
		}
	}
}

func TestATimeThatIsNoLongerKeptIsNotAnswered(t *testing.T) {
	r := newRig(t, threeKinds, Options{Grace: 5 * minute})
	r.step(minute, view{user: "ann", item: "7", time: minute})
	r.step(60 * minute)
	r.step(61 * minute)
	r.commit()
	r.reopen()
	r.want("views", "7", 2*minute, 0, section.Forgotten)
	r.want("views", "7", 55*minute, 0, section.NoLack)
}

func TestEventsCountAfterTheClockIsSetBack(t *testing.T) {
	r := newRig(t, threeKinds, Options{Grace: minute})
	r.step(1000*minute, view{user: "ann", item: "7", time: 1000 * minute})
	r.step(1000 * minute)
	r.clock = minute
	r.step(2*minute, view{user: "bob", item: "7", time: 2 * minute})
	r.want("views", "7", 2*minute, 1, section.NoLack)
}

func manyViews(count int) (views []view) {
	for i := range count {
		item := "busy"
		if i%2 == 0 {
			item = fmt.Sprint(i)
		}
		views = append(views, view{user: fmt.Sprint("u", i%50), item: item, cents: i, time: int64(i), taken: int64(i)})
	}
	return views
}

func TestSilentKeysAndDroppedLogsLeaveTheStore(t *testing.T) {
	for name, leave := range map[string]func(*rig){
		"time passes": func(r *rig) {
			r.step(60 * minute)
			r.step(61 * minute)
		},
		"the counters are removed": func(r *rig) { r.Install(nil) },
		"they are removed during a restart": func(r *rig) {
			r.plan = nil
			r.reopen()
		},
	} {
		r := newRig(t, threeKinds, Options{Grace: minute})
		views := manyViews(6000)
		r.step(3000, views[:3000]...)
		r.commit()
		r.step(6000, views[3000:]...)
		r.commit()
		leave(r)
		for commits := 0; r.ChangedBytes() > 0; commits++ {
			if commits == 20 {
				t.Fatalf("%s: the sweep does not end", name)
			}
			r.commit()
		}
		want := 0
		if r.InUse() {
			want = 1 // the horizon
		}
		if left := len(r.rows()); left != want {
			t.Errorf("%s: %d rows are left", name, left)
		}
	}
}

func TestABackfillAddsOnlyWhatIsMissing(t *testing.T) {
	r := newRig(t, threeKinds, Options{Grace: span})
	views := manyViews(1000)
	views = append(views, views[701], views[301]) // twins, of which one each was taken live
	slices.SortStableFunc(views, func(a, b view) int { return cmp.Compare(a.time, b.time) })
	r.step(1000, manyViews(1000)[600:]...)
	r.read("views", "busy", 1000)
	var past []stream.Event
	for _, v := range views {
		past = append(past, v.event())
	}
	for range 2 {
		testkit.Must(t, r.Backfill(past))
		r.wantAsNaive(views, "busy", 1000)
		r.commit()
		r.reopen()
		r.wantAsNaive(views, "busy", 500)
		r.wantAsNaive(views, "2", span)
	}
}

func TestABackfillKnowsAnEventWithoutItsIDAndMilliseconds(t *testing.T) {
	r := newRig(t, threeKinds, Options{Dedupe: minute})
	r.step(minute, view{user: "ann", id: "e1", item: "7", time: 5432})
	exported := view{user: "ann", item: "7", time: 5000}.event()
	testkit.Must(t, r.Backfill([]stream.Event{exported}))
	r.want("views", "7", minute, 1, section.NoLack)
	testkit.Must(t, r.Backfill([]stream.Event{exported, exported}))
	r.want("views", "7", minute, 2, section.NoLack)
}

func TestErasureLeavesNoTraceOfAnID(t *testing.T) {
	r := newRig(t, threeKinds+"---\n{counter: seen, on: view, by: user, distinct: item, over: 10m}", Options{})
	views := manyViews(1000)
	for i := range views {
		views[i].user = strings.Replace(views[i].user, "u13", "the erased one", 1)
	}
	r.step(1000, views...)
	r.commit()
	r.want("viewers", "busy", 1000, 25, section.NoLack)
	r.PrepareErasure()
	r.commit()
	found, err := r.FindIDs([]string{"the erased one"})
	testkit.Must(t, err)
	testkit.Must(t, r.Erase(found))
	r.want("viewers", "busy", 1000, 24, section.NoLack)
	r.commit()
	r.reopen()
	r.want("viewers", "busy", 1000, 24, section.NoLack)
	r.want("views", "busy", 1000, 500, section.NoLack)
	r.want("seen", "the erased one", 1000, 0, section.NoLack)
	r.want("seen", "u11", 1000, 1, section.NoLack)
	again, err := r.FindIDs([]string{"the erased one"})
	testkit.Must(t, err)
	if len(slices.Concat(again.keys[:]...)) > 0 || strings.Contains(strings.Join(r.rows(), ""), "the erased one") {
		t.Error("the id is still stored")
	}
}

func TestPartitionsTakeOnlyTheKeysThatTheRouterSendsThem(t *testing.T) {
	const even = 0x5555555555555555
	r := newRig(t, threeKinds, Options{Owns: even})
	router := NewRouter(r.plan.Routes(), r.plan.library, config.Decoding{})
	views := manyViews(100)
	r.step(100, views...)
	var routed int64
	for _, v := range views {
		if router.KeyGroups(new(v.event()))&even != 0 {
			routed++
		}
	}
	if taken := *r.sheet.Counter(counts.Key{Family: counts.Counters, Subject: "views", Detail: Counted}); taken != routed || taken == 0 || taken == 100 {
		t.Errorf("%d events were taken, and %d routed", taken, routed)
	}
}

func TestMistakesAreExplained(t *testing.T) {
	for text, want := range map[string]string{
		"counter: hot-items, on: view, by: item, over: 1h":                                    "use letters, digits and _",
		"counter: count, on: view, by: item, over: 1h":                                        "already means something",
		"counter: hotels, on: view, by: item, over: 1h":                                       "already means something",
		"counter: not, on: view, by: item, over: 1h":                                          "already means something",
		"counter: c, on: view, over: 1h":                                                      "by",
		"counter: c, on: view, by: item":                                                      "over",
		"counter: c, on: view, by: item, over: 0s":                                            "over",
		"counter: c, on: view, by: event.item, over: 1h":                                      "write item",
		"counter: c, on: view, by: item, distinct: item, over: 1h":                            "never be more than 1",
		"counter: c, on: view, by: item, distinct: user, sum: price, over: 1h":                "both distinct and sum",
		"counter: c, on: veiw, by: item, over: 1h":                                            `did you mean "view"`,
		"counter: c, on: beckon.opened, by: item, over: 1h":                                   "that Beckon makes",
		"counter: c, on: pay, by: crad, over: 1h":                                             `declares no field "crad"`,
		"counter: c, on: pay, by: user, sum: card, over: 1h":                                  "sum adds up numbers",
		"counter: c, on: pay, by: card, over: 1h, where: event.amount":                        "must be true or false",
		"counter: c, on: view, by: item, over: 1h, where: profile.vip":                        "test profile in the scene",
		"counter: c, on: view, by: item, over: 1h, where: trigger.vip":                        "test trigger in the scene",
		"counter: c, on: view, by: item, over: 1h, where: 'now() > event.time'":               "test now() in the scene",
		"counter: c, on: view, by: item, over: 1h, where: 'hotels(event.item)'":               "test hotels(…) in the scene",
		"counter: c, on: view, by: item, over: 1h, where: 'c(event.item) > 1'":                "test c(…) in the scene",
		"counter: c, on: view, by: item, over: 1h, where: 'total(\"view\") > 1'":              "test total(…) in the scene",
		"counter: c, on: view, by: a, over: 1h}\n---\n{counter: c, on: view, by: b, over: 1h": "already defined",
	} {
		if _, problems := compile(t, "{"+text+"}"); problems.Err() == nil || !strings.Contains(problems.Error(), want) {
			t.Errorf("%s: got %q, want %q", text, problems.Error(), want)
		}
	}
}
