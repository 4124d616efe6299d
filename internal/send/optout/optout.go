// Package optout keeps what is known of addresses, whoever has them: the
// unsubscribes, complaints and hard bounces that must outlast a user.
//
// An address is on record only as a keyed hash of its normal form. Each fact about
// it is a row of its own, which is written without being read first. So workers,
// and the partitions of a cluster, can write at once and lose nothing. One more
// row marks the address, so that asking about any other costs a single Get.
//
// An address is given qualified with its tenant, and each tenant has its own record of it.
// What a provider reports with no tenant holds for all: a STOP, and a bounce or a complaint
// whose delivery is no longer on record. Those stop a tenant's messages, and are not shown to it.
package optout

import (
	"fmt"
	"slices"
	"time"

	"beckon/internal/base/tenant"
	"beckon/internal/base/wire"
	"beckon/internal/core/keyring"
	"beckon/internal/core/store"
	"beckon/internal/model/apitypes"
)

// The causes of an opt-out. They are stored.
const (
	ByLink      = "an unsubscribe link"
	ByPage      = "the preference page"
	ByComplaint = "a complaint"
	ByProvider  = "a provider's report"
	ByReply     = "a reply of STOP"
	ByUser      = "a user's own choice"
	ByOperator  = "an operator"
	// ByMigration marks a retirement of format 1, which kept no cause or time.
	ByMigration = "an earlier release"
)

// bySharedReport stands in for the cause of an opt-out that a tenant may not see.
const bySharedReport = "a report that holds for all tenants"

// liftedKind is that of the row which says when an address was last lifted. It is stored, and never shown.
const liftedKind = "lifted"

// List reads the committed opt-outs. It is safe for concurrent use.
type List struct {
	Keys *keyring.Keys
	// DB is nil for a list that keeps nothing: the records that it finds are
	// empty, and are never written.
	DB store.Reader
}

// Writer adds a row to a commit. A nil value deletes it.
type Writer func(key, value []byte)

// To writes to a batch.
func To(batch *store.Batch) Writer {
	return func(key, value []byte) {
		if value == nil {
			batch.Delete(key)
		} else {
			batch.Set(key, value)
		}
	}
}

// Record is what is known of one address.
type Record struct {
	// Fingerprints are those of the address's spellings. The first is written to.
	Fingerprints []string
	// OptOuts are in order of time.
	OptOuts []apitypes.OptOut

	// lifted is when its opt-outs were last lifted, if ever.
	lifted time.Time
	// outside is the fingerprint of a tenant's address outside any tenant, where a STOP is written.
	outside string
	// shared are the opt-outs under that fingerprint which hold for all tenants.
	shared []apitypes.OptOut
}

// Fingerprints names an address without revealing it: first by its normal form,
// and then by any other under which it may be on record.
func (l List) Fingerprints(address string) []string {
	owner, own := tenant.Split(address)
	all := spellings(own)
	for i, spelling := range all {
		all[i] = l.Keys.Fingerprint(tenant.Qualify(owner, spelling))
	}
	return all
}

// Find returns the record of an address, which is empty if nothing is known.
func (l List) Find(address string) (Record, error) {
	if l.DB == nil {
		return Record{}, nil
	}
	r, err := l.Read(l.Fingerprints(address)...)
	owner, own := tenant.Split(address)
	if err != nil || owner == "" {
		return r, err
	}
	outside, err := l.Read(l.Fingerprints(own)...)
	r.outside = outside.Fingerprints[0]
	for _, o := range outside.OptOuts {
		if isShared(o) {
			r.shared = append(r.shared, o)
		}
	}
	return r, err
}

// isShared reports whether an opt-out that is on record outside any tenant holds for them all.
func isShared(o apitypes.OptOut) bool {
	return o.Kind == apitypes.OptOutStop || o.Cause == ByProvider || o.Cause == ByComplaint
}

// FindUser returns the record that is kept, in the same way, for a user's id.
func (l List) FindUser(id string) (Record, error) {
	if l.DB == nil {
		return Record{}, nil
	}
	return l.Read(l.UserFingerprint(id))
}

// Read is Find for an address of which only fingerprints are at hand.
func (l List) Read(fingerprints ...string) (Record, error) {
	r := Record{Fingerprints: fingerprints}
	for _, fingerprint := range fingerprints {
		found, err := l.rows(fingerprint)
		if err != nil {
			return r, fmt.Errorf("read an address's opt-outs: %w", err)
		}
		for _, o := range found {
			if o.Kind != liftedKind {
				r.OptOuts = append(r.OptOuts, o)
			} else if o.Time.After(r.lifted) {
				r.lifted = o.Time
			}
		}
	}
	sortByTime(r.OptOuts)
	return r, nil
}

func (l List) rows(fingerprint string) (found []apitypes.OptOut, _ error) {
	_, marked, err := l.DB.Get(key(fingerprint, ""))
	if !marked || err != nil {
		return nil, err
	}
	var damage error
	err = l.DB.Scan(key(fingerprint, "\x00"), key(fingerprint, "\xff"), func(_, value []byte) bool {
		var o apitypes.OptOut
		c := wire.Codec{Reading: true, In: wire.OpenRecord(string(value))}
		code(&c, &o)
		found = append(found, o)
		damage = c.In.Err()
		return damage == nil
	})
	if damage != nil {
		return nil, damage
	}
	return found, err
}

func sortByTime(all []apitypes.OptOut) {
	slices.SortStableFunc(all, func(a, b apitypes.OptOut) int { return a.Time.Compare(b.Time) })
}

// add puts on record something that has just happened. It is dated after all
// the rest, since the order decides and clocks can tie or differ.
func (r *Record) add(write Writer, o apitypes.OptOut) {
	if len(r.OptOuts) > 0 {
		if newest := r.OptOuts[len(r.OptOuts)-1].Time; !o.Time.After(newest) {
			o.Time = newest.Add(time.Millisecond)
		}
	}
	r.set(write, o)
}

func (r *Record) set(write Writer, o apitypes.OptOut) {
	if len(r.Fingerprints) == 0 {
		return // its list keeps nothing
	}
	if r.outside != "" && o.Kind == apitypes.OptOutStop {
		writeRow(write, r.outside, o)
		r.shared = append(r.shared, o)
		return
	}
	// The cause is what makes an opt-out hold for all tenants, so saying the same again must not replace it.
	for _, old := range r.OptOuts {
		if slot(old) == slot(o) && old.Kind == o.Kind && isShared(old) && !isShared(o) {
			o.Cause = old.Cause
		}
	}
	writeRow(write, r.Fingerprints[0], o)
	r.OptOuts = slices.DeleteFunc(r.OptOuts, func(old apitypes.OptOut) bool { return slot(old) == slot(o) })
	r.OptOuts = append(r.OptOuts, o)
	sortByTime(r.OptOuts)
}

func writeRow(write Writer, fingerprint string, o apitypes.OptOut) {
	c := wire.Codec{Out: wire.Mark(nil)}
	code(&c, &o)
	write(key(fingerprint, ""), []byte{})
	write(key(fingerprint, slot(o)), c.Out)
}

func (r *Record) remove(write Writer, matches func(apitypes.OptOut) bool) {
	for _, o := range r.OptOuts {
		if matches(o) {
			for _, fingerprint := range r.Fingerprints {
				write(key(fingerprint, slot(o)), nil)
			}
		}
	}
	r.OptOuts = slices.DeleteFunc(r.OptOuts, matches)
}

func key(fingerprint, slot string) []byte { return store.OptOuts.Named(fingerprint + slot) }

// slot names the row of an opt-out. A later one in the same slot replaces it,
// which bounds the rows of an address.
func slot(o apitypes.OptOut) string {
	if o.Kind == apitypes.OptOutStop || o.Kind == apitypes.OptOutRetired || o.Kind == liftedKind {
		return o.Kind
	}
	return o.Category + "/" + o.Channel
}

func code(c *wire.Codec, o *apitypes.OptOut) {
	wire.Texts(c, &o.Kind, &o.Category, &o.Channel, &o.Cause)
	c.Times(&o.Time, &o.Until)
}
