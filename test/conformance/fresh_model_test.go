package conformance

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"beckon/internal/core/pauses"
	"beckon/internal/model/apitypes"
	"beckon/internal/send/provider"
	"beckon/internal/server/node"
	"beckon/internal/tools/cli"
	"beckon/test/kit/testkit"
)

// freshTrial is a random case whose messages wait for their send hours.
type freshTrial struct {
	trial
	settings, rules string
	opens           time.Duration
}

func TestFreshMessagesAgreeWithTheModel(t *testing.T) {
	first, last := cmp.Or(*seed, 1), cmp.Or(*seed, *seeds/4)
	fates := map[string]int{}
	for n := first; n <= last; n++ {
		passed := t.Run(fmt.Sprint(n), func(t *testing.T) {
			c := newFreshTrial(t, n)
			c.tryInEventTime(fates)
			c.tryLive(fates)
		})
		if !passed {
			t.Fatalf("to see it again: go test ./test/conformance -run FreshMessagesAgree -seed %d", n)
		}
	}
	t.Log("messages that waited:", fates)
	for _, driver := range []string{"test", "run"} {
		for _, fate := range []string{sentAsMade, sentRefreshed, outOfDate, metAnUnless} {
			if last-first >= 10 && fates[driver+": "+fate] == 0 {
				t.Errorf("%s: no message that waited was %s", driver, fate)
			}
		}
	}
}

// freshen makes most of the reach steps fresh, and gives many of them an if.
func (d dice) freshen(steps []step) {
	for i := range steps {
		s := &steps[i]
		d.freshen(s.then)
		d.freshen(s.otherwise)
		if s.reach == "" {
			continue
		}
		if s.only == nil && d.oneIn(2) {
			s.only = d.condition()
		}
		s.data["a"] = d.number()
		s.fresh = !d.oneIn(5)
	}
}

// receiptScene reaches for each message that is delivered.
func receiptScene() *scene {
	data := map[string]term[any]{}
	for _, field := range []string{"message", "scene"} {
		data[field] = term[any]{"trigger." + field, func(s scope) any { return s.trigger.fields[field] }}
	}
	return &scene{name: "receipt", on: []string{deliveredType}, steps: []step{{reach: "receipt", data: data}}}
}

func newFreshTrial(t *testing.T, seed uint64) *freshTrial {
	d := dice{rand.New(rand.NewPCG(seed, 2))}
	c := &freshTrial{trial: trial{dice: d, t: t, events: d.events(), dedupe: pick(d, 0, time.Hour)}}
	c.events = c.events[:min(len(c.events), 60)]
	c.opens = pick(d, c.events[len(c.events)/2:]...).at.Round(time.Minute) + pick(d, time.Minute, 2*time.Minute)
	hasThings := d.oneIn(4)
	for _, name := range d.Perm(2 + d.IntN(3)) {
		s := d.scene(fmt.Sprint("scene-", name))
		if d.oneIn(2) {
			s.steps = d.blocks()
		}
		if d.oneIn(2) {
			s.steps = slices.Insert(s.steps, 0, d.step(0))
		}
		if s.on[0] == "*" { // it would hear its own receipts, and never end
			s.on = []string{"view", "order", "pay"}
		}
		if hasThings {
			d.waitOnThings(s)
		}
		d.freshen(s.steps)
		c.scenes = append(c.scenes, s)
	}
	switch d.IntN(5) {
	case 0:
		d.group(c.scenes)
	case 1:
		c.chained = true
		d.chain(c.scenes)
	case 2:
		c.visitors = true
		d.anonymize(c.events, true)
	}
	if !c.chained { // the order of an instant's receipts is open, and a chain could tell it
		c.scenes = append(c.scenes, receiptScene())
	}
	c.settings = fmt.Sprintf(`stream: {dedupe: %s, grace: 0}
lookups: {portrait: {file: levels.csv, key: key}, banned: {file: banned.txt}}
`, spanText(c.dedupe)) + gatewaySettings
	if hasThings {
		c.events = d.withThings(c.events)
		c.settings += "events: {price: {about: item}, gone: {about: item}}\n"
	}
	for _, s := range c.scenes {
		c.rules += s.yaml()
	}
	c.rules += messagesYAML(c.opens)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("\n%s%s%s", c.settings, c.rules, rows(c.events))
		}
	})
	c.project = load(t, c.settings, c.rules, lookupFiles()...)
	return c
}

func messagesYAML(opens time.Duration) (text string) {
	template := "data"
	for _, name := range shownData {
		template += " {{with ." + name + "}}{{.}}{{else}}0{{end}}"
	}
	for _, name := range messageNames {
		text += "---\n" + flow(keys{
			"message": name, "category": "marketing", "channels": "push", "expires": "2d",
			"send_hours": epoch.Add(opens).Format("15:04") + "-23:58", "content": keys{"en": keys{"push": template}},
		}) + "\n"
	}
	return text
}

// tryInEventTime gives the model's messages to beckon test, and compares a replay's reach
// events, which take in the receipts.
func (c *freshTrial) tryInEventTime(fates map[string]int) {
	const start = -time.Minute // an event may be just before the epoch
	plan := &sending{opens: c.opens, receipts: true}
	want := modelWithMessages(c.scenes, c.events, c.dedupe, 23*time.Hour, plan)
	c.compare("replay", c.replay(true), want)

	events, messages := []keys{}, []keys{}
	for _, e := range c.events {
		var written keys
		testkit.Must(c.t, json.Unmarshal([]byte(e.json()), &written))
		written["at"] = spanText(e.at - start)
		delete(written, "time")
		if e.user == "" {
			delete(written, "user")
		}
		events = append(events, written)
	}
	for _, m := range plan.settled {
		written := keys{"message": m.step.reach, "state": "withdrawn"}
		if m.wasSent() {
			written = keys{"message": m.step.reach, "user": m.user, "at": spanText(m.due - start), "content": keys{"body": m.text}}
		}
		messages = append(messages, written)
		if m.made < c.opens {
			fates["test: "+m.fate]++
		}
	}
	test := flow(keys{"test": "the model", "start": epoch.Add(start), "events": events, "messages": messages})
	files := write(c.t, c.settings, c.rules+"---\n"+test+"\n", lookupFiles()...)
	var out strings.Builder
	if cli.Main([]string{"test", "--config", files.Config, "--rules", files.Rules}, cli.Environment{Stdout: &out, Stderr: &out}) != 0 {
		c.t.Fatalf("beckon test disagrees with the model:\n%s", &out)
	}
}

// tryLive compares the messages that waited for their send hours, and in some cases for a pause
// after that. When the later ones go depends on how fast the node is.
func (c *freshTrial) tryLive(fates map[string]int) {
	// The node is settled so long after each minute, which is well clear of any event or wait.
	const lag = 20 * time.Second
	plan := &sending{opens: c.opens + lag, resumes: c.opens + lag}
	if !c.visitors && c.oneIn(2) { // a link puts paused messages to policy again
		plan.resumes += c.span()
		// Amid events, policy leaves the step to the attempt, which the model does not follow.
		c.events = those(c.events, func(e *event) bool { return (e.at - c.opens).Abs() > lag })
	}
	waited := func(made time.Duration) bool { return made < c.opens-lag }
	modelWithMessages(c.scenes, c.events, c.dedupe, plan.resumes, plan)
	surplus := map[string]int{}
	for _, m := range plan.settled {
		if !waited(m.made) {
			continue
		}
		fates["run: "+m.fate]++
		text := apitypes.Cancelled
		if m.wasSent() {
			text = m.user + " " + m.text
		}
		surplus[fmt.Sprint(m.run.scene.name, " ", m.step.reach, " of ", m.made, ": ", text)]--
	}

	r, calls := c.runUntilSent(plan, lag)
	madeAt := map[string]time.Duration{}
	for _, line := range r.lines() {
		reach := parse(c.t, line)
		madeAt[reach.ID] = reach.Time.Sub(epoch)
	}
	records, err := r.Notifications(r.ctx, node.Filter{}, "", 1<<20)
	testkit.Must(c.t, err)
	for _, n := range records {
		made := madeAt[n.ReachID]
		if waited(made) {
			surplus[fmt.Sprint(n.Scene, " ", n.Message, " of ", made, ": ", cmp.Or(calls.of(n.ID), n.State))]++
		}
	}
	for what, n := range surplus {
		if n != 0 {
			c.t.Errorf("run has %+d of %s", n, what)
		}
	}
}

// runUntilSent feeds a node that is disturbed at random, a minute at a time.
func (c *freshTrial) runUntilSent(plan *sending, lag time.Duration) (*rig, *gateway) {
	calls := &gateway{texts: map[string]string{}}
	r := newRig(c.t, c.project)
	r.providers = map[string]provider.Provider{"gateway": calls}
	r.set(-time.Minute)
	r.start()
	paused := plan.resumes > plan.opens
	if paused {
		testkit.Must(c.t, r.Pause(r.ctx, pauses.Pause{Kind: "category", Name: "marketing"}))
	}
	events := c.events
	for minute := time.Duration(0); minute < plan.resumes; minute += time.Minute {
		var batch []string
		for ; len(events) > 0 && events[0].at < minute+lag; events = events[1:] {
			batch = append(batch, events[0].json())
		}
		if len(batch) > 0 {
			r.send(minute-time.Second/2, batch...)
			c.disturb(r, 25)
		}
		if len(batch) > 0 || minute >= c.opens-time.Minute {
			r.at(minute + lag)
		}
	}
	if paused {
		_, err := r.Resume(r.ctx, pauses.ResumeRequest{Kind: "category", Name: "marketing"})
		testkit.Must(c.t, err)
	}
	r.sendAll()
	return r, calls
}

// sendAll waits until each message that is due has been attempted. One that was claimed while
// the node was behind is tried again a second later.
func (r *rig) sendAll() {
	r.t.Helper()
	for range 3 {
		testkit.Must(r.t, errors.Join(r.Settle(r.ctx), r.Dispatcher().Idle(r.ctx), r.Settle(r.ctx)))
		r.wall.Add(int64(time.Second))
	}
}

// The address is never called, since a gateway stands in for it.
const gatewaySettings = `providers: [{name: gateway, channel: push, webhook: {url: "http://gateway.invalid/"}}]` + "\n"

// gateway is a provider that accepts everything.
type gateway struct {
	mu sync.Mutex
	// texts has the user and the text of each call, by notification.
	texts map[string]string
}

func (*gateway) Health(context.Context) error  { return nil }
func (*gateway) Cost(provider.Request) float64 { return 0 }
func (*gateway) Close() error                  { return nil }

func (g *gateway) Send(_ context.Context, request provider.Request) provider.Outcome {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.texts[request.Notification] += request.User + " " + request.Content["body"]
	return provider.Outcome{Kind: provider.Accepted}
}

func (g *gateway) of(notification string) string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.texts[notification]
}

func TestAFreshMessageIsNotJudgedOnHalfOfTheEventsInHand(t *testing.T) {
	const scene = `
scene: s
on: leave
then:
  - {reach: coupon, fresh: true, if: 'last(timeWindow(["cart", "buy"], "1d")).type == "cart"', data: {a: 'total("cart")'}}
`
	calls := &gateway{texts: map[string]string{}}
	r := newRig(t, load(t, gatewaySettings, scene+messagesYAML(time.Hour)))
	r.providers = map[string]provider.Provider{"gateway": calls}
	r.start()
	r.send(0, r.did("ann", "cart", 0), r.did("ann", "leave", 0))
	r.at(time.Minute)
	// These are still held as the node stops, and it takes them once the send hours have begun.
	r.send(time.Minute, r.did("ann", "buy", time.Minute), r.did("ann", "cart", time.Minute))
	r.halt()
	r.set(2 * time.Hour)
	r.start()
	r.sendAll()
	records, err := r.Notifications(r.ctx, node.Filter{}, "", 2)
	testkit.Must(t, err)
	if len(records) != 1 || calls.of(records[0].ID) != "ann data 2 0 0" {
		t.Errorf("the refilled cart's message was not sent: %+v", records)
	}
}
