package api

import (
	"context"
	"log/slog"

	"beckon/internal/server/node"
	"beckon/internal/server/task"
)

// SendTest sends a text to one address. It needs admin, since the scope notify may send only
// what the rules folder says, and only to users.
var SendTest = define(Operation[node.TestMessage, node.TestOutcome]{
	method: "POST", path: "/v1/test-messages", scope: admin, tenants: operatorOnly,
	summary: "send a rendered text to one address, as a test",
	work: onPartitions(parseTestMessage, task.Define(task.Task[node.TestMessage, node.TestOutcome]{
		Name: "send test", To: task.First, Retry: task.Once,
		Run: func(ctx context.Context, p task.Partition, test node.TestMessage) (node.TestOutcome, error) {
			return p.SendTest(ctx, test)
		},
	})).then(func(c *call, test node.TestMessage, made node.TestOutcome, err error) error {
		if err == nil {
			slog.Info("a test message was given to a provider", "message", test.Message, "provider", made.Provider, "outcome", made.Outcome, "by", c.who())
		}
		return err
	}),
})

func parseTestMessage(c *call) (node.TestMessage, error) {
	f := c.object("to", "message", "category", "content", "provider", "tenant")
	f.require("to", "message", "category", "content")
	test := node.TestMessage{
		To: f.text("to"), Message: f.text("message"), Category: f.text("category"), Provider: f.text("provider"),
		Tenant: f.text("tenant"), Content: map[string]string{},
	}
	for name, part := range f.object("content") {
		text, isText := part.(string)
		if !isText {
			f.fail("each part of content must be text")
		}
		test.Content[name] = text
	}
	if f.err == nil && test.Tenant != "" {
		return test, c.checkTenant(test.Tenant)
	}
	return test, f.err
}
