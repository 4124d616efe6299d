package node

import (
	"context"

	"beckon/internal/base/tenant"
	"beckon/internal/core/store"
	"beckon/internal/send/delivery"
	"beckon/internal/send/optout"
	"beckon/internal/send/provider"
)

// takeStrays puts on record what some receipts for no known delivery say of their addresses,
// and counts those that say something. A complaint may come after its notification's record has
// gone, and a mail service may leave out the id.
func (n *Node) takeStrays(ctx context.Context, strays []provider.Receipt) (taken int, _ error) {
	var writes store.Batch
	for _, receipt := range strays {
		cause, objects := delivery.ObjectionCauses[receipt.Status]
		if receipt.To == "" || (!receipt.Retire && !objects) {
			continue
		}
		record, err := n.core.Delivery.OptOuts.Find(tenant.Qualify("", receipt.To))
		if err != nil {
			return 0, err
		}
		if objects {
			record.Object(optout.To(&writes), receipt.Time, n.wallTime(), cause)
		} else {
			record.Bounce(optout.To(&writes), receipt.Time, n.wallTime())
		}
		taken++
	}
	if writes.Len() == 0 {
		return taken, nil
	}
	return taken, deliveryStore{n}.Commit(ctx, &writes)
}
