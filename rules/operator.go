package rules

import (
	"errors"
	"fmt"

	"beckon/functions"
	"beckon/internal/base/typemap"
	"beckon/internal/core/section"
	"beckon/internal/model/config"
	"beckon/stream"
	"beckon/windows"
)

// operator is one worker's means of running scenes.
type operator struct {
	catalog *Catalog
	context *section.Context
	// scope is for the steps of runs. Scenes' conditions have their own, so that starting
	// a run does not make it forget what it has worked out for the event.
	scope, triggerScope *functions.Scope
	subject             subject
	pager               *windows.Pager
	draft               draft
	// visitor is memory to reuse for the state in a parcel. It is nil until there has been one.
	visitor *state
	// changed lists the scenes that have been counted since the last commit.
	changed []*sceneCounts
	// messagesOf is nil where nothing is delivered.
	messagesOf func(section.Host) Messages
	// known is the time before which the user at hand is known to have no event still
	// unread or held.
	known int64
	// clock is the time that the engine has come to for that user.
	clock int64
	// release is that of the event that is being taken, or else stream.NoTime.
	release int64

	// These follow the catalog's snapshot.
	snapshot *snapshot
	decoder  *stream.Decoder
	funnels  map[*program]*sceneCounts
	matchers typemap.Map[*matcher]
	cued     map[string]*candidate // by scene
}

// Operator returns one worker's operator.
func (c *Catalog) Operator(context *section.Context) section.Operator {
	o := &operator{catalog: c, context: context, release: stream.NoTime, pager: windows.NewPager(context)}
	o.subject.op = o
	o.draft.unwanted = c.maxAge == 0
	o.scope = functions.NewScope(context)
	o.scope.Follow(&o.subject)
	o.triggerScope = functions.NewScope(context)
	o.triggerScope.Follow(&o.subject)
	return o
}

// follow catches up with the catalog.
func (o *operator) follow() {
	snap := o.catalog.snapshot.Load()
	if snap == o.snapshot {
		return
	}
	o.drainMatchers()
	o.snapshot = snap
	o.decoder = stream.NewDecoder(snap.schema, config.Map{})
	o.scope.Cover(snap.known)
	o.triggerScope.Cover(snap.known)
	o.funnels = map[*program]*sceneCounts{}
	o.matchers = typemap.Map[*matcher]{}
	o.cued = map[string]*candidate{}
}

// program finds the version that a stored record names.
func (o *operator) program(v version) *program {
	if k, ok := o.snapshot.versions[v]; ok {
		return k.program
	}
	return unavailable(v, errors.New("it is no longer kept"))
}

func (o *operator) tracing() bool { return o.context.Trace != nil }

func (o *operator) trace(p *program, key string, at int64, format string, args ...any) {
	o.context.Trace(section.Note{Time: at, User: o.context.User, Scene: p.name, Key: key, Text: fmt.Sprintf(format, args...)})
}

func (o *operator) fault(p *program, key string, at int64, err error) {
	if asUnsure(err) != nil { // nothing is wrong with the scene
		return
	}
	o.context.Fault(section.Note{Time: at, User: o.context.User, Scene: p.name, Version: p.scene.Version, Key: key, Text: err.Error()})
}
