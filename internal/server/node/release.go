package node

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"beckon/internal/core/engine"
	"beckon/internal/core/pauses"
	"beckon/internal/setup/wiring"
)

// releaseRecheck is how often a release that is waiting looks again. What it waits
// for, such as a quiet period or the engine's clock, sends no signal.
const releaseRecheck = 100 * time.Millisecond

// runReleases acts on each change of the pauses and the limits, until ctx ends.
func (n *Node) runReleases(ctx context.Context) error {
	failing := false
	// The select alone might pick a change over the end, and begin a release while the node stops.
	for ctx.Err() == nil {
		changed := n.pauses.Changed()
		waiting, err := n.releaseDue(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			slog.Warn("held reach events could not be released, and will be tried again", "cause", err)
		}
		failing = err != nil

		var recheck <-chan time.Time
		if waiting || failing {
			recheck = time.After(releaseRecheck)
		}
		select {
		case <-changed:
		case <-n.core.Limits.Changed():
		case <-recheck:
		case <-ctx.Done():
		}
	}
	return nil
}

// releaseDue pauses the scenes that have passed their limits, and releases all that
// may leave now. It reports whether more may come due without a signal.
func (n *Node) releaseDue(ctx context.Context) (waiting bool, err error) {
	n.releasing.Lock()
	defer n.releasing.Unlock()
	if err := n.pauseExceeded(ctx); err != nil {
		return false, err
	}
	ready, waiting := n.pauses.Advance(n.input())
	if n.pauses.TakeFreedItems() {
		err = n.reconsider(ctx)
	}
	for _, scene := range ready {
		err = errors.Join(err, n.releaseResumed(ctx, scene))
	}
	for _, scene := range n.awaitingShares() {
		waiting = true
		err = errors.Join(err, n.releaseWithinShare(ctx, scene))
	}
	// Released events count against a limit too.
	return waiting, errors.Join(err, n.pauseExceeded(ctx))
}

func (n *Node) input() pauses.Input {
	status := n.loop.Status()
	return pauses.Input{Clock: status.Clock, Behind: status.Behind}
}

// releaseResumed emits as much as it can of what a scene held during a pause.
func (n *Node) releaseResumed(ctx context.Context, scene string) error {
	// What a removed scene holds stays, in case its file is restored.
	if slices.Contains(n.sceneNames(), scene) {
		proceed := func() bool { return !n.limitBlocks(scene) && n.pauses.MayRelease(scene, n.input()) }
		if err := n.release(ctx, scene, proceed); err != nil {
			return err
		}
	}
	if n.heldCounts()[scene] == 0 {
		n.pauses.Released(scene)
	}
	return nil
}

// awaitingShares lists the scenes for which a partition holds reach events only
// because it lacked a share of their limits.
func (n *Node) awaitingShares() []string {
	if n.options.Partition == nil {
		return nil
	}
	held, demands := n.heldCounts(), n.Demands()
	return slices.DeleteFunc(n.sceneNames(), func(scene string) bool {
		holdsNothing := held[scene] == 0 && demands[scene].Waiting == 0
		return holdsNothing || !n.pauses.Scene(scene).Running()
	})
}

func (n *Node) releaseWithinShare(ctx context.Context, scene string) error {
	proceed := func() bool { return !n.limitBlocks(scene) && n.pauses.Scene(scene).Running() }
	if !proceed() {
		return nil
	}
	return n.release(ctx, scene, proceed)
}

func (n *Node) limitBlocks(scene string) bool {
	return n.core.Limits.Of(scene).Blocked(n.options.Now().UnixMilli())
}

func (n *Node) release(ctx context.Context, scene string, proceed func() bool) error {
	return n.eachHeldUser(ctx, scene, proceed, func(u engine.User) {
		// An event that waits for a lookup, or is about a thing, may be the one that cancels what is held.
		if u.Parked() == 0 && len(u.PendingThings()) == 0 {
			n.core.Catalog.Release(u.Change(wiring.SceneSection), scene)
		}
	})
}

// discard drops what a scene holds, and logs that if there was any.
func (n *Node) discard(ctx context.Context, request pauses.ResumeRequest) error {
	n.releasing.Lock()
	defer n.releasing.Unlock()
	var dropped atomic.Int64
	always := func() bool { return true }
	err := n.eachHeldUser(ctx, request.Name, always, func(u engine.User) {
		count := n.core.Catalog.Discard(u.Change(wiring.SceneSection), request.Name)
		dropped.Add(int64(count))
	})
	// A cluster shows one partition's log, and the reach events may all have been another's.
	if dropped.Load() > 0 || n.options.Partition != nil {
		err = cmp.Or(err, n.pauses.LogDiscard(context.WithoutCancel(ctx), request))
	}
	return err
}

// eachHeldUser visits, on the loop, the users for whom a scene holds reach events.
// It asks proceed before each commit's worth of them, and stops if that says no.
func (n *Node) eachHeldUser(ctx context.Context, scene string, proceed func() bool, visit func(engine.User)) error {
	if err := n.commitPending(ctx); err != nil { // the index shows only what is committed
		return err
	}
	index := pauses.HeldUsers{DB: n.db, Scene: scene, KeyGroups: engine.KeyGroups}
	var users []string
	for {
		more, err := index.Next(taskSize - len(users))
		if err != nil {
			return err
		}
		users = append(users, more...)
		if len(users) == 0 {
			return nil
		}
		visited := 0
		err = n.loop.Do(ctx, func(e *engine.Engine) (err error) {
			if proceed() {
				visited, err = visitUntilFull(e, users, visit)
			}
			return err
		})
		if err != nil || visited == 0 {
			return err
		}
		users = users[visited:]
	}
}

// visitUntilFull visits users until the engine needs a commit, and says how many.
func visitUntilFull(e *engine.Engine, users []string, visit func(engine.User)) (int, error) {
	for i, user := range users {
		err := e.With(user, func(u engine.User) error {
			visit(u)
			return nil
		})
		if err != nil || e.Load().Full {
			return i + 1, err
		}
	}
	return len(users), nil
}
