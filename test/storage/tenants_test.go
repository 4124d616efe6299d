package storage

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"beckon/internal/send/provider"
	"beckon/internal/server/api"
	"beckon/test/kit/kafkatest"
)

// From format 2 on, two tenants join the story. They use what format 1 could not store.

var tenantsConfig = strings.NewReplacer(
	"policy: {", "tenants: {acme: {}, globex: {}}\npolicy: {limits: [{tenant: \"*\", daily_cap: 300}], ",
	"providers: [", `providers: [
  {name: eu, channel: email, when: profile.region == "eu", webhook: {url: "%[1]s/unused"}},
  {name: us, channel: email, when: profile.region == "us", webhook: {url: "%[1]s/unused"}},
  `,
).Replace(baseConfig)

const tenantsRules = `
scene: tour
on: join
group: welcome
then:
  - repeat: 2
    then:
      - reach: tip
        data: {turn: turn}
      - expect: {all: [verify, search]}
        within: 1h
        else: [{reach: hint, data: {turn: turn}}]
---
{scene: recap, on: {cron: "0 15 * * *"}, when: tenant == "globex", then: [{reach: recapped}]}
---
{scene: renewal, on: {date: profile.renewal, at: "16:00"}, then: [{reach: renew}]}
---
scene: idle
on: {becomes: 'count(timeWindow("pick", "2h")) == 0'}
warmup: ignore
then: [{reach: missed}]
---
scene: basket
on: pick
warmup: ignore
cooldown: 1d
then: [{reach: basket, fresh: true, data: {items: 'count(timeWindow("pick", "1d"))'}}]
---
{message: basket, channels: push, expires: 24h, variables: {items: int}, content: {en: {push: "{{.items}} in your basket"}}}
---
{message: letter, channels: email, expires: 24h, content: {en: {email: {subject: News, text: News}}}}
---
message: voucher
category: transactional
channels: push
expires: 24h
variables: {code: {type: string, secret: true}}
content: {en: {push: "Your code is {{.code}}"}}
`

const (
	voucherCode = "SECRET-7291"
	// tenantsLetters is how many dead letters this part of the story leaves.
	tenantsLetters = 2
)

// withTenants gives a rig the config and the rules for that part of the story.
func (r *rig) withTenants() *rig {
	r.hasTenants = true
	r.write(r.path("rules.d/tenants.yaml"), tenantsRules)
	return r
}

// forFormat prepares a rig for the data that is committed in a folder.
func (r *rig) forFormat(folder string) *rig {
	if folder == fixture {
		return r
	}
	return r.withTenants()
}

// mailer is a provider of email, whose receipts are written as Beckon keeps them.
type mailer struct {
	gateway
	name string
}

func (m mailer) Send(_ context.Context, request provider.Request) provider.Outcome {
	m.take(request, fmt.Sprintf("mail by %s to %s of %s: %s", m.name, request.To, request.Tenant, request.Message))
	return provider.Outcome{Kind: provider.Accepted}
}

func (mailer) Receipts(_ *http.Request, body []byte) (receipts []provider.Receipt, err error) {
	err = json.Unmarshal(body, &receipts)
	return receipts, err
}

func (r *rig) call(line, body string) *httptest.ResponseRecorder {
	method, target, _ := strings.Cut(line, " ")
	request := httptest.NewRequestWithContext(r.Context(), method, "http://localhost"+target, strings.NewReader(body))
	answer := httptest.NewRecorder()
	api.Handler(r.Backend).ServeHTTP(answer, request)
	return answer
}

func (r *rig) mustCall(line, body string) {
	r.Helper()
	if answer := r.call(line, body); answer.Code >= http.StatusMultipleChoices {
		r.Fatalf("%s: %d %s", line, answer.Code, answer.Body)
	}
}

// shows waits until an answer has all the parts, and returns it.
func (r *rig) shows(line, body string, parts ...string) (answer string) {
	r.Helper()
	for _, part := range parts {
		r.eventually(line+" shows "+part, func() bool {
			answer = r.call(line, body).Body.String()
			return strings.Contains(answer, part)
		})
	}
	return answer
}

func (r *rig) report(receipts ...provider.Receipt) {
	r.Helper()
	body, err := json.Marshal(receipts)
	r.must(err)
	r.mustCall("POST /v1/receipts/eu", string(body))
}

// liftedBounce names no delivery.
var liftedBounce = provider.Receipt{Status: provider.Bounced, Retire: true, To: "back@example.com", Time: noon}

// askForVoucher has an idempotency key, so only the first call makes a notification.
func (r *rig) askForVoucher() {
	r.Helper()
	body := fmt.Sprintf(`{"user":"ann","message":"voucher","data":{"code":%q},"sendAt":%q}`, voucherCode, noon.Add(time.Hour).Format(time.RFC3339))
	_, err := ask(r.Context(), r, api.Notify.Request().For("acme").WithEncoded([]byte(body)), http.Header{"Idempotency-Key": {"voucher"}})
	r.must(err)
}

// beginTenants comes at the start of the first half, and takes no time.
func (r *rig) beginTenants(brokers []string, topic string) {
	r.mustCall("PUT /v1/users/ann?tenant=acme", `{"email":"ann@example.com","region":"eu","renewal":"2026-01-10"}`)
	r.mustCall("PUT /v1/users/ann?tenant=globex", `{"email":"ann@example.com","region":"us"}`)
	r.mustCall("PUT /v1/users/cy?tenant=acme", `{"timezone":"Pacific/Auckland"}`)
	r.mustCall("POST /v1/events?tenant=acme", `{"type":"view","user":"ann","anonymousId":"phone","item":"hat"}
		{"type":"view","anonymousId":"laptop","item":"hat"}
		{"type":"restock","id":"hats","item":"hat","count":0}
		{"type":"join","user":"ann"}
		{"type":"verify","user":"ann"}
		{"type":"pick","user":"cy"}
		{"user":"typeless"}`)
	kafkatest.Produce(r, brokers, &kgo.Record{
		Topic: topic, Timestamp: r.now(), Key: []byte("key"), Value: []byte("no JSON"), Headers: []kgo.RecordHeader{{Key: "from", Value: []byte("till")}},
	})
	r.shows("GET /v1/dead-letters", "", "no JSON")

	letter := must(r, api.Notify.Request().For("acme").WithEncoded([]byte(`{"user":"ann","message":"letter"}`)))
	r.await("record ann letter accepted")
	r.report(
		provider.Receipt{Delivery: letter.ID + "-1-1", Status: provider.SoftBounced},
		provider.Receipt{From: "+15005550199", Stop: true},
		liftedBounce,
	)
	r.mustCall("POST /v1/opt-outs/lift", `{"addresses":"back@example.com"}`)
	r.mu.Lock()
	link := r.links["ann"]
	r.mu.Unlock()
	r.mustCall("POST /v1/unsubscribe/"+link, "save&was=social/push")
	r.mustCall("POST /v1/users/ann/unsubscribe?tenant=globex", `{"category":"marketing"}`)
	r.askForVoucher()
}

// resumeTenants comes at the start of the second half. It checks what the outputs will not
// show, and sends events that make sense only with what was stored.
func (r *rig) resumeTenants() {
	r.Helper()
	acme := r.shows("GET /v1/users/ann/why?tenant=acme", "",
		`"visitor":"phone"`, `"cause":"the preference page"`, `"providers":["eu"]`, `"reason":"it bounced softly"`, `"message":"voucher"`)
	globex := r.shows("GET /v1/users/ann/why?tenant=globex", "", `"cause":"a user's own choice"`, `"notifications":[]`)
	if strings.Contains(acme, voucherCode) || strings.Contains(globex, "the preference page") {
		r.Errorf("the tenants' users are\n%s\n%s", acme, globex)
	}
	r.shows("GET /v1/users/ann/why", "", `"known":false`)
	r.shows("GET /v1/things?tenant=acme", "", `"id":"hats"`)
	r.shows("GET /v1/dead-letters?tenant=acme", "", "typeless")
	r.shows("POST /v1/opt-outs/find?tenant=globex", `{"addresses":"ann@example.com"}`, `"blocked":["marketing"]`)
	r.shows("POST /v1/opt-outs/find", `{"addresses":"+15005550199"}`, `"kind":"stop"`)
	r.report(liftedBounce)
	r.shows("POST /v1/opt-outs/find", `{"addresses":"back@example.com"}`, `"blocked":[]`)

	r.askForVoucher()
	r.mustCall("POST /v1/events?tenant=acme", `{"type":"search","user":"ann"}
		{"type":"hello","anonymousId":"laptop","user":"bob"}
		{"type":"pick","user":"cy"}`)
}
