package playground

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"beckon/internal/core/section"
	"beckon/internal/core/store"
	"beckon/internal/model/apitypes"
	"beckon/internal/setup/profilefile"
	"beckon/internal/setup/project"
	"beckon/internal/setup/typos"
	"beckon/internal/setup/wiring"
	"beckon/sinks"
)

// run gathers the engine's output. With one worker it needs no lock.
type run struct {
	Result
	project *project.Project
	// failed holds the scenes with an evaluation that failed.
	failed                   map[string]bool
	rejected, reaches, story list
}

// list counts what was offered to one list of the result.
type list struct{ items, bytes int }

// fits counts an item, and reports whether the list still has room for it.
func (l *list) fits(bytes int) bool {
	l.items++
	l.bytes += bytes
	return l.items <= maxItems && l.bytes <= maxOutputBytes
}

// Append implements engine.Outbox.
func (r *run) Append(_ *store.Batch, messages []sinks.Message) func() {
	for _, m := range messages {
		if r.reaches.fits(len(m.JSON)) {
			r.Reaches = append(r.Reaches, slices.Clone(m.JSON))
		}
	}
	return func() {}
}

func (r *run) trace(note section.Note) {
	note = note.WithOwnIDs()
	if note.Key != "" {
		note.Text = "[" + note.Key + "] " + note.Text
	}
	if r.story.fits(len(note.User) + len(note.Text)) {
		r.Story = append(r.Story, Note{apitypes.Time(note.Time), note.User, note.Scene, note.Text})
	}
}

// fault warns of each scene's first failure. Its funnel counts them all.
func (r *run) fault(note section.Note) {
	r.Counts.Failures++
	if !r.failed[note.Scene] {
		r.failed[note.Scene] = true
		r.warn(note.Scene, fmt.Sprintf("%s failed for %s: %s", note.Scene, note.WithOwnIDs().User, note.Text))
	}
}

// warn puts a warning at a scene's name.
func (r *run) warn(scene, text string) {
	for _, written := range r.project.Folder.Scenes {
		if name := written.Name; name.Value == scene {
			r.Problems = append(r.Problems, Problem{name.Pos.Line, name.Pos.Column, text, true})
		}
	}
}

func (r *run) play(ctx context.Context, t Trial) (err error) {
	db, err := store.OpenMemory()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	core, err := wiring.Open(r.project, wiring.Options{
		Store: db, Outbox: r, Warm: true, Workers: 1, Lookups: lookups{r.project},
		Traces: func(string) bool { return true }, Trace: r.trace, Fault: r.fault,
	})
	if err != nil {
		return err
	}
	defer core.Close()
	inputs, found, err := r.read(t, core.Catalog.Schema())
	if err != nil {
		return err
	}
	var last int64
	if len(inputs) > 0 {
		last = inputs[len(inputs)-1].Time
		core.Catalog.Confine(inputs[0].Time, last)
		profiles, err := r.loadProfiles(ctx, core, t)
		if err != nil {
			r.Problems = append(r.Problems, Problem{Message: err.Error()})
			return nil
		}
		r.warnOfTypos(typos.Input{Events: found, Profiles: profiles})
	}
	if err := core.Play(ctx, inputs); err != nil {
		return err
	}
	if err := core.Engine.Sync(); err != nil {
		return err
	}
	for _, text := range core.CounterFaults() {
		r.Problems = append(r.Problems, Problem{Message: text, Warning: true})
	}
	r.Scenes = append(r.Scenes, core.Scenes(last)...)
	slices.SortStableFunc(r.Story, func(a, b Note) int { return a.Time.Compare(b.Time) })
	r.Counts.Events = len(inputs)
	r.Counts.Rejected = r.rejected.items
	r.Counts.Reaches = r.reaches.items
	r.warnIfCut("rejected rows", len(r.Rejected), r.rejected)
	r.warnIfCut("reach events", len(r.Reaches), r.reaches)
	r.warnIfCut("lines of the story", len(r.Story), r.story)
	return nil
}

// loadProfiles returns the paths that some profile has, or nil if none was pasted.
func (r *run) loadProfiles(ctx context.Context, core *wiring.Core, t Trial) (typos.Profiles, error) {
	if strings.TrimSpace(t.Profiles) == "" {
		return nil, nil
	}
	if err := core.Catalog.CheckMoments(); err != nil {
		return nil, err
	}
	loader := profilefile.NewLoader(r.project, nil)
	loader.Tenant = t.Tenant
	err := loader.Load(ctx, core, "profiles", strings.NewReader(t.Profiles))
	for _, warning := range loader.Warnings() {
		r.Problems = append(r.Problems, Problem{Message: warning, Warning: true})
	}
	return loader.Found, err
}

func (r *run) warnIfCut(what string, shown int, all list) {
	if shown < all.items {
		r.Problems = append(r.Problems, Problem{Message: fmt.Sprintf("only %d of the %d %s are shown", shown, all.items, what), Warning: true})
	}
}
