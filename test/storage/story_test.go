package storage

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"beckon/internal/core/counts"
	"beckon/internal/core/pauses"
	"beckon/internal/send/delivery"
	"beckon/internal/server/api"
	"beckon/sinks"
	"beckon/test/kit/kafkatest"
)

// The story is a shop's day in two halves. The first leaves every kind of work
// unfinished, and ends at halfTime. The second finishes it.
const halfTime = time.Minute

// down is a sink that takes nothing.
type down struct{}

func (down) Send(context.Context, []sinks.Message) error { return errors.New("down") }
func (down) Close() error                                { return nil }

func kafkaSource(brokers []string, topic string) string {
	return fmt.Sprintf("sources: [{kafka: {brokers: %q, topics: %s, start: earliest}}]\n", strings.Join(brokers, ","), topic)
}

func (r *rig) produce(brokers []string, topic string, events ...string) {
	var records []*kgo.Record
	for i, text := range events {
		records = append(records, &kgo.Record{Topic: topic, Partition: int32(i % 2), Value: []byte(text), Timestamp: r.now()})
	}
	kafkatest.Produce(r, brokers, records...)
}

// firstHalf leaves the node running, on the folder data, and returns the token of
// a link that has not been followed.
func (r *rig) firstHalf(brokers []string, topic string) (link string) {
	rules := r.read(r.path("rules.d/shop.yaml"))
	// The reload below removes this counter, which goes on being counted, and the scene that waits on a thing.
	const counter = "\n---\n{counter: viewers, on: view, by: item, distinct: user, over: 1d}\n"
	r.write(r.path("rules.d/shop.yaml"), strings.NewReplacer("wait: 3h", "wait: 2h", "edition: 2", "edition: 1").Replace(rules)+counter+wishScene)
	r.more = kafkaSource(brokers, topic)
	r.answerWith(func(user string) int {
		switch {
		case strings.HasPrefix(user, "refused"):
			return http.StatusBadRequest
		case strings.HasPrefix(user, "unsent"):
			return http.StatusServiceUnavailable
		}
		return http.StatusOK
	})
	r.produce(brokers, topic, event("signup", "read1", "", r.now()), event("signup", "read2", "", r.now()))
	r.start("data")
	if r.hasTenants {
		r.beginTenants(brokers, topic)
	}
	ctx := r.Context()
	r.setProfile("gold", `{"tier":"gold"}`)
	r.setProfile("large", `{"notes":"`+strings.Repeat("x", 20<<10)+`"}`) // so that a visit is stored as a patch
	r.setProfile("asleep", `{"timezone":"Pacific/Auckland"}`)
	r.must(r.Pause(ctx, pauses.Pause{Kind: "scene", Name: "comeback", Reason: "checking"}))
	must(r, api.EraseUser.Request("forgotten")) // for the audit log
	r.send("signup", "refused1")
	r.notify("receipt", "refused2", map[string]any{"note": "tea"})
	r.pass(10 * time.Second)
	r.awaitRefusals()

	r.send("view", "old1 old2 old3 old4 old5 old6")
	r.send("login", "paused1 paused2 paused3")
	r.send("comment", "author author")
	r.send("visit", "gold large")
	r.ingest(event("wish", "unsent4", "lamp", r.now()))
	r.restock(0)
	r.send("visit", strings.Repeat("frequent ", 600)) // enough to fill pages of history
	must(r, api.AddOptOuts.Request().With(api.NewOptOuts{AddressList: api.AddressList{Addresses: []string{"gone@example.com"}}}))
	r.ingest(`{"user":"typeless"}`)
	r.notify("offer", "asleep reader1 reader2", nil)
	r.pass(10 * time.Second)
	r.await(`"user":"read1"`, `"user":"read2"`, `"user":"author"`, "record reader1", "record reader2")
	r.eventually("both sinks have set one aside", func() bool {
		aside := r.setAside(1)
		return len(aside.Reaches) > 0 && len(aside.Records) > 0
	})

	r.write(r.path("rules.d/shop.yaml"), rules)
	r.must(r.Reload(ctx))
	r.mu.Lock()
	followed, link := r.links["reader1"], r.links["reader2"]
	r.mu.Unlock()
	r.unsubscribe(followed, "reader1")
	r.send("view", "new1 new2 new3 new4")
	r.pass(20 * time.Second)
	r.eventually("the brake is on", func() bool { return len(r.Status().Brakes) == 1 })

	r.notify("receipt", "unsent1", map[string]any{"note": "milk"})
	r.eventually("a record is unsent", func() bool { return r.backlog("audit") == 1 })
	r.must(r.Pause(ctx, pauses.Pause{Kind: "message", Name: "receipt"}))
	r.notify("receipt", "queued1 queued2 queued3 queued4", map[string]any{"note": "rice"})
	r.pass(5 * time.Second)
	r.eventually("the alert holds its scene", func() bool { return len(r.Status().Pauses) == 3 })
	r.send("share", "sharer1 sharer2")
	r.send("signup", "unsent1 served1 unsent2 served2 unsent3 served3")
	r.pass(15 * time.Second)
	r.await(`"user":"served1"`, `"user":"served2"`, `"user":"served3"`)
	r.eventually("only the unsent are", func() bool { return r.backlog("crm") == 3 })
	r.send("signup", "held1 held2 held3 held4")
	return link
}

// awaitRefusals returns once both sinks have failed, so that what they take next shows that they are up.
func (r *rig) awaitRefusals() {
	r.eventually("both sinks have refused", func() bool {
		failing := 0
		for _, s := range r.Status().Sinks {
			if s.LastError != "" && (s.Name == "crm" || s.Name == "audit") {
				failing++
			}
		}
		return failing == 2
	})
}

func (r *rig) backlog(sink string) uint64 {
	for _, s := range r.Status().Sinks {
		if s.Name == sink {
			return s.Backlog
		}
	}
	return 0
}

func (r *rig) unsubscribe(token, user string) {
	r.Helper()
	link, genuine := r.ReadLink(delivery.UnsubscribePath, token)
	if !genuine || link.User != user {
		r.Fatalf("the link of %s reads as %+v, genuine: %v", user, link, genuine)
	}
	must(r, api.FollowUnsubscribeLink.Request(token))
}

// interval is the events that come while no node runs.
func interval() []string {
	at := noon.Add(halfTime)
	return []string{event("order", "old1", "", at), event("visit", "gold", "", at), event("view", "late", "sofa", at)}
}

// atHalfTime returns a rig on which nothing has happened.
func (r *rig) atHalfTime() *rig {
	r.elapsed.Store(int64(halfTime))
	return r
}

// secondHalf returns the outputs, once there are at least so many and no work is left.
func (r *rig) secondHalf(link string, least int) []string {
	r.Helper()
	wantLetters := 1
	if r.hasTenants {
		wantLetters += tenantsLetters
		r.resumeTenants()
	}
	r.drift = 30 * time.Millisecond
	r.pass(5 * time.Second)
	r.eventually("a cluster has leased the limit of signup", func() bool { return r.Status().Totals.Sum(counts.Holding, "signup", "") == 0 })
	if s := r.Status(); len(s.Pauses) != 3 || len(s.Brakes) != 1 || s.Totals.Sum(counts.Queued, "", "") != 8 || s.Totals.Sum(counts.Holding, "", "") != 5 {
		r.Fatalf("the pauses %v and brakes %v hold %d deliveries and %d reach events", s.Pauses, s.Brakes, s.Totals.Sum(counts.Queued, "", ""), s.Totals.Sum(counts.Holding, "", ""))
	}
	letters := must(r, api.ListDeadLetters.Request().Query("limit", 10)).Letters
	aside := r.setAside(10)
	reaches, records := aside.Reaches, aside.Records
	log := must(r, api.ListPauses.Request()).Log
	if len(letters) != wantLetters || len(reaches) != 1 || len(records) != 1 || len(log) != 3 {
		r.Fatalf("dead letters %v, set aside %v and %v, log of pauses %v", letters, reaches, records, log)
	}
	r.unsubscribe(link, "reader2")
	r.notify("offer", "reader1 reader2", nil)
	for kind, name := range map[string]string{"scene": "comeback", "message": "receipt"} {
		_, err := r.Resume(r.Context(), pauses.ResumeRequest{Kind: kind, Name: name})
		r.must(err)
	}
	r.await("record queued1", "record queued2", "record queued3", "record queued4")
	r.eventually("the scenes are let go", func() bool { return r.Status().Totals.Sum(counts.Holding, "", "") == 0 })
	r.pass(7*time.Hour + 30*time.Minute)
	r.eventually("all is done", func() bool {
		s := r.Status()
		left := s.Totals.Sum(counts.Runs, "", "") + s.Totals.Sum(counts.Holding, "", "") + s.Totals.Sum(counts.Queued, "", "")
		return left == 0 && r.backlog("crm")+r.backlog("audit") == 0 && len(r.output()) >= least
	})
	for key, n := range r.Status().Totals {
		if slices.Contains(counts.Levels, key.Family) && n < 0 {
			r.Errorf("%v has fallen to %d", key, n)
		}
	}
	return r.output()
}

// finishAsPinned runs the second half, and holds it to the results of the first release.
func (r *rig) finishAsPinned(link string) {
	r.Helper()
	r.finishAs(fixture, link)
}

// finishAs runs the second half, and holds it to the results committed in a folder.
func (r *rig) finishAs(folder, link string) {
	r.Helper()
	want := strings.Split(strings.TrimSpace(r.read(folder+"/outputs.txt")), "\n")
	r.secondHalf(link, len(want))
	r.stop()
	if got := r.output(); !slices.Equal(got, want) {
		r.Errorf("the outputs are\n%s\nand should be\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}
