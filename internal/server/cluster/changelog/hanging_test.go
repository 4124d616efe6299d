package changelog

import (
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"beckon/sinks"
	"beckon/test/kit/kafkatest"
	"beckon/test/kit/testkit"
)

// No broker here skips a marker, so this shows that another marker follows: a record and
// a marker each take one offset.
func TestAnotherMarkerFollowsOptOutsAndEachTaking(t *testing.T) {
	check := func(r *rig, options Options) {
		admin := r.admin()
		awaitEnd := func(want int64) {
			r.Helper()
			ctx := kafkatest.Context(r.T)
			poll := time.NewTicker(20 * time.Millisecond)
			defer poll.Stop()
			for range poll.C {
				ends, err := admin.ListCommittedOffsets(ctx, options.Common)
				r.must(ctx.Err())
				if end, _ := ends.Lookup(options.Common, 0); err == nil && end.Offset == want {
					return
				}
			}
		}
		log := r.takeWith(options)
		awaitEnd(1)
		r.commit(log, state{"ann": "1"}, "a")
		awaitEnd(4)
		r.commit(log, state{"bob": "2"})
		options.Local = r.disk()
		r.holds(r.takeWith(options), state{"ann": "1", "bob": "2"})
		awaitEnd(5)
		testkit.Same(r.T, len(kafkatest.Read(r.T, r.brokers, options.Common, 1)), 1)
	}
	t.Parallel()
	inBothModes(t, func(r *rig) { check(r, r.options(r.disk())) })
	t.Run("on the tests' brokers", func(t *testing.T) {
		t.Parallel()
		r := &rig{T: t, brokers: kafkatest.Brokers(t)}
		options := r.options(r.disk())
		options.Topic = kafkatest.Topic(t, r.brokers, 2)
		options.Common = kafkatest.Topic(t, r.brokers, 1)
		check(r, options)
	})
}

func TestAnOutputFinishesATransactionThatKafkaLeftOpen(t *testing.T) {
	const partitions = 3
	broker := kafkatest.Fake(t)
	brokers := broker.ListenAddrs()
	topic := kafkatest.Topic(t, brokers, partitions)

	unstable := []kmsg.OffsetFetchResponseGroupTopic{{
		Topic: topic, TopicID: broker.TopicInfo(topic).TopicID,
		Partitions: []kmsg.OffsetFetchResponseGroupTopicPartition{{ErrorCode: kerr.UnstableOffsetCommit.Code}},
	}}
	// The offset stays unstable until a commit has covered the whole topic.
	var covered, finished atomic.Bool
	broker.Control(func(request kmsg.Request) (kmsg.Response, error, bool) {
		switch r := request.(type) {
		case *kmsg.AddPartitionsToTxnRequest:
			covered.Store(slices.ContainsFunc(r.Topics, func(added kmsg.AddPartitionsToTxnRequestTopic) bool {
				return added.Topic == topic && len(added.Partitions) == partitions
			}))
		case *kmsg.EndTxnRequest:
			finished.Store(finished.Load() || (r.Commit && covered.Load()))
		case *kmsg.OffsetFetchRequest:
			if !finished.Load() {
				broker.KeepControl()
				response := r.ResponseKind().(*kmsg.OffsetFetchResponse)
				response.Groups = []kmsg.OffsetFetchResponseGroup{{Group: "sink", Topics: unstable}}
				return response, nil, true
			}
		}
		return nil, nil, false
	})

	output := &Output{Client: []kgo.Opt{kgo.SeedBrokers(brokers...)}, Topic: topic, Name: "sink", Anchor: topic}
	defer func() { testkit.Must(t, output.Close()) }()
	send := func() error {
		return output.SendOnce(kafkatest.Context(t), []sinks.Message{{ID: "r1", User: "u", JSON: []byte("{}")}}, []uint64{0})
	}
	if err := send(); !errors.Is(err, kerr.UnstableOffsetCommit) {
		t.Fatalf("the first attempt gave %v", err)
	}
	testkit.Must(t, send())
	testkit.Same(t, len(kafkatest.Read(t, brokers, topic, 1)), 1)
}
