package conformance

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"beckon/internal/tools/replay"
	"beckon/test/kit/testkit"
)

// The model of cues keeps no timers. It looks at every cue at every instant that could matter.

// cuedScene is a scene, with what starts it in place of its on.
type cuedScene struct {
	*scene
	kind string
	on   keys
	// due says whether a cron or a date falls due when the user's clock shows a time.
	due func(local time.Time, of traits) bool
	// holds is a becomes.
	holds func(scope, traits) bool
}

// traits is a profile. A user without one has no zone.
type traits struct {
	zone, tier, day string
	// appointment is an offset, or nil.
	appointment any
}

var untilAppointment = &term[any]{"profile.appointment", func(s scope) any { return s.profile.appointment }}

var offsets = map[string]time.Duration{"UTC": 0, "Asia/Kathmandu": 345 * time.Minute, "Atlantic/Cape_Verde": -time.Hour}

func (t traits) json(more keys) string {
	more["timezone"], more["tier"], more["day"] = t.zone, t.tier, t.day
	if offset, has := t.appointment.(time.Duration); has {
		more["appointment"] = epoch.Add(offset)
	}
	return flow(more)
}

// update replaces a profile, between the instants of the events.
type update struct {
	at   time.Duration
	user string
	traits
}

func (d dice) traits(zone string) traits {
	return traits{
		zone, pick(d, "gold", "gold", "silver"), pick(d, "2026-01-01", "2026-01-01", "2026-01-02", "1990-01-01", ""),
		pick[any](d, nil, 10*time.Minute, 25*time.Minute, 45*time.Minute, time.Hour),
	}
}

// readsMore finds what a becomes may not read.
var readsMore = regexp.MustCompile(`event|trigger|now\(|portrait|banned|\b(viewers|sales|counter\w*)\(`)

func (d dice) cuedScene(name string) *cuedScene {
	s := &cuedScene{scene: d.scene(name), kind: pick(d, "cron", "date", "becomes", "becomes")}
	s.per = ""
	s.when = s.when[:min(len(s.when), d.IntN(2))]
	switch d.IntN(4) {
	case 0:
		s.steps = d.blocks()
	case 1:
		s.steps = []step{{until: untilAppointment, unless: d.matches()}, d.step(0)}
	}
	if d.oneIn(2) {
		s.steps = append([]step{d.step(0)}, s.steps...)
	}
	s.scene.on = []string{"beckon." + s.kind}
	switch s.kind {
	case "cron":
		every := pick(d, 5, 10, 30)
		s.on = keys{"cron": fmt.Sprintf("*/%d * * * *", every)}
		s.due = func(local time.Time, _ traits) bool { return local.Minute()%every == 0 }
	case "date":
		hour, days, yearly := pick(d, "00:00", "00:20", "00:20", "06:15"), pick(d, 0, 0, -1), d.oneIn(2)
		s.on = keys{"date": "profile.day", "at": hour, "days": days, "yearly": yearly}
		s.due = func(local time.Time, of traits) bool {
			day := local.AddDate(0, 0, -days).Format(time.DateOnly)
			isDay := day == of.day || (yearly && of.day != "" && day[4:] == of.day[4:])
			return isDay && local.Format("15:04") == hour
		}
	default:
		c := d.condition()
		for readsMore.MatchString(c.text) || !strings.Contains(c.text, `("`) {
			c = d.condition()
		}
		s.on = keys{"becomes": c.text}
		s.holds = func(here scope, _ traits) bool { return c.eval(here) }
		if d.oneIn(3) {
			s.on["becomes"] = "(" + c.text + `) and profile.tier == "gold"`
			s.holds = func(here scope, of traits) bool { return of.tier == "gold" && c.eval(here) }
		}
	}
	return s
}

func (s *cuedScene) yaml() string {
	return strings.Replace(s.scene.yaml(), "\non: "+flow(s.scene.on[0]), "\non: "+flow(s.on), 1)
}

// cuedPerson is a person, with their profile and the value of each becomes.
type cuedPerson struct {
	*person
	id   string
	held map[*cuedScene]bool
}

// update replaces the profile. A run that waits for the appointment follows it, or ends if it has gone or passed.
func (p *cuedPerson) update(u update) {
	p.decideBefore(u.at)
	p.traits = u.traits
	for _, r := range slices.Clone(p.runs) {
		if r.at.until != untilAppointment {
			continue
		}
		due, has := p.appointment.(time.Duration)
		r.due = due
		if !has || due < u.at {
			p.end(r)
		}
	}
}

func (p *cuedPerson) cue(s *cuedScene, at time.Duration) {
	p.start(s.scene, &event{kind: "beckon." + s.kind, user: p.id, at: at})
}

func (p *cuedPerson) evaluate(s *cuedScene, at time.Duration) {
	was := p.held[s]
	p.held[s] = s.holds(scope{now: at, history: p.history}, p.traits)
	if p.held[s] && !was {
		p.cue(s, at)
	}
}

// cueTrial is one random case.
type cueTrial struct {
	trial
	cued     []*cuedScene
	profiles map[string]traits
	updates  []update
}

// instants lists every minute through end, the events' times, and each minute after those.
func (c *cueTrial) instants(updates []update, end time.Duration) (all []time.Duration) {
	for minute := time.Duration(0); minute <= end+time.Minute; minute += time.Minute {
		all = append(all, minute-time.Millisecond, minute, minute+time.Millisecond)
	}
	for _, u := range updates {
		all = append(all, u.at)
	}
	slices.Sort(all)
	return slices.DeleteFunc(all, func(at time.Duration) bool { return at > end })
}

// model has crons and dates run from one time through another, and decides all else through end.
func (c *cueTrial) model(updates []update, from, through, end time.Duration) (out []outcome) {
	for user := range 12 {
		id := fmt.Sprint("u", user)
		p := &cuedPerson{&person{reached: map[[2]string]time.Duration{}, out: &out, traits: c.profiles[id]}, id, map[*cuedScene]bool{}}
		for _, s := range c.cued {
			p.held[s] = s.holds != nil && s.holds(scope{}, p.traits)
		}
		events := those(c.events, func(e *event) bool { return e.user == id })
		for _, at := range c.instants(updates, end) {
			for _, u := range updates {
				if u.at == at && u.user == id {
					p.update(u)
				}
			}
			for ; len(events) > 0 && events[0].at == at; events = events[1:] {
				c.take(p, events[0])
			}
			for _, s := range c.cued {
				p.decideBefore(at + time.Millisecond)
				if s.holds != nil {
					p.evaluate(s, at)
				} else if p.zone != "" && at%time.Minute == 0 && from <= at && at <= through && s.due(epoch.Add(at+offsets[p.zone]), p.traits) {
					p.cue(s, at)
				}
			}
		}
		p.decideBefore(end + time.Millisecond)
	}
	return out
}

func (c *cueTrial) take(p *cuedPerson, e *event) {
	p.decideBefore(e.at)
	p.history = append(p.history, e)
	for _, r := range slices.Clone(p.runs) {
		p.offer(r, e)
	}
	for _, s := range c.cued {
		if s.holds != nil && strings.Contains(s.on["becomes"].(string), `"`+e.kind+`"`) {
			p.evaluate(s, e.at)
		}
	}
}

func TestCuesAgreeWithTheModel(t *testing.T) {
	first, last := cmp.Or(*seed, 1), cmp.Or(*seed, *seeds/3)
	started := map[string]int{}
	for n := first; n <= last; n++ {
		if !t.Run(fmt.Sprint(n), func(t *testing.T) { newCueTrial(t, n).run(started) }) {
			t.Fatalf("to see it again: go test ./test/conformance -run CuesAgree -seed %d", n)
		}
	}
	t.Log("reach events by trigger:", started)
	if last-first >= 10 && len(started) < 3 {
		t.Error("some kind of cue reached nobody")
	}
}

func newCueTrial(t *testing.T, seed uint64) *cueTrial {
	d := dice{rand.New(rand.NewPCG(seed, 1))}
	c := &cueTrial{trial: trial{dice: d, t: t, events: d.events()}, profiles: map[string]traits{}}
	c.events = c.events[:min(len(c.events), 60)]
	var scenes string
	for name := range 1 + d.IntN(4) {
		s := d.cuedScene(fmt.Sprint("scene-", name))
		c.cued = append(c.cued, s)
		scenes += s.yaml()
	}
	for _, user := range []string{"u0", "u1", "u5", "u11"} {
		zone := pick(d, "UTC", "UTC", "Asia/Kathmandu", "Atlantic/Cape_Verde")
		if user == "u0" || d.oneIn(2) {
			c.profiles[user] = d.traits(zone)
		}
		for _, minute := range d.Perm(40)[:d.IntN(4)] {
			c.updates = append(c.updates, update{time.Duration(minute)*time.Minute + 30*time.Second, user, d.traits(zone)})
		}
	}
	settings := fmt.Sprintf("stream: {dedupe: 0, grace: %s}\nlookups: {portrait: {file: levels.csv, key: key}, banned: {file: banned.txt}}\n", pick(d, "0", "10s"))
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("\n%s%s%s%+v\n%+v", settings, scenes, rows(c.events), c.profiles, c.updates)
		}
	})
	c.project = load(t, settings, scenes, lookupFiles()...)
	return c
}

func (c *cueTrial) run(started map[string]int) {
	first, last := c.events[0].at, c.events[len(c.events)-1].at
	want := c.model(nil, first, last, last+longestRun)
	c.compare("replay", c.replayWithProfiles(), want)

	end := max(last, 40*time.Minute) + 30*time.Minute
	lived := slices.DeleteFunc(c.liveWithUpdates(end), func(line string) bool { return parse(c.t, line).Time.After(epoch.Add(end)) })
	want = c.model(c.updates, 0, end, end)
	c.compare("run", lived, want)
	for _, o := range want {
		started[strings.Fields(o.Trigger)[0]]++
	}
}

func (c *cueTrial) replayWithProfiles() []string {
	var profiles string
	for user, of := range c.profiles {
		profiles += of.json(keys{"user": user}) + "\n"
	}
	file := filepath.Join(c.t.TempDir(), "profiles.jsonl")
	testkit.Must(c.t, os.WriteFile(file, []byte(profiles), 0o600))
	var out strings.Builder
	_, err := replay.Run(c.t.Context(), replay.Options{
		Workers: c.reconfigure(), Project: c.project, Profiles: file, Drain: true, Strict: true, Stdout: &out,
		Input: replay.Input{Files: []string{"-"}, Stdin: strings.NewReader(rows(c.events))},
	})
	testkit.Must(c.t, err)
	return slices.Collect(strings.Lines(out.String()))
}

// liveWithUpdates adds the scenes to a node that has the profiles, and keeps its clock close
// behind the wall's, so that no moment is missed.
func (c *cueTrial) liveWithUpdates(end time.Duration) []string {
	const begin = -30 * time.Second
	r := newRig(c.t, load(c.t, "", ""))
	r.set(begin)
	r.start()
	for user, of := range c.profiles {
		r.profile(begin, user, of.json(keys{}))
	}
	r.halt()
	r.project, r.begun = c.project, false
	r.start()
	events := c.events
	for minute := time.Duration(0); minute <= end+time.Minute; minute += time.Minute {
		var batch []string
		for ; len(events) > 0 && events[0].at <= minute+time.Millisecond; events = events[1:] {
			batch = append(batch, events[0].json())
		}
		updates := slices.DeleteFunc(slices.Clone(c.updates), func(u update) bool { return u.at.Truncate(time.Minute) != minute })
		if len(batch) > 0 {
			r.send(minute, batch...)
			c.disturb(r, 40)
		}
		if len(updates) > 0 || minute%(2*time.Minute) == 0 {
			r.at(minute + 20*time.Second)
		}
		for _, u := range updates {
			r.profile(u.at, u.user, u.json(keys{}))
			c.disturb(r, 10)
			r.at(u.at)
		}
	}
	r.at(end + 2*time.Minute)
	return r.lines()
}
