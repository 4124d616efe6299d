package api

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"

	"golang.org/x/sync/errgroup"

	"beckon/internal/base/tenant"
	"beckon/internal/core/audit"
	"beckon/internal/model/apitypes"
	"beckon/internal/server/node"
	"beckon/internal/server/task"
	"beckon/stream"
)

// visitorsAtOnce bounds the visitors that one erasure erases side by side.
const visitorsAtOnce = 32

// EraseUser deletes all that is stored of a user and of their visitors.
var EraseUser = define(Operation[None, None]{
	method: "DELETE", path: "/v1/users/{id}", scope: admin, tenants: perTenant, status: http.StatusNoContent,
	summary: "erase a user",
	work:    byHandler(deleteUser),
})

func deleteUser(c *call) (None, error) {
	user := c.qualify(c.PathValue("id"))
	err := eraseEverywhere(c.Context(), c.backend, user)
	if err != nil && !errors.Is(err, node.ErrSourceBehind) {
		return None{}, err
	}
	// The entry does not say which user, or the log would keep what was erased.
	recordErr := c.record(apitypes.AuditEntry{Action: audit.Erase, Kind: "user"})
	return None{}, cmp.Or(err, recordErr)
}

// eraseEverywhere erases the visitors first. The user has the list of them, which a second call
// needs if this one fails.
func eraseEverywhere(ctx context.Context, backend Backend, user string) error {
	visitors, err := visitorsOf(ctx, backend, user)
	if err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(visitorsAtOnce)
	erased := make([]string, len(visitors))
	for i, visitor := range visitors {
		group.Go(func() error {
			isErased, err := eraseVisitor.Do(ctx, backend, visitorOf{visitor, user})
			if isErased {
				erased[i] = visitor
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	erased = slices.DeleteFunc(erased, func(id string) bool { return id == "" })
	if len(erased) > 0 {
		if _, err := eraseFromCounters.Do(ctx, backend, erased); err != nil {
			return err
		}
	}
	// The counters come after the user, whose waiting events would bring the id back.
	_, err = eraseUser.Do(ctx, backend, user)
	if err != nil && !errors.Is(err, node.ErrSourceBehind) {
		return err
	}
	_, countersErr := eraseFromCounters.Do(ctx, backend, []string{user})
	return cmp.Or(countersErr, redactReasons(ctx, backend, append(erased, user)), err)
}

// redactReasons takes erased ids out of what operators have typed.
func redactReasons(ctx context.Context, backend Backend, erased []string) error {
	ids := make([]string, len(erased))
	for i, id := range erased {
		ids[i] = tenant.Own(id)
	}
	if _, err := redactPauses.Do(ctx, backend, ids); err != nil {
		return err
	}
	return redactSharedPauses(ctx, backend, ids)
}

var redactPauses = task.Define(task.Task[[]string, None]{
	Name: "redact pauses", To: task.All, Combine: task.AddUp[[]string, None], Retry: task.Quick,
	Run: func(ctx context.Context, p task.Partition, ids []string) (None, error) {
		return None{}, p.RedactPauses(ctx, ids)
	},
})

// visitorsOf lists a user's visitors, with their public ids and the user's own.
func visitorsOf(ctx context.Context, backend Backend, user string) ([]string, error) {
	listed, err := listVisitors.Do(ctx, backend, user)
	if err != nil {
		return nil, err
	}
	ids := listed.IDs
	if listed.Partial {
		found, err := searchVisitors.Do(ctx, backend, user)
		if err != nil {
			return nil, err
		}
		ids = append(ids, found...)
	}
	for _, id := range slices.Concat(ids, []string{user}) {
		if stream.HasPair(id) {
			ids = append(ids, stream.PairedID(id))
		}
	}
	slices.Sort(ids)
	return slices.DeleteFunc(slices.Compact(ids), func(id string) bool { return id == user }), nil
}

var searchVisitors = task.Define(task.Task[string, []string]{
	Name: "search visitors", To: task.All, Retry: task.Slow,
	Run: func(ctx context.Context, p task.Partition, user string) ([]string, error) {
		return p.SearchVisitors(ctx, user)
	},
	Combine: func(_ string, answers [][]string) []string { return slices.Concat(answers...) },
})

var listVisitors = task.Define(task.Task[string, node.VisitorList]{
	Name: "list visitors", To: task.OfUser, Key: itself, Retry: task.Quick,
	Run: func(ctx context.Context, p task.Partition, user string) (node.VisitorList, error) {
		sees, err := p.SeesVisitors(ctx)
		if sees {
			err = p.Input.AwaitInput(ctx)
		}
		// A source that is behind does not stop an erasure, which says so at its end.
		if err != nil && !errors.Is(err, node.ErrSourceBehind) {
			return node.VisitorList{}, err
		}
		return p.Visitors(ctx, user)
	},
})

type visitorOf struct{ Visitor, User string }

// eraseVisitor reports whether it has: an id that others use too is only unlinked.
var eraseVisitor = task.Define(task.Task[visitorOf, bool]{
	Name: "erase visitor", To: task.OfUser, Retry: task.Quick,
	Key: func(in visitorOf) string { return in.Visitor },
	Run: func(ctx context.Context, p task.Partition, in visitorOf) (bool, error) {
		erase, err := p.Disown(ctx, in.Visitor, in.User)
		if erase {
			err = p.Erase(ctx, in.Visitor)
		}
		if errors.Is(err, node.ErrSourceBehind) { // the user's own erasure will say so
			err = nil
		}
		return erase, err
	},
})

var eraseUser = task.Define(task.Task[string, None]{
	Name: "erase", To: task.OfUser, Key: itself, Retry: task.Quick,
	Run: func(ctx context.Context, p task.Partition, user string) (None, error) {
		return None{}, p.Erase(ctx, user)
	},
})

// eraseOwed erases the users whom a restore has brought back.
var eraseOwed = task.Define(task.Task[None, None]{
	Name: "erase owed", To: task.All, Combine: task.AddUp[None, None], Retry: task.Slow,
	Run: func(ctx context.Context, p task.Partition, _ None) (None, error) { return None{}, p.EraseOwed(ctx) },
})
