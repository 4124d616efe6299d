package rules

import (
	"beckon/internal/core/counts"
	"beckon/internal/core/pauses"
	"beckon/internal/core/scenelimit"
	"beckon/internal/core/store"
	"beckon/internal/model/funnel"
)

// stopped stands for a stage where a condition did not hold. It is stored, and is
// counted by condition, in a family of its own.
const stopped funnel.Stage = 255

// sceneCounts is a version of a scene, with what one worker has counted for it since
// the last commit.
type sceneCounts struct {
	*program
	op *operator
	// changed says that it is in the operator's list of those with something to collect.
	changed bool
	stopped []int64 // by condition
	stages  [funnel.Stages]int64
	flow    []stepCounts // by written step; nil until a run has taken one
	// runs are those under way. watchers are the copies of runs that users keep for a
	// held reach event, an unsent message or a goal.
	runs, watchers int64

	pause *pauses.Scene
	limit *scenelimit.Limiter
}

func (o *operator) funnel(p *program) *sceneCounts {
	if f := o.funnels[p]; f != nil {
		return f
	}
	f := &sceneCounts{program: p, op: o, stopped: make([]int64, len(p.when))}
	f.pause = o.catalog.pauses.Scene(p.name)
	f.limit = o.catalog.limits.Of(p.name)
	o.funnels[p] = f
	return f
}

func (f *sceneCounts) touch() {
	if !f.changed {
		f.changed = true
		f.op.changed = append(f.op.changed, f)
	}
}

func (f *sceneCounts) count(stage funnel.Stage) { f.add(stage, 1) }

func (f *sceneCounts) add(stage funnel.Stage, n int64) {
	f.touch()
	f.stages[stage] += n
}

func (f *sceneCounts) addRuns(n int64) {
	f.touch()
	f.runs += n
}

func (f *sceneCounts) addWatchers(n int64) {
	f.touch()
	f.watchers += n
}

// Collect implements section.Collector.
func (o *operator) Collect(batch *store.Batch) {
	o.drainMatchers()
	for _, f := range o.changed {
		o.catalog.references.add(f.version(), f.runs+f.watchers, batch)
		f.moveTo(o.context.Counts)
	}
	clear(o.changed)
	o.changed = o.changed[:0]
}

func (o *operator) drainMatchers() {
	for _, m := range o.matchers.All() {
		m.drain()
	}
}

func (f *sceneCounts) moveTo(sheet *counts.Sheet) {
	move := func(count *int64, family, detail string) {
		if *count != 0 {
			sheet.Add(counts.Key{Family: family, Subject: f.name, Detail: detail}, *count)
			*count = 0
		}
	}
	for stage := range f.stages {
		move(&f.stages[stage], counts.Scene, funnel.Stage(stage).Name())
	}
	for i, condition := range f.when {
		move(&f.stopped[i], counts.Stopped, condition.String())
	}
	move(&f.runs, counts.Runs, f.scene.Version)
	move(&f.watchers, counts.Watchers, f.scene.Version)
	f.moveFlowTo(sheet)
	f.changed = false
}
