package delivery

import (
	"cmp"
	"slices"

	"beckon/internal/core/section"
	"beckon/internal/model/apitypes"
	"beckon/internal/send/provider"
)

// OwnEvent is an event that Beckon makes about a message, for scenes to read.
type OwnEvent struct {
	// ID is the same for a repeat, and Type begins "beckon.".
	ID           string `json:"id,omitempty"`
	Type         string `json:"type"`
	User         string `json:"user"`
	Message      string `json:"message,omitempty"`
	Notification string `json:"notification,omitempty"`
	Channel      string `json:"channel,omitempty"`
	Category     string `json:"category,omitempty"`
	Scene        string `json:"scene,omitempty"`
	Variant      string `json:"variant,omitempty"`
	ReachID      string `json:"reachId,omitempty"`
	// First is false if another of its deliveries has had such an event.
	First bool `json:"first"`
}

// Receive takes a receipt from a provider, which must have been tried for that
// delivery. A repeat changes nothing.
func (a *Account) Receive(from string, receipt provider.Receipt) ([]OwnEvent, error) {
	n, i := a.delivery(receipt.Delivery)
	if n == nil || !slices.ContainsFunc(n.Deliveries[i].Attempts, func(attempt apitypes.Attempt) bool { return attempt.Provider == from }) {
		return nil, ErrNotFound
	}
	defer a.save(n)
	if a.handleDropped(n, i, from, receipt) {
		return nil, nil
	}
	// A failure of an attempt that is already known to have failed does not end the
	// delivery. If it did, an operator could resend it while the next attempt also goes.
	d := &n.Deliveries[i]
	movedOn := from != d.Provider || (d.State == apitypes.RetryWait && n.Routes[i].Pinned == "")
	if receipt.Status == provider.Failed && movedOn {
		a.suppressOnce(n, i, receipt)
		return nil, nil
	}
	return a.receiveInTurn(n, i, receipt), nil
}

func received(d *apitypes.Delivery, status provider.Status) bool {
	return slices.ContainsFunc(d.Receipts, func(r apitypes.Receipt) bool { return r.Status == string(status) })
}

// arrivedAfterAll reports whether a receipt shows that the user has a delivery
// which had been given up. Its state stays, since states only move forwards.
func arrivedAfterAll(d apitypes.Delivery) bool {
	return d.State != apitypes.Bounced && slices.ContainsFunc(d.Receipts, func(r apitypes.Receipt) bool {
		return !slices.Contains([]provider.Status{provider.Sent, provider.Failed, provider.Bounced, provider.SoftBounced}, provider.Status(r.Status))
	})
}

// receive moves a delivery only forwards, in whatever order receipts come.
func (a *Account) receive(n *record, i int, receipt provider.Receipt) []OwnEvent {
	d := &n.Deliveries[i]
	a.suppressOnce(n, i, receipt)
	if received(d, receipt.Status) {
		return nil
	}
	d.Receipts = append(d.Receipts, apitypes.Receipt{Status: string(receipt.Status), Time: a.time()})
	n.needsExport = true
	a.tallyReceipt(d, receipt.Status)
	d.ProviderID = cmp.Or(d.ProviderID, receipt.ID)
	unsure := active(d.State) || d.State == apitypes.Unknown
	moveTo := func(state, reason string) {
		d.Code = cmp.Or(receipt.Code, d.Code)
		a.move(n, i, state, reason)
	}
	switch receipt.Status {
	case provider.Sent:
		if unsure {
			moveTo(apitypes.Accepted, "")
		}
		return nil
	case provider.Failed:
		if unsure || d.State == apitypes.Accepted {
			moveTo(apitypes.Failed, "the provider could not deliver it")
			return a.confirmSoftBounce(n, i)
		}
		return nil
	case provider.Bounced:
		if unsure || d.State == apitypes.Accepted || d.State == apitypes.Delivered {
			moveTo(apitypes.Bounced, "it bounced")
		}
	case provider.Complained, provider.Unsubscribed:
		choice := apitypes.Subscription{Category: n.Category}
		a.chooseForAddresses(choice, ObjectionCauses[receipt.Status], *d)
		a.choose(choice, ObjectionCauses[receipt.Status])
		fallthrough
	default: // whoever acts on a message has had it
		if unsure || d.State == apitypes.Accepted {
			moveTo(apitypes.Delivered, "")
		}
	}
	if receipt.Status == provider.Complained || receipt.Status == provider.Unsubscribed {
		a.countSent(n) // even if it had been given up
		a.countObjection(n, receipt.Status)
	}
	e := &a.entries[a.find(n.id)]
	opened := receipt.Status == provider.Opened || receipt.Status == provider.Clicked
	if opened && !slices.Contains(e.opened, d.Channel) {
		e.opened = append(e.opened, d.Channel)
	}
	return a.announce(n, receipt.Status, d.ID, d.Channel)
}

const unsubscribedType = section.OwnPrefix + string(provider.Unsubscribed)

// announce makes the events for a status. A digest makes one for each of its items,
// since those are the messages that scenes know of.
func (a *Account) announce(n *record, status provider.Status, id, channel string) []OwnEvent {
	if n.AsDigest != nil {
		var events []OwnEvent
		for _, member := range a.members(n) {
			events = append(events, a.announce(member, status, member.ID+"-"+channel, channel)...)
			a.save(member)
		}
		return events
	}
	first := !slices.Contains(n.Announced, status)
	if first {
		n.Announced = append(n.Announced, status)
	}
	return []OwnEvent{{
		ID: id, Type: section.OwnPrefix + string(status), User: n.User, Message: n.Message, Notification: n.ID,
		Channel: channel, Category: n.Category, Scene: n.Scene, Variant: n.Variant, ReachID: n.ReachID, First: first,
	}}
}
