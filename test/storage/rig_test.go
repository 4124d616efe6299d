package storage

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"beckon/internal/core/store"
	"beckon/internal/ingest/formats"
	"beckon/internal/ingest/source"
	"beckon/internal/send/provider"
	"beckon/internal/server/api"
	"beckon/internal/server/node"
	"beckon/internal/setup/project"
	"beckon/sinks"
	"beckon/test/kit/kafkatest"
	"beckon/test/kit/nodetest"
)

const fixture = "testdata/format1"

var noon = time.Date(2026, 1, 10, 12, 0, 0, 0, time.UTC)

const baseConfig = `
delivery: {public_url: "https://shop.example.com"}
policy: {quiet_hours: 22:00-08:00, daily_cap: 400, brake: {unsubscribes: 10%%, after: 2, over: 24h, rate: 1/m}}
providers: [{name: gateway, channel: push, webhook: {url: "%[1]s/unused"}}]
events: {visit: {retain: 12h}, restock: {about: item}}
alerts: [{name: jam, metric: queue_depth, above: 7, pause: [guarded]}]
sinks:
  - {name: crm, webhook: "%[1]s/reach"}
  - {name: audit, records: true, webhook: "%[1]s/record"}
`

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	os.Exit(m.Run())
}

// rig is a project with its clock, sinks and provider, on which a single node or
// a cluster's can run.
type rig struct {
	*testing.T
	api.Backend
	dir, url string
	// more continues the config, from within its list of sinks.
	more  string
	added map[string]sinks.Sink
	stop  func()
	// hasTenants says that the story has the part which format 1 lacks.
	hasTenants bool

	base    func() time.Time
	elapsed atomic.Int64
	// drift is added at each poll. Alerts, retries and a shard's commits wait for
	// the time to move, and an alert takes a leap for a gap in its watch.
	drift time.Duration

	mu      sync.Mutex
	answer  func(user string) int // the sinks' status
	outputs []string
	links   map[string]string // to unsubscribe, by user
}

func newRig(t *testing.T) *rig {
	r := &rig{T: t, dir: t.TempDir(), stop: func() {}, base: func() time.Time { return noon }, links: map[string]string{}}
	r.answerWith(func(string) int { return http.StatusOK })
	server := httptest.NewServer(http.HandlerFunc(r.receive))
	r.url = server.URL
	t.Cleanup(func() { r.stop(); server.Close() })
	r.must(os.CopyFS(r.path("rules.d"), os.DirFS(fixture+"/rules.d")))
	return r
}

func (r *rig) must(err error) {
	if r.Helper(); err != nil {
		r.Fatal(err)
	}
}

func (r *rig) path(name string) string { return filepath.Join(r.dir, name) }
func (r *rig) now() time.Time          { return r.base().Add(time.Duration(r.elapsed.Load())) }

func (r *rig) read(path string) string {
	text, err := os.ReadFile(path)
	r.must(err)
	return string(text)
}

func (r *rig) write(path, text string) { r.must(os.WriteFile(path, []byte(text), 0o600)) }

func (r *rig) load() *project.Project {
	r.Helper()
	config := baseConfig
	if r.hasTenants {
		config = tenantsConfig
	}
	r.write(r.path("beckon.yaml"), fmt.Sprintf(config, r.url)+r.more)
	p, problems := project.Load(project.Files{Config: r.path("beckon.yaml"), Rules: r.path("rules.d")})
	r.must(problems.Err())
	return p
}

func (r *rig) open(data string) (api.Backend, error) {
	return api.Open(kafkatest.Context(r), node.Options{
		Project: r.load(), Data: r.path(data), Now: r.now, Sinks: r.added, Address: r.url,
		Providers: map[string]provider.Provider{"gateway": gateway{r}, "eu": mailer{gateway{r}, "eu"}, "us": mailer{gateway{r}, "us"}},
	})
}

func (r *rig) start(data string) {
	r.Helper()
	b, err := r.open(data)
	r.must(err)
	r.Backend, r.stop = b, nodetest.Run(r, b)
	r.eventually("it is ready", b.Ready)
}

// eventually waits for what other goroutines bring about.
func (r *rig) eventually(what string, holds func() bool) {
	r.Helper()
	ctx, cancel := context.WithTimeout(r.Context(), 20*time.Second)
	defer cancel()
	poll := time.NewTicker(10 * time.Millisecond)
	defer poll.Stop()
	for !holds() {
		select {
		case <-poll.C:
			r.elapsed.Add(int64(r.drift))
		case <-ctx.Done():
			r.Fatalf("it never happened that %s; the outputs are\n%s\nand the status is %+v", what, strings.Join(r.output(), "\n"), r.Status())
		}
	}
}

// pass moves the time, and waits until the engine has followed.
func (r *rig) pass(by time.Duration) {
	r.Helper()
	r.elapsed.Add(int64(by))
	due := r.now().Add(-r.Project().Settings.Stream.Reorder).UnixMilli() - 1
	r.eventually("the clock has moved", func() bool { s := r.Status(); return s.Clock >= due && !s.Behind })
}

func (r *rig) ingest(events ...string) {
	r.Helper()
	var items []formats.Item
	for _, event := range events {
		items = append(items, formats.Item{Event: []byte(event)})
	}
	_, err := r.Ingest(r.Context(), source.HTTP, items)
	r.must(err)
}

func event(kind, user, text string, at time.Time) string {
	return fmt.Sprintf(`{"type":%q,"user":%q,"item":%[3]q,"note":%[3]q,"doc":%[3]q,"time":%q}`, kind, user, text, at.Format(time.RFC3339Nano))
}

// send sends an event of each of some users, in one request.
func (r *rig) send(kind, users string) {
	var events []string
	for user := range strings.FieldsSeq(users) {
		events = append(events, event(kind, user, "lamp", r.now()))
	}
	r.ingest(events...)
}

func (r *rig) notify(message, users string, data map[string]any) {
	r.Helper()
	for user := range strings.FieldsSeq(users) {
		body, err := json.Marshal(map[string]any{"user": user, "message": message, "data": data})
		r.must(err)
		_, err = ask(r.Context(), r, api.Notify.Request().WithEncoded(body), http.Header{"Idempotency-Key": {r.now().String() + message}})
		r.must(err)
	}
}

func (r *rig) answerWith(answer func(user string) int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answer = answer
}

func (r *rig) receive(w http.ResponseWriter, request *http.Request) {
	var got struct{ User, Message, State string }
	body, err := io.ReadAll(request.Body)
	if err != nil || json.Unmarshal(body, &got) != nil {
		w.WriteHeader(http.StatusInternalServerError)
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	switch status := r.answer(got.User); {
	case status != http.StatusOK:
		w.WriteHeader(status)
	case request.URL.Path == "/reach":
		r.outputs = append(r.outputs, "reach "+string(body))
	default:
		r.outputs = append(r.outputs, fmt.Sprintf("record %s %s %s", got.User, got.Message, got.State))
	}
}

// output lists what the sinks and the provider have taken, sorted.
func (r *rig) output() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Sorted(slices.Values(r.outputs))
}

func (r *rig) await(parts ...string) {
	r.Helper()
	for _, part := range parts {
		r.eventually(part+" went out", func() bool { return strings.Contains(strings.Join(r.output(), "\n"), part) })
	}
}

type gateway struct{ r *rig }

func (g gateway) Send(_ context.Context, request provider.Request) provider.Outcome {
	user := strings.TrimPrefix(request.Tenant+"/"+request.User, "/")
	g.take(request, fmt.Sprintf("push %s %s: %s", user, request.Message, request.Content["body"]))
	return provider.Outcome{Kind: provider.Accepted}
}

func (g gateway) take(request provider.Request, output string) {
	g.r.mu.Lock()
	defer g.r.mu.Unlock()
	g.r.outputs = append(g.r.outputs, output)
	g.r.links[request.User] = request.Unsubscribe[strings.LastIndexByte(request.Unsubscribe, '/')+1:]
}

func (gateway) Health(context.Context) error  { return nil }
func (gateway) Cost(provider.Request) float64 { return 0 }
func (gateway) Close() error                  { return nil }

// records reads all of a stopped node's folder.
func (r *rig) records(data string) map[string]string {
	r.Helper()
	db, err := store.OpenExisting(r.path(data))
	r.must(err)
	all := map[string]string{}
	r.must(errors.Join(db.Scan(nil, nil, func(key, value []byte) bool { all[string(key)] = string(value); return true }), db.Close()))
	return all
}
