package node

import (
	"context"
	"errors"
	"slices"
	"sync"

	"beckon/internal/core/counts"
	"beckon/internal/core/engine"
	"beckon/internal/core/section"
	"beckon/internal/core/store"
	"beckon/internal/send/delivery"
	"beckon/internal/send/dispatch"
	"beckon/internal/server/live"
	"beckon/internal/setup/wiring"
	"beckon/stream"
)

// deliveryStore is the deciding side of delivery, as the dispatcher sees it.
type deliveryStore struct{ *Node }

// Claim implements dispatch.DeliveryStore.
func (d deliveryStore) Claim(ctx context.Context, claims []dispatch.Claim, also func([]*dispatch.Attempt, *store.Batch)) ([]*dispatch.Attempt, error) {
	elsewhere, err := d.bufferedElsewhere(ctx, claims)
	if err != nil {
		return nil, err
	}
	attempts := make([]*dispatch.Attempt, len(claims))
	err = d.loop.Do(ctx, func(e *engine.Engine) error {
		behind := d.Behind()
		users := usersOf(claims, func(c dispatch.Claim) string { return c.Entry.User })
		visitors, err := linkedVisitors(e, users)
		if err != nil {
			return err
		}
		held := sync.OnceValue(func() map[string][]*stream.Event {
			return d.loop.Buffered(slices.Concat(users, []string{noUser}, slices.Concat(visitors...)))
		})
		err = e.WithEach(users, func(i int, u engine.User) error {
			c := &claims[i]
			unanswered := false
			untaken := sync.OnceValue(func() []*stream.Event {
				events := untakenBy(u, append(visitors[i], users[i]), held())
				for _, visitor := range visitors[i] {
					remote, answered := elsewhere[visitor]
					unanswered = unanswered || (!answered && !e.Owns(visitor))
					events = append(events, remote...)
				}
				return events
			})
			unsure := behind || u.Parked() > 0 || d.core.Catalog.MightWithdraw(u.Read(wiring.SceneSection), untaken)
			unsure = unsure || unanswered
			unsure = unsure || (e.VisitorsSince() != section.Never && linkAwaited(u, users[i], held()))
			if request, query := changeAccount(u).Claim(c.Entry.Delivery, c.Entry.Number, c.Provider, unsure); request != nil {
				attempts[i] = &dispatch.Attempt{Request: *request, Query: query}
			}
			return nil
		})
		if err == nil {
			also(attempts, e.Batch())
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return attempts, nil
}

// Report implements dispatch.DeliveryStore.
func (d deliveryStore) Report(ctx context.Context, results []dispatch.Result) error {
	err := d.doWithEvents(ctx, func(e *engine.Engine) ([]delivery.OwnEvent, error) {
		events := make([][]delivery.OwnEvent, len(results))
		movedTo := make([]string, len(results))
		err := e.WithEach(usersOf(results, func(r dispatch.Result) string { return r.User }), func(i int, u engine.User) error {
			events[i] = changeAccount(u).Report(results[i].Attempt, results[i].Outcome, results[i].Cost)
			movedTo[i] = readAccount(u).MovedTo(results[i].Attempt)
			return nil
		})
		// An attempt may end after its visitor has signed in. If the user is in another
		// partition, it counts there as one whose outcome is not known.
		for i, user := range movedTo {
			if err == nil && user != "" && e.Owns(user) {
				err = e.With(user, func(u engine.User) error {
					events[i] = changeAccount(u).Report(results[i].Attempt, results[i].Outcome, results[i].Cost)
					return nil
				})
			}
		}
		return slices.Concat(events...), err
	})
	if errors.Is(err, live.ErrStopped) {
		return dispatch.ErrClosed
	}
	return err
}

func usersOf[T any](items []T, user func(T) string) []string {
	users := make([]string, len(items))
	for i, item := range items {
		users[i] = user(item)
	}
	return users
}

// Commit implements dispatch.DeliveryStore.
func (d deliveryStore) Commit(ctx context.Context, writes *store.Batch) error {
	return d.loop.Do(ctx, func(e *engine.Engine) error {
		return writes.Each(func(key, value []byte, deleted bool) error {
			if deleted {
				e.Batch().Delete(key)
			} else {
				e.Batch().Set(key, value)
			}
			return nil
		})
	})
}

// Lanes implements dispatch.DeliveryStore.
func (d deliveryStore) Lanes() map[string]int64 { return d.core.Delivery.Queue.Lanes() }

// Behind implements dispatch.DeliveryStore.
func (d deliveryStore) Behind() bool { return d.loop.Status().Behind }

// Samples implements dispatch.DeliveryStore.
func (d deliveryStore) Samples() map[string]int64 {
	return d.core.Engine.Ledger().Family(counts.Samples)
}

// Forget implements dispatch.DeliveryStore.
func (d deliveryStore) Forget(ctx context.Context, samples map[string]int64) error {
	return d.loop.Do(ctx, func(e *engine.Engine) error {
		for subject, n := range samples {
			e.Sheet().Add(counts.Key{Family: counts.Samples, Subject: subject}, -n)
		}
		e.Ledger().Collect(e.Sheet(), e.Batch()) // counts alone would not bring about a commit
		return nil
	})
}
