package live

import (
	"testing"
	"time"

	"beckon/internal/core/engine"
	"beckon/internal/core/section"
	"beckon/internal/core/store"
	"beckon/internal/model/config"
	"beckon/stream"
	"beckon/test/kit/testkit"
)

// A source that never reports holds the clock, so the clock cannot tell how late it was.
func TestARestartWaitsOutAShortStepBackWhileTheClockIsHeld(t *testing.T) {
	const stepBack = 29_000
	for name, floodDelay := range map[string]time.Duration{"after a commit": 0, "after only the events were logged": time.Second} {
		t.Run(name, func(t *testing.T) {
			db, err := store.OpenMemory()
			testkit.Must(t, err)
			defer func() { testkit.Must(t, db.Close()) }()
			// receive starts a loop, and leaves it as a crash would once it has acknowledged a view.
			receive := func(wall int64, user string, stated int64) *Loop {
				e, err := engine.Open(engine.Options{Store: db, Outbox: noOutbox{}, Memory: 1 << 20})
				testkit.Must(t, err)
				l, err := New(e, db, Options{
					Stream:  config.Default().Stream,
					Sources: []config.Source{{Name: "log", Kafka: &config.KafkaSource{}, MaxStall: 10 * time.Second}},
					Now:     func() time.Time { return time.UnixMilli(wall) },
				})
				testkit.Must(t, err)
				l.policy.lastCommit = l.now()
				l.policy.floodDelay = floodDelay
				view := section.Input{Event: stream.Event{Type: "view", User: user, Time: stated}}
				entry := &inboxEntry{Submission: Submission{Inputs: []section.Input{view}}, done: make(chan error, 1)}
				testkit.Must(t, l.post(entry))
				_, err = l.turn(false)
				testkit.Must(t, err)
				testkit.Must(t, <-entry.done)
				testkit.Must(t, l.awaitCommit())
				return l
			}
			receive(testWall, "ann", testWall-500)
			l := receive(testWall-stepBack, "bob", testWall+500)
			testkit.Same(t, l.Buffered([]string{"bob"})["bob"][0].Time, testWall+500)
			testkit.Same(t, l.clock.GivenUp("log", testWall), false)
		})
	}
}
