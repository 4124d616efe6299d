package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"beckon/internal/base/value"
	"beckon/internal/send/message"
	"beckon/internal/send/optout"
	"beckon/internal/send/provider"
	"beckon/internal/server/api"
	"beckon/internal/server/node"
)

// storedProfile asks the server for the profile of the user whom --user names, if any.
func (v preview) storedProfile(ctx context.Context) (map[string]any, error) {
	if v.userID == "" {
		return map[string]any{}, nil
	}
	request := api.GetProfile.Request(v.userID).For(string(v.server.tenant))
	var text json.RawMessage
	if err := v.server.send(ctx, request.Method(), request.Target(), nil, &text); err != nil {
		return nil, err
	}
	parsed, err := value.FromJSON(text)
	object, isObject := parsed.(map[string]any)
	if err != nil || !isObject {
		return nil, errors.New("the server's answer is no profile; check --server")
	}
	return object, nil
}

// channels lists those to render. A test has the one that its address is for.
func (v preview) channels(m *message.Message) ([]string, error) {
	if v.sendTo == "" && v.provider != "" {
		return nil, errors.New("--provider needs --send-to")
	}
	if v.sendTo == "" {
		return v.namedChannel(m)
	}
	channel := optout.ChannelOf(v.sendTo)
	switch {
	// A user's id, typed by mistake, would pass for a push token.
	case !optout.Plausible(v.sendTo), channel == "push" && v.channel != "push":
		return nil, errors.New("--send-to takes one email address or phone number, or a push token with --channel push")
	case v.channel != "" && v.channel != channel:
		return nil, fmt.Errorf("--send-to: that address is for %s, and --channel says %s", channel, v.channel)
	case !slices.Contains(m.Channels, channel):
		return nil, fmt.Errorf("--send-to: that address is for %s, and %s is sent only by %s", channel, m.Name, strings.Join(m.Channels, ", "))
	}
	return []string{channel}, nil
}

// sendTest has the server send a rendering, since only the server has the providers' secrets
// and knows which addresses have opted out.
func (v preview) sendTest(cmd *cobra.Command, m *message.Message, parts map[string]string) error {
	test := node.TestMessage{
		To: v.sendTo, Message: m.Name, Category: m.Category, Content: parts, Provider: v.provider, Tenant: string(v.server.tenant),
	}
	made, err := ask(cmd.Context(), v.server, api.SendTest.Request().With(test))
	if err != nil {
		return fmt.Errorf("--send-to: %w", err)
	}
	cause := inert(phraseIf(made.Code != "", " ("+made.Code+")") + because(made.Reason))
	switch provider.Kind(made.Outcome) {
	case provider.Accepted:
		cmd.PrintErrf("The test was accepted by provider %s.\n", inert(made.Provider))
		return nil
	case provider.Transient, provider.Permanent:
		return fmt.Errorf("--send-to: provider %s did not take the test%s", inert(made.Provider), cause)
	}
	return fmt.Errorf("--send-to: provider %s may or may not have sent the test%s", inert(made.Provider), cause)
}
