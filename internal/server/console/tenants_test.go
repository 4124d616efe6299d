package console_test

import (
	"testing"
	"time"

	"beckon/internal/ingest/formats"
	"beckon/internal/ingest/source"
)

func TestTheOperatorChoosesATenantAndATenantSeesOnlyItsOwn(t *testing.T) {
	b := openTab(t, shop(tokens+"    - {name: acme-desk, token: the-token-of-the-tenant, scopes: admin, tenant: acme}\ntenants: {globex: {}}\n"))
	b.expected = []string{"401 (Unauthorized)"} // after logging out
	for _, name := range []string{"acme", "globex"} {
		_, err := b.Ingest(t.Context(), source.HTTP, []formats.Item{
			{Tenant: name, Event: []byte(`{"type":"view","user":"ann","hotel":"hotel-` + name + `"}`)},
			{Tenant: name, Event: []byte(`{"unreadable":"letter-` + name + `"}`)},
		})
		b.Must(err)
	}
	b.watch(2 * time.Second)
	b.open("#/dead-letters")
	b.fill("input[name=token]", "the-token-that-administers\r")
	b.sees("main", "letter-acme", "http of acme", "letter-globex")
	b.visit("#/users/ann")
	b.sees("main", "Nothing is stored of this user")

	b.open("?tenant=globex#/users/ann")
	b.sees("main", "Timeline, newest first")
	b.until(`$("select.tenant").value === "globex"`)
	b.visit("#/dead-letters")
	b.until(`$("main").innerText.includes("letter-globex") && !$("main").innerText.includes("letter-acme")`)
	b.visit("#/playground")
	b.sees("main", "Events of globex")
	b.paste("scene", `{scene: s, on: order, then: [{reach: thanks, data: {shop: tenant}}]}`)
	b.press("main button", "Run")
	b.sees(card("Reach events"), "u2 thanks shop globex")
	b.press("button", "Log out")
	b.until(`$("input[name=token]")`)

	b.open("#/")
	b.fill("input[name=token]", "the-token-of-the-tenant\r")
	b.sees("body", "Messages to your users", "acme-desk of acme")
	b.until(`$$("nav a").length === 4 && !$("select.tenant")`)
	b.visit("#/dead-letters")
	b.until(`$("main").innerText.includes("letter-acme") && !$("main").innerText.includes("globex")`)
}
