package sending

import (
	"fmt"
	"strings"
	"testing"

	"beckon/internal/core/counts"
	"beckon/internal/core/store"
	"beckon/internal/model/apitypes"
	"beckon/internal/send/delivery"
	"beckon/internal/send/provider"
	"beckon/stream"
	"beckon/test/kit/testkit"
)

const (
	plainGuest  = "5f0c1d7e-93b4-4a61-b2de-7c18a0e4f9d3"
	publicGuest = stream.PublicPrefix + plainGuest
)

// guestDid is did for an event that has only an anonymous id.
func (r *rig) guestDid(visitor, kind string, fields ...string) {
	r.t.Helper()
	r.did(visitor, kind, append(fields, fmt.Sprintf(`"anonymousId":%q`, visitor))...)
}

func (r *rig) signIn(visitor, user string) {
	r.t.Helper()
	r.did(user, "login", fmt.Sprintf(`"anonymousId":%q`, visitor))
}

func TestAGuestsWaitingMessageGoesToTheUsersAddressOrIsWithdrawn(t *testing.T) {
	t.Parallel()
	r := started(t, nights, strings.Replace(cart, "offer", "letter", 1))
	r.profile("ann", ann)
	r.profile("bob", `{"email":"bob@example.com"}`)
	r.after(9*hour + 45*minute)
	for i, visitor := range []string{"v1", "v2", "v3"} {
		r.profile(visitor, `{"email":"guest@example.com"}`)
		r.guestDid(visitor, "cart", fmt.Sprint(`"basket":`, i))
	}
	r.after(hour)
	r.did("bob", "order", `"basket":1`)
	r.signIn("v1", "ann")
	r.signIn("v2", "bob")
	r.signIn("v3", "cy")
	r.reboot()
	r.did("cy", "order", `"basket":2`)
	r.wantState(r.latest("bob", "letter"), apitypes.Cancelled, "withdrawn by order")
	r.wantState(r.latest("cy", "letter"), apitypes.Cancelled, "withdrawn by order")
	r.at(noon.Add(20 * hour))
	r.wantCalls("mail letter")
	equal(t, "the address", r.calls()[0].To, "ann@example.com")
}

func TestCapsCountBothSidesOfALink(t *testing.T) {
	t.Parallel()
	r := started(t, "policy: {caps: [{limit: 2, per: 24h}]}", "")
	r.notify("v1", "offer")
	r.notify("ann", "offer")
	r.pause("message", "offer")
	queued := r.notify("v1", "offer")
	r.signIn("v1", "ann")
	r.resume("message", "offer")
	r.wantState(delivery.IDFor(queued, "ann"), apitypes.Blocked, "capped: 2 sent")
	r.wantCalls("gateway offer", "gateway offer")
	equal(t, "deliveries queued", r.Status().Totals.Sum(counts.Queued, "", ""), 0)
}

func TestAnyNoWinsAtALink(t *testing.T) {
	t.Parallel()
	says := func(preferences string) func(*rig, string) {
		return func(r *rig, id string) {
			r.profile(id, `{"phone":"+15005550199","email":"`+id+`@example.com","preferences":`+preferences+`}`)
		}
	}
	chooses := func(category, channel string, subscribed bool) func(*rig, string) {
		return func(r *rig, id string) {
			says("{}")(r, id)
			testkit.Must(t, r.Choose(r.ctx, id, category, channel, subscribed))
		}
	}
	for name, c := range map[string]struct {
		no, yes func(*rig, string)
		left    string
	}{
		"a category":              {says(`{"marketing":false}`), says(`{"marketing":true}`), ""},
		"a grouped category":      {says(`{"categories":{"marketing":false}}`), says(`{"marketing":{"sms":true}}`), ""},
		"a channel":               {says(`{"sms":false}`), says(`{"marketing":{"sms":true}}`), "email"},
		"a category on a channel": {says(`{"marketing":{"sms":false}}`), says(`{"marketing":true,"sms":true}`), "email"},
		"an unsubscribe":          {chooses("marketing", "", false), chooses("marketing", "", true), ""},
		"one from a channel":      {chooses("", "email", false), chooses("marketing", "email", true), "sms"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, ids := range [][2]string{{"v1", "ann"}, {"ann", "v1"}} {
				r := started(t, "", "")
				c.no(r, ids[0])
				r.after(second)
				c.yes(r, ids[1])
				r.signIn("v1", "ann")
				equal(t, "the channels left when "+ids[0]+" said no", r.channels("ann", "both"), c.left)
			}
		})
	}
}

func TestAnAttemptUnderWayAtALinkIsMadeOnce(t *testing.T) {
	t.Parallel()
	r := started(t, "", "")
	r.profile("v1", ann)
	made, end := r.stall()
	id := r.ask("v1", delivery.Request{Message: "code", Key: "k"})
	<-made
	r.post("ann", "login", `"anonymousId":"v1"`)
	r.set(r.now().Add(tick))
	testkit.Must(t, r.Settle(r.ctx))
	end <- transient
	r.settle()
	r.after(minute)
	moved := delivery.IDFor(id, "ann")
	r.wantState(moved, apitypes.Accepted, "moved from visitor v1")
	equal(t, "the provider's key", r.calls()[1].Delivery, r.calls()[0].Delivery)
	equal(t, "the repeated request", r.ask("ann", delivery.Request{Message: "code", Key: "k"}), moved)
	r.receipt(r.calls()[1].by, moved+"-1", provider.Delivered)
	r.wantState(moved, apitypes.Delivered, "")
	equal(t, "calls", len(r.calls()), 2)
}

func TestAGuestsDigestJoinsTheUsers(t *testing.T) {
	t.Parallel()
	r := started(t, "", message("news", "channels: push, category: social, digest: {max: 1h}"))
	r.notify("v1", "news")
	r.notify("ann", "news")
	r.notify("v1", "news")
	r.signIn("v1", "ann")
	r.after(2 * hour)
	r.wantCalls("gateway news")
	equal(t, "items", len(r.get(r.calls()[0].Notification).Members), 3)
	r.after(400 * day)
	equal(t, "records left", len(r.stored(store.Notifications, store.Listing)), 0)
}

func TestAPausedReachEventMovesToTheUser(t *testing.T) {
	t.Parallel()
	r := started(t, "", cart)
	r.pause("scene", "cart")
	r.guestDid("v1", "cart", `"basket":1`)
	r.guestDid("v2", "cart", `"basket":2`)
	r.after(hour)
	r.did("bob", "order", `"basket":2`)
	r.signIn("v1", "ann")
	r.signIn("v2", "bob")
	equal(t, "held", r.Status().Totals.Sum(counts.Holding, "", ""), 1)
	r.resume("scene", "cart")
	r.after(minute)
	r.wantCalls("gateway offer")
	equal(t, "who was reminded", r.calls()[0].User, "ann")
}

func TestAUserWithTooManyVisitorsKeepsOnlyTheirUnsubscribes(t *testing.T) {
	t.Parallel()
	r := started(t, "", cart)
	for i := range 20 {
		r.signIn(fmt.Sprint("earlier", i), "ann")
	}
	r.guestDid("v1", "cart", `"basket":1`)
	testkit.Must(t, r.Choose(r.ctx, "v1", "social", "", false))
	r.signIn("v1", "ann")
	equal(t, "runs", r.Status().Totals.Sum(counts.Runs, "", ""), 0)
	equal(t, "runs ended", r.Status().Totals.Sum(counts.Scene, "cart", "ended_at_sign_in"), 1)
	r.wantState(r.notify("ann", "liked"), apitypes.Blocked, "unsubscribed from social")
	r.after(hour)
	r.wantCalls()
}

func TestAMessageWaitsForALinkOrAVisitorsOrderThatIsStillHeld(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ before, held func(*rig) }{
		"the guest signs in": {
			func(r *rig) { r.guestDid("v1", "cart", `"basket":1`); r.did("ann", "order", `"basket":1`) },
			func(r *rig) { r.post("ann", "login", `"anonymousId":"v1"`) },
		},
		"the buyer signs in": {
			func(r *rig) { r.did("ann", "cart", `"basket":1`); r.guestDid("v1", "order", `"basket":1`) },
			func(r *rig) { r.post("ann", "login", `"anonymousId":"v1"`) },
		},
		"a linked visitor orders on the page": {
			func(r *rig) { r.signIn(plainGuest, "ann"); r.did("ann", "cart", `"basket":1`) },
			func(r *rig) { r.post(publicGuest, "order", `"anonymousId":"`+publicGuest+`"`, `"basket":1`) },
		},
		"the page signs a server's guest in": {
			func(r *rig) { r.guestDid(plainGuest, "cart", `"basket":1`); r.did("ann", "order", `"basket":1`) },
			func(r *rig) { r.post("ann", "login", `"anonymousId":"`+publicGuest+`"`) },
		},
		"the server signs a page's guest in": {
			func(r *rig) { r.guestDid(publicGuest, "cart", `"basket":1`); r.did("ann", "order", `"basket":1`) },
			func(r *rig) { r.post("ann", "login", `"anonymousId":"`+plainGuest+`"`) },
		},
		"a linked visitor orders": {
			func(r *rig) { r.signIn("v1", "ann"); r.did("ann", "cart", `"basket":1`) },
			func(r *rig) { r.post("v1", "order", `"anonymousId":"v1"`, `"basket":1`) },
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := started(t, "", cart)
			r.pause("message", "offer")
			c.before(r)
			r.after(hour)
			c.held(r)
			r.resume("message", "offer")
			r.after(minute)
			r.wantCalls()
			r.wantState(r.latest("ann", "offer"), apitypes.Cancelled, "withdrawn by order")
		})
	}
}
