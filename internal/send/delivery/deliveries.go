package delivery

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"beckon/internal/core/counts"
	"beckon/internal/core/section"
	"beckon/internal/model/apitypes"
	"beckon/internal/send/message"
	"beckon/internal/send/queue"
)

// createDeliveries makes a channel's deliveries, one for each destination, and sends them
// on their way.
func (a *Account) createDeliveries(n *record, channel string, user *recipient) {
	targets := user.targets(n.Category, channel)
	for target, address := range targets {
		i := len(n.Deliveries)
		id := numbered(n.ID, i+1)
		content, err := a.render(n, id, channel, user.profile.Locale)
		if target == 0 { // the others would only repeat it
			a.noteContent(n, content, err)
		}
		n.Routes = append(n.Routes, route{OneOfSeveral: len(targets) > 1})
		n.Deliveries = append(n.Deliveries, apitypes.Delivery{
			ID: id, Channel: channel, Destination: user.fingerprint(address),
			Locale: content.Locale, ContentHash: a.storedHash(n, content.Hash), Attempts: []apitypes.Attempt{},
			Route: user.chooseRoute(channel, address),
		})
		if err != nil {
			a.move(n, i, apitypes.Failed, err.Error())
			continue
		}
		if route := n.Deliveries[i].Route; route != nil && len(route.Providers) == 0 { // another device is served
			a.note(n, routeStage, warn, route.Reason)
			a.move(n, i, apitypes.Failed, route.Reason)
			continue
		}
		a.op.World.send(a, n, i, content)
	}
}

func (a *Account) noteContent(n *record, content message.Rendered, err error) {
	if err != nil {
		a.note(n, "content", drop, err.Error())
	}
	if len(content.Warnings) > 0 {
		a.note(n, "content", warn, strings.Join(content.Warnings, "; "))
	}
}

// move takes a delivery out of the queue, and puts it in a state.
func (a *Account) move(n *record, i int, state, reason string) {
	d := &n.Deliveries[i]
	a.dequeue(&n.Routes[i])
	if d.State != state {
		a.op.count(counts.Deliveries, n.Message, state, 1)
		n.needsExport = n.needsExport || !active(state)
	}
	if state == apitypes.Accepted || state == apitypes.Delivered {
		a.countSent(n)
	}
	d.State = state
	d.Reason = reason
	d.Due = time.Time{}
	n.Routes[i].Deferred = false
	if !active(state) {
		a.trace(n, "%s by %s", state, strings.TrimSuffix(d.Channel+": "+reason, ": "))
	}
}

// abandon ends a delivery that is not being attempted. If a provider may
// already have it, nobody can say that it was not sent.
func (a *Account) abandon(n *record, i int, state, reason string) {
	if pinned := n.Routes[i].Pinned; pinned != "" {
		state = apitypes.Unknown
		reason = pinned + " may have sent it; " + reason
	}
	a.move(n, i, state, reason)
	a.op.unasked.add(a.confirmSoftBounce(n, i))
}

// enqueue offers a delivery to some providers, in order of preference.
func (a *Account) enqueue(n *record, i int, providers []string) {
	d, r := &n.Deliveries[i], &n.Routes[i]
	if len(providers) == 0 {
		a.strand(n, i)
		return
	}
	a.dequeue(r)
	lane := queue.Lane{
		Priority: n.Priority, Category: n.Category, Channel: d.Channel, Scene: n.Scene, Message: n.Message, Version: n.Version,
		Providers: providers, Withdrawable: n.Withdrawable, Digest: n.AsDigest != nil, Audience: a.audience(n, i),
	}.Name()
	entry := queue.Entry{Number: a.op.Queue.Add(lane), User: n.User, Delivery: d.ID, Since: a.op.now}
	a.op.context.Rows.SetRow(queue.Key(lane, entry.Number), section.Bytes(entry.Record()))
	a.op.count(counts.Queued, lane, "", 1)
	if r.Deferred {
		d.Reason = ""
		r.Deferred = false
	}
	r.Lane = []byte(lane)
	r.Number = entry.Number
	d.Due = time.Time{}
}

func (a *Account) dequeue(r *route) {
	if r.Number != 0 {
		a.op.context.Rows.SetRow(queue.Key(string(r.Lane), r.Number), nil)
		a.op.Queue.Remove(string(r.Lane))
		a.op.count(counts.Queued, string(r.Lane), "", -1)
		r.Lane = nil
		r.Number = 0
	}
}

// delivery finds a delivery by its id, or by one of its attempts'.
func (a *Account) delivery(id string) (*record, int) {
	n, err := a.open(id)
	if err != nil {
		return nil, 0
	}
	// The ids may name different key groups, if the notification has moved from a visitor.
	i := slices.IndexFunc(n.Deliveries, func(d apitypes.Delivery) bool { return deliveryNumber(id) == deliveryNumber(d.ID) })
	if i < 0 {
		return nil, 0
	}
	return n, i
}

// candidates lists the providers that a delivery may still go to.
func (a *Account) candidates(n *record, i int) []string {
	d, r, user := &n.Deliveries[i], &n.Routes[i], a.recipientOf(n)
	onRoute, _ := user.onRoute(d)
	return slices.DeleteFunc(onRoute, func(name string) bool {
		anotherMayHaveIt := r.Pinned != "" && name != r.Pinned
		wouldReachOtherDevices := r.OneOfSeveral && !user.settings.providers[name].NeedsDestination
		return slices.Contains(r.Refused, name) || anotherMayHaveIt || wouldReachOtherDevices || user.wrongService(name, d)
	})
}

// expiryReason says that a delivery has expired, and what kept it waiting.
func (a *Account) expiryReason(n *record, i int) string {
	reason := "expired at " + stamp(n.Expires) + " before it could be sent"
	var cause string
	lane, err := queue.ParseLane(string(n.Routes[i].Lane))
	if err == nil && a.op.Holding != nil {
		cause = a.op.Holding(lane)
	}
	cause = cmp.Or(cause, n.Deliveries[i].Reason)
	if cause == "" {
		return reason
	}
	return reason + ": " + cause
}
