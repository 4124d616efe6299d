package api

import (
	"cmp"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
	"time"

	"beckon/internal/base/tenant"
	"beckon/internal/ingest/formats"
	"beckon/internal/model/config"
	"beckon/internal/server/node"
	"beckon/test/kit/nodetest"
)

const (
	shopOrigin = "Origin: https://shop.example.com"
	guestsView = `{"type":"track","event":"view","anonymousId":"0123456789abcdef"}`
)

// The rate is too slow for any test to see a refill.
var withPublicKeys = tokensFor("admin") + `  public_keys:
    - {name: site, key: site-key, events: view, origins: https://shop.example.com, rate: 1/h}
    - {name: app, key: app-key, events: view, url: https://in.example.com/beckon/, tenant: acme}
`

func TestAPublicKeyOpensOnlySegmentsCalls(t *testing.T) {
	backend := rig(t, withPublicKeys).Node
	forged := "Cookie: " + sessionCookie + "=" + seal("site-key", time.Now().Add(time.Hour).UnixMicro())
	for _, r := range table {
		answer := askWith(Handler(backend), lineOf(r), `{"writeKey":"site-key"}`, bearer("site-key"), forged)
		if r.scope != public && (answer.Code == 401) == r.writeKey {
			t.Errorf("%s: got %d %s", lineOf(r), answer.Code, answer.Body)
		}
	}
	routes := Handler(backend)
	expect(t, askWith(routes, "POST /v1/session", `{"token":"site-key"}`), 401, "not known")
	expect(t, askWith(routes, "POST /v1/t?tenant=other", guestsView, bearer("site-key")), 403, "tenant")
}

func TestWhichPagesMayUseAPublicKey(t *testing.T) {
	r := rig(t, withPublicKeys)
	routes := Handler(r.Node)
	keyed := `{"writeKey":"site-key","batch":[` + guestsView + `]}`
	for _, c := range []struct {
		line, body string
		headers    []string
		status     int
		readable   bool
	}{
		{"OPTIONS /v1/t", "", []string{shopOrigin}, 204, true},
		{"OPTIONS /v1/t", "", []string{"Origin: https://shop.example.com.example.net"}, 403, false},
		{"OPTIONS /v1/events", "", []string{shopOrigin}, 405, false},
		{"POST /v1/t", guestsView, []string{shopOrigin, bearer("site-key")}, 200, true},
		{"POST /v1/b", keyed, []string{shopOrigin}, 200, true},
		{"POST /v1/b", zipped(t, keyed), []string{"Content-Encoding: gzip"}, 200, false},
		{"POST /v1/b", keyed, []string{"Origin: https://example.net"}, 403, false},
		{"POST /v1/b", keyed, []string{"Origin: null"}, 403, false},
		{"POST /v1/t", guestsView, []string{shopOrigin, bearer("app-key")}, 403, true},
		{"POST /v1/t", guestsView, []string{shopOrigin, bearer(secretOf("admin"))}, 403, true},
		{"POST /v1/t", guestsView, []string{shopOrigin}, 401, true},
		{"POST /v1/events", event, []string{shopOrigin, bearer("site-key")}, 403, false},
	} {
		answer := askWith(routes, c.line, c.body, c.headers...)
		if answer.Code != c.status || (answer.Header().Get("Access-Control-Allow-Origin") != "") != c.readable {
			t.Errorf("%s with %q: got %d %s %v", c.line, c.headers, answer.Code, answer.Body, answer.Header())
		}
	}
	r.Write("beckon.yaml", tokensFor("admin"))
	expect(t, askWith(routes, "POST /v1/b", keyed), 401, "write key")
}

func TestAStrangerCannotActAsAUserOrLeaveDeadLetters(t *testing.T) {
	const user = "7d9f1c52-0b6e-4a38-9c47-e2a5b8d31f60"
	r := rig(t, withPublicKeys)
	routes := Handler(r.Node)
	admin := bearer(secretOf("admin"))
	expect(t, askWith(routes, "PUT /v1/users/"+user, `{"tier":"gold"}`, admin), 200, "")
	calls := strings.ReplaceAll(`[
		{"type":"track","event":"view","anonymousId":"USER","userId":"USER"},
		{"type":"identify","anonymousId":"USER","traits":{"tier":"none"}},
		{"type":"track","event":"view","anonymousId":"USER","timestamp":"no time"},
		7]`, "USER", user)
	expect(t, askWith(routes, "POST /v1/segment", calls, bearer("site-key")), 200, `"accepted":1,`)
	r.Pass(time.Minute)
	if reach := r.Reach(); reach.User != "beckon.anon:"+user || reach.Data["tier"] != nil {
		t.Errorf("got %+v", reach)
	}
	expect(t, askWith(routes, "GET /v1/users/"+user, "", admin), 200, `{"tier":"gold"}`)
	if letters, _, err := r.DeadLetters(t.Context(), node.LetterQuery{Limit: 10}); err != nil || len(letters) > 0 {
		t.Errorf("got the dead letters %+v, %v", letters, err)
	}
	scrape := askWith(routes, "GET /metrics", "", admin)
	for _, sample := range []string{`"accepted"} 1`, `"rejected"} 3`, `"unsigned"} 1`} {
		expect(t, scrape, 200, `beckon_public_calls_total{key="site",outcome=`+sample)
	}
}

func TestAServerAndAPageNameTheSameVisitor(t *testing.T) {
	const (
		guest = "5f0c1d7e-93b4-4a61-b2de-7c18a0e4f9d3"
		cart  = "scene: s\non: view\nunless: order\nthen:\n  - wait: 1h\n  - reach: r\n    data: {tier: profile.tier}\n"
	)
	for name, c := range map[string]struct {
		line, body string
		// reminded is empty if the cart is cancelled.
		reminded string
		tier     any
	}{
		"a guest's order":     {"POST /v1/track", `{"event":"order","anonymousId":"GUEST"}`, "", nil},
		"a plain event":       {"POST /v1/events", `{"type":"order","anonymousId":"GUEST"}`, "", nil},
		"a prefixed id":       {"POST /v1/track", `{"event":"order","anonymousId":"beckon.anon:GUEST"}`, "", nil},
		"a user's order":      {"POST /v1/track", `{"event":"order","userId":"ann","anonymousId":"GUEST"}`, "", nil},
		"a sign-in":           {"POST /v1/identify", `{"userId":"ann","anonymousId":"GUEST"}`, "ann", nil},
		"an alias":            {"POST /v1/alias", `{"userId":"ann","previousId":"GUEST"}`, "ann", nil},
		"a guest's traits":    {"POST /v1/identify", `{"anonymousId":"GUEST","traits":{"tier":"gold"}}`, guest, "gold"},
		"an erasure":          {"DELETE /v1/users/" + guest, "", "", nil},
		"a user with that id": {"POST /v1/track", `{"event":"order","userId":"GUEST"}`, "beckon.anon:" + guest, nil},
	} {
		t.Run(name, func(t *testing.T) {
			r := nodetest.New(t, map[string]string{"beckon.yaml": withPublicKeys, "rules.d/s.yaml": cart})
			routes := Handler(r.Node)
			admin := bearer(secretOf("admin"))
			expect(t, askWith(routes, "POST /v1/t", `{"event":"view","anonymousId":"`+guest+`"}`, bearer("site-key")), 200, `"accepted":1`)
			r.Pass(time.Minute)
			if answer := askWith(routes, c.line, strings.ReplaceAll(c.body, "GUEST", guest), admin); answer.Code != 204 && !strings.Contains(answer.Body.String(), `"accepted":1`) {
				t.Fatalf("got %s", answer.Body)
			}
			r.Pass(30 * time.Minute)
			// This later cart is the first to be reminded only if the guest's is not.
			const later = "guest@example.com"
			expect(t, askWith(routes, "POST /v1/t", `{"event":"view","anonymousId":"`+later+`"}`, admin), 200, `"accepted":1`)
			r.Pass(50 * time.Minute)
			if c.reminded == "" {
				r.Pass(time.Hour)
			}
			if reach := r.Reach(); reach.User != cmp.Or(c.reminded, later) || reach.Data["tier"] != c.tier {
				t.Errorf("got %+v", reach)
			}
		})
	}
}

func TestErasingAPlainIDErasesItsPublicIDWhateverThatIsLinkedTo(t *testing.T) {
	const guest = "5f0c1d7e-93b4-4a61-b2de-7c18a0e4f9d3"
	for _, users := range [][]string{{"ann"}, {"ann", "bob"}} {
		r := nodetest.New(t, map[string]string{"beckon.yaml": withPublicKeys, "rules.d/s.yaml": "scene: s\non: view\nthen:\n  - reach: r\n"})
		routes := Handler(r.Node)
		admin := bearer(secretOf("admin"))
		for _, user := range users {
			expect(t, askWith(routes, "POST /v1/identify", `{"userId":"`+user+`","anonymousId":"beckon.anon:`+guest+`"}`, admin), 200, `"accepted":1`)
			r.Pass(time.Minute)
		}
		expect(t, askWith(routes, "DELETE /v1/users/"+guest, "", admin), 204, "")

		// Neither the link nor the mark of a shared id is left to refuse a new link.
		expect(t, askWith(routes, "POST /v1/identify", `{"userId":"cy","anonymousId":"beckon.anon:`+guest+`"}`, admin), 200, `"accepted":1`)
		r.Pass(time.Minute)
		expect(t, askWith(routes, "POST /v1/t", `{"event":"view","anonymousId":"`+guest+`"}`, bearer("site-key")), 200, `"accepted":1`)
		r.Pass(time.Minute)
		if reach := r.Reach(); reach.User != "cy" {
			t.Errorf("after %v, the page's event reached %s", users, reach.User)
		}
	}
}

func TestAddingOrRemovingAPublicKeyChangesNothingForGuests(t *testing.T) {
	const (
		guest = "5f0c1d7e-93b4-4a61-b2de-7c18a0e4f9d3"
		idle  = "7d9f1c52-0b6e-4a38-9c47-e2a5b8d31f60"
		cart  = "scene: s\non: view\nunless: order\nthen:\n  - wait: 1h\n  - reach: r\n"
	)
	without := tokensFor("admin")
	with := without + "  public_keys: [{name: site, key: site-key, events: [view, order]}]\n"
	server := secretOf("admin")
	for name, c := range map[string]struct{ before, viewKey, after, orderKey string }{
		"added, and the server has the order": {without, server, with, server},
		"added, and the page has the order":   {without, server, with, "site-key"},
		"removed":                             {with, "site-key", without, server},
	} {
		t.Run(name, func(t *testing.T) {
			r := nodetest.New(t, map[string]string{"beckon.yaml": c.before, "rules.d/s.yaml": cart})
			routes := Handler(r.Node)
			send := func(event, visitor, key string) {
				expect(t, askWith(routes, "POST /v1/t", `{"event":"`+event+`","anonymousId":"`+visitor+`"}`, bearer(key)), 200, `"accepted":1`)
				r.Pass(time.Minute)
			}
			send("view", guest, c.viewKey)
			send("view", idle, server)
			r.Write("beckon.yaml", c.after)
			send("order", guest, c.orderKey)
			r.Pass(time.Hour)
			if reach := r.Reach(); reach.User != idle {
				t.Errorf("the first to be reminded is %s", reach.User)
			}
		})
	}
}

func TestAPublicKeySendsForItsTenant(t *testing.T) {
	r := rig(t, withPublicKeys)
	routes := Handler(r.Node)
	expect(t, askWith(routes, "POST /v1/t", guestsView, bearer("app-key")), 200, `"accepted":1`)
	r.Pass(time.Minute)
	const visitor = "beckon.anon:0123456789abcdef"
	if !r.Why(tenant.Qualify("acme", visitor)).Known || r.Why(visitor).Known {
		t.Error("the visitor is not the tenant's alone")
	}
}

func TestAFloodStopsOnlyItsOwnAddress(t *testing.T) {
	routes := Handler(rig(t, withPublicKeys).Node)
	send := func(body string, headers ...string) *httptest.ResponseRecorder {
		request := httptest.NewRequest("POST", local+"/v1/segment", strings.NewReader(body))
		request.RemoteAddr = "10.0.0.1:1000"
		for _, header := range headers {
			name, text, _ := strings.Cut(header, ": ")
			request.Header.Set(name, text)
		}
		answer := httptest.NewRecorder()
		routes.ServeHTTP(answer, request)
		return answer
	}
	const flooder = "X-Forwarded-For: 192.0.2.1"
	expect(t, send("["+strings.Repeat("1,", formats.MaxPublicCalls-2)+"]", flooder, bearer("site-key")), 200, "")
	// Even a body that is refused counts, by its size.
	expect(t, send(strings.Repeat("x", 10*bytesPerCall), flooder, bearer("site-key")), 400, "JSON")
	expect(t, send(guestsView, flooder, bearer("site-key")), 429, "this address")
	expect(t, send(guestsView, "X-Forwarded-For: 192.0.2.2", bearer("site-key")), 200, `"accepted":1`)
	expect(t, send(guestsView, flooder, bearer(secretOf("admin"))), 200, `"accepted":1`)
}

func TestAKeysRateBoundsAllItsCallers(t *testing.T) {
	rates, key := newPublicRates(), &config.PublicKey{Name: "site", Rate: 100}
	taken := 0
	for elapsed := range time.Duration(60_000) {
		if rates.spend(key, netip.Prefix{}, 10, nodetest.Start.Add(elapsed*time.Millisecond)) == nil {
			taken += 10
		}
	}
	if want := 25_000 + 60*100; taken < want || taken > want+10 {
		t.Errorf("%d calls were taken in a minute, want %d", taken, want)
	}
}

func TestTheLimitOnRememberedAddresses(t *testing.T) {
	rates, key := newPublicRates(), &config.PublicKey{Name: "site", Rate: 1e6}
	caller := netip.MustParseAddr("2001:db8::")
	for i := range 2 * maxRates {
		caller = caller.Next()
		require(t, rates.spend(key, netip.PrefixFrom(caller, 128), 1, nodetest.Start.Add(time.Duration(i)*time.Millisecond)))
	}
	if got := rates.limiters.Len(); got != maxRates {
		t.Errorf("%d are remembered", got)
	}
}

func TestWhoseShareARequestSpends(t *testing.T) {
	for _, c := range []struct{ peer, forwarded, want string }{
		{"192.0.2.1:1000", "198.51.100.1", "192.0.2.1/32"},
		{"[::ffff:192.0.2.1]:1000", "", "192.0.2.1/32"},
		{"[2001:db8:1:2:3::4]:1000", "", "2001:db8:1:2::/64"},
		{"127.0.0.1:1000", "198.51.100.1, 192.0.2.1:443, 10.0.0.2", "192.0.2.1/32"},
		{"100.64.0.1:1000", "192.0.2.1", "192.0.2.1/32"},
		{"@", "192.0.2.1", "192.0.2.1/32"},
		{"10.0.0.1:1000", "unknown", "invalid Prefix"},
	} {
		request := &http.Request{RemoteAddr: c.peer, Header: http.Header{"X-Forwarded-For": {c.forwarded}}}
		if got := callerOf(request).String(); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestTheLimitsOnAPublicRequest(t *testing.T) {
	routes := Handler(rig(t, withPublicKeys).Node)
	for size, status := range map[int]int{maxPublicBytes: 200, maxPublicBytes + 1: 413, 10 * maxPublicBytes: 413} {
		body := guestsView + strings.Repeat(" ", size-len(guestsView))
		expect(t, askWith(routes, "POST /v1/t", body, bearer("site-key")), status, "")
		expect(t, askWith(routes, "POST /v1/t", zipped(t, body), bearer("site-key"), "Content-Encoding: gzip"), status, "")
	}
}

func TestStrangersHaveMemoryOfTheirOwn(t *testing.T) {
	routes := handler(rig(t, withPublicKeys).Node, newMemory(1<<20))
	// Each of these slow uploads holds an equal part, and together they hold it all.
	const uploads = publicMemoryBytes / (maxPublicBytes * byteCost)
	for range uploads {
		body, slow := io.Pipe()
		request := httptest.NewRequest("POST", local+"/v1/t", body)
		request.Header.Set("Authorization", "Bearer site-key")
		answered := make(chan struct{})
		go func() {
			defer close(answered)
			routes.ServeHTTP(httptest.NewRecorder(), request)
		}()
		t.Cleanup(func() {
			require(t, slow.Close())
			<-answered
		})
		_, err := io.WriteString(slow, strings.Repeat(" ", maxPublicBytes-requestCost/byteCost))
		require(t, err)
		_, err = slow.Write(nil) // once this is read, the rest has been charged
		require(t, err)
	}
	expect(t, askWith(routes, "POST /v1/t", guestsView, bearer("site-key")), 429, "64 MiB")
	expect(t, askWith(routes, "POST /v1/t", guestsView, bearer(secretOf("admin"))), 200, `"accepted":1`)
}
