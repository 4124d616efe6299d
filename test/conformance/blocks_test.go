package conformance

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"beckon/internal/core/counts"
	"beckon/internal/model/funnel"
	"beckon/test/kit/kafkatest"
	"beckon/test/kit/testkit"
)

const onboarding = `
scene: s
on: signup
cooldown: 30d
then:
  - expect: {all: [verify, search]}
    within: 1h
    then: [{reach: well-done, data: {by: event.type}}]
    else:
      - repeat: 2
        then:
          - {reach: nudge, data: {n: turn, after: event.type}}
          - {wait: 1h, unless: search}
      - {stop: true, if: trigger.trial}
  - reach: survey
`

func nudged(user string, turn int) string {
	return fmt.Sprintf(`%s nudge %v {"after":"signup","n":%d}`, user, time.Duration(turn)*hour, turn)
}

// outline is a scene's flow, a line each.
func (r *rig) outline() (text string) {
	testkit.Must(r.t, r.Settle(r.ctx))
	for _, line := range r.Scenes()[0].FlowLines() {
		text += fmt.Sprintf("\n%s%d %s", strings.Repeat("  ", line.Depth), line.Count, line.Label)
	}
	return text
}

func TestARunKeepsItsPlaceAndTheFlowCountsEachPath(t *testing.T) {
	r := started(t, "", onboarding)
	for _, user := range []string{"ann", "bob", "cat"} {
		r.send(0, r.did(user, "signup", 0))
	}
	r.send(0, r.did("dan", "signup", 0, `"trial":true`))
	r.send(minute, r.did("ann", "search", minute), r.did("bob", "verify", minute))
	r.at(2 * minute)
	r.cutPower()
	r.start()
	r.wantStory("bob", "expect verify and search within 1h (missing search)")
	r.send(5*minute, r.did("ann", "verify", 5*minute))
	r.send(90*minute, r.did("cat", "search", 90*minute))

	// An edit of anything but the steps leaves the flow's counts in force.
	r.set(91 * minute)
	testkit.Must(t, r.edit(onboarding+"rollout: 50%"))
	r.at(150 * minute)
	r.restart()
	const flow = `
4 expect verify and search within 1h
  1 then
    1 reach well-done
  3 else
    3 repeat 2
      5 reach nudge
      5 wait 1h
        1 cancelled by unless
        2 still waiting
    0 stop
1 reach survey`
	if got := r.outline(); got != flow {
		t.Errorf("the flow is%s\nwant%s", got, flow)
	}
	why, err := r.Why(r.ctx, "bob")
	testkit.Must(t, err)
	run := why.Runs[0]
	if run.Step != 1 || run.Place != "1.else.1.then.2, turn 2" || len(run.Branches) != 1 || !strings.HasSuffix(run.Branches[0].Reason, "not all came") {
		t.Errorf("why shows %+v", run)
	}

	testkit.Must(t, r.edit(`{scene: s, on: signup, then: [{if: event.trial, then: [{reach: other}]}]}`))
	r.restart()
	r.at(4 * hour)
	r.want(`ann well-done 5m0s {"by":"verify"}`, "ann survey 5m0s", nudged("bob", 1), nudged("bob", 2), "bob survey 3h0m0s",
		nudged("cat", 1), nudged("dan", 1), nudged("dan", 2))
	r.wantStory("dan", "stopped at step 1.else.2")
	r.wantCount(counts.Scene, "s", funnel.Finished.Name(), 3)
	if got := r.outline(); got != "\n0 if event.trial\n  0 then\n    0 reach other\n  0 else" {
		t.Errorf("runs of the old steps are in the flow of the new:%s", got)
	}
}

// Receivers drop repeats by the id, so it must tell paths and turns apart, and outlast edits elsewhere.
func TestReachIDsGoByPathAndTurn(t *testing.T) {
	ids := func(steps string) (ids []string) {
		r := started(t, "", "{scene: s, on: view, then: "+steps+"}")
		r.send(0, r.did("ann", "view", 0))
		r.at(minute)
		for _, line := range r.lines() {
			ids = append(ids, parse(t, line).ID)
		}
		return ids
	}
	const nested = "{repeat: 2, then: [{repeat: %d, then: [{reach: r}]}]}"
	flat := ids("[{when: 'true'}, {reach: r}]")
	short := ids("[" + fmt.Sprintf(nested, 2) + ", {reach: r}]")
	long := ids("[" + fmt.Sprintf(nested, 3) + ", {reach: r}]")
	if len(slices.Compact(slices.Clone(short))) != 5 || !slices.Contains(short, flat[0]) {
		t.Errorf("want 5 ids, among them %s; got %q", flat, short)
	}
	if slices.ContainsFunc(short, func(id string) bool { return !slices.Contains(long, id) }) {
		t.Errorf("another turn changed the ids from %q to %q", short, long)
	}
	const branch = "[{if: '%t', then: [{reach: r}], else: [{reach: r}]}]"
	if then, otherwise := ids(fmt.Sprintf(branch, true)), ids(fmt.Sprintf(branch, false)); then[0] == otherwise[0] {
		t.Errorf("both branches have the id %s", then[0])
	}
}

func TestATimeoutHasItsGrace(t *testing.T) {
	r := started(t, "", onboarding)
	for _, user := range []string{"quiet", "busy", "never", "too-late"} {
		r.send(0, r.did(user, "signup", 0), r.did(user, "verify", 0))
	}
	r.send(hour+second, r.did("busy", "view", hour+second), r.did("too-late", "view", hour+second))
	r.at(hour + 5*second)
	r.wantStory("busy", "provisional: it leaves once")
	r.cutPower()
	r.start()
	r.send(hour+30*second, r.did("quiet", "search", hour), r.did("busy", "search", hour), r.did("too-late", "verify", hour))
	done := []string{`quiet well-done 1h0m0s {"by":"search"}`, "quiet survey 1h0m0s"}
	r.at(hour + minute + second)
	r.want(done...)
	r.at(hour + minute + second + ms)
	r.want(append(done, nudged("never", 1), nudged("too-late", 1))...)
	r.wantStory("busy", "withdrawn_in_grace: after a late search")
	why, err := r.Why(r.ctx, "busy")
	testkit.Must(t, err)
	if len(why.Cooldowns) > 0 || why.Runs[0].Ended.IsZero() {
		t.Errorf("the withdrawn run goes on, or cools: %+v", why)
	}
}

func TestALateEventWithdrawsTheBranchThatItWouldHaveClosed(t *testing.T) {
	const due = 20 * minute
	const ordered = "'not (" + noOrder + ")'"
	for name, c := range map[string]struct {
		steps           string
		prevents, spare time.Duration // the times of two orders; the view is at 10m
	}{
		"then":           {"{wait: 10m}, {if: '" + noOrder + "', then: [{reach: r}]}", due, due + ms},
		"else":           {"{wait: 10m}, {if: " + ordered + ", then: [{wait: 9h}], else: [{reach: r}]}", due, due + ms},
		"a stop":         {"{wait: 10m}, {stop: true, if: " + ordered + "}, {reach: r}", due, due + ms},
		"a repeat's if":  {"{wait: 10m}, {repeat: 1, if: '" + noOrder + "', then: [{reach: r}]}", due, due + ms},
		"a timeout":      {"{expect: order, within: 10m, then: [{stop: true}], else: []}, {reach: r}", due, due + ms},
		"an all":         {"{expect: {all: [order, pay]}, within: 10m, else: [{reach: r}]}", 11 * minute, 9 * minute},
		"an early turn":  {"{repeat: 2, then: [{wait: 5m, unless: {on: order, where: turn == 1}}]}, {reach: r}", 14 * minute, 16 * minute},
		"a later turn":   {"{repeat: 2, then: [{expect: order, within: 5m, then: [{stop: true, if: turn == 2}], else: []}]}, {wait: 0s}, {reach: r}", 19 * minute, 9 * minute},
		"a where":        {"{expect: {on: pay, where: " + ordered + "}, within: 10m, else: [{reach: r}]}", 14 * minute, 16 * minute},
		"an earlier end": {"{expect: [order, pay], within: 9m}, {expect: ping, within: 5m, else: [{reach: r}]}", 11 * minute, 13 * minute},
	} {
		t.Run(name, func(t *testing.T) {
			r := started(t, "", "{scene: s, on: view, warmup: ignore, then: ["+c.steps+"]}")
			both := func(kind string, at time.Duration) { r.send(at, r.did("ann", kind, at), r.did("bob", kind, at)) }
			both("view", 10*minute)
			both("ping", 12*minute)
			both("pay", 15*minute)
			both("scroll", due+second)
			r.at(due + 5*second)
			r.restart()
			r.send(due+10*second, r.did("ann", "order", c.prevents), r.did("bob", "order", c.spare))
			r.at(hour)
			r.want("bob r 20m0s")
			r.wantCount(counts.Scene, "s", funnel.WithdrawnInGrace.Name(), 1)
		})
	}
}

// Each of these runs is waiting when an order of 1m arrives, and would go on to a wrong message.
func TestALateEventEndsARunThatIsOnTheWrongPath(t *testing.T) {
	for name, steps := range map[string]string{
		"in an else":          "{expect: order, within: 2m, else: [{wait: 1h}, {reach: r}]}",
		"in a then":           "{wait: 2m}, {if: '" + noOrder + "', then: [{wait: 1h}, {reach: r}]}",
		"at a skipped expect": "{wait: 2m}, {expect: x, if: '" + noOrder + "', within: 1h, else: [{reach: r}]}",
		"with another event":  "{expect: order, within: 2m, else: []}, {wait: 1h}, {reach: r, if: event.type == 'view'}",
		"past a where":        "{expect: {on: ping, where: 'not (" + noOrder + ")'}, within: 62m, else: [{reach: r}]}",
		"begun too late":      "{expect: [order, pay], within: 9m}, {expect: ping, within: 58m, else: [{reach: r}]}",
	} {
		t.Run(name, func(t *testing.T) {
			r := started(t, "", "{scene: s, on: view, warmup: ignore, then: ["+steps+"]}")
			both := func(kind string, at time.Duration) { r.send(at, r.did("ann", kind, at), r.did("bob", kind, at)) }
			both("view", 0)
			both("ping", 3*minute)
			both("pay", 4*minute)
			r.at(10 * minute)
			r.send(10*minute, r.did("ann", "order", minute))
			r.at(2 * hour)
			r.want("bob r 1h2m0s")
			r.wantStory("ann", "after a late order")
		})
	}
}

func TestALateEventSparesAStepThatBothPathsComeTo(t *testing.T) {
	r := started(t, "", "{scene: s, on: view, then: [{expect: order, within: 10m, else: []}, {reach: r}, {wait: 1h}, {reach: later}]}")
	r.send(0, r.did("ann", "view", 0))
	r.send(10*minute+second, r.did("ann", "scroll", 10*minute+second))
	r.send(10*minute+9*second, r.did("ann", "order", 9*minute))
	r.at(2 * hour)
	r.want("ann r 10m0s", "ann later 1h10m0s")
}

func TestLateEventsWithdrawWhatTheyWouldHavePreventedOnlyTogether(t *testing.T) {
	const due = 20 * minute
	const sooner = "{expect: [a, pay], within: 10m}, " // a pay meets it at 10m, and a late a at 2m
	for name, c := range map[string]struct {
		steps string
		b     time.Duration
	}{
		"an all":                    {"{expect: {all: [a, b]}, within: 20m, else: [{reach: r}]}", 4 * minute},
		"an all, the later first":   {"{expect: {all: [a, b]}, within: 20m, else: [{reach: r}]}", minute},
		"an expect begun sooner":    {sooner + "{expect: b, within: 10m, else: [{reach: r}]}", 4 * minute},
		"an unless in force sooner": {sooner + "{wait: 10m, unless: b}, {reach: r}", 4 * minute},
		"a step reached sooner":     {sooner + "{wait: 5m}, {expect: b, within: 5m, else: [{reach: r}]}", 11 * minute},
		"a run that still waits":    {sooner + "{wait: 1h, unless: b}, {reach: r}", 4 * minute},
	} {
		t.Run(name, func(t *testing.T) {
			r := started(t, "", "{scene: s, on: view, then: ["+c.steps+"]}")
			send := func(wall time.Duration, kind string, at time.Duration, users ...string) {
				for _, user := range users {
					r.send(wall, r.did(user, kind, at))
				}
			}
			everyone := []string{"both", "only-a", "only-b"}
			send(0, "view", 0, everyone...)
			send(10*minute, "pay", 10*minute, everyone...)
			send(due+second, "scroll", due+second, everyone...)
			send(due+5*second, "a", 2*minute, "both", "only-a")
			r.at(due + 10*second)
			r.restart()
			send(due+15*second, "b", c.b, "both", "only-b")
			r.at(3 * hour)
			var reached []string
			for _, line := range r.lines() {
				reached = append(reached, parse(t, line).User)
			}
			slices.Sort(reached)
			testkit.Same(t, reached, []string{"only-a", "only-b"})
			r.wantStory("both", "after a late b")
		})
	}
}

func TestALateEventTakesItsPlaceInAnAll(t *testing.T) {
	r := started(t, "", `{scene: s, on: signup, then: [{expect: {all: [{on: [a, b]}, b]}, within: 1h}, {reach: r, data: {by: event.n}}]}`)
	r.send(0, r.did("ann", "signup", 0), r.did("bob", "signup", 0))
	r.send(5*minute, r.did("ann", "b", 5*minute, `"n":1`), r.did("bob", "a", 5*minute, `"n":1`))
	r.at(6 * minute)
	r.restart()
	// In order, Ann's a meets the first match and leaves the second to her b. Bob's b takes the first.
	r.send(10*minute, r.did("ann", "a", 2*minute, `"n":2`), r.did("bob", "b", 2*minute, `"n":2`))
	r.at(2 * hour)
	r.want(`ann r 5m0s {"by":1}`)
	r.wantStory("bob", "not all came (missing b)")
}

func TestAnEventReadAgainDoesNotMeetASecondMatch(t *testing.T) {
	r := started(t, "stream: {dedupe: 1m}", `{scene: s, on: signup, then: [{expect: {all: [view, view]}, within: 1h}, {reach: r}]}`)
	view := r.did("ann", "view", minute, `"id":"v"`)
	r.send(0, r.did("ann", "signup", 0))
	r.send(minute, view)
	r.at(10 * minute)
	r.send(20*minute, view)
	r.send(30*minute, r.did("ann", "view", 30*minute))
	r.at(hour)
	r.want("ann r 30m0s")
}

func TestAnUnsureIfTakesNeitherBranch(t *testing.T) {
	r := newRig(t, load(t, "", "{scene: s, on: view, then: [{if: '"+noOrder+"', then: [{reach: new}], else: [{reach: known}]}, {reach: after}]}"))
	r.unvouched = true
	r.start()
	r.send(0, r.did("ann", "view", 0), r.did("bob", "order", 0), r.did("bob", "view", 0))
	r.at(minute)
	r.want("bob known 0s", "bob after 0s")
	r.wantCount(counts.Scene, "s", funnel.UnsureAtStep.Name(), 1)
}

// Records stamped fast carry the clock past payments that are still unread.
func TestATimeoutWaitsUntilTheSourcesAreRead(t *testing.T) {
	t.Parallel()
	k := newKafkaRig(t, kafkatest.Brokers(t), "stream: {max_held: 64KiB, grace: 0}", "")
	testkit.Must(t, k.edit("{scene: unpaid, on: order, then: [{expect: pay, within: 30m, else: [{reach: remind}]}]}"))
	k.halt()
	k.produce(kafkatest.PaidBacklog(k.origin, k.orders, k.payments)...)
	k.set(hour)
	k.start()
	k.readTo(2 * hour)
	eventually(t, "every run was decided", func() bool {
		return k.count(counts.Events, "pay", counts.Counted) == kafkatest.Payers && k.count(counts.Runs, "", "") == 0
	})
	k.want("debtor remind 30m0s")
}

// Those who are held out take the same branches, so the groups that are compared are alike.
func TestLiftCountsARunOnceAndOnlyIfItsPathReaches(t *testing.T) {
	p := load(t, "", `{scene: s, on: view, holdout: 50%, goal: {on: order, within: 1h}, then: [
  {expect: pay, within: 5m, else: [{repeat: 3, then: [{reach: nudge}, {wait: 1m}]}]}]}`)
	var events []string
	for i := range 40 {
		user := fmt.Sprint("u", i)
		events = append(events, past.did(user, "view", 0), past.did(user, "order", 30*minute))
		if i < 10 {
			events = append(events, past.did(user, "pay", minute))
		}
	}
	_, reports := replayed(t, p, events)
	all := reports[0].All
	reached, control := all.Converted.Exposures, all.Control.Exposures
	if reached+control != 30 || reached*control == 0 || all.Reached != 3*reached || all.HeldOut != 3*control || all.Control.Count != control {
		t.Errorf("got %s", asText(t, all))
	}
}

func TestAFlowsCountsGoWithTheLastVersionThatHasItsSteps(t *testing.T) {
	const first, second = "{scene: s, on: order, then: [{wait: 30d}, {reach: a}]}", "{scene: s, on: order, then: [{reach: b}]}"
	r := started(t, "stream: {max_age: 1h}", first)
	r.send(0, r.did("ann", "order", 0))
	r.at(minute)
	testkit.Must(t, r.edit(second))
	r.send(hour, r.did("bob", "order", hour))
	r.at(24 * hour)
	r.restart()
	r.wantCount(counts.Flow, "s", "", 1+2) // ann came to the wait; bob came to the reach, and went on

	r.at(30*24*hour + minute)
	r.at(31 * 24 * hour)
	r.restart()
	r.wantCount(counts.Flow, "s", "", 2)
	r.restart()
	r.wantCount(counts.Flow, "s", "", 2)
}
