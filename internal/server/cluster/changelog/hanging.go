package changelog

import (
	"cmp"
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"beckon/internal/base/wire"
)

// Kafka can decide a transaction and then leave it open. A broker that is its own controller
// does that after a crash: it takes the partitions for deleted, and skips their markers. Every
// reader of those partitions would wait for ever.
//
// A later transaction of the same producer writes the markers, if it covers those partitions.
// It needs no records there, and so leaves nothing that could hang in its turn.

// fenceAgainAfter is about the longest that a working partition leaves the common topic blocked.
const fenceAgainAfter = time.Second

// fence commits a record that changes nothing, and returns its offset. Its transaction also
// covers the common topic, which the partition might otherwise not write to for days.
func (l *Log) fence() (offset int64, _ error) {
	records := []kgo.Record{{
		Topic:     l.options.Topic,
		Partition: int32(l.partition),
		Key:       []byte{kindFence, wire.Format},
		Value:     []byte{whole},
	}}
	err := l.transact(func() error {
		if err := produce(l.alive, l.client, records); err != nil {
			return err
		}
		return cover(l.alive, l.client, l.transactionalID(), l.options.Common, []int32{0})
	})
	if err != nil {
		return 0, err
	}
	return records[0].Offset, nil
}

// fenceSoon follows a commit that wrote to the common topic. Such a commit is acknowledged
// before its markers are written, so nothing would tell the log that they were skipped.
func (l *Log) fenceSoon() {
	if l.fenceIsDue {
		return
	}
	l.fenceIsDue = true
	time.AfterFunc(fenceAgainAfter, func() {
		l.committing.Lock()
		defer l.committing.Unlock()
		l.fenceIsDue = false
		if l.Err() != nil {
			return // the next owner fences
		}
		if _, err := l.fence(); err != nil {
			l.kill(err)
		}
	})
}

// finishHanging commits an empty transaction over the sink's topic and its group. Committing is
// safe, as the offset is added only once all the messages that it stands for have been written.
func (o *Output) finishHanging(ctx context.Context) error {
	id, epoch, err := o.client.ProducerID(ctx)
	if err != nil {
		return err
	}
	topics, err := kadm.NewClient(o.client).ListTopics(ctx, o.Topic)
	if err := cmp.Or(err, topics.Error()); err != nil {
		return err
	}
	if err := cover(ctx, o.client, o.transactionalID(), o.Topic, topics[o.Topic].Partitions.Numbers()); err != nil {
		return err
	}
	if err := o.addGroup(ctx, id, epoch); err != nil {
		return err
	}
	// The client would not end a transaction that has no records.
	end := kmsg.NewPtrEndTxnRequest()
	end.TransactionalID = o.transactionalID()
	end.ProducerID = id
	end.ProducerEpoch = epoch
	end.Commit = true
	ended, err := end.RequestWith(ctx, o.client)
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(ended.ErrorCode)
}

// cover adds some partitions of a topic to a client's transaction, and writes nothing to them.
func cover(ctx context.Context, client *kgo.Client, transactionalID, topic string, partitions []int32) error {
	id, epoch, err := client.ProducerID(ctx)
	if err != nil {
		return err
	}
	add := kmsg.NewPtrAddPartitionsToTxnRequest()
	add.TransactionalID = transactionalID
	add.ProducerID = id
	add.ProducerEpoch = epoch
	add.Topics = []kmsg.AddPartitionsToTxnRequestTopic{{Topic: topic, Partitions: partitions}}
	added, err := add.RequestWith(ctx, client)
	if err != nil {
		return err
	}
	for _, answer := range added.Topics {
		for _, partition := range answer.Partitions {
			err = cmp.Or(err, kerr.ErrorForCode(partition.ErrorCode))
		}
	}
	return err
}
