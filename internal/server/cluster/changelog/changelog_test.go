package changelog

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"beckon/internal/core/store"
	"beckon/test/chaos"
	"beckon/test/kit/kafkatest"
)

func TestTakingFencesTheLastOwner(t *testing.T) {
	inBothModes(t, func(r *rig) {
		old := r.take(r.disk())
		r.commit(old, state{"ann": "1", "empty": ""}, "a")
		heir := r.take(r.disk())
		for range 3 {
			if err := old.Commit(batchOf(state{"ann": "stale"}, "x")); !errors.Is(err, ErrLost) {
				r.Fatalf("a fenced owner's commit gave %v", err)
			}
		}
		<-old.Dead()
		r.holds(old, state{"ann": "1", "empty": ""})
		r.commit(heir, state{"bob": "2"}, "b")
		r.commit(heir, nil, "c")
		r.holds(r.take(r.disk()), state{"ann": "1", "bob": "2", "empty": ""})
		r.emitted("abc")
	})
}

func TestPartitionsShareADiskAndFenceOnlyThemselves(t *testing.T) {
	inBothModes(t, func(r *rig) {
		disk := r.disk()
		options := r.options(disk)
		options.Partition = 0
		first := r.takeWith(options)
		r.commit(first, state{"ann": "1"})
		second := r.take(disk)
		r.commit(second, state{"bob": "2"})
		r.commit(first, state{"cy": "3"})
		r.holds(first, state{"ann": "1", "cy": "3"})
		r.holds(second, state{"bob": "2"})
	})
}

func TestOpenTransactionIsAbortedByTheNextOwner(t *testing.T) {
	inBothModes(t, func(r *rig) {
		old := r.take(r.disk())
		r.commit(old, state{"ann": "1"}, "a")
		old.committing.Lock() // keeps its own fence out of this transaction
		defer old.committing.Unlock()
		r.must(old.client.BeginTransaction())
		r.must(produce(old.alive, old.client, []kgo.Record{
			{Topic: topic, Partition: partition, Key: append([]byte{kindRecord}, keyOf("ann")...), Value: []byte{whole, '2'}},
			{Topic: outputTopic, Value: []byte("x")},
		}))
		r.holds(r.take(r.disk()), state{"ann": "1"})
		if old.client.EndTransaction(kafkatest.Context(r.T), kgo.TryCommit) == nil {
			r.Error("the last owner could still commit")
		}
		r.emitted("a")
	})
}

func TestRefusedRecordCommitsNothing(t *testing.T) {
	inBothModes(t, func(r *rig) {
		disk := r.disk()
		log := r.take(disk)
		if err := log.Commit(batchOf(state{"ann": "1"}, "a", noise(2*MaxBatch))); !errors.Is(err, ErrLost) {
			r.Fatalf("got %v", err)
		}
		r.holds(r.take(disk), state{})
		r.emitted("")
	})
}

func TestACommitSentInSeveralPartsIsAllOrNothing(t *testing.T) {
	inBothModes(t, func(r *rig) {
		want := state{}
		for i := range recordsAtOnce + 1 {
			want[fmt.Sprint(i)] = "1"
		}
		disk := r.disk()
		log := r.take(disk)
		r.commit(log, want)
		r.holds(r.take(r.disk()), want)

		log = r.take(disk)
		if r.read > 10 {
			r.Errorf("a copy that was up to date read %d records", r.read)
		}
		changed := state{}
		for user := range want {
			changed[user] = "2"
		}
		var refused store.Batch
		refused.Set(keyOf(noise(2*MaxBatch)), nil)
		if err := log.Commit(batchOf(changed), &refused); !errors.Is(err, ErrLost) {
			r.Fatalf("got %v", err)
		}
		r.holds(r.take(disk), want)
	})
}

func (r *rig) behindProxy(disk *store.DB) (*chaos.Proxy, Options) {
	proxy, options := chaos.NewProxy(r, r.brokers[0]), r.options(disk)
	topics, err := r.admin().ListTopics(kafkatest.Context(r.T), outputTopic)
	r.must(err)
	proxy.Watch(outputTopic, topics[outputTopic].ID)
	options.Client = append(options.Client, kgo.SeedBrokers(proxy.Address()))
	return proxy, options
}

func TestCommitWhoseReplyIsLostCountsOnce(t *testing.T) {
	for _, givesUp := range []bool{false, true} {
		t.Run(fmt.Sprint("gives up ", givesUp), func(t *testing.T) {
			inBothModes(t, func(r *rig) {
				disk := r.disk()
				proxy, options := r.behindProxy(disk)
				log, lost := r.takeWith(options), make(chan struct{})
				proxy.LoseReply(func() {
					if close(lost); givesUp {
						log.Abandon()
					}
				})
				err := log.Commit(batchOf(state{"ann": "1"}, "a"))
				select {
				case <-lost:
				default:
					r.Fatal("no reply was lost")
				}
				if givesUp && !errors.Is(err, ErrLost) {
					r.Fatalf("got %v", err)
				} else if err != nil {
					r.holds(log, state{})
				}
				log.Close()
				r.holds(r.take(disk), state{"ann": "1"})
				r.emitted("a")
			})
		})
	}
}

func TestNothingHangsWhileKafkaIsSilent(t *testing.T) {
	inBothModes(t, func(r *rig) {
		proxy, options := r.behindProxy(r.disk())
		log := r.takeWith(options)
		proxy.OnWrite(func() { proxy.Cut(); log.Abandon() })
		if err := log.Commit(batchOf(state{"ann": "1"}, "a")); !errors.Is(err, ErrLost) {
			r.Fatalf("got %v", err)
		}
		log.Close()
		ctx, cancel := context.WithTimeout(r.Context(), 50*time.Millisecond)
		defer cancel()
		if _, err := Take(ctx, options); !errors.Is(err, ErrLost) {
			r.Fatalf("got %v", err)
		}
	})
}

// noise does not compress.
func noise(length int) string {
	text := make([]byte, length)
	_, _ = rand.NewChaCha8([32]byte{byte(length), byte(length >> 16)}).Read(text) // which never fails
	return string(text)
}

func TestLongValuesGrowAndShrink(t *testing.T) {
	inBothModes(t, func(r *rig) {
		disks := []*store.DB{r.disk(), r.disk()}
		for i, length := range []int{pieceBytes, pieceBytes + 1, 4 * pieceBytes, 600 << 10, 10, 3 * pieceBytes} {
			// Owners take turns, so each learns from the topic how many pieces there are.
			log, want := r.take(disks[i%2]), state{"ann": noise(length), "anne": noise(pieceBytes + 7)}
			r.must(log.Commit(batchOf(state{"ann": noise(length + pieceBytes)}), batchOf(want)))
			r.holds(log, want)
			r.holds(r.take(disks[1-i%2]), want)
		}
		r.commit(r.take(disks[0]), state{"ann": gone, "anne": "short"})
		fresh := r.take(r.disk())
		if r.holds(fresh, state{"anne": "short"}); len(fresh.pieces) > 0 {
			r.Errorf("pieces are left behind: %v", fresh.pieces)
		}
		for _, record := range kafkatest.Read(r.T, r.brokers, topic, 0) {
			if size := len(record.Key) + len(record.Value); size > MaxRecord {
				r.Fatalf("a record has %d bytes", size)
			}
		}
	})
}

func crowd(size int) state {
	all := state{}
	for i := range size {
		all[fmt.Sprint("user", i)] = fmt.Sprint(i)
	}
	return all
}

func TestRecentCopyReadsOnlyTheTailAndOldOneIsRebuilt(t *testing.T) {
	inBothModes(t, func(r *rig) {
		disk, want := r.disk(), crowd(500)
		r.commit(r.take(disk), want)
		r.commit(r.take(r.disk()), state{"user1": gone, "user2": "new"})
		delete(want, "user1")
		want["user2"] = "new"
		r.now = r.now.Add(Tombstones/2 - time.Minute)
		log := r.take(disk)
		if r.holds(log, want); r.read > 20 {
			r.Errorf("a recent copy read %d records", r.read)
		}

		// This stands for a user whose deletion the topic has forgotten.
		var stray store.Batch
		log.write(&stray, keyOf("erased"), []byte("1"), false)
		r.must(disk.Commit(&stray))
		r.now = r.now.Add(Tombstones / 2)
		if r.holds(r.take(disk), want); r.read < 500 {
			r.Errorf("an old copy read only %d records", r.read)
		}
	})
}

func TestStaleCopyIsDropped(t *testing.T) {
	inBothModes(t, func(r *rig) {
		disk := r.disk()
		log := r.take(disk)
		r.commit(log, state{"ann": "1"})
		r.must(DropStale(disk, partition, r.now.Add(time.Hour).UnixMilli()))
		r.holds(log, state{"ann": "1"})
		r.must(DropStale(disk, partition, r.now.Add(Tombstones).UnixMilli()))
		r.holds(log, state{})
	})
}

func TestRestoreAfterCompaction(t *testing.T) {
	inBothModes(t, func(r *rig) {
		behind, forgotten, want := r.disk(), r.disk(), state{"ann": "9", "long": noise(pieceBytes + 1)}
		r.commit(r.take(behind), state{"ann": "0", "bob": "0", "long": noise(3 * pieceBytes)})
		r.take(forgotten)
		log := r.take(r.disk())
		for i := range 9 {
			r.commit(log, state{"ann": fmt.Sprint(i), "bob": gone})
		}
		r.commit(log, want)
		r.commit(log, want)
		before := len(kafkatest.Read(r.T, r.brokers, topic, 0))
		r.kafka.Compact() // with no transaction open, in which kfake would lose data
		if after := len(kafkatest.Read(r.T, r.brokers, topic, 0)); after > before/2 {
			r.Fatalf("compaction left %d of %d records", after, before)
		}
		r.holds(r.take(r.disk()), want)
		r.holds(r.take(behind), want)

		// A day later, the topic has forgotten the deletions too.
		_, err := r.admin().AlterTopicConfigs(kafkatest.Context(r.T), []kadm.AlterConfig{{Name: "delete.retention.ms", Value: new("0")}}, topic)
		r.must(err)
		r.kafka.Compact()
		r.now = r.now.Add(Tombstones)
		r.holds(r.take(forgotten), want)
	})
}

func TestRestoreThatWasCutShortGoesOn(t *testing.T) {
	inBothModes(t, func(r *rig) {
		log, want := r.take(r.disk()), state{}
		for i := range 12 {
			want[fmt.Sprint(i)] = noise(pieceBytes - i)
		}
		r.commit(log, want)
		options, cut := r.options(r.disk()), errors.New("cut short")
		partial := &Log{replica: &replica{db: options.Local, partition: partition}}
		partial.alive, partial.kill = context.WithCancelCause(r.Context())
		partial.options = options
		partial.options.Restoring = func(done, _ int64) {
			if done > 0 {
				partial.kill(cut)
			}
		}
		if err := partial.restore(1000); !errors.Is(err, context.Canceled) {
			r.Fatalf("got %v", err)
		}
		r.holds(r.takeWith(options), want)
	})
}

func TestForeignRecordIsNamed(t *testing.T) {
	for _, foreign := range [][2]string{{"", "hello"}, {"foo", "bar"}, {"rob", `{"a":1}`}, {"user", "\x01"}} {
		t.Run(foreign[0], func(t *testing.T) {
			inBothModes(t, func(r *rig) {
				kafkatest.Produce(r.T, r.brokers, &kgo.Record{Topic: topic, Partition: partition, Key: []byte(foreign[0]), Value: []byte(foreign[1])})
				_, err := Take(kafkatest.Context(r.T), r.options(r.disk()))
				if err == nil || !strings.Contains(err.Error(), "offset 0 of changelog/1 was written by a newer beckon, or by another program") {
					r.Errorf("got %v", err)
				}
			})
		})
	}
}
