package simulation

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"beckon/internal/setup/project"
)

// What the files below say, for the checks.
const (
	reorder      = time.Second
	dedupe       = time.Hour
	grace        = time.Minute // the most that a wait has, and both are long enough
	capLimit     = 2
	capPer       = 2 * time.Hour
	callTimeout  = 2 * time.Second
	viewsWanted  = 2
	viewsWindow  = 30 * time.Minute
	viewCooldown = 20 * time.Minute
	digestShows  = 10
)

// terms is what a reload changes, by edition.
var terms = []struct {
	wait               time.Duration
	quietFrom, quietTo int // hours
}{{10 * time.Minute, 22, 8}, {25 * time.Minute, 20, 6}}

// zones gives each user's offset from UTC in hours. None has summer time.
var zones = []struct {
	name  string
	hours time.Duration
}{{"UTC", 0}, {"Asia/Tokyo", 9}, {"America/Bogota", -5}}

// messageOf names the message that a scene's reach events become.
var messageOf = map[string]string{"unpaid": "reminder", "browsing": "coupon", "commented": "comments"}

// No address is called: fakes stand in for the lookup and the providers.
const settings = `
stream: {reorder: 1s, dedupe: 1h, max_age: 30d}
events: {price: {about: item}, gone: {about: item}}
lookups:
  standing: {http: "http://lookup.invalid/{key}"}
providers:
  - {name: first, channel: push, timeout: 2s, webhook: {url: "http://first.invalid/"}}
  - {name: second, channel: push, timeout: 2s, webhook: {url: "http://second.invalid/"}}
  - {name: chat, timeout: 2s, slack: "https://chat.invalid/"}
delivery: {max_attempts: 4}
policy:
  caps: [{limit: 2, per: 2h, categories: [marketing]}]
  quiet_hours: "%02d:00-%02d:00"
`

// kafkaSource is added for the worlds that have a broker.
var kafkaSource = fmt.Sprintf("sources: [{name: shop, kafka: {brokers: [\"localhost:%d\"], topics: [%s], start: earliest}}]\n", brokerPort, topic)

const rules = `
{counter: viewed, on: view, by: type, sum: n, over: 30m}
---
scene: seen
warmup: ignore
on: [view, order, pay, comment, cart, buy, login]
then:
  - {reach: seen, data: {n: trigger.n, viewed: 'viewed("view")'}}
---
scene: unpaid
on: order
per: n
unless: {on: pay, where: event.order == trigger.n}
then:
  - wait: %.0fm
  - {reach: reminder, data: {n: trigger.n}}
---
scene: browsing
on: view
when: count(timeWindow("view", "30m")) >= 2
cooldown: 20m
then:
  - {reach: coupon, fresh: true, data: {n: trigger.n}}
---
scene: vetted
on: [order, cart]
when: standing(event.n).good
then:
  - {reach: vetted, data: {n: trigger.n}}
---
scene: commented
on: comment
then:
  - {reach: comments, data: {n: trigger.n}}
---
scene: left
on: cart
per: n
unless: buy
then:
  - wait: 10m
  - {reach: left, data: {n: trigger.n}}
---
scene: watching
on: [view, comment]
per: n
unless: {on: gone, same: item}
then:
  - {expect: {on: price, same: item}, within: 20m}
  - {reach: drop, data: {n: trigger.n}}
---
{message: reminder, category: marketing, expires: 30d, channels: push, variables: {n: int}, content: {en: {push: "{{.n}}"}}}
---
{message: coupon, category: marketing, expires: 30d, channels: push, variables: {n: int}, content: {en: {push: "{{.n}}"}}}
---
{message: offer, category: marketing, expires: 30d, channels: im, variables: {n: int}, content: {en: {im: "{{.n}}"}}}
---
{message: code, category: security, priority: critical, expires: 30d, channels: im, variables: {n: int}, content: {en: {im: "{{.n}}"}}}
---
message: comments
category: social
expires: 30d
channels: push
variables: {n: int}
digest: {idle: 5m, max: 30m}
content:
  en: {push: "{{.count}}{{range .items}} {{.n}}{{end}}"}
`

func loadEditions(t *testing.T, sources string) (editions []*project.Project) {
	for _, edition := range terms {
		files := project.Files{Config: filepath.Join(t.TempDir(), "beckon.yaml"), Rules: t.TempDir()}
		for path, text := range map[string]string{
			files.Config:                             fmt.Sprintf(settings, edition.quietFrom, edition.quietTo) + sources,
			filepath.Join(files.Rules, "rules.yaml"): fmt.Sprintf(rules, edition.wait.Minutes()) + fmt.Sprintf(branchingScene, edition.wait.Minutes()) + fmt.Sprintf(cueRules, edition.wait.Minutes()) + chainRules + listingScene,
		} {
			if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		p, problems := project.Load(files)
		if err := problems.Err(); err != nil {
			t.Fatal(err)
		}
		editions = append(editions, p)
	}
	return editions
}
