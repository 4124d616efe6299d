package delivery

import (
	"slices"
	"strings"
	"sync"
)

// unasked holds the events that no call was there to return: those of an expiry, a
// withdrawal and their like. Each commit empties it. It is safe for concurrent use.
type unasked struct {
	mu     sync.Mutex
	events []OwnEvent
}

func (u *unasked) add(events []OwnEvent) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.events = append(u.events, events...)
}

// forget keeps an event from bringing back a user who is being erased.
func (u *unasked) forget(user string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.events = slices.DeleteFunc(u.events, func(e OwnEvent) bool { return e.User == user })
}

// TakeEvents returns the events that accounts have made since it was last called, other than those
// which their methods returned. They must go into the next commit.
func (s *Service) TakeEvents() []OwnEvent {
	u := &s.unasked
	u.mu.Lock()
	defer u.mu.Unlock()
	events := u.events
	u.events = nil
	// Workers add theirs in any order.
	slices.SortStableFunc(events, func(a, b OwnEvent) int { return strings.Compare(a.User, b.User) })
	return events
}
