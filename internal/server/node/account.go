package node

import (
	"cmp"
	"context"
	"encoding/json"

	"beckon/internal/base/tenant"
	"beckon/internal/core/counts"
	"beckon/internal/core/engine"
	"beckon/internal/core/section"
	"beckon/internal/send/delivery"
	"beckon/internal/server/live"
	"beckon/internal/setup/wiring"
)

// changeAccount returns a user's delivery section, and marks it to be stored.
func changeAccount(u engine.User) *delivery.Account {
	return u.Change(wiring.DeliverySection).(*delivery.Account)
}

// readAccount returns a user's delivery section, which must not be changed.
func readAccount(u engine.User) *delivery.Account {
	return u.Read(wiring.DeliverySection).(*delivery.Account)
}

// withAccount changes a user's account. notification is the one that the change is about, if any.
func (n *Node) withAccount(ctx context.Context, user, notification string, change func(*delivery.Account) ([]delivery.OwnEvent, error)) error {
	if err := CheckUser(user); err != nil {
		return err
	}
	return n.doWithEvents(ctx, func(e *engine.Engine) (events []delivery.OwnEvent, err error) {
		err = e.With(user, func(u engine.User) (err error) {
			if err := checkRecipient(u, notification); err != nil {
				return err
			}
			events, err = change(changeAccount(u))
			return err
		})
		return events, err
	})
}

// doWithEvents runs a task on the loop. What the task returns is taken as Beckon's own
// events, in the same commit.
func (n *Node) doWithEvents(ctx context.Context, task func(*engine.Engine) ([]delivery.OwnEvent, error)) error {
	var inputs []section.Input
	return n.loop.Submit(ctx, live.Submission{
		Also: func(e *engine.Engine) error {
			events, err := task(e)
			var decodeErr error
			inputs, decodeErr = n.decodeOwn(e, events)
			return cmp.Or(decodeErr, err)
		},
		Caused: func(d *live.Submission) { d.Inputs = inputs },
	})
}

// takeOwnEvents is for live.Options.Made.
func (n *Node) takeOwnEvents(e *engine.Engine) ([]section.Input, error) {
	return n.decodeOwn(e, n.core.Delivery.TakeEvents())
}

func (n *Node) decodeOwn(e *engine.Engine, events []delivery.OwnEvent) (inputs []section.Input, _ error) {
	if len(events) == 0 {
		return nil, nil
	}
	d := n.own.Decoder()
	defer d.Release()
	for _, made := range events {
		d.SetTenant(tenant.Of(made.User))
		made.User = tenant.Own(made.User)
		text, _ := json.Marshal(made) // only text
		event, unreadable := d.Decode(text)
		if unreadable != nil {
			e.Sheet().Add(counts.Key{Family: counts.Dead, Subject: "beckon"}, 1)
			continue
		}
		if err := addressToVisitor(e, &event); err != nil {
			return inputs, err
		}
		inputs = append(inputs, section.Input{Event: event})
	}
	return inputs, nil
}
