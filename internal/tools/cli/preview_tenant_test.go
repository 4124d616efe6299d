package cli

import (
	"net/http/httptest"
	"testing"

	"beckon/internal/base/tenant"
	"beckon/internal/server/api"
	"beckon/internal/server/node"
)

func TestPreviewTakesATenantsProfileAndOptOuts(t *testing.T) {
	c, sent := newMailingCommandLine(t, offer)
	c.Write("beckon.yaml", mailConfig+"\ntenants: {acme: {}, globex: {}}\n")
	c.Restart()
	server := httptest.NewServer(api.Handler(c.Node))
	t.Cleanup(server.Close)
	c = commandLine{c.Rig, t, server}
	c.Must(c.SetProfile(t.Context(), tenant.Qualify("acme", "ann"), []byte(`{"name":"Annika"}`)))
	_, err := c.AddOptOuts(t.Context(), node.OptOutRequest{Addresses: []string{tenant.Qualify("acme", "me@example.com")}})
	c.Must(err)

	preview := "preview offer --config " + c.Path("beckon.yaml") + " --rules " + c.Path("rules.d")
	c.prints(preview+" --user ann --tenant acme", 0, "subject: For Annika")
	c.prints(preview+" --user ann --tenant globex", 1, "this user has no profile")

	preview += " --profile name=Bo --send-to me@example.com --tenant "
	c.prints(preview+"acme", 1, "has opted out of marketing")
	c.prints(preview+"acne", 1, "the config has no tenant")
	c.prints(preview+"globex", 0, "accepted by provider mail")
	if len(sent) != 1 {
		t.Errorf("%d tests were sent, want only globex's", len(sent))
	}
}
