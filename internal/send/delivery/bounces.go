package delivery

import (
	"slices"
	"time"

	"beckon/internal/base/wire"
	"beckon/internal/core/counts"
	"beckon/internal/model/apitypes"
	"beckon/internal/send/optout"
	"beckon/internal/send/provider"
)

// softBounceWaits come before each further send of a mail that keeps bouncing softly.
// They are long, since the mail service has already tried for a while.
var softBounceWaits = []time.Duration{30 * time.Minute, 2 * time.Hour, 8 * time.Hour}

// ObjectionCauses has the cause of the opt-out for each status that makes one.
var ObjectionCauses = map[provider.Status]string{provider.Complained: optout.ByComplaint, provider.Unsubscribed: optout.ByProvider}

// bounces is what a route remembers of receipts, so that a repeat changes nothing.
type bounces struct {
	// Through is the number of the latest attempt that bounced softly.
	Through int
	// Suppressed says that a receipt has retired or stopped the destination.
	Suppressed bool
}

func (b *bounces) code(c *wire.Codec) {
	wire.Ints(c, &b.Through)
	c.Bools(&b.Suppressed)
}

func (n *record) hasBounces() bool {
	return slices.ContainsFunc(n.Routes, func(r route) bool { return r.Bounces != bounces{} })
}

// suppressOnce is suppress for a receipt, and counts a hard bounce for the brake. A repeat
// must not undo an operator's lifting.
func (a *Account) suppressOnce(n *record, i int, receipt provider.Receipt) {
	known := &n.Routes[i].Bounces
	if known.Suppressed || (!receipt.Retire && !receipt.Stop) {
		return
	}
	known.Suppressed = true
	d := &n.Deliveries[i]
	a.suppress(d, receipt)
	if receipt.Status == provider.Bounced && d.Channel == "email" {
		a.countSent(n) // the receipt may have overtaken the acceptance
		a.countSample(n, counts.BouncedSends)
	}
}

// receiveInTurn is receive for a receipt that may name one of several sends.
func (a *Account) receiveInTurn(n *record, i int, receipt provider.Receipt) []OwnEvent {
	d, r := &n.Deliveries[i], &n.Routes[i]
	attempt := attemptNumber(receipt.Delivery)
	alreadyBounced := attempt != 0 && attempt <= r.Bounces.Through
	switch {
	case receipt.Status == provider.SoftBounced && alreadyBounced:
		return nil
	case receipt.Status == provider.SoftBounced:
		return a.softBounce(n, i, attempt, receipt)
	case receipt.Status == provider.Failed && alreadyBounced:
		return nil
	case receipt.Status == provider.Delivered && alreadyBounced:
		if d.State != apitypes.RetryWait {
			return nil
		}
		// The two came out of order. In order, the mail would not have been sent again.
		events := a.receive(n, i, provider.Receipt{Status: provider.Bounced})
		return append(events, a.receive(n, i, receipt)...)
	}
	return a.receive(n, i, receipt)
}

// softBounce has a mail sent again later, or else ends it as bounced.
func (a *Account) softBounce(n *record, i, attempt int, receipt provider.Receipt) []OwnEvent {
	d, r := &n.Deliveries[i], &n.Routes[i]
	isLatest := attempt == len(d.Attempts)
	if isLatest {
		r.Bounces.Through = attempt
	}
	// A mail that is known to have reached the recipient's server is never sent again, as it may have been read.
	mayHaveArrived := d.State != apitypes.Accepted && d.State != apitypes.Sending
	earlier := softBounces(d)
	if !isLatest || mayHaveArrived || n.Stopped != "" || earlier >= len(softBounceWaits) {
		return a.receive(n, i, provider.Receipt{Status: provider.Bounced, Code: receipt.Code})
	}
	again := a.withinSendHours(n, a.time().Add(softBounceWaits[earlier]))
	if !again.Before(n.Expires) {
		return a.receive(n, i, provider.Receipt{Status: provider.Bounced, Code: receipt.Code})
	}
	a.countSent(n) // the receipt may have overtaken the acceptance
	d.Receipts = append(d.Receipts, apitypes.Receipt{Status: string(provider.SoftBounced), Time: a.time()})
	d.Code = receipt.Code
	a.move(n, i, apitypes.RetryWait, "it bounced softly")
	d.Due = again
	r.NotBefore = again.UnixMilli()
	return nil
}

// confirmSoftBounce is for a delivery that has just been given up. If it had bounced softly, that
// bounce is now final, and scenes hear of it. The delivery's state still says why it ended.
func (a *Account) confirmSoftBounce(n *record, i int) []OwnEvent {
	d := &n.Deliveries[i]
	if softBounces(d) == 0 || mayHaveReachedUser(*d) {
		return nil
	}
	return a.receive(n, i, provider.Receipt{Status: provider.Bounced})
}

// withinSendHours moves a time on to the message's send hours, as policy would for a first send.
func (a *Account) withinSendHours(n *record, at time.Time) time.Time {
	m, user := a.op.Catalog.Version(n.Message, n.Version), a.recipient()
	if m == nil {
		return at
	}
	v := sendHours(&facts{now: at.In(user.zone), notification: &n.Notification, message: m, user: user, sendBy: n.sendBy()})
	if v.kind != postpone {
		return at
	}
	return v.until
}

func softBounces(d *apitypes.Delivery) (count int) {
	for _, r := range d.Receipts {
		if r.Status == string(provider.SoftBounced) {
			count++
		}
	}
	return count
}
