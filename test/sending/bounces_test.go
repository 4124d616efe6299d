package sending

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"beckon/internal/model/apitypes"
	"beckon/internal/send/provider"
	"beckon/test/kit/testkit"
)

const onBounce = "{scene: lost, on: beckon.bounced, then: [{reach: receipt}]}"

// mailed starts a rig in which ann has been sent one letter, and returns its id.
func mailed(t *testing.T, rules string) (*rig, string) {
	r := started(t, "", rules)
	r.profile("ann", ann)
	return r, r.notify("ann", "letter")
}

func (r *rig) report(receipts ...provider.Receipt) (unknown int) {
	r.t.Helper()
	left, err := r.Receipts(r.ctx, "mail", receipts)
	testkit.Must(r.t, err)
	return left.Unknown
}

func TestASoftBounceIsSentAgainThreeTimes(t *testing.T) {
	t.Parallel()
	r, id := mailed(t, onBounce)
	for i, wait := range []time.Duration{30 * minute, 2 * hour, 8 * hour} {
		r.receipt("mail", fmt.Sprint(id, "-1-", i+1), provider.SoftBounced, provider.SoftBounced)
		r.reboot()
		r.after(wait - ms)
		r.wantState(id, apitypes.RetryWait, "bounced softly")
		r.after(ms)
		r.receipt("mail", id+"-1-1", provider.SoftBounced, provider.Failed, provider.Delivered)
		r.wantState(id, apitypes.Accepted, "")
		equal(t, "calls", len(r.calls()), i+2)
	}
	r.receipt("mail", id+"-1-4", provider.SoftBounced, provider.SoftBounced)
	r.after(tick)
	r.wantState(id, apitypes.Bounced, "")
	r.wantCalls("mail letter", "mail letter", "mail letter", "mail letter", "gateway receipt")
	r.wantState(r.notify("ann", "letter"), apitypes.Accepted, "")
}

func TestAMailThatMayHaveArrivedOrCannotIsNotSentAgain(t *testing.T) {
	t.Parallel()
	r := started(t, "", "")
	for i, c := range []struct {
		statuses []provider.Status
		state    string
	}{
		{[]provider.Status{provider.Delivered, provider.SoftBounced}, apitypes.Bounced},
		{[]provider.Status{provider.SoftBounced, provider.Delivered}, apitypes.Bounced},
		{[]provider.Status{provider.SoftBounced, provider.Bounced}, apitypes.Bounced},
		{[]provider.Status{provider.Bounced, provider.SoftBounced}, apitypes.Bounced},
		{[]provider.Status{provider.SoftBounced, provider.Complained}, apitypes.Delivered},
	} {
		user := fmt.Sprint("reader", i)
		r.profile(user, `{"email":"`+user+`@example.com"}`)
		id := r.notify(user, "letter")
		r.receipt("mail", id+"-1-1", c.statuses...)
		r.after(hour)
		r.wantState(id, c.state, "")
		equal(t, "calls", len(r.calls()), i+1)
	}
}

func TestASoftBounceYieldsToExpiryAndConsent(t *testing.T) {
	t.Parallel()
	r, late := mailed(t, "")
	r.at(r.get(late).Expires.Add(-minute))
	r.receipt("mail", late+"-1-1", provider.SoftBounced)
	r.wantState(late, apitypes.Bounced, "")

	unwanted := r.notify("ann", "letter")
	r.receipt("mail", unwanted+"-1-1", provider.SoftBounced)
	r.receipt("mail", late+"-1-1", provider.Unsubscribed)
	r.after(hour)
	r.wantState(unwanted, apitypes.Cancelled, "unsubscribed")
	r.wantCalls("mail letter", "mail letter")
}

func TestScenesHearOfASoftBounceOnceItsResendIsGivenUp(t *testing.T) {
	t.Parallel()
	const rules = onBounce + "\n---\n{scene: cart, on: cart, unless: order, grace: 0, then: [{reach: letter}]}"
	for name, c := range map[string]struct {
		giveUp func(r *rig, id string)
		state  string
		heard  int
	}{
		"withdrawn": {func(r *rig, _ string) { r.did("ann", "order") }, apitypes.Cancelled, 1},
		"cancelled, and then a power cut": {func(r *rig, id string) {
			_, err := r.CancelNotification(r.ctx, id)
			testkit.Must(r.t, err)
			r.reboot()
		}, apitypes.Cancelled, 1},
		"unsubscribed": {func(r *rig, _ string) { testkit.Must(r.t, r.Choose(r.ctx, "ann", "marketing", "", false)) }, apitypes.Cancelled, 1},
		"expired": {func(r *rig, id string) {
			r.pause("channel", "email")
			r.at(r.get(id).Expires)
		}, apitypes.Expired, 1},
		"refused": {func(r *rig, _ string) { r.answerInTurn(permanent, permanent) }, apitypes.Failed, 1},
		"held back": {func(r *rig, id string) {
			r.after(30 * minute)
			r.receipt("mail", id+"-1-2", provider.Failed)
		}, apitypes.Failed, 1},
		"perhaps sent": {func(r *rig, _ string) { r.answerInTurn(ambiguous) }, apitypes.Unknown, 0},
	} {
		t.Run(name, func(t *testing.T) {
			r := started(t, "", rules)
			r.profile("ann", ann)
			r.did("ann", "cart")
			r.after(minute)
			id := r.latest("ann", "letter")
			r.receipt("mail", id+"-1-1", provider.SoftBounced)
			c.giveUp(r, id)
			r.after(30 * minute)
			r.after(tick)
			r.wantState(id, c.state, "")
			equal(t, "bounces that the scene heard of", r.callsTo("gateway"), c.heard)

			r.receipt("mail", id+"-1-1", provider.Bounced)
			r.after(tick)
			equal(t, "those after a hard bounce", r.callsTo("gateway"), 1)
		})
	}
}

func TestASoftBounceWaitsForSendHours(t *testing.T) {
	t.Parallel()
	r := started(t, "", message("daytime", `channels: email, send_hours: "09:00-12:15"`))
	r.profile("ann", ann)
	id := r.notify("ann", "daytime")
	r.receipt("mail", id+"-1-1", provider.SoftBounced)
	r.after(21*hour - ms)
	r.wantCalls("mail daytime")
	r.after(ms)
	r.wantCalls("mail daytime", "mail daytime")
}

func TestASoftBounceYieldsToWithdrawalPausesAndRoutes(t *testing.T) {
	t.Parallel()
	const reminder = "{scene: cart, on: cart, unless: order, grace: 0, then: [{reach: letter}]}"
	for name, c := range map[string]struct {
		before, after func(*rig)
		state         string
	}{
		"an order before the bounce": {before: func(r *rig) { r.did("ann", "order") }, state: apitypes.Bounced},
		"an order after the bounce":  {after: func(r *rig) { r.did("ann", "order") }, state: apitypes.Cancelled},
		"a pause":                    {after: func(r *rig) { r.pause("scene", "cart") }, state: apitypes.RetryWait},
		"a move to another region":   {after: func(r *rig) { r.profile("ann", inAmerica) }, state: apitypes.Failed},
	} {
		t.Run(name, func(t *testing.T) {
			r := started(t, regions, reminder)
			r.profile("ann", inEurope)
			r.did("ann", "cart")
			r.after(minute)
			id := r.latest("ann", "letter")
			if c.before != nil {
				c.before(r)
			}
			r.receipt("eu", id+"-1-1", provider.SoftBounced)
			if c.after != nil {
				c.after(r)
			}
			r.after(hour)
			r.wantState(id, c.state, "")
			r.wantCalls("eu letter")
		})
	}
}

func TestASoftBounceMayOvertakeTheAcceptance(t *testing.T) {
	t.Parallel()
	r := started(t, "", "")
	r.profile("ann", ann)
	r.answer(func(c call) provider.Outcome {
		r.answer(nil)
		_, err := r.Receipts(r.ctx, "mail", []provider.Receipt{{Delivery: c.Attempt, Status: provider.SoftBounced}})
		testkit.Same(t, err, nil)
		return accepted
	})
	id := r.notify("ann", "letter")
	r.wantState(id, apitypes.RetryWait, "bounced softly")
	r.after(30 * minute)
	r.wantCalls("mail letter", "mail letter")
}

func TestARepeatedBounceDoesNotUndoALifting(t *testing.T) {
	t.Parallel()
	r, id := mailed(t, "")
	r.report(provider.Receipt{Delivery: id + "-1-1", Status: provider.Bounced})
	r.receipt("mail", id+"-1-1", provider.Bounced) // a hard one, after one that was not
	r.wantState(r.notify("ann", "letter"), apitypes.Blocked, "retired")
	_, err := r.LiftOptOuts(r.ctx, []string{"ann@example.com"})
	testkit.Must(t, err)
	r.reboot()
	r.receipt("mail", id+"-1-1", provider.Bounced)
	r.wantState(r.notify("ann", "letter"), apitypes.Accepted, "")
}

func TestARepeatedReceiptForNoDeliveryDoesNotUndoALifting(t *testing.T) {
	t.Parallel()
	r := started(t, "", "")
	for i, receipt := range []provider.Receipt{{Status: provider.Bounced, Retire: true}, {Status: provider.Complained}} {
		user := fmt.Sprint("reader", i)
		receipt.To = user + "@example.com"
		receipt.Time = r.now()
		r.profile(user, `{"email":"`+receipt.To+`"}`)
		r.report(receipt)
		r.wantState(r.notify(user, "letter"), apitypes.Blocked, "")
		r.after(minute)
		_, err := r.LiftOptOuts(r.ctx, []string{receipt.To})
		testkit.Must(t, err)
		r.reboot()
		r.after(minute)
		equal(t, "unknown", r.report(receipt), 0)
		r.wantState(r.notify(user, "letter"), apitypes.Accepted, "")
		found, err := r.OptOuts(r.ctx, []string{receipt.To})
		testkit.Must(t, err)
		equal(t, "opt-outs shown", len(found[0].OptOuts), 0)

		receipt.Time = r.now()
		r.report(receipt)
		r.wantState(r.notify(user, "letter"), apitypes.Blocked, "")
	}
}

func TestAReceiptForNoDeliveryStillHoldsForItsAddress(t *testing.T) {
	t.Parallel()
	r, id := mailed(t, "")
	r.profile("bob", `{"email":"bob@example.com"}`)
	r.after(60 * day)
	complaint := provider.Receipt{Delivery: id + "-1-1", Status: provider.Complained, To: "Ann@Example.com", Time: r.now()}
	equal(t, "unknown", r.report(complaint,
		provider.Receipt{Status: provider.Bounced, Retire: true, To: "bob@example.com"},
		provider.Receipt{Status: provider.SoftBounced, To: "ann@example.com"}), 1)
	r.wantState(r.notify("ann", "letter"), apitypes.Blocked, "a complaint")
	r.wantState(r.notify("bob", "letter"), apitypes.Blocked, "retired")

	r.after(minute)
	testkit.Must(t, r.Choose(r.ctx, "ann", "marketing", "", true))
	r.report(complaint)
	r.wantState(r.notify("ann", "letter"), apitypes.Accepted, "")
}

func TestHardBouncesTripTheBrake(t *testing.T) {
	t.Parallel()
	r := started(t, "policy: {brake: {bounces: 10%, after: 10}}", "")
	for i := range 10 {
		r.profile(fmt.Sprint("reader", i), fmt.Sprintf(`{"email":"reader%d@example.com"}`, i))
	}
	ids := r.mail("letter", 10)
	r.receipt("mail", ids[0]+"-1-1", provider.Bounced, provider.Bounced)
	r.receipt("mail", ids[1]+"-1-1", provider.SoftBounced)
	r.settle()
	r.wantBrakes("")
	r.receipt("mail", ids[2]+"-1-1", provider.Bounced)
	r.settle()
	r.reboot()
	r.wantBrakes("letter@1 2/10")
	equal(t, "the reason names bounces", strings.Contains(r.Dispatcher().Brakes()[0].Reason, "a hard bounce"), true)
}

func TestADestinationShowsItsLastSuccessAndFailures(t *testing.T) {
	t.Parallel()
	r, _ := mailed(t, "")
	want := func(email apitypes.Destination) {
		t.Helper()
		why, err := r.Why(r.ctx, "ann")
		testkit.Must(t, err)
		email.Channel, email.Number, email.Fingerprint = "email", 1, why.Notifications[0].Deliveries[0].Destination
		testkit.Same(t, why.Destinations, []apitypes.Destination{email, {Channel: "sms", Number: 1, Fingerprint: why.Destinations[1].Fingerprint}})
	}
	want(apitypes.Destination{LastSuccess: noon})
	r.after(minute)
	id := r.notify("ann", "letter")
	r.receipt("mail", id+"-1-1", provider.SoftBounced)
	want(apitypes.Destination{LastSuccess: noon, LastFailure: r.now(), Reason: "it bounced softly", Failures: 1})
	r.after(30 * minute)
	want(apitypes.Destination{LastSuccess: r.now(), LastFailure: noon.Add(minute), Reason: "it bounced softly"})
	r.after(minute)
	r.report(provider.Receipt{Delivery: id + "-1-2", Status: provider.Bounced, Code: "5.1.1", Retire: true})
	want(apitypes.Destination{LastSuccess: noon, LastFailure: r.now(), Reason: "it bounced (5.1.1)", Failures: 2, Unusable: "retired"})
}
