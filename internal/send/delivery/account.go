package delivery

import (
	"beckon/internal/core/section"
	"beckon/internal/model/apitypes"
	"beckon/internal/model/config"
	"beckon/internal/send/optout"
)

// Bounds on one user's account.
const (
	maxActive  = 1024
	maxEntries = 4096
)

// About how much memory an entry and a change of consent take, with what they point to.
const (
	entryBytes  = 200
	changeBytes = 80
)

// Account is one user's notifications. Their records are rows of their own; the
// account holds only what is needed to find, wake and count them.
type Account struct {
	op      *operator
	entries []entry // oldest first
	choices optout.Choices
	changes []apitypes.ConsentChange // the latest ones, oldest first
	retired []string                 // fingerprints of dead destinations, in format 1 only

	// These three sum up the entries. next is the earliest wake, and nextUnblocked
	// the earliest among those that wait for no lookup.
	next, nextUnblocked int64
	awaitsLookup        bool
}

// entry stands for one notification.
type entry struct {
	id       suffix
	category string
	channels []string // those on which policy let it go
	opened   []string // those on which the user opened it
	// group is a hash of what the items of a digest share; 0 for anything else.
	group uint64
	// countedFrom is when it was sent, for caps: section.Never while it is on its
	// way, so that it cannot age out of a cap unsent, and 0 if it uses none.
	countedFrom int64
	// wake is when it next needs a decision or, once settled, is forgotten.
	wake int64
	// settled says that nothing more will be decided or attempted.
	settled bool
	// deferred says that it waits for something that a change of settings could lift.
	deferred bool
	// folded says that it waits in a digest.
	inDigest bool
	// awaitsLookup says that it waits for a lookup.
	awaitsLookup bool
	// sealed says that its record has a sealed payload, which is yet to be dropped.
	sealed bool
	sent   sendTime
	// origin is the visitor for whom it was made, if it has moved to a user since.
	origin string
}

// countedUntil is when a sent entry stops counting against any of the caps.
func (e *entry) countedUntil(caps []config.Cap) (until int64) {
	for _, c := range caps {
		if e.countedFrom != 0 && counted(c, e.category, e.channels) {
			until = max(until, e.countedFrom+c.Per.Milliseconds())
		}
	}
	return until
}

func (a *Account) find(id suffix) int {
	for i := len(a.entries) - 1; i >= 0; i-- {
		if a.entries[i].id == id {
			return i
		}
	}
	return -1
}

// reindex sums up the entries after a change.
func (a *Account) reindex() {
	a.next = section.Never
	a.nextUnblocked = section.Never
	a.awaitsLookup = false
	for i := range a.entries {
		e := &a.entries[i]
		a.next = min(a.next, e.wake)
		if e.awaitsLookup {
			a.awaitsLookup = true
		} else {
			a.nextUnblocked = min(a.nextUnblocked, e.wake)
		}
	}
}

// Apply implements section.Section. Events reach an account only through scenes.
func (*Account) Apply(*section.Input) bool { return true }

// Empty implements section.Section.
func (a *Account) Empty() bool { return len(a.entries)+len(a.choices) == 0 }

// Erase implements section.Section.
func (a *Account) Erase() {
	a.keepUnsubscribes()
	a.op.unasked.forget(a.op.context.User)
	for _, e := range a.entries {
		if !e.settled {
			if n := a.load(e.id); n != nil {
				for i := range n.Routes {
					a.dequeue(&n.Routes[i])
				}
			}
		}
		a.discard(e.id)
	}
	*a = Account{op: a.op}
	a.reindex()
}

// Size implements section.Section. The engine charges for rows as they are set.
func (a *Account) Size() int { return len(a.entries)*entryBytes + len(a.changes)*changeBytes }
