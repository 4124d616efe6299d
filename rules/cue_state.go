package rules

import (
	"slices"
	"strings"

	"beckon/internal/base/wire"
	"beckon/internal/core/section"
)

// cueStates is where a user stands with the scenes that have cues.
type cueStates struct {
	// epoch is that of the cues that the list follows.
	epoch int
	// list is in order of scene. A user who has a profile has an entry for each cron and
	// date. A becomes has one only while evaluating it afresh would not do as well.
	list []cueState
	// evaluated is the latest time as of which a becomes has been evaluated.
	evaluated int64
	// profileChanged is the time of a change that waiting untils have yet to follow, or 0.
	profileChanged int64
	zoneChanged    bool
}

type cueState struct {
	scene string
	// next is the moment to decide, or section.Never. Late events get grace to come before it.
	next, grace int64

	// These are for a cron or a date. last is for schedule.Schedule. makingUp says that
	// next stands for all the moments that an outage missed.
	last     int64
	makingUp bool

	// These are for a becomes. drained counts the runs that it has started after the input's end.
	value   truth
	drained int
}

// truth is the value of a becomes. The numbers are stored.
type truth uint8

const (
	unknown truth = iota
	isFalse
	isTrue
	// outdated is to be taken afresh as of the entry's next, starting no run.
	outdated
)

const cueStateBytes = 80

// reset drops them all, and keeps their memory.
func (c *cueStates) reset() { *c = cueStates{list: c.list[:0]} }

func (c *cueStates) empty() bool { return len(c.list) == 0 && c.profileChanged == 0 }

func (c *cueStates) search(scene string) (place int, found bool) {
	return slices.BinarySearchFunc(c.list, scene, func(one cueState, scene string) int { return strings.Compare(one.scene, scene) })
}

// find returns a scene's entry, or nil. It is valid until one is added or removed.
func (c *cueStates) find(scene string) *cueState {
	if place, found := c.search(scene); found {
		return &c.list[place]
	}
	return nil
}

// ensure is find, and adds an entry without a moment if there is none.
func (c *cueStates) ensure(scene string) *cueState {
	place, found := c.search(scene)
	if !found {
		c.list = slices.Insert(c.list, place, cueState{scene: scene, next: section.Never})
	}
	return &c.list[place]
}

func (c *cueStates) remove(scene string) {
	if place, found := c.search(scene); found {
		c.list = slices.Delete(c.list, place, place+1)
	}
}

// follow moves to a set's epoch, and drops the entries of scenes that it does not have.
func (c *cueStates) follow(set *cueSet) {
	c.epoch = set.Epoch
	c.list = slices.DeleteFunc(c.list, func(one cueState) bool { return set.Scenes[one.scene] == nil })
}

// deadline is the time after which the clock has something to decide, or section.Never.
func (c *cueStates) deadline() int64 {
	earliest := int64(section.Never)
	if c.profileChanged != 0 {
		earliest = c.profileChanged
	}
	for i := range c.list {
		earliest = min(earliest, c.list[i].next+c.list[i].grace)
	}
	return earliest
}

// AfterMoment implements section.Scheduled.
func (s *state) AfterMoment() int64 {
	moment := s.cues.deadline()
	if moment >= section.Never {
		return section.Never
	}
	after, _ := s.nextWithoutCues()
	if after < moment {
		return section.Never
	}
	// A wait that ends in the moment's very millisecond must not stand in the crowd either.
	after = max(after, moment+1)
	for i := range s.cues.list {
		if due := s.cues.list[i].next + s.cues.list[i].grace; due > moment {
			after = min(after, due)
		}
	}
	return after
}

// firstCue returns the entry whose moment is the first before a time, or nil. Those of
// one moment go in the order in which scenes are tried.
func (s *state) firstCue(before int64, withGrace bool) (first *cueState) {
	scenes := s.op.cues().Scenes
	for i := range s.cues.list {
		one := &s.cues.list[i]
		switch {
		case one.next >= before || (withGrace && one.next+one.grace >= before):
		case first == nil || one.next < first.next:
			first = one
		case one.next == first.next && scenes[one.scene].place < scenes[first.scene].place:
			first = one
		}
	}
	return first
}

func (c *cueStates) append(dst []byte) []byte {
	dst = wire.Len(dst, c.epoch)
	dst = wire.Int(dst, c.evaluated)
	dst = wire.Int(dst, c.profileChanged)
	dst = wire.Bool(dst, c.zoneChanged)
	dst = wire.Len(dst, len(c.list))
	for i := range c.list {
		one := &c.list[i]
		dst = wire.Text(dst, one.scene)
		dst = wire.Int(dst, one.next)
		dst = wire.Int(dst, one.grace)
		dst = wire.Int(dst, one.last)
		dst = wire.Bool(dst, one.makingUp)
		dst = wire.Len(dst, int(one.value))
		dst = wire.Len(dst, one.drained)
	}
	return dst
}

func (c *cueStates) read(r *wire.Reader) {
	c.epoch = r.Index()
	c.evaluated = r.Int()
	c.profileChanged = r.Int()
	c.zoneChanged = r.Bool()
	for range r.Count() {
		one := cueState{scene: r.Text(), next: r.Int(), grace: r.Int(), last: r.Int(), makingUp: r.Bool()}
		one.value = truth(min(r.Index(), int(outdated)))
		one.drained = r.Index()
		c.list = append(c.list, one)
	}
}
