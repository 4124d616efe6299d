// Package playground checks a pasted scene against a project, and replays pasted
// events through it.
//
// Each trial has an engine and a store of its own, in memory. It reads the
// project's config, functions and lookup tables, and touches nothing else: it
// writes no file and calls no service.
package playground

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"beckon/internal/model/apitypes"
	"beckon/internal/setup/project"
)

// The bounds of a trial.
const (
	maxSceneBytes = 64 << 10
	maxEventBytes = 1 << 20
	maxScenes     = 20
	maxEvents     = 10_000
	// Each list of the result has at most maxItems, and maxOutputBytes of text.
	maxItems       = 2000
	maxOutputBytes = 2 << 20
	maxTime        = 10 * time.Second
	// maxWait is how long a trial waits for the one before.
	maxWait = 2 * time.Second
	// memory replaces the config's, which is for the live engine.
	memory = 32 << 20
)

var (
	// ErrTooLarge is wrapped by the refusal of a trial that is past a bound.
	ErrTooLarge = errors.New("too much for the playground")
	// ErrBusy refuses a trial while another one runs.
	ErrBusy = errors.New("the playground is running another scene; try again in a moment")
)

// Trial is what was pasted.
type Trial struct {
	// Scene is YAML, as in a file of the rules folder.
	Scene string `json:"scene"`
	// Events is JSON Lines or CSV. Without any, the scene is only checked.
	Events string `json:"events"`
	// Profiles is JSON Lines or CSV, with a user in each row.
	Profiles string `json:"profiles,omitempty"`
	// Tenant is the one whose events and profiles these are, or empty.
	Tenant string `json:"tenant,omitempty"`
}

// Result is what came of a trial. Nothing was run if a problem is more than a warning.
type Result struct {
	Problems []Problem         `json:"problems"`
	Rejected []Rejected        `json:"rejected"`
	Reaches  []json.RawMessage `json:"reaches"`
	Scenes   []apitypes.Scene  `json:"scenes"`
	Story    []Note            `json:"story"`
	Counts   Counts            `json:"counts"`
}

// Counts are of the whole trial, even where a list of the result is cut short.
type Counts struct {
	// Events were taken, and Rejected rows were not.
	Events   int `json:"events"`
	Rejected int `json:"rejected"`
	Reaches  int `json:"reaches"`
	// Failures counts the evaluations that ended in an error.
	Failures int `json:"failures"`
}

// Problem is a mistake in the scene, or a warning. Its line is 0 if it has no place.
type Problem struct {
	Line    int    `json:"line"`
	Column  int    `json:"column"`
	Message string `json:"message"`
	Warning bool   `json:"warning"`
}

// Rejected is a row that is no event. Its line is 0 if the whole text is unreadable.
type Rejected struct {
	Line   int    `json:"line"`
	Reason string `json:"reason"`
}

// Note is an event or, if it has a scene, a decision.
type Note struct {
	Time  time.Time `json:"time"`
	User  string    `json:"user"`
	Scene string    `json:"scene"`
	Text  string    `json:"text"`
}

func newResult() Result {
	return Result{[]Problem{}, []Rejected{}, []json.RawMessage{}, []apitypes.Scene{}, []Note{}, Counts{}}
}

// Playground runs one trial at a time, so that trials take one core at most.
type Playground struct {
	turn       chan struct{}
	wait, time time.Duration
}

// New returns a playground that is free.
func New() *Playground { return &Playground{make(chan struct{}, 1), maxWait, maxTime} }

// Run checks the scene, and if it is sound takes the events and decides every wait.
func (g *Playground) Run(ctx context.Context, p *project.Project, t Trial) (Result, error) {
	if len(t.Scene) > maxSceneBytes || len(t.Events)+len(t.Profiles) > maxEventBytes {
		return Result{}, fmt.Errorf("%w: it takes %d KiB of scene and %d MiB of events and profiles; beckon replay takes any amount",
			ErrTooLarge, maxSceneBytes>>10, maxEventBytes>>20)
	}
	select {
	case g.turn <- struct{}{}:
	case <-time.After(g.wait):
		return Result{}, ErrBusy
	case <-ctx.Done():
		return Result{}, ctx.Err()
	}
	ctx, cancel := context.WithTimeoutCause(ctx, g.time,
		fmt.Errorf("%w: it was stopped after %v; paste fewer events, or simplify the expressions", ErrTooLarge, g.time))
	defer cancel()
	var result Result
	done := make(chan error, 1)
	// The evaluation under way runs to its end. The caller need not wait for it, but the next trial must.
	go func() {
		defer func() { <-g.turn }()
		var err error
		result, err = try(ctx, p, t)
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return Result{}, context.Cause(ctx)
	}
}

func try(ctx context.Context, live *project.Project, t Trial) (_ Result, err error) {
	// Pasted text must not be able to end the live process.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the playground failed: %v", cause)
		}
	}()
	r := &run{Result: newResult(), failed: map[string]bool{}}
	problems := r.check(ctx, live, t.Scene)
	r.report(problems)
	if problems.Err() != nil {
		return r.Result, nil
	}
	err = r.play(ctx, t)
	return r.Result, err
}
