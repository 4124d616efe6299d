package api

import (
	"encoding/json"
	"strings"
	"testing"

	"beckon/internal/base/tenant"
	"beckon/internal/server/playground"
)

func TestThePlaygroundRunsForATenant(t *testing.T) {
	l := newLandlord(t)
	trial := func(name string) string {
		body, err := json.Marshal(playground.Trial{
			Scene: `{scene: s, on: view, when: tenant == "acme", then: [{reach: r, data: {name: profile.name}}]}
---
{scene: broken, on: view, when: event.price * 2 > 1, then: [reach: r]}`,
			Events:   "type,user,anonymousId,time\nview,ann,phone,2026-01-05 10:00",
			Profiles: "user,name\nann,Ann",
			Tenant:   name,
		})
		l.Must(err)
		return string(body)
	}
	const route = "POST /v1/playground"
	answer := l.expect("operator", 200, route, trial("acme"), `"user":"ann","tenant":"acme"`, `"name":"Ann"`, "broken failed for ann:")
	if strings.Contains(answer, tenant.Qualify("acme", "")) {
		t.Errorf("the answer shows a qualified id: %s", answer)
	}
	l.expect("operator", 200, route, trial("globex"), `"reaches":[]`)
	l.expect("operator", 200, route, trial(""), `"reaches":[]`)
	l.expect("operator", 400, route, trial("acne"), "the config has no tenant")
	l.expect("acme", 403, route, trial("acme"))
}
