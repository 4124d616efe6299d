package optout

import (
	"slices"
	"time"

	"beckon/internal/model/apitypes"
	"beckon/internal/model/profile"
)

// Refusal returns the opt-out that stands against a category on the address's channel. One
// that tenants share comes without its time or its cause, which may tell of another tenant's mail.
func (r *Record) Refusal(category, channel string) (apitypes.OptOut, bool) {
	o, refused := refusalAmong(r.OptOuts, category, channel)
	if refused || len(r.shared) == 0 {
		return o, refused
	}
	// A tenant's subscription undoes an earlier complaint for that tenant, but never a STOP.
	all := slices.Concat(r.shared, r.OptOuts)
	sortByTime(all)
	_, refused = refusalAmong(all, category, channel)
	if !refused && (channel != "sms" || !r.Stopped()) {
		return apitypes.OptOut{}, false
	}
	return apitypes.OptOut{Kind: apitypes.OptOutUnsubscribed, Category: category, Channel: channel, Cause: bySharedReport}, true
}

func refusalAmong(all []apitypes.OptOut, category, channel string) (apitypes.OptOut, bool) {
	said := slices.DeleteFunc(slices.Clone(all), isRetirement)
	choices := make(Choices, len(said))
	for i, o := range said {
		choices[i] = apitypes.Subscription{Category: o.Category, Channel: o.Channel, Subscribed: o.Kind == apitypes.OptOutSubscribed}
	}
	i := choices.Unsubscribe(category, channel)
	if i < 0 {
		return apitypes.OptOut{}, false
	}
	return said[i], true
}

// Retired reports whether nothing can be delivered to the address.
func (r *Record) Retired(now time.Time) bool {
	return r.has(func(o apitypes.OptOut) bool {
		return isRetirement(o) && (o.Until.IsZero() || now.Before(o.Until))
	})
}

// Stopped reports whether the number has replied STOP.
func (r *Record) Stopped() bool {
	return r.has(func(o apitypes.OptOut) bool { return o.Kind == apitypes.OptOutStop })
}

func (r *Record) has(matches func(apitypes.OptOut) bool) bool {
	return slices.ContainsFunc(r.OptOuts, matches) || slices.ContainsFunc(r.shared, matches)
}

// Own is the record as its tenant may see it: without what tenants share. It is only for reading.
func (r *Record) Own() *Record { return &Record{OptOuts: r.OptOuts} }

func isRetirement(o apitypes.OptOut) bool { return o.Kind == apitypes.OptOutRetired }

// Show describes the record of an address on a channel, as its tenant may see it.
func (r *Record) Show(channel string, now time.Time) apitypes.Address {
	own := r.Own()
	shown := apitypes.Address{Blocked: []string{}, OptOuts: append([]apitypes.OptOut{}, r.OptOuts...)}
	for _, category := range profile.Categories {
		if _, refused := own.Refusal(category, channel); refused || own.Retired(now) {
			shown.Blocked = append(shown.Blocked, category)
		}
	}
	return shown
}

// Choose records a subscription or an unsubscribe for an address on a channel.
// One that names another channel says nothing of this address.
func (r *Record) Choose(write Writer, channel string, c apitypes.Subscription, cause string) {
	if c.Channel != "" && c.Channel != channel {
		return
	}
	if c.Subscribed && c.Category == "" && channel == "sms" {
		// Format 1 retired a number for a STOP too. A provider retires a dead one again.
		r.remove(write, func(o apitypes.OptOut) bool { return o.Kind == apitypes.OptOutStop || o.Cause == ByMigration })
	}
	// A tenant's subscription is always recorded, or its presence would betray a shared opt-out.
	if !c.Subscribed || len(r.OptOuts) > 0 || r.outside != "" {
		r.add(write, optOutOf(c, cause))
	}
}

// Object records an unsubscribe from marketing and social that was made at some earlier time.
// It leaves alone a record that has since had the same, a subscription or a lifting.
func (r *Record) Object(write Writer, made, now time.Time, cause string) {
	o := optOutOf(apitypes.Subscription{Time: now}, cause)
	supersedes := func(known apitypes.OptOut) bool {
		return !known.Time.Before(made) && (known.Kind == apitypes.OptOutSubscribed || slot(known) == slot(o))
	}
	if !r.liftedSince(made) && !slices.ContainsFunc(r.OptOuts, supersedes) {
		r.add(write, o)
	}
}

// Bounce records a hard bounce that happened at some earlier time. It leaves alone a record
// that has such a bounce already, or has since been lifted.
func (r *Record) Bounce(write Writer, happened, now time.Time) {
	known := r.has(func(o apitypes.OptOut) bool { return isRetirement(o) && o.Until.IsZero() && o.Cause == ByProvider })
	if !known && !r.liftedSince(happened) {
		r.Retire(write, now, 0, ByProvider)
	}
}

// liftedSince is false for an unknown time, since a report that has none may be new.
func (r *Record) liftedSince(at time.Time) bool { return !at.IsZero() && !r.lifted.Before(at) }

// Inherit records the unsubscribes that a user made before they had the address.
// It undoes nothing, and leaves alone what is newer.
func (r *Record) Inherit(write Writer, channel string, choices Choices) {
	for _, c := range choices.Standing(channel) {
		o := optOutOf(c, ByUser)
		newer := func(known apitypes.OptOut) bool { return slot(known) == slot(o) && !known.Time.Before(o.Time) }
		if !slices.ContainsFunc(r.OptOuts, newer) {
			r.set(write, o)
		}
	}
}

func optOutOf(c apitypes.Subscription, cause string) apitypes.OptOut {
	o := apitypes.OptOut{Kind: apitypes.OptOutUnsubscribed, Category: c.Category, Channel: c.Channel, Cause: cause, Time: c.Time}
	if c.Subscribed {
		o.Kind = apitypes.OptOutSubscribed
	}
	return o
}

// Retire records that nothing can be delivered to the address: for a while, or
// for good if that is zero. It never shortens a retirement.
func (r *Record) Retire(write Writer, now time.Time, length time.Duration, cause string) {
	o := apitypes.OptOut{Kind: apitypes.OptOutRetired, Cause: cause, Time: now}
	if length > 0 {
		o.Until = now.Add(length)
	}
	if length == 0 || !r.Own().Retired(o.Until) {
		r.add(write, o)
	}
}

// Stop records that a phone number has replied STOP.
func (r *Record) Stop(write Writer, now time.Time) {
	r.add(write, apitypes.OptOut{Kind: apitypes.OptOutStop, Channel: "sms", Cause: ByReply, Time: now})
}

// Start undoes Stop, and no other unsubscribe. The reply also shows that the number is alive.
func (r *Record) Start(write Writer) {
	r.remove(write, func(o apitypes.OptOut) bool { return o.Kind == apitypes.OptOutStop || isRetirement(o) })
}

// Lift removes everything. It keeps the time, so that a provider which repeats an earlier
// report does not undo it.
func (r *Record) Lift(write Writer, now time.Time) {
	if len(r.OptOuts) == 0 {
		return
	}
	r.remove(write, func(apitypes.OptOut) bool { return true })
	writeRow(write, r.Fingerprints[0], apitypes.OptOut{Kind: liftedKind, Time: now})
	r.lifted = now
}
