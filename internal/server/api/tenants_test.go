package api

import (
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"beckon/internal/base/tenant"
	"beckon/internal/server/node"
	"beckon/test/kit/nodetest"
)

func TestTheSameIDsUnderTwoTenantsAreUnrelated(t *testing.T) {
	l := newLandlord(t)
	for name, users := range map[string][]string{"acme": {"ann"}, "globex": {"ann", "bob"}, "operator": {"ann", "bob", "cy"}} {
		for _, user := range users {
			l.expect(name, 200, "POST /v1/identify", fmt.Sprintf(`{"userId":%q,"anonymousId":"phone of %[1]s","traits":{"name":%q}}`, user, name))
			l.expect(name, 202, "POST /v1/events", fmt.Sprintf(`{"type":"view","anonymousId":"phone of %s","item":"hat","id":"e1"}`, user))
		}
	}
	l.settle()
	reachIDs := map[string]bool{}
	for _, c := range []struct {
		caller, tenant string
		want           []string
	}{
		{"acme", "acme", []string{"ann map[id:p1 name:acme tenant:acme user:ann viewers:1]"}},
		{"globex", "globex", []string{"ann map[id:p1 name:globex tenant:globex user:ann viewers:2]", "bob"}},
		{"operator", "", []string{"ann map[id:p1 name:operator tenant:<nil> user:ann viewers:3]", "bob", "cy"}},
	} {
		l.expect(c.caller, 202, "POST /v1/events", `{"type":"price","item":"hat","price":5,"id":"p1"}`)
		l.settle()
		var got []string
		for range c.want {
			reach := l.Reach()
			reachIDs[reach.ID] = true
			got = append(got, fmt.Sprint(reach.User, " ", reach.Data))
			if reach.Tenant != c.tenant {
				t.Errorf("the price of %s reached %+v", c.caller, reach)
			}
		}
		slices.Sort(got)
		if !slices.EqualFunc(got, c.want, strings.HasPrefix) {
			t.Errorf("%s: got %q, want %q", c.caller, got, c.want)
		}
	}
	if len(reachIDs) != 6 {
		t.Errorf("six reach events have the ids %v", reachIDs)
	}

	const note, key = `{"user":"ann","message":"note"}`, "Idempotency-Key: k"
	id := l.notify("acme", note, key)
	if again, others := l.notify("acme", note, key), l.notify("globex", note, key); again != id || others == id {
		t.Errorf("one key gave %s, then %s, and %s to another tenant", id, again, others)
	}
	l.settle()
	l.expect("acme", 204, "POST /v1/users/ann/inbox/"+id+"/read", "")
	l.settle()
	if reach := l.Reach(); reach.Reach != "opened" || reach.User != "ann" || reach.Tenant != "acme" {
		t.Errorf("Beckon's own event reached %+v", reach)
	}
}

func TestAnIDThatLooksQualifiedStaysWhereItWasSent(t *testing.T) {
	l := newLandlord(t)
	l.populate("globex")
	before := l.holdings("globex")
	forged := func(own string) string { return tenant.Qualify("globex", own) }
	user := "/v1/users/" + url.PathEscape(forged("ann"))
	for _, caller := range []string{"acme", "operator"} {
		l.expect(caller, 404, "GET "+user, "")
		l.expect(caller, 200, "PUT "+user, `{"name":"forged"}`)
		l.expect(caller, 202, "POST /v1/events", `{"type":"view","user":"`+forged("ann")+`","item":"`+forged("hat")+`"}
			{"type":"view","user":"bob","anonymousId":"`+forged("PRIVATE-phone")+`","item":"hat"}
			{"type":"price","item":"hat","price":5,"id":"`+forged("p")+`"}
			{"type":"price","item":"`+forged("hat")+`","price":5}`)
		l.expect(caller, 200, "POST /v1/identify", `{"userId":"`+forged("ann")+`","traits":{"name":"forged"}}`)
		l.expect(caller, 200, "POST /v1/opt-outs/lift", `{"addresses":"`+forged("ann@example.com")+`"}`)
		l.notify(caller, `{"user":"`+forged("ann")+`","message":"note"}`)
		l.settle()
		l.expect(caller, 200, "GET "+user+"/why", "", `"user":"`+forged("ann")+`"`, `"message":"note"`)
		l.expect(caller, 204, "DELETE "+user, "")
		l.expect(caller, 204, "DELETE /v1/users/ann", "")
	}
	if after := l.holdings("globex"); after != before {
		t.Errorf("the tenant's holdings went from\n%s\nto\n%s", before, after)
	}
}

func TestTheOperatorListsAllTenantsOrNamesOne(t *testing.T) {
	l := newLandlord(t)
	l.populate("acme")
	ids := l.populate("globex")
	for _, list := range []string{"notifications", "dead-letters", "dead-letters/causes", "things", "scenes/drop/runs"} {
		l.expect("operator", 200, "GET /v1/"+list, "", `"tenant":"acme"`, `"tenant":"globex"`)
		if named, own := l.expect("operator", 200, "GET /v1/"+list+"?tenant=acme", ""), l.expect("acme", 200, "GET /v1/"+list, ""); named != own {
			t.Errorf("%s: the operator got %s, and the tenant %s", list, named, own)
		}
	}
	l.expect("acme", 200, "GET /v1/things?limit=1", "", `"tenant":"acme"`)
	l.expect("operator", 404, "GET /v1/users/ann", "")
	l.expect("operator", 200, ids.Replace("GET /v1/notifications/PENDING"), "", `"user":"ann","tenant":"globex"`)
	l.expect("operator", 200, "POST /v1/notifications/resend", `{"from":"2000-01-01","until":"2100-01-01"}`, `"resent":2`)
	l.expect("operator", 400, "DELETE /v1/users/ann?tenant=acmee", "", `did you mean \"acme\"`)
	l.expect("operator", 400, "DELETE /v1/users/ann?tenant=", "", "name one tenant")
	l.expect("operator", 400, "DELETE /v1/users/ann?tenant=acme&tenant=globex", "", "name one tenant")
	l.expect("operator", 200, "GET /v1/session", "", `"tenants":["acme","globex"]`)
	l.expect("operator", 204, "DELETE /v1/users/ann?tenant=acme", "")
	l.expect("acme", 200, "GET /v1/dead-letters", "", `"letters":[]`)
	l.expect("globex", 200, "GET /v1/dead-letters", "", "PRIVATE")
}

func TestRunsArePagedWithinATenantAndAcrossThem(t *testing.T) {
	l := newLandlord(t)
	for _, name := range []string{"acme", "globex"} {
		for _, user := range []string{"ann", "bob", "cy"} {
			l.expect(name, 202, "POST /v1/events", fmt.Sprintf(`{"type":"view","user":%q,"item":"hat"}`, user))
		}
	}
	l.settle()
	for caller, want := range map[string]int{"acme": 3, "operator": 6} {
		seen := map[string]bool{}
		after := ""
		for range want {
			var page node.RunPage
			l.Must(json.Unmarshal([]byte(l.expect(caller, 200, "GET /v1/scenes/drop/runs?limit=1&after="+url.QueryEscape(after), "")), &page))
			seen[page.Runs[0].Tenant+" "+page.Runs[0].User] = true
			after = page.Next
		}
		if len(seen) != want || after != "" {
			t.Errorf("%s saw %v, and then %q", caller, seen, after)
		}
	}
}

func TestTheHTTPSourcesTenantIsThatOfRequestsWithoutOne(t *testing.T) {
	r := nodetest.New(t, map[string]string{
		"beckon.yaml":    "sources: [{http: {}, tenant: acme}]" + tenantsConfig,
		"rules.d/s.yaml": `{scene: s, on: view, when: tenant != nil, then: [{reach: r}]}`,
	})
	l := &landlord{r, t, Handler(r.Node)}
	for caller, want := range map[string]string{"operator": "acme", "globex": "globex"} {
		l.expect(caller, 202, "POST /v1/events", event)
		l.settle()
		if reach := l.Reach(); reach.Tenant != want {
			t.Errorf("the event of %s reached %+v", caller, reach)
		}
	}
}
