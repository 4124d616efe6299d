package delivery

import (
	"slices"

	"beckon/internal/base/tenant"
	"beckon/internal/core/section"
	"beckon/internal/model/apitypes"
	"beckon/internal/model/profile"
	"beckon/internal/send/optout"
	"beckon/internal/send/provider"
)

// What a user says or a provider finds is also put on record for the address,
// where it holds for every user of the tenant who has that address.

// qualify gives an address as the opt-outs know it.
func (a *Account) qualify(address string) string {
	return tenant.Qualify(tenant.Of(a.op.context.User), address)
}

// optOuts returns what is known of one of the user's addresses.
func (r *recipient) optOuts(address string) *optout.Record {
	if known := r.records[address]; known != nil {
		return known
	}
	op := r.account.op
	record, err := op.OptOuts.Find(r.account.qualify(address))
	op.context.Rows.Fail(err)
	if r.records == nil {
		r.records = map[string]*optout.Record{}
	}
	r.records[address] = &record
	return &record
}

// addresses lists a channel's destinations that have not been retired, and that some provider can take.
func (r *recipient) addresses(channel string) []string {
	return slices.DeleteFunc(slices.Clone(r.profile.Destinations[channel]), func(address string) bool {
		return r.optOuts(address).Retired(r.account.time()) || r.lacksTaker(channel, address)
	})
}

// willing lists the addresses that have not opted out of a category. If any has,
// objection says how. If all have, a security message still goes to them all.
func (r *recipient) willing(category, channel string) (willing []string, objection string) {
	all := r.addresses(channel)
	for _, address := range all {
		o, refused := r.optOuts(address).Refusal(category, channel)
		if !refused {
			willing = append(willing, address)
			continue
		}
		objection = "the address was " + describe(o) + ", by " + o.Cause
	}
	if willing == nil && category == security {
		return all, objection
	}
	return willing, objection
}

func describe(o apitypes.OptOut) string {
	what := "unsubscribed from " + topicName(profile.Topic{Category: o.Category, Channel: o.Channel})
	if o.Time.IsZero() {
		return what
	}
	return what + " at " + stamp(o.Time)
}

// recordOfID returns the choices that are on record for the user's id. They outlast
// the account, which an erasure or a restore can take.
func (a *Account) recordOfID() *optout.Record {
	op := a.op
	record, err := op.OptOuts.FindUser(op.context.User)
	op.context.Rows.Fail(err)
	return &record
}

// keepUnsubscribes lets the unsubscribes of a user who is being erased outlast them.
func (a *Account) keepUnsubscribes() {
	if len(a.choices) == 0 {
		return
	}
	record := a.recordOfID()
	record.Inherit(a.writeOptOut, "", a.choices)
	for _, c := range a.choices {
		if c.Channel != "" {
			record.Inherit(a.writeOptOut, c.Channel, a.choices)
		}
	}
}

// addressesRefuse says why a channel's addresses do not want a category, or nothing.
func (r *recipient) addressesRefuse(category, channel string) string {
	willing, objection := r.willing(category, channel)
	// Only a provider that is told each address can leave one device out.
	someWilling := len(willing) > 0 && len(willing) < len(r.addresses(channel))
	if someWilling && r.needsAddress(channel) {
		return ""
	}
	return objection
}

// idRefuses says why the record of the user's id stands against a category on a channel, or nothing.
func (r *recipient) idRefuses(category, channel string) string {
	o, refused := r.account.recordOfID().Refusal(category, channel)
	if !refused {
		return ""
	}
	return describe(o) + ", before the user was erased or restored from a backup"
}

func (r *recipient) fingerprint(address string) string {
	if address == "" {
		return ""
	}
	return r.account.op.OptOuts.Fingerprints(r.account.qualify(address))[0]
}

// addressOf finds a delivery's destination among some addresses.
func (r *recipient) addressOf(destination string, among []string) (address string, found bool) {
	for _, address := range among {
		if slices.Contains(r.optOuts(address).Fingerprints, destination) {
			return address, true
		}
	}
	return "", false
}

// destination returns the record of a destination, which the profile may no longer have.
func (r *recipient) destination(channel, fingerprint string) *optout.Record {
	if address, found := r.addressOf(fingerprint, r.profile.Destinations[channel]); found {
		return r.optOuts(address)
	}
	record, err := r.account.op.OptOuts.Read(fingerprint)
	r.account.op.context.Rows.Fail(err)
	return &record
}

// writeOptOut is an optout.Writer.
func (a *Account) writeOptOut(key, value []byte) {
	if value == nil {
		a.op.context.Rows.SetRow(key, nil)
	} else {
		a.op.context.Rows.SetRow(key, section.Bytes(value))
	}
}

// chooseForAddresses records a choice for the user's id, for the addresses in the profile,
// and for those to which some deliveries went.
func (a *Account) chooseForAddresses(c apitypes.Subscription, cause string, sent ...apitypes.Delivery) {
	c.Time = a.time()
	user := a.recipient()
	a.recordOfID().Choose(a.writeOptOut, c.Channel, c, cause)
	for channel, addresses := range user.profile.Destinations {
		for _, address := range addresses {
			user.optOuts(address).Choose(a.writeOptOut, channel, c, cause)
		}
	}
	for _, d := range sent {
		_, inProfile := user.addressOf(d.Destination, user.profile.Destinations[d.Channel])
		if d.Destination != "" && !inProfile {
			user.destination(d.Channel, d.Destination).Choose(a.writeOptOut, d.Channel, c, cause)
		}
	}
}

// suppress records what a provider has said of a delivery's destination, if anything.
func (a *Account) suppress(d *apitypes.Delivery, said provider.Receipt) {
	switch {
	case said.Stop && d.Destination != "":
		a.recipient().destination(d.Channel, d.Destination).Stop(a.writeOptOut, a.time())
	case said.Retire && d.Destination != "":
		a.recipient().destination(d.Channel, d.Destination).Retire(a.writeOptOut, a.time(), said.RetireFor, optout.ByProvider)
	}
}

// Readdress passes the user's unsubscribes on to their new addresses. before is
// their previous profile.
func (a *Account) Readdress(before map[string]any) {
	user := a.recipient()
	earlier, _ := profile.Read(before) // checked when it was set
	for channel, addresses := range user.profile.Destinations {
		for _, address := range addresses {
			if !slices.Contains(earlier.Destinations[channel], address) {
				user.optOuts(address).Inherit(a.writeOptOut, channel, a.choices)
			}
		}
	}
}
