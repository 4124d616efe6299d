package sending

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"
	"time"

	"beckon/internal/model/apitypes"
	"beckon/internal/send/delivery"
	"beckon/internal/send/provider"
	"beckon/internal/server/api"
	"beckon/internal/server/node"
	"beckon/test/kit/testkit"
)

// shops has a token and a public key for each of two tenants.
const shops = `
access:
  tokens:
    - {name: operator, token: token-of-the-operator, scopes: admin}
    - {name: acme, token: token-of-the-acme, scopes: admin, tenant: acme}
    - {name: globex, token: token-of-the-globex, scopes: admin, tenant: globex}
  public_keys:
    - {name: acme-site, key: key-of-acme, events: view, secret: what-the-server-of-acme-signs-with, tenant: acme}
    - {name: globex-site, key: key-of-globex, events: view, secret: what-the-server-of-globex-signs-with, tenant: globex}
`

// askWith makes a request that must succeed, and returns the answer. Its key may be empty.
func (r *rig) askWith(key, line, body string) string {
	r.t.Helper()
	method, target, _ := strings.Cut(line, " ")
	request := httptest.NewRequestWithContext(r.ctx, method, "http://localhost"+target, strings.NewReader(body))
	if key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	answer := httptest.NewRecorder()
	api.Handler(r.Node).ServeHTTP(answer, request)
	if answer.Code >= http.StatusMultipleChoices {
		r.t.Fatalf("%s: got %d %s", line, answer.Code, answer.Body)
	}
	return answer.Body.String()
}

func (r *rig) askAs(caller, line, body string) string {
	r.t.Helper()
	return r.askWith("token-of-the-"+caller, line, body)
}

// notifyAs is notify with a caller's token.
func (r *rig) notifyAs(caller, user, message string) string {
	r.t.Helper()
	var taken api.Taken
	answer := r.askAs(caller, "POST /v1/notifications", fmt.Sprintf(`{"user":%q,"message":%q}`, user, message))
	testkit.Must(r.t, json.Unmarshal([]byte(answer), &taken))
	r.settle()
	return taken.ID
}

// wantSent compares the calls so far for acme, for globex, and outside any tenant.
func (r *rig) wantSent(acme, globex, outside int) {
	r.t.Helper()
	sent := map[string]int{}
	for _, c := range r.calls() {
		sent[c.Tenant]++
	}
	equal(r.t, "calls for acme, globex and no tenant", [3]int{sent["acme"], sent["globex"], sent[""]}, [3]int{acme, globex, outside})
}

func TestATenantWaitsForItsOwnRateAlone(t *testing.T) {
	t.Parallel()
	r := started(t, shops+`policy: {limits: [{tenant: acme, rate: 1/m}, {tenant: "*", rate: 1/h}]}`, "")
	var last string
	for _, caller := range []string{"operator", "globex", "acme"} {
		for i := range 3 {
			last = r.notifyAs(caller, fmt.Sprint("reader", i), "offer")
		}
	}
	r.wantSent(1, 1, 3)
	r.wantState(last, apitypes.Pending, "the policy's limit for tenant acme allows only 1/m")
	r.after(minute)
	r.wantSent(2, 1, 3)
	r.after(minute)
	r.wantSent(3, 1, 3)
	r.after(58 * minute)
	r.wantSent(3, 2, 3)
}

func TestATenantsDailyCapKeepsItsReserveAndLastsUntilMidnight(t *testing.T) {
	t.Parallel()
	const rules = "{scene: seen, on: view, then: [{reach: lasting}]}"
	r := started(t, shops+"policy: {daily_reserve: 50%, limits: [{tenant: acme, daily_cap: 4}]}", rules+message("lasting", "channels: push, expires: 2d"))
	for _, caller := range []string{"acme", "globex"} {
		for i := range 3 {
			r.askAs(caller, "POST /v1/events", fmt.Sprintf(`{"type":"view","user":"reader%d"}`, i))
		}
	}
	r.after(tick)
	r.wantSent(2, 3, 0)
	r.reboot()
	r.wantSent(2, 3, 0)
	r.notifyAs("acme", "ann", "receipt")
	r.wantSent(3, 3, 0)
	r.at(noon.Add(12*hour - ms))
	r.wantSent(3, 3, 0)
	r.after(ms)
	r.wantSent(4, 3, 0)
}

func TestPastAProvidersCapForATenantTheNextProviderSends(t *testing.T) {
	t.Parallel()
	r := started(t, shops+"policy: {daily_reserve: 0%}\nproviders:\n"+
		gateway("first", "push", `limits: [{tenant: "*", daily_cap: 1}]`)+gateway("second", "push", ""), "")
	for _, caller := range []string{"acme", "globex"} {
		for _, by := range []string{"first", "second"} {
			equal(t, "the provider of "+caller, r.get(r.notifyAs(caller, "ann", "offer")).Deliveries[0].Provider, by)
		}
	}
}

func TestALinksPageNamesItsTenantsSenderAndUnsubscribesOnlyThere(t *testing.T) {
	t.Parallel()
	r := started(t, shops+`
tenants: {acme: {sender: Acme Tools}}
delivery: {public_url: "https://beckon.example", sender: The Mall}`, "")
	var pages []string
	for i, c := range [][2]string{{"acme", "Acme Tools"}, {"globex", "The Mall"}, {"operator", "The Mall"}} {
		r.askAs(c[0], "PUT /v1/users/ann", ann)
		r.notifyAs(c[0], "ann", "letter")
		pages = append(pages, delivery.UnsubscribePath+path.Base(r.calls()[i].Unsubscribe))
		page := r.askWith("", "GET "+pages[i], "")
		for _, sender := range []string{"Acme Tools", "The Mall"} {
			equal(t, "the page of "+c[0]+" names "+sender, strings.Contains(page, sender), sender == c[1])
		}
	}
	r.askWith("", "POST "+pages[0], "List-Unsubscribe=One-Click")
	for _, caller := range []string{"acme", "globex", "operator"} {
		r.notifyAs(caller, "ann", "letter")
	}
	r.wantSent(1, 2, 2)
}

func TestAPublicKeyReachesOnlyItsTenantsSignedUser(t *testing.T) {
	t.Parallel()
	r := started(t, shops, "{scene: seen, on: view, then: [{reach: letter}]}")
	for _, caller := range []string{"acme", "globex", "operator"} {
		r.askAs(caller, "PUT /v1/users/ann", `{"email":"ann@`+caller+`.example"}`)
	}
	view := func(site, signer, browser string) {
		expiry := time.Now().Add(day).Unix() // the routes go by the machine's clock
		mac := hmac.New(sha256.New, []byte("what-the-server-of-"+signer+"-signs-with"))
		mac.Write(fmt.Append(nil, expiry, ".ann"))
		const call = `{"event":"view","userId":"ann","tenant":"acme","anonymousId":%q,"context":{"userSignature":"%d.%x"}}`
		r.askWith("key-of-"+site, "POST /v1/track", fmt.Sprintf(call, browser, expiry, mac.Sum(nil)))
		r.after(minute)
	}
	view("globex", "acme", "the-browser-of-a-guest")
	r.wantSent(0, 0, 0)
	view("acme", "acme", "the-browser-of-ann")
	r.wantSent(1, 0, 0)
	view("globex", "globex", "the-browser-of-ann")
	r.wantSent(1, 1, 0)
	equal(t, "the addresses", r.calls()[0].To+" "+r.calls()[1].To, "ann@acme.example ann@globex.example")
}

func TestWhatTenantsShareHoldsForEachAndIsShownToNone(t *testing.T) {
	t.Parallel()
	const addresses = `{"addresses":["ann@example.com","+15005550199"]}`
	// probe is all that a tenant can learn of two addresses without sending to them.
	probe := func(r *rig) string {
		r.askAs("acme", "PUT /v1/users/ann", ann)
		r.askAs("acme", "POST /v1/users/ann/subscribe", "{}")
		var why apitypes.User
		testkit.Must(t, json.Unmarshal([]byte(r.askAs("acme", "GET /v1/users/ann/why", "")), &why))
		all := fmt.Sprint(why.OptOuts, why.Destinations[0].Unusable, why.Destinations[1].Unusable)
		for _, route := range []string{"/find", "", "/lift"} {
			all += r.askAs("acme", "POST /v1/opt-outs"+route, addresses)
		}
		return all
	}
	r := started(t, shops, "")
	r.report(
		provider.Receipt{From: "+15005550199", Stop: true},
		provider.Receipt{To: "ann@example.com", Status: provider.Bounced, Retire: true},
		provider.Receipt{To: "bob@example.com", Status: provider.Complained},
	)
	equal(t, "what the tenant sees", probe(r), probe(started(t, shops, "")))

	r.askAs("operator", "POST /v1/opt-outs", `{"addresses":["bob@example.com"]}`) // the complaint goes on holding
	for _, to := range []string{"+15005550199", "ann@example.com", "bob@example.com"} {
		_, err := r.SendTest(r.ctx, node.TestMessage{To: to, Tenant: "acme", Category: "marketing", Content: map[string]string{"text": "Hello"}})
		equal(t, "the test to "+to+" is refused", strings.Contains(fmt.Sprint(err), "gets no test"), true)
	}

	r.after(minute)
	r.askAs("acme", "POST /v1/users/ann/subscribe", `{"channel":"sms"}`)
	const shared = "unsubscribed from marketing by %s, by a report that holds for all tenants"
	for _, caller := range []string{"acme", "globex"} {
		r.askAs(caller, "PUT /v1/users/ann", ann)
		r.askAs(caller, "PUT /v1/users/bob", `{"email":"bob@example.com"}`)
		r.wantState(r.notifyAs(caller, "ann", "text"), apitypes.Blocked, fmt.Sprintf(shared, "sms"))
		r.wantState(r.notifyAs(caller, "ann", "letter"), apitypes.Blocked, "retired")
		r.wantState(r.notifyAs(caller, "bob", "letter"), apitypes.Blocked, fmt.Sprintf(shared, "email"))
	}
	r.askAs("acme", "POST /v1/users/bob/subscribe", "{}")
	r.notifyAs("acme", "bob", "letter")
	r.notifyAs("globex", "bob", "letter")
	r.wantSent(1, 0, 0)

	lifted := r.askAs("operator", "POST /v1/opt-outs/lift", addresses)
	equal(t, "the operator sees both", strings.Contains(lifted, `"stop"`) && strings.Contains(lifted, `"retired"`), true)
	r.askAs("operator", "POST /v1/opt-outs", addresses) // which is not shared
	r.notifyAs("globex", "ann", "both")
	r.wantSent(1, 2, 0)
}
