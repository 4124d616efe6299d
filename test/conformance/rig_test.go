package conformance

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"beckon/internal/core/counts"
	"beckon/internal/core/store"
	"beckon/internal/ingest/formats"
	"beckon/internal/ingest/source"
	"beckon/internal/model/funnel"
	"beckon/internal/send/provider"
	"beckon/internal/server/node"
	"beckon/internal/setup/project"
	"beckon/internal/tools/cli"
	"beckon/sinks"
	"beckon/stream"
	"beckon/test/kit/kafkatest"
	"beckon/test/kit/nodetest"
	"beckon/test/kit/testkit"
)

var epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// asBeckon, in the environment, turns the test binary into the program.
const asBeckon = "BECKON_TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(asBeckon) != "" {
		os.Exit(cli.Main(os.Args[1:], cli.Environment{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}))
	}
	slog.SetDefault(slog.New(slog.NewTextHandler(io.Discard, nil)))
	os.Exit(m.Run())
}

// write makes a project's folder. More files are given as names and texts.
func write(t testing.TB, settings, scenes string, more ...string) project.Files {
	t.Helper()
	dir := t.TempDir()
	testkit.Must(t, os.Mkdir(filepath.Join(dir, "rules.d"), 0o700))
	for file := range slices.Chunk(append(more, "beckon.yaml", settings, "rules.d/scenes.yaml", scenes), 2) {
		testkit.Must(t, os.WriteFile(filepath.Join(dir, file[0]), []byte(file[1]), 0o600))
	}
	return project.Files{Config: filepath.Join(dir, "beckon.yaml"), Rules: filepath.Join(dir, "rules.d")}
}

func load(t testing.TB, settings, scenes string, more ...string) *project.Project {
	t.Helper()
	p, problems := project.Load(write(t, settings, scenes, more...))
	testkit.Must(t, problems.Err())
	return p
}

// rig is a live node on a disk in memory, under a wall clock that tests set.
type rig struct {
	*node.Node
	t       testing.TB
	ctx     context.Context
	project *project.Project
	workers int
	disk    *vfs.MemFS
	origin  time.Time
	wall    atomic.Int64
	halt    func()
	// providers replace those of the config.
	providers map[string]provider.Provider
	// intercept, if set, wraps the store at each start.
	intercept func(store.Store) store.Store
	// unvouched keeps the first start from vouching that nothing came before it.
	unvouched bool
	begun     bool

	mu       sync.Mutex
	unplug   bool
	received []string
}

func newRig(t testing.TB, p *project.Project) *rig {
	r := &rig{t: t, ctx: kafkatest.Context(t), project: p, disk: vfs.NewCrashableMem(), origin: epoch, halt: func() {}}
	t.Cleanup(func() { r.halt() })
	return r
}

func started(t testing.TB, settings, scenes string) *rig {
	t.Helper()
	r := newRig(t, load(t, settings, scenes))
	r.start()
	return r
}

func (r *rig) now() time.Time { return r.origin.Add(time.Duration(r.wall.Load())) }

func (r *rig) start() {
	r.t.Helper()
	r.plug(true)
	n, err := node.Open(node.Options{
		Project: r.project, Data: "data", Sinks: map[string]sinks.Sink{"test": (*collector)(r)},
		Now: r.now, Store: store.Options{FS: r.disk}, Workers: r.workers, Intercept: r.intercept, Providers: r.providers,
	})
	testkit.Must(r.t, err)
	r.Node, r.halt = n, nodetest.Run(r.t, n)
	if !r.begun && !r.unvouched {
		testkit.Must(r.t, n.Vouch(r.ctx))
	}
	r.begun = true
}

func (r *rig) restart() {
	r.t.Helper()
	r.halt()
	r.start()
}

// cutPower keeps only what was synced. Whatever the node does afterwards, on its
// way out, reaches neither that disk nor the sink.
func (r *rig) cutPower() {
	r.plug(false)
	synced := r.disk.CrashClone(vfs.CrashCloneCfg{})
	r.halt()
	r.disk = synced
}

func (r *rig) plug(in bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unplug = !in
}

type collector rig

func (c *collector) Close() error { return nil }

func (c *collector) Send(_ context.Context, messages []sinks.Message) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.unplug {
		return errors.New("the power is off")
	}
	for _, message := range messages {
		c.received = append(c.received, string(message.JSON))
	}
	return nil
}

func (r *rig) set(wall time.Duration) { r.wall.Store(int64(wall)) }

// at moves the wall clock, and waits for all that this makes due.
func (r *rig) at(wall time.Duration) {
	r.t.Helper()
	r.set(wall)
	testkit.Must(r.t, r.Settle(r.ctx))
}

func (r *rig) ingest(events ...string) error {
	items := make([]formats.Item, len(events))
	for i, text := range events {
		items[i].Event = []byte(text)
	}
	receipt, err := r.Ingest(r.ctx, source.HTTP, items)
	if err == nil && receipt.Accepted != len(events) {
		err = fmt.Errorf("rejected: %v", receipt.Rejected)
	}
	return err
}

// send has events arrive at a time on the wall clock.
func (r *rig) send(wall time.Duration, events ...string) {
	r.t.Helper()
	r.set(wall)
	testkit.Must(r.t, r.ingest(events...))
}

// did writes an event. More fields are given as JSON members.
func (r *rig) did(user, kind string, at time.Duration, fields ...string) string {
	text := fmt.Sprintf(`{"user":%q,"type":%q,"time":%d`, user, kind, r.origin.Add(at).UnixMilli())
	for _, field := range fields {
		text += "," + field
	}
	return text + "}"
}

// eventually waits for something that another goroutine or process brings about.
func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	ctx, poll := kafkatest.Context(t), time.NewTicker(time.Millisecond)
	defer poll.Stop()
	for !holds() {
		select {
		case <-poll.C:
		case <-ctx.Done():
			t.Fatalf("it never happened that %s", what)
		}
	}
}

// lines returns the reach events that have been decided, once the sink has them
// all. A repeat counts once, provided that it is the same to the byte.
func (r *rig) lines() (lines []string) {
	r.t.Helper()
	testkit.Must(r.t, r.Settle(r.ctx))
	decided := r.count(counts.Scene, "", funnel.Reached.Name())
	eventually(r.t, fmt.Sprint("the sink had ", decided, " different reach events"), func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		lines = slices.Compact(slices.Sorted(slices.Values(r.received)))
		return int64(len(lines)) >= decided
	})
	if int64(len(lines)) != decided {
		r.t.Fatalf("%d reach events were counted, but the sink has %q", decided, lines)
	}
	return lines
}

func (r *rig) count(family, subject, detail string) int64 {
	return r.Status().Totals.Sum(family, subject, detail)
}

func (r *rig) wantCount(family, subject, detail string, want int64) {
	r.t.Helper()
	testkit.Must(r.t, r.Settle(r.ctx))
	if got := r.count(family, subject, detail); got != want {
		r.t.Errorf("the count %s/%s/%s is %d, want %d", family, subject, detail, got, want)
	}
}

func parse(t testing.TB, line string) (reach stream.Reach) {
	t.Helper()
	testkit.Must(t, json.Unmarshal([]byte(line), &reach))
	return reach
}

// want compares all reach events so far, each as "user reach offset [data]".
func (r *rig) want(want ...string) {
	r.t.Helper()
	var got []string
	for _, line := range r.lines() {
		reach := parse(r.t, line)
		text := fmt.Sprint(reach.User, " ", reach.Reach, " ", reach.Time.Sub(r.origin))
		if reach.Data != nil {
			text += " " + flow(reach.Data)
		}
		got = append(got, text)
	}
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		r.t.Fatalf("at %v the reach events are %q, want %q", time.Duration(r.wall.Load()), got, want)
	}
}

// records stops the node, and counts what a table holds in the given partitions.
func (r *rig) records(table store.Table, first, last int) (count int) {
	r.t.Helper()
	r.halt()
	db, err := store.Open("data", store.Options{FS: r.disk})
	testkit.Must(r.t, err)
	for partition := first; partition <= last; partition++ {
		from, to := table.Range(partition)
		testkit.Must(r.t, db.Scan(from, to, func(_, _ []byte) bool { count++; return true }))
	}
	testkit.Must(r.t, db.Close())
	return count
}
