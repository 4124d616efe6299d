package rules

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"beckon/functions"
	"beckon/internal/base/typemap"
	"beckon/internal/core/counters"
	"beckon/internal/core/lift"
	"beckon/internal/core/pauses"
	"beckon/internal/core/scenelimit"
	"beckon/internal/core/section"
	"beckon/internal/core/store"
	"beckon/internal/model/rulefile"
	"beckon/stream"
	"beckon/windows"
)

// Catalog holds the rules in force. Anyone may read it at any time; it is changed
// only between the engine's steps, by the goroutine that drives them.
type Catalog struct {
	library  *functions.Library
	settings Settings
	maxAge   int64
	whole    bool                           // whether the input is the whole past
	assigned map[string]rulefile.Assignment // by user
	pauses   *pauses.Registry               // nil where nothing is ever paused
	limits   *scenelimit.Set                // nil unless live
	// hasReceipts says that the input of a replay or a test tells which messages arrived.
	hasReceipts bool
	// countersFrom is nil unless DelayCounters has set it.
	countersFrom func() int64
	references   references
	// set is the one in force.
	set *Set
	// visitorsSeen is since when events have had anonymous ids, or nil.
	visitorsSeen *int64
	snapshot     atomic.Pointer[snapshot]
	cues         atomic.Pointer[cueSet]
}

// snapshot is the catalog between two changes. It is immutable.
type snapshot struct {
	current  []*program // in the order in which they are tried
	groups   map[string]group
	byName   map[string]*program
	triggers *typemap.Map[*triggers]
	versions map[version]kept
	// generation changes with the versions in force.
	generation int
	plan       *windows.Plan
	schema     *stream.Schema
	// counters are those of the folder, and counterPlan has all that are still counted.
	counters    []*counters.Counter
	counterPlan *counters.Plan
	coverage    coverage
	// known is the coverage for expressions, or nil if the input is the whole past.
	known     *windows.Coverage
	standings map[string]standing // by scene
	// totalsFrom is the latest time at which a total began to count.
	totalsFrom int64
	global     globalHoldout
	// watchedTypes has each type that an unless or an expect of some version is on.
	watchedTypes *typemap.Map[bool]
	hears        hearing
	// decidesInOrder says that no wait or moment may be decided before an earlier one.
	decidesInOrder bool
	// hasFresh says that some version which may have runs has a fresh reach step.
	hasFresh  bool
	expiries  map[string]int64      // by message
	senders   map[string][]*program // by message
	disturbed map[string][]pausable // by type
}

// OpenCatalog reads the stored versions. Nothing is in force until Install.
// Events may be taken up to maxAge milliseconds after their time.
func OpenCatalog(db store.Reader, library *functions.Library, settings Settings, maxAge int64) (*Catalog, error) {
	b := &Catalog{library: library, settings: settings, maxAge: maxAge}
	snap := &snapshot{versions: map[version]kept{}}
	var err error
	b.references, err = loadReferences(db)
	cues := &cueSet{through: section.Never}
	err = errors.Join(err, b.loadVisitorsSeen(db), snap.loadVersions(db), snap.coverage.load(db), cues.load(db))
	if err != nil {
		return nil, fmt.Errorf("read the stored scenes: %w", err)
	}
	b.snapshot.Store(snap)
	b.cues.Store(cues)
	return b, nil
}

// Install puts a set in force at a time on the clock, which may be stream.NoTime, and
// adds what must be remembered to the next commit. Every operator must have been
// collected, since their references say which earlier versions are still followed.
func (c *Catalog) Install(set *Set, clock int64, batch *store.Batch) {
	old := c.snapshot.Load()
	snap := &snapshot{current: set.programs, triggers: set.triggers, byName: map[string]*program{}, global: set.global}
	snap.groups = set.groups
	snap.counters = set.counters
	c.set = set
	snap.expiries = set.expiries
	snap.senders = sendersOf(set.programs)
	for _, p := range set.programs {
		snap.byName[p.name] = p
		c.limits.Of(p.name).Configure(p.scene.Limit.Most, p.scene.Limit.Span.Milliseconds())
	}
	running := c.succeed(old, snap, clock, batch)
	snap.watchedTypes = watchedTypes(snap.versions)
	snap.disturbed = disturbedBy(running, c.pauses)
	snap.hasFresh = slices.ContainsFunc(running, (*program).hasFresh)
	history := c.planFor(running, old.coverage, snap, clock)
	snap.hears = hearingOf(running, snap)
	snap.decidesInOrder = snap.bearOnEachOther(running)
	c.publish(snap, history, batch)
}

// planFor gives a snapshot the plan of the history and the schema that some versions need,
// and returns how complete that history then is.
func (c *Catalog) planFor(running []*program, before coverage, snap *snapshot, clock int64) coverage {
	var needs []windows.Need
	reads := map[string][]string{}
	for _, kind := range lift.News {
		reads[section.OwnPrefix+kind] = slices.Clone(newsFields)
	}
	for _, p := range running {
		needs = append(needs, p.reads.History...)
		if c.visitorsSeen != nil {
			needs = append(needs, snap.needsOfLinks(p)...)
		}
		for kind, paths := range p.reads.Fields {
			reads[kind] = append(reads[kind], paths...)
		}
	}
	if !c.whole { // where nothing can be edited, no later scene will read it
		needs = append(needs, retained(c.settings)...)
	}
	counted := c.countersInUse(snap, running)
	needs = append(needs, counterNeeds(counted)...)
	inUse := windows.NewPlan(needs, c.settings.Events, c.maxAge).Needs()
	kept := before.uses(inUse, clock)
	snap.plan = windows.NewPlan(kept.needs(), c.settings.Events, c.maxAge).WithDedupe(c.settings.Stream.Dedupe.Milliseconds())
	for _, need := range snap.plan.Needs() {
		reads[need.Type] = append(reads[need.Type], need.Fields...)
	}
	logs := c.logsFor(snap, counted, before)
	for _, log := range logs {
		for kind, paths := range log.Reads.Fields {
			reads[kind] = append(reads[kind], paths...)
		}
	}
	snap.schema = stream.NewSchema(reads, c.settings.forDecoding())
	snap.counterPlan = counters.NewPlan(logs, c.library, snap.schema)
	next := before.after(snap.plan.Needs(), kept, clock, c.maxAge)
	c.coverLogs(next, before, logs)
	return next
}

func (c *Catalog) publish(snap *snapshot, history coverage, batch *store.Batch) {
	snap.coverage = history
	snap.totalsFrom = stream.NoTime
	for _, entry := range history {
		if entry.TotalFrom != nil {
			snap.totalsFrom = max(snap.totalsFrom, *entry.TotalFrom)
		}
	}
	snap.standings = map[string]standing{}
	if !c.whole {
		snap.known = history.forExpressions()
	}
	for _, p := range snap.current {
		snap.standings[p.name] = c.standingOf(p, history)
	}
	history.save(batch)
	c.snapshot.Store(snap)
}

// Schema says which fields the rules in force need decoded.
func (c *Catalog) Schema() *stream.Schema { return c.snapshot.Load().schema }

// names lists the scenes that are in force or have a version kept.
func (snap *snapshot) names() []string {
	names := map[string]bool{}
	for v := range snap.versions {
		names[v.scene] = true
	}
	return slices.Sorted(maps.Keys(names))
}
