package rules

import (
	"beckon/internal/base/value"
	"beckon/internal/base/wire"
	"beckon/stream"
)

// append packs a run. Its times are stored as differences from its trigger's, and an
// ended run keeps only what explains it.
func (r *run) append(dst []byte) []byte {
	start := r.trigger.Time
	dst = wire.Text(dst, r.name)
	dst = wire.Text(dst, r.scene.Version)
	dst = wire.Text(dst, r.key)
	dst = appendEvent(dst, &r.trigger)
	dst = wire.Uint(dst, r.rank)
	dst = wire.Len(dst, int(r.phase))
	dst = wire.Len(dst, r.step)
	dst = wire.Int(dst, r.now-start)
	dst = appendFlags(dst, r.cut, r.held.own, r.held.global, len(r.trail) > 0, r.redated, r.remark != "", len(r.met) > 0, len(r.forks) > 0,
		r.link != runLink{}, r.lineage != lineage{}, r.grounds != "", r.rerouted != 0)
	dst = wire.Len(dst, len(r.reaches))
	for i := range r.reaches {
		dst = r.reaches[i].append(dst, start)
	}
	if len(r.trail) > 0 {
		dst = wire.Len(dst, len(r.trail))
	}
	for i := range r.trail {
		p := &r.trail[i]
		dst = wire.Len(dst, p.step)
		dst = wire.Int(dst, p.from-start)
		dst = wire.Int(dst, p.to-start)
	}
	if r.remark != "" {
		dst = wire.Text(dst, r.remark)
	}
	if len(r.met) > 0 {
		dst = appendMeetings(dst, r.met)
	}
	if len(r.forks) > 0 {
		dst = appendForks(dst, r.forks, start)
	}
	if r.link != (runLink{}) {
		dst = r.link.append(dst, start)
	}
	if r.lineage != (lineage{}) {
		dst = r.lineage.append(dst)
	}
	if r.grounds != "" {
		dst = wire.Text(dst, r.grounds)
	}
	if r.rerouted != 0 {
		dst = wire.Int(dst, r.rerouted-start)
	}
	if r.phase == over {
		dst = wire.Len(dst, int(r.outcome))
		return wire.Text(dst, r.detail)
	}
	return r.appendProgress(dst)
}

// appendProgress packs what a run needs to go on.
func (r *run) appendProgress(dst []byte) []byte {
	dst = wire.Uint(dst, r.after+1) // which makes afterAll 0
	dst = wire.Int(dst, r.due-r.now)
	dst = wire.Int(dst, r.delay)
	dst = wire.Uint(dst, r.offered)
	dst = wire.Int(dst, r.exposed)
	hasOwnEvent := r.event != r.trigger
	dst = wire.Bool(dst, hasOwnEvent)
	if hasOwnEvent {
		dst = appendEvent(dst, &r.event)
	}
	dst = wire.Uint(dst, r.seq)
	dst = wire.Int(dst, r.graceEnd)
	for i := range r.trail {
		dst = r.trail[i].appendStart(dst, r)
	}
	return dst
}

func (s *state) readRun(from *wire.Reader) *run {
	r := s.pool.next()
	*r = run{program: s.op.program(unpackVersionName(from)), key: from.Text()}
	s.readEvent(from, &r.trigger)
	start := r.trigger.Time
	r.rank = from.Uint()
	stored := from.Index()
	if stored > int(over) { // nothing would ever move it on
		from.Fail()
	}
	r.phase = phase(min(stored, int(over)))
	r.step = from.Index()
	r.now = start + from.Int()
	var hasTrail, hasRemark, hasMet, hasForks, hasLink, hasLineage, hasGrounds, isRerouted bool
	unpackFlags(from, &r.cut, &r.held.own, &r.held.global, &hasTrail, &r.redated, &hasRemark, &hasMet, &hasForks, &hasLink, &hasLineage, &hasGrounds,
		&isRerouted)
	for range from.Count() {
		r.reaches = append(r.reaches, readReachMade(from, start))
	}
	if hasTrail {
		for range from.Count() {
			r.trail = append(r.trail, passage{step: from.Index(), from: start + from.Int(), to: start + from.Int()})
		}
	}
	if hasRemark {
		r.remark = from.Text()
	}
	if hasMet {
		r.met = s.readMeetings(from)
	}
	if hasForks {
		r.forks = readForks(from, start)
	}
	if hasLink {
		r.link = readRunLink(from, start)
	}
	if hasLineage {
		r.lineage = readLineage(from)
	}
	if hasGrounds {
		r.grounds = from.Text()
	}
	if isRerouted {
		r.rerouted = start + from.Int()
	}
	if r.phase == over {
		r.outcome = unpackOutcome(from)
		r.detail = from.Text()
	} else {
		s.readProgress(from, r)
	}
	return r
}

// glanceAtRun reads a packed run only as far as its number of reach steps.
func glanceAtRun(packed string) (scene string, reached bool) {
	from := wire.NewReader(packed)
	scene = from.Text()
	from.Text() // its version
	from.Text() // its key
	from.Int()  // its trigger's time,
	from.Text() // type,
	from.Text() // id
	from.Text() // and fields
	from.Uint() // its rank
	from.Uint() // its phase
	from.Uint() // its step
	from.Int()  // its time
	from.Uint() // its flags
	return scene, from.Uint() > 0
}

func (s *state) readProgress(from *wire.Reader, r *run) {
	r.after = from.Uint() - 1
	r.due = r.now + from.Int()
	r.delay = from.Int()
	r.offered = from.Uint()
	r.exposed = from.Int()
	r.event = r.trigger
	if from.Bool() {
		s.readEvent(from, &r.event)
	}
	r.seq = afterAll // format 1 does not say which events of the trigger's instant came before it
	if from.Format() >= 2 {
		r.seq = from.Uint()
		r.graceEnd = from.Int()
	}
	for i := range r.trail {
		s.readStart(from, &r.trail[i], r)
	}
}

// appendEvent leaves out the user, who is the one whose record it is.
func appendEvent(dst []byte, event *stream.Event) []byte {
	dst = wire.Int(dst, event.Time)
	dst = wire.Text(dst, event.Type)
	dst = wire.Text(dst, event.ID)
	return wire.Text(dst, event.Fields)
}

func (s *state) readEvent(from *wire.Reader, event *stream.Event) {
	if from.Format() == 1 {
		event.Unpack(from)
		return
	}
	*event = stream.Event{Time: from.Int(), Type: from.Text(), ID: from.Text(), Fields: value.Fields(from.Text())}
	event.User = s.op.context.User
}

func (made *reachMade) append(dst []byte, start int64) []byte {
	dst = wire.Len(dst, made.step)
	dst = wire.Int(dst, made.time-start)
	dst = wire.Len(dst, int(made.outcome))
	hasCause := made.cause != ""
	dst = appendFlags(dst, made.opened, made.clicked, made.paused, hasCause)
	if made.paused || hasCause {
		dst = wire.Text(dst, made.cause)
	}
	return dst
}

func readReachMade(from *wire.Reader, start int64) reachMade {
	made := reachMade{step: from.Index(), time: start + from.Int(), outcome: unpackOutcome(from)}
	var hasCause bool
	unpackFlags(from, &made.opened, &made.clicked, &made.paused, &hasCause)
	if made.paused || hasCause {
		made.cause = from.Text()
	}
	return made
}

// appendStart packs how a wait began. Its event is nearly always one that the run
// has anyway.
func (p *passage) appendStart(dst []byte, r *run) []byte {
	isTrigger, isCurrent := p.event == r.trigger, p.event == r.event
	dst = wire.Uint(dst, p.after+1)
	dst = appendFlags(dst, isTrigger, isCurrent, len(p.met) > 0)
	if len(p.met) > 0 {
		dst = appendMeetings(dst, p.met)
	}
	if !isTrigger && !isCurrent {
		dst = appendEvent(dst, &p.event)
	}
	return dst
}

func (s *state) readStart(from *wire.Reader, p *passage, r *run) {
	p.event = r.event
	if from.Format() == 1 {
		return
	}
	p.after = from.Uint() - 1
	var isTrigger, isCurrent, hasMet bool
	unpackFlags(from, &isTrigger, &isCurrent, &hasMet)
	if hasMet {
		p.met = s.readMeetings(from)
	}
	if isTrigger {
		p.event = r.trigger
	} else if !isCurrent {
		s.readEvent(from, &p.event)
	}
}
