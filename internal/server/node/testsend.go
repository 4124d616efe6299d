package node

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"strings"
	"time"

	"beckon/internal/base/diag"
	"beckon/internal/base/tenant"
	"beckon/internal/model/config"
	"beckon/internal/model/profile"
	"beckon/internal/send/optout"
	"beckon/internal/send/provider"
)

// testMark opens the subject or the title of a test.
const testMark = "[Test] "

// TestMessage is a text that has been rendered elsewhere, for one address.
type TestMessage struct {
	To       string            `json:"to" jsonschema:"An email address, a phone number or a push token, which decides the channel."`
	Message  string            `json:"message" jsonschema:"A name for the provider. The server need not have such a message."`
	Category string            `json:"category"`
	Content  map[string]string `json:"content" jsonschema:"The rendered parts, such as subject and text."`
	Provider string            `json:"provider,omitempty" jsonschema:"Without it, the channel's first. It must be named if any of them has a when."`
	Tenant   string            `json:"tenant,omitempty" jsonschema:"The tenant whose opt-outs apply."`
}

// TestOutcome is what a provider made of a test.
type TestOutcome struct {
	Channel  string `json:"channel"`
	Provider string `json:"provider"`
	// Outcome is accepted, transient, permanent or ambiguous.
	Outcome string `json:"outcome"`
	Code    string `json:"code,omitempty"`
	Reason  string `json:"reason,omitempty"`
}

// SendTest makes one attempt, outside the engine: it belongs to no user, so it uses no cap,
// leaves no record and marks no version as used. The address's opt-outs still hold.
func (n *Node) SendTest(ctx context.Context, test TestMessage) (TestOutcome, error) {
	to := strings.TrimSpace(test.To)
	channel := optout.ChannelOf(to)
	switch {
	case !optout.Plausible(to):
		return TestOutcome{}, invalid("a test goes to one email address, phone number or push token")
	case !slices.Contains(profile.Categories, test.Category):
		return TestOutcome{}, invalid("unknown category %.40q%s", test.Category, diag.Hint(test.Category, profile.Categories))
	case len(test.Content) == 0:
		return TestOutcome{}, invalid("content has no part")
	}
	chosen, err := n.testProvider(channel, to, test.Provider)
	if err != nil {
		return TestOutcome{}, err
	}
	standing, err := n.core.Delivery.OptOuts.Find(tenant.Qualify(test.Tenant, to))
	if err != nil {
		return TestOutcome{}, err
	}
	if _, refused := standing.Refusal(test.Category, channel); refused || standing.Retired(n.wallTime()) {
		return TestOutcome{}, invalid("this address has opted out of %s messages or is retired, so it gets no test either; `beckon opt-out show` says why", test.Category)
	}
	content := maps.Clone(test.Content)
	for _, heading := range []string{"subject", "title"} {
		if text, has := content[heading]; has {
			content[heading] = testMark + strings.Join(strings.Fields(text), " ")
		}
	}
	ctx, cancel := context.WithTimeout(ctx, chosen.LongestAttempt())
	defer cancel()
	// It names no user, so that a provider that finds users by itself cannot reach one.
	id := "test-" + strings.ToLower(rand.Text())
	outcome := n.Provider(chosen.Name).Send(ctx, provider.Request{
		Notification: id, Delivery: id + "-1", Attempt: id + "-1-1", Channel: channel, To: to, Content: content,
		Message: test.Message, Category: test.Category, Priority: "normal", LastSent: n.wallTime(), Expires: n.wallTime().Add(time.Hour),
	})
	return TestOutcome{Channel: channel, Provider: chosen.Name, Outcome: string(outcome.Kind), Code: outcome.Code, Reason: outcome.Reason}, nil
}

func (n *Node) testProvider(channel, to, name string) (config.Provider, error) {
	// The text may hold a user's data, and a test has no profile by which to keep that in its region.
	if name == "" && n.Project().Routes.Conditional(channel) {
		return config.Provider{}, invalid("the providers for %s serve different users, so name the one that this test may go through", channel)
	}
	var names []string
	for _, p := range n.Project().Settings.AllProviders() {
		if p.Channel != channel || !p.Traits().Takes(to) {
			continue
		}
		if name == "" || name == p.Name {
			return p, nil
		}
		names = append(names, p.Name)
	}
	if names == nil {
		return config.Provider{}, invalid("the server has no provider for %s that can send to this address", channel)
	}
	return config.Provider{}, invalid("no provider for %s is called %.40q%s", channel, name, diag.Hint(name, names))
}
