package replay

import (
	"bytes"
	"encoding/json"
	"errors"
	"iter"

	"beckon/internal/base/tenant"
	"beckon/internal/base/value"
	"beckon/internal/core/engine"
	"beckon/internal/ingest/formats"
	"beckon/internal/model/profile"
	"beckon/internal/setup/typos"
	"beckon/internal/setup/wiring"
	"beckon/internal/tools/disksort"
)

// identifySortBytes is the memory for sorting identify calls, which are far fewer than events.
const identifySortBytes = 8 << 20

// identifyCall is an identify call of a Segment archive, as it is sorted.
type identifyCall struct {
	User, ID        string
	Traits, Context json.RawMessage
	Anonymous       bool
}

// timedCall is an identifyCall, as JSON, with its time.
type timedCall struct {
	at   int64
	text []byte
}

// takeIdentify keeps a call's traits apart from the events, since they change a profile between steps.
func (r *reader) takeIdentify(item formats.Item, result *decoded) error {
	at := item.Identify.Time
	if at == 0 {
		return errUndatedCall
	}
	if !r.in.covers(at) || len(item.Traits)+len(item.Identify.Context) == 0 {
		return nil
	}
	call := identifyCall{User: tenant.Qualify(r.in.Tenant, item.User), ID: item.Identify.ID, Anonymous: item.Identify.Anonymous}
	call.Traits, _ = json.Marshal(item.Traits) // all were read from JSON
	call.Context, _ = json.Marshal(item.Identify.Context)
	text, _ := json.Marshal(call)
	start := len(result.identifies)
	result.identifies = append(disksort.Begin(result.identifies), text...)
	disksort.End(result.identifies, start, at, 0)
	result.counts.Identifies++
	result.counts.extend(at)
	return nil
}

// pendingCalls gives a log's identify calls in order of time. It must be closed.
type pendingCalls struct {
	next    func() (timedCall, bool)
	stop    func()
	first   timedCall
	any     bool // whether first is a call
	failure error
}

func (l *Log) pendingCalls() *pendingCalls {
	p := &pendingCalls{}
	p.next, p.stop = iter.Pull(func(yield func(timedCall) bool) {
		p.failure = l.identifies.Each(0, 1, func(_ int, at int64, text []byte) bool { return yield(timedCall{at, bytes.Clone(text)}) })
	})
	p.first, p.any = p.next()
	return p
}

// dueBy reports whether a call is left that is not later than a time.
func (p *pendingCalls) dueBy(time int64) bool { return p.any && p.first.at <= time }

// take removes the next calls that are due by a time, or as many as one step should have.
func (p *pendingCalls) take(time int64) (calls []timedCall) {
	const mostCalls = 256
	for p.dueBy(time) && len(calls) < mostCalls {
		calls = append(calls, p.first)
		p.first, p.any = p.next()
	}
	return calls
}

func (p *pendingCalls) close() error {
	p.stop()
	return p.failure
}

// identifier merges identify calls into profiles, as a node does.
type identifier struct {
	core *wiring.Core
	// found has the paths that some profile has had, and read lists those that scenes read.
	found typos.Profiles
	read  []string
}

func (r *replay) newIdentifier(core *wiring.Core) *identifier {
	r.identified = typos.Profiles{}
	i := &identifier{core: core, found: r.identified}
	for _, scene := range r.Project.Scenes.Readings() {
		i.read = append(i.read, scene.Profile...)
	}
	return i
}

func (i *identifier) apply(timed timedCall) error {
	var call identifyCall
	if err := json.Unmarshal(timed.text, &call); err != nil {
		return err
	}
	traits, traitsErr := value.FromJSON(call.Traits)
	context, contextErr := value.FromJSON(call.Context)
	if err := errors.Join(traitsErr, contextErr); err != nil {
		return err
	}
	update := profile.Update{Time: timed.at, ID: call.ID, Anonymous: call.Anonymous}
	update.Traits, _ = traits.(map[string]any)
	update.Context, _ = context.(map[string]any)

	user := call.User
	if call.Anonymous {
		err := i.core.Engine.With(user, func(u engine.User) error {
			if linked := u.Marks().LinkedTo; linked != "" {
				user = linked
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return i.core.Engine.With(user, func(u engine.User) error {
		return i.core.EditProfile(u, timed.at, func(before map[string]any, dates *profile.Dates) map[string]any {
			after, _ := dates.Merge(before, update) // a bad trait is dropped, as it is live
			i.found.Note(after, i.read)
			return after
		})
	})
}
