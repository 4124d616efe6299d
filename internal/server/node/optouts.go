package node

import (
	"context"
	"slices"
	"strings"
	"time"

	"beckon/internal/base/diag"
	"beckon/internal/base/tenant"
	"beckon/internal/core/store"
	"beckon/internal/model/apitypes"
	"beckon/internal/model/profile"
	"beckon/internal/send/optout"
	"beckon/internal/send/provider"
)

// MaxAddresses bounds one call about opt-outs.
const MaxAddresses = 1000

// OptOutRequest adds the same opt-out to some addresses.
type OptOutRequest struct {
	Addresses []string
	// Category is one of the four or "all". Without it, marketing and social are stopped.
	Category string
	// Retire marks the addresses as dead instead, as a hard bounce does.
	Retire bool
}

// everyCategory unsubscribes an address from its whole channel.
const everyCategory = "all"

// OptOuts returns the opt-outs of each address. Here and below, addresses are qualified.
func (n *Node) OptOuts(ctx context.Context, addresses []string) ([]apitypes.Address, error) {
	return n.changeAddresses(ctx, addresses, func(*optout.Record, optout.Writer, string) {})
}

// AddOptOuts is durable on return, and returns the opt-outs of each address.
func (n *Node) AddOptOuts(ctx context.Context, request OptOutRequest) ([]apitypes.Address, error) {
	known := append(slices.Clone(profile.Categories), everyCategory)
	switch {
	case request.Category != "" && request.Retire:
		return nil, invalid("a retired address gets nothing at all, so name no category")
	case request.Category != "" && !slices.Contains(known, request.Category):
		return nil, invalid("unknown category %.40q%s", request.Category, diag.Hint(request.Category, known))
	}
	now := n.wallTime()
	return n.changeAddresses(ctx, request.Addresses, func(record *optout.Record, write optout.Writer, channel string) {
		switch {
		case request.Retire:
			record.Retire(write, now, 0, optout.ByOperator)
		case request.Category == everyCategory:
			record.Choose(write, channel, apitypes.Subscription{Channel: channel, Time: now}, optout.ByOperator)
		default:
			record.Choose(write, channel, apitypes.Subscription{Category: request.Category, Time: now}, optout.ByOperator)
		}
	})
}

// LiftOptOuts removes all that is on record of some addresses, and returns what
// each had before. A user's own unsubscribes stay.
func (n *Node) LiftOptOuts(ctx context.Context, addresses []string) ([]apitypes.Address, error) {
	before, err := n.OptOuts(ctx, addresses)
	if err != nil {
		return nil, err
	}
	_, err = n.changeAddresses(ctx, addresses, func(record *optout.Record, write optout.Writer, _ string) {
		record.Lift(write, n.wallTime())
	})
	return before, err
}

// addressChange edits the record of one address.
type addressChange func(record *optout.Record, write optout.Writer, channel string)

func (n *Node) changeAddresses(ctx context.Context, addresses []string, change addressChange) ([]apitypes.Address, error) {
	if len(addresses) == 0 || len(addresses) > MaxAddresses {
		return nil, invalid("addresses is a list of 1 to %d email addresses, phone numbers or push tokens", MaxAddresses)
	}
	var writes store.Batch
	shown := make([]apitypes.Address, len(addresses))
	for i, address := range addresses {
		own := tenant.Own(address)
		if strings.TrimSpace(own) == "" {
			return nil, invalid("address %d is empty", i+1)
		}
		record, err := n.core.Delivery.OptOuts.Find(address)
		if err != nil {
			return nil, err
		}
		channel := optout.ChannelOf(own)
		change(&record, optout.To(&writes), channel)
		shown[i] = record.Show(channel, n.wallTime())
	}
	if writes.Len() == 0 {
		return shown, nil
	}
	return shown, deliveryStore{n}.Commit(ctx, &writes)
}

// takeReplies records each STOP and START among some receipts, and counts them.
func (n *Node) takeReplies(ctx context.Context, receipts []provider.Receipt) (taken int, _ error) {
	for _, reply := range receipts {
		if reply.From == "" {
			continue
		}
		_, err := n.changeAddresses(ctx, []string{tenant.Qualify("", reply.From)}, func(record *optout.Record, write optout.Writer, _ string) {
			if reply.Stop {
				record.Stop(write, n.wallTime())
			} else {
				record.Start(write)
			}
		})
		if err != nil {
			return 0, err
		}
		taken++
	}
	return taken, nil
}

func (n *Node) wallTime() time.Time { return apitypes.Time(n.options.Now().UnixMilli()) }
