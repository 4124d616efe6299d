package node

import (
	"context"
	"errors"

	"beckon/internal/base/value"
	"beckon/internal/core/engine"
	"beckon/internal/ingest/formats"
	"beckon/internal/model/profile"
	"beckon/internal/setup/wiring"
)

// SetProfile replaces a user's profile with a JSON object.
func (n *Node) SetProfile(ctx context.Context, id string, text []byte) error {
	return n.putProfile(ctx, id, text, func(before, given map[string]any, dates *profile.Dates, now int64) map[string]any {
		dates.Replace(before, given, now)
		return given
	})
}

// SetVisitorsProfile is SetProfile for a profile that was meant for one of the user's
// visitors. It sets only the keys that it has, since its sender knows nothing of the others.
func (n *Node) SetVisitorsProfile(ctx context.Context, id string, text []byte) error {
	return n.putProfile(ctx, id, text, func(before, given map[string]any, dates *profile.Dates, now int64) map[string]any {
		after, _ := dates.Merge(before, profile.Update{Traits: given, Time: now}) // it has been checked
		return after
	})
}

// profileChange returns the profile that comes of a given one, and updates its dates.
type profileChange func(before, given map[string]any, dates *profile.Dates, now int64) map[string]any

func (n *Node) putProfile(ctx context.Context, id string, text []byte, change profileChange) error {
	if err := n.Room(); err != nil {
		return err
	}
	parsed, err := value.FromJSON(text)
	if err != nil {
		return invalid("the profile is not valid JSON: %v", err)
	}
	object, isObject := parsed.(map[string]any)
	if !isObject {
		return invalid(`a profile is a JSON object, such as {"timezone":"Europe/Paris"}`)
	}
	if _, err := profile.Read(object); err != nil {
		return invalid("%v", err)
	}
	return n.withUser(ctx, id, func(e *engine.Engine, u engine.User) error {
		if err := checkNotLinked(u); err != nil {
			return err
		}
		now := e.Wall()
		return n.changeProfile(u, now, func(before map[string]any, dates *profile.Dates) map[string]any {
			return change(before, object, dates, now)
		})
	})
}

// UpdateOf is the change that an identify call asks for.
func UpdateOf(item formats.Item) profile.Update {
	update := profile.Update{Traits: item.Traits}
	if call := item.Identify; call != nil {
		update.Context = call.Context
		update.ID = call.ID
		update.Time = call.Time
		update.Anonymous = call.Anonymous
	}
	return update
}

// MergeProfile applies an identify call, and says why each trait that it dropped is bad.
func (n *Node) MergeProfile(ctx context.Context, id string, update profile.Update) ([]string, error) {
	if err := CheckUser(id); err != nil {
		return nil, err
	}
	return onLoop(ctx, n, func(e *engine.Engine) ([]string, error) { return n.mergeProfile(e, id, update) })
}

func (n *Node) mergeProfile(e *engine.Engine, id string, update profile.Update) (dropped []string, _ error) {
	// By the machine's own time, a call after a step back would lose to those before it.
	now := e.Wall()
	// A call dated in the future would outweigh all that follow it until then.
	if update.Time == 0 || update.Time > now {
		update.Time = now
	}
	err := e.With(id, func(u engine.User) error {
		// As with an event, the link holds for an anonymous call even if the id is also a user's.
		if user := u.Marks().LinkedTo; update.Anonymous && user != "" {
			return MovedError{user}
		}
		return n.changeProfile(u, now, func(before map[string]any, dates *profile.Dates) map[string]any {
			after, bad := dates.Merge(before, update)
			for _, cause := range bad {
				dropped = append(dropped, cause.Error())
			}
			return after
		})
	})
	return dropped, err
}

// changeProfile is the core's EditProfile, with a profile that is unfit as the caller's mistake.
func (n *Node) changeProfile(u engine.User, now int64, change func(before map[string]any, dates *profile.Dates) map[string]any) error {
	err := n.core.EditProfile(u, now, change)
	if unfit, isUnfit := errors.AsType[wiring.UnfitProfileError](err); isUnfit {
		return invalid("%v", unfit)
	}
	return err
}

// Profile returns a user's profile as JSON.
func (n *Node) Profile(ctx context.Context, id string) (string, error) {
	text, err := lookAt(ctx, n, id, func(u engine.User) (string, error) { return u.Profile(), checkNotLinked(u) })
	if err != nil {
		return "", err
	}
	if text == "" {
		return "", kindError{ErrNotFound, "this user has no profile"}
	}
	return text, nil
}
