package delivery

import (
	"bytes"
	"slices"

	"beckon/internal/model/apitypes"
)

// A notification from a reach step with fresh has that step evaluated again: once policy
// lets it go, if it has waited for that, and before each attempt. A digest does so for its items.

const freshRule = "fresh"

// KeepFresh implements rules.Messages.
func (a *Account) KeepFresh(reachID string) {
	e := a.entryOfRequest("reach", reachID)
	if e == nil || e.settled {
		return
	}
	if n := a.load(e.id); n != nil {
		n.Fresh = true
		a.save(n)
	}
}

// refresh brings a notification's data up to date, or says why it must not go. It is not
// done while a lookup is out. With mayKeep, a lookup is not waited for if the user has had
// no event since the last evaluation.
func (a *Account) refresh(n *record, mayKeep bool) (v verdict, done bool) {
	if n.AsDigest != nil {
		return verdict{}, a.refreshItems(n, mayKeep)
	}
	data, objection, done := a.scenes().Refresh(n.ReachID, a.op.now)
	if !done {
		return verdict{}, mayKeep && a.scenes().Unchanged(n.ReachID)
	}
	if objection != "" {
		return outOfDate(objection), true
	}
	m := a.op.Catalog.Version(n.Message, n.Version)
	if m == nil {
		return outOfDate(errUnreadable(n).Error()), true
	}
	bound, err := bindReach(m, data)
	if err != nil {
		return outOfDate(err.Error()), true
	}
	if bytes.Equal(bound, a.payload(n).Data) {
		return verdict{}, true
	}
	a.setData(n, m, bound)
	n.Slots = nil // a model wrote them from the earlier data
	return verdict{rule: freshRule, kind: pass, reason: "its data has changed since the reach event, and the new data is sent"}, true
}

func outOfDate(objection string) verdict {
	return verdict{rule: freshRule, kind: drop, state: apitypes.Cancelled, reason: "withdrawn as out of date: " + objection}
}

// refreshItems stops the items of a digest that are out of date, and composes it of the
// others. It reports false if a lookup is out.
func (a *Account) refreshItems(d *record, mayKeep bool) (done bool) {
	done = true
	changed := false
	members := a.members(d)
	for _, n := range members {
		if !n.Fresh || a.hasLapsed(n) {
			continue
		}
		v, itemDone := a.refresh(n, mayKeep)
		done = done && itemDone
		switch v.kind {
		case "":
			continue
		case drop:
			n.Stopped = v.reason
		}
		a.note(n, v.rule, v.kind, v.reason)
		a.save(n)
		changed = true
	}
	if kept := slices.DeleteFunc(members, a.hasLapsed); changed && len(kept) > 0 {
		a.compose(d, kept)
	}
	return done
}

func (a *Account) hasLapsed(n *record) bool {
	state, _ := a.lapsed(n)
	return state != ""
}

// refreshAfterPolicy is refresh for a notification that policy has just let go.
func (a *Account) refreshAfterPolicy(n *record) (v verdict, done bool) {
	if !n.Fresh || !a.time().After(n.Created) {
		return verdict{}, true
	}
	// An event that is still to come could make the step true again. The attempt waits for it.
	if a.op.context.InputPending {
		return verdict{}, true
	}
	v, done = a.refresh(n, false)
	if done && n.AsDigest != nil {
		for _, item := range a.members(n) {
			if a.hasLapsed(item) {
				a.leaveOut(n, item)
			}
		}
		if len(n.Members) == 0 {
			v = verdict{rule: "digest", kind: drop, state: apitypes.Cancelled, reason: noneLeft}
		}
	}
	if v.kind == drop {
		n.Stopped = v.reason
	}
	return v, done
}

// refreshForAttempt reports whether a delivery that has been claimed may go now. If a lookup
// is out, the delivery leaves the queue until that has answered.
func (a *Account) refreshForAttempt(n *record, i int) bool {
	r := &n.Routes[i]
	v, done := a.refresh(n, r.LooksUp)
	r.LooksUp = !done
	if !done {
		a.dequeue(r)
		n.Deliveries[i].Due = a.time()
		return false
	}
	return a.follow(n, v)
}

// refreshAfterLookup puts such a delivery back in the queue. It reports false while the
// lookup is still out.
func (a *Account) refreshAfterLookup(n *record, i int) bool {
	v, done := a.refresh(n, false)
	if done && a.follow(n, v) {
		a.enqueue(n, i, a.candidates(n, i))
	}
	return done
}

// follow acts on what refresh has said of a notification that has deliveries, and reports
// whether those may still go.
func (a *Account) follow(n *record, v verdict) bool {
	switch v.kind {
	case drop:
		a.stop(n, v.rule, v.reason)
		return false
	case pass:
		a.note(n, v.rule, v.kind, v.reason)
	}
	return true
}

// looksUp reports whether a delivery has left the queue for a lookup.
func (n *record) looksUp() bool {
	for i, r := range n.Routes {
		if r.LooksUp && r.Number == 0 && active(n.Deliveries[i].State) {
			return true
		}
	}
	return false
}
