package engine

import (
	"cmp"

	"beckon/internal/core/section"
	"beckon/stream"
	"beckon/timers"
)

// User is one user's state, for the length of a call to With.
type User struct {
	worker  *worker
	user    *user
	changed *bool
}

// With lets change read or alter one user, between steps.
func (e *Engine) With(id string, change func(User) error) error {
	w, g := e.locate(id)
	return w.with(g, id, change)
}

// WithEach is With for many users, on every core. change is given each one's
// place among the ids, and must be safe for concurrent use.
func (e *Engine) WithEach(ids []string, change func(i int, u User) error) error {
	return e.each(len(ids) >= worthSharing, func(w *worker) error {
		for i, id := range ids {
			owner, g := e.locate(id)
			if owner != w {
				continue
			}
			if err := w.with(g, id, func(u User) error { return change(i, u) }); err != nil {
				return err
			}
		}
		return nil
	})
}

func (e *Engine) locate(user string) (*worker, *keyGroup) {
	number := stream.KeyGroup(user, KeyGroups)
	w := e.workers[number%len(e.workers)]
	return w, w.keyGroups[number/len(e.workers)]
}

func (w *worker) with(g *keyGroup, id string, change func(User) error) error {
	u, err := w.open(g, id)
	if err != nil {
		return err
	}
	changed := false
	err = change(User{w, u, &changed})
	if changed {
		w.settle(u)
	}
	w.close(u)
	return cmp.Or(w.failure, err)
}

// Known reports whether anything is held of the user.
func (u User) Known() bool { return !u.user.empty() }

// Parked is the number of the user's events that wait behind a lookup.
func (u User) Parked() int {
	if u.user.parking == nil {
		return 0
	}
	return len(u.user.parking.inputs)
}

// Read returns a section, by its place among the operators, to be looked at.
func (u User) Read(index int) section.Section { return u.worker.Section(index) }

// Change returns a section to be altered.
func (u User) Change(index int) section.Section {
	*u.changed = true
	return u.worker.Section(index)
}

// Profile returns the profile's JSON, or nothing.
func (u User) Profile() string {
	text, _ := u.DatedProfile()
	return text
}

// DatedProfile is Profile, with the dates that were stored with it.
func (u User) DatedProfile() (text, dates string) { return u.worker.profileText(u.user) }

// SetProfile replaces the profile with a valid JSON object.
func (u User) SetProfile(text string) { u.SetDatedProfile(text, "") }

// SetDatedProfile is SetProfile with the dates of the profile's keys. They are
// sealed with it, and mean nothing to the engine.
func (u User) SetDatedProfile(text, dates string) {
	text += datesMark + dates
	if sealer := u.worker.engine.options.Sealer; sealer != nil {
		text = sealer.SealBinary(u.user.id, text)
	}
	u.user.profile = profile{sealed: text}
	u.user.stored.large.record = ""
	*u.changed = true
}

// Erase drops everything that is held of the user.
func (u User) Erase() {
	for index := range u.user.parts {
		u.Change(index).Erase()
	}
	u.worker.unpark(u.user)
	u.user.keyGroup.untaken.erase(u.user.id, &u.worker.orderer)
	u.user.keyGroup.visitors.erase(u.user.id, &u.worker.orderer)
	u.user.marks = marks{}
	u.user.links = links{}
	u.user.waits.inHand = false
	u.user.ids = recentIDs{}
	u.user.profile = profile{}
	u.user.armed = timers.None
	u.user.second = timers.None
	u.user.stored.large.record = ""
	*u.changed = true
}
