// Package rules compiles scenes and steps users through them.
//
// A Set is a folder of scenes that has been checked whole. A Catalog holds the Set
// in force, and every earlier version that a waiting run still follows. Its
// Operator keeps the scenes' section of each user's state: the history, runs
// and cooldowns, and the notes that explain them. Nothing here reads a clock or
// calls a service.
//
// The cost of an event follows the scenes that it concerns. An index of the tests on
// its own fields yields a few candidates (triggers.go), their conditions share their
// work (functions.Shared), and the other scenes are counted in bulk and explained only
// when someone asks (misses.go).
//
// It is for Beckon's engine, and carries no promise of compatibility. A program that
// embeds Beckon names its folder of scenes with beckon.WithRules.
package rules

import (
	"slices"

	"beckon/functions"
	"beckon/internal/base/diag"
	"beckon/internal/base/typemap"
	"beckon/internal/core/counters"
	"beckon/internal/core/fieldindex"
	"beckon/internal/model/rulefile"
	"beckon/stream"
	"beckon/windows"
)

const anyType = "*"

// Set is a checked folder of scenes. It is immutable.
type Set struct {
	programs []*program       // in the order in which they are tried
	groups   map[string]group // by name
	triggers *typemap.Map[*triggers]
	counters []*counters.Counter
	global   globalHoldout
	expiries map[string]int64 // by message
}

// program is one version of a scene, ready to run.
type program struct {
	admission
	when []functions.Expr
	// leading has the tests with which when begins, which are the whole of its first
	// indexed conditions.
	leading fieldindex.Rule
	indexed int

	scene  rulefile.Scene
	on     []string // for a becomes, the types that it reads
	cue    *cue     // nil if only events start it
	unless []match
	goal   []match // one, or nil
	// written has each step once, in the order written. steps is what runs follow, and
	// places has the place of each of those.
	written []*writtenStep
	steps   []step
	places  []place
	// stepsVersion names the counts of its flow.
	stepsVersion string
	reads        functions.Reads
	// counters are those that it calls, by name.
	counters []*counters.Counter

	// everyUnless is the scene's and its steps', and samePaths the fields that those
	// and its expects compare.
	everyUnless []match
	samePaths   []string
	// watched is everyUnless and every expect.
	watched []match
	// thingFields are those of the trigger that name the things on which a run waits.
	thingFields []string
	// revisedBy lists the types of which a late event could undo a run. For those in
	// retracedFor, it takes going over the run's steps again to tell.
	revisedBy, retracedFor []string

	// precedence is its place in the order in which scenes are tried.
	precedence string
	// outrankable says that another scene of its group could end its runs.
	outrankable bool

	// broken says why a stored version cannot run, if it cannot.
	broken error
}

type match struct {
	on, same []string
	where    *functions.Expr
}

// Compile checks every expression of every scene. The Set may be used only if
// the problems are no more than warnings.
func Compile(folder rulefile.Folder, library *functions.Library, settings Settings) (*Set, diag.List) {
	var problems diag.List
	set := &Set{global: newGlobalHoldout(settings.Holdout, folder.Messages)}
	set.counters = counters.Compile(folder.Counters, library, &problems)
	library = counters.Calling(set.counters, library)
	set.expiries = expiriesOf(folder.Messages)
	var shared functions.Shared
	rulefile.CheckCues(folder.Scenes, &problems)
	for _, scene := range folder.Scenes {
		checkGrace(scene, settings, &problems)
		p := compile(scene.In(settings.Timezone), library, &shared, &problems)
		p.findCounters(set.counters)
		set.programs = append(set.programs, p)
	}
	slices.SortFunc(set.programs, byPrecedence)
	set.groups = groupsOf(set.programs)
	set.triggers = triggersOf(set.programs)
	checkChains(set.programs, &problems)
	return set, problems
}

// Columns lists the fields that the scenes read from the rows of lookups.
func (s *Set) Columns() []string {
	var columns []string
	for _, p := range s.programs {
		columns = append(columns, p.reads.Columns...)
	}
	return columns
}

type compiler struct {
	library *functions.Library
	site    functions.Site
	matched []string // every type that some match is on
	written []*writtenStep
}

func compile(scene rulefile.Scene, library *functions.Library, shared *functions.Shared, problems *diag.List) *program {
	p := &program{admission: admissionOf(&scene), scene: scene}
	p.precedence = precedenceOf(p.name, scene.Priority)
	p.outrankable = p.grouped
	c := compiler{library: library}
	c.site = functions.Site{Reads: &p.reads, Problems: problems, Shared: shared, TrustsHistory: scene.IgnoreWarmup}
	c.site.Lets = functions.NewLets(scene.Lets, problems)
	for _, variant := range scene.Variants {
		c.site.Variants = append(c.site.Variants, variant.Name)
	}
	c.on(p)
	if scene.Per.Value != "" {
		library.Field(c.site, c.site.Trigger, scene.Per)
	}
	for _, text := range scene.When {
		if condition := c.condition(c.site, text); condition != nil {
			p.when = append(p.when, *condition)
		}
	}
	if scene.Goal != nil {
		p.goal = c.matches([]rulefile.Match{scene.Goal.Match})
	}
	// The scene's unless applies at every step, so it may ask about any message.
	c.site.Reached = messagesOf(scene.Then)
	p.unless = c.matches(scene.Unless)
	c.site.Reached = nil
	p.layOut(c.block(scene.Then, ""))
	p.written = c.written
	p.stepsVersion = scene.StepsVersion()
	// A wait that a late event starts looks in the history for these.
	for _, kind := range c.matched {
		fields := slices.Concat(p.reads.Fields[kind], p.reads.Fields[anyType])
		p.reads.History = append(p.reads.History, windows.Need{Type: kind, Fields: fields})
	}
	c.site.Lets.WarnOfUnused()
	p.findThings(library, problems)
	p.findLeading()
	p.findAbsences()
	p.findRevisers()
	return p
}

func (c *compiler) types(names []rulefile.Text) []string {
	var types []string
	for _, name := range names {
		c.library.Type(name, c.site.Problems)
		types = append(types, name.Value)
	}
	return types
}

func (c *compiler) condition(site functions.Site, text rulefile.Text) *functions.Expr {
	if text.Value == "" {
		return nil
	}
	return c.library.Condition(site, text)
}

func (c *compiler) matches(written []rulefile.Match) []match {
	var matches []match
	for _, w := range written {
		m := match{on: c.types(w.On)}
		site := c.site
		site.Event = m.on
		for _, path := range w.Same {
			c.library.Field(site, site.Trigger, path)
			c.library.Field(site, m.on, path)
			m.same = append(m.same, path.Value)
		}
		m.where = c.condition(site, w.Where)
		matches = append(matches, m)
		c.matched = append(c.matched, m.on...)
	}
	return matches
}

func typesOf(lists ...[]match) []string {
	var types []string
	for _, m := range slices.Concat(lists...) {
		types = append(types, m.on...)
	}
	slices.Sort(types)
	return slices.Compact(types)
}

func covers(types []string, kind string) bool {
	return slices.ContainsFunc(types, func(t string) bool { return stands(t, kind) })
}

// stands reports whether a type that a scene names stands for an event's.
func stands(named, kind string) bool {
	return named == kind || (named == anyType && kind != stream.ReachedType)
}
