package node

import (
	"context"
	"errors"
	"slices"
	"strings"

	"beckon/internal/core/engine"
	"beckon/internal/core/section"
	"beckon/stream"
)

// MovedError refuses a call for a visitor, or for a notification of theirs, that is now a
// user's. The call has had no effect, and is to be made again for that user, who may be
// in another partition.
type MovedError struct{ User string }

func (MovedError) Error() string { return "this id is a visitor's, and has been linked to a user" }

// Follow calls do for an id, and again for each user to whom it says the id has moved.
func Follow(id string, do func(user string) error) error {
	// A user is linked on only after months without an event, so a second move is rare.
	const mostMoves = 3
	err := do(id)
	for range mostMoves {
		moved, again := errors.AsType[MovedError](err)
		if !again {
			break
		}
		err = do(moved.User)
	}
	return err
}

// checkNotLinked returns a MovedError for a visitor whose events go to a user.
func checkNotLinked(u engine.User) error {
	if marks := u.Marks(); marks.LinkedTo != "" && !marks.Known {
		return MovedError{marks.LinkedTo}
	}
	return nil
}

// checkNotMoved returns a MovedError if one of a visitor's notifications is now a user's.
// That outlasts the link, which ends if the visitor's id becomes shared.
func checkNotMoved(u engine.User, notification string) error {
	if user := readAccount(u).MovedTo(notification); user != "" {
		return MovedError{user}
	}
	return nil
}

// checkRecipient serves a call that names an id, and perhaps one of its notifications.
func checkRecipient(u engine.User, notification string) error {
	if err := checkNotMoved(u, notification); err != nil {
		return err
	}
	return checkNotLinked(u)
}

// addressToVisitor makes one of Beckon's own events anonymous, unless its id is known as a
// user's. It then keeps its order among the visitor's events, and follows their link.
func addressToVisitor(e *engine.Engine, event *stream.Event) error {
	if e.VisitorsSince() == section.Never {
		return nil
	}
	return e.With(event.User, func(u engine.User) error {
		if !u.Marks().Known {
			event.Anonymous = event.User
		}
		return nil
	})
}

// AwaitInput implements task.Input.
func (n *Node) AwaitInput(ctx context.Context) error { return n.awaitSources(ctx) }

// SeesVisitors reports whether any event has had an anonymous id.
func (n *Node) SeesVisitors(ctx context.Context) (bool, error) {
	sees := new(bool)
	err := n.loop.Look(ctx, func(e *engine.Engine) error {
		*sees = e.VisitorsSince() != section.Never
		return nil
	})
	return err == nil && *sees, err // after an error the task may still be running
}

// VisitorList has the ids that have come with a user's.
type VisitorList struct {
	IDs []string
	// Partial says that the user has had more than are listed. SearchVisitors finds the rest.
	Partial bool
}

// Visitors lists a user's, even those in events that are not yet taken.
func (n *Node) Visitors(ctx context.Context, user string) (VisitorList, error) {
	return lookAt(ctx, n, user, func(u engine.User) (VisitorList, error) {
		var ids []string
		for _, link := range u.Links() {
			ids = append(ids, link.Visitor)
		}
		for _, event := range n.loop.Buffered([]string{user})[user] {
			ids = append(ids, event.Anonymous)
		}
		slices.Sort(ids)
		ids = slices.DeleteFunc(slices.Compact(ids), func(id string) bool { return id == "" || id == user })
		return VisitorList{IDs: ids, Partial: u.HasUnlistedVisitors()}, nil
	})
}

// SearchVisitors goes through all of this partition's ids for a user's visitors.
func (n *Node) SearchVisitors(ctx context.Context, user string) ([]string, error) {
	if err := n.commitPending(ctx); err != nil { // the search sees only what is committed
		return nil, err
	}
	return n.core.Engine.VisitorsOf(user)
}

// Disown serves the erasure of a user, at one of their visitors. It reports whether the
// visitor is to be erased too. An id that is shared, known or linked to someone else has
// only other people's state, so it just forgets that notifications moved to the user.
func (n *Node) Disown(ctx context.Context, visitor, user string) (erase bool, _ error) {
	return onLoop(ctx, n, func(e *engine.Engine) (erase bool, err error) {
		err = e.With(visitor, func(u engine.User) error {
			marks := u.Marks()
			isOthers := !slices.Contains([]string{"", user, stream.PlainID(visitor)}, marks.LinkedTo)
			// A public id is its plain id under another name, whatever it has been linked to.
			isSameID := stream.PlainID(visitor) == user
			erase = isSameID || (!marks.Shared && !marks.Known && !isOthers)
			if !erase {
				changeAccount(u).ForgetMovesTo(user)
				u.Unlink(user)
			}
			return nil
		})
		return erase, err
	})
}

// LinkedUsers gives the user of each of some ids that is a linked visitor of this partition.
func (n *Node) LinkedUsers(ctx context.Context, ids []string) (map[string]string, error) {
	users := map[string]string{}
	err := n.loop.Look(ctx, func(e *engine.Engine) error {
		own := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !e.Owns(id) })
		return withInOrder(e, own, func(id string) string { return id }, func(id *string, u engine.User) {
			if moved, linked := errors.AsType[MovedError](checkNotLinked(u)); linked {
				users[*id] = strings.Clone(moved.User)
			}
		})
	})
	if err != nil {
		return nil, err // the task may still be running
	}
	return users, nil
}

// linkedVisitors lists, for each of some users, the visitors whose events they are given.
func linkedVisitors(e *engine.Engine, users []string) ([][]string, error) {
	visitors := make([][]string, len(users))
	if e.VisitorsSince() == section.Never {
		return visitors, nil
	}
	err := e.WithEach(users, func(i int, u engine.User) error {
		for _, link := range u.Links() {
			if link.Outcome == engine.Merged || link.Outcome == engine.Dropped {
				visitors[i] = append(visitors[i], link.Visitor, stream.PairedID(link.Visitor))
			}
		}
		visitors[i] = append(visitors[i], u.PairedID())
		slices.Sort(visitors[i])
		visitors[i] = slices.DeleteFunc(slices.Compact(visitors[i]), func(id string) bool { return id == "" || id == users[i] })
		return nil
	})
	return visitors, err
}

// linkAwaited reports whether one of an id's events that wait for the clock may link it to
// another, whose history could then withdraw a message.
func linkAwaited(u engine.User, id string, buffered map[string][]*stream.Event) bool {
	events := buffered[id]
	paired := u.PairedID()
	if paired != "" {
		events = slices.Concat(events, buffered[paired])
	}
	return slices.ContainsFunc(events, func(event *stream.Event) bool {
		if event.Anonymous == "" || event.Anonymous == event.User {
			return false
		}
		if event.Anonymous == id || event.Anonymous == paired {
			return !u.Marks().Known
		}
		plain := stream.PlainID(event.Anonymous)
		return !slices.ContainsFunc(u.Links(), func(link engine.Link) bool { return link.Visitor == event.Anonymous || link.Visitor == plain })
	})
}
