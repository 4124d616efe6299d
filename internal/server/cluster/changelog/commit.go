package changelog

import (
	"context"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"beckon/internal/core/store"
)

// recordsAtOnce is how many records of a commit the client holds at a time. It takes
// more memory for a record than most records' own size.
const recordsAtOnce = 16 << 10

// Commit implements store.Committer. It empties the batches.
func (l *Log) Commit(batches ...*store.Batch) error {
	l.committing.Lock()
	defer l.committing.Unlock()
	if err := l.Err(); err != nil {
		return err
	}
	err := l.commit(batches)
	if err != nil {
		l.kill(err)
	}
	return err
}

func (l *Log) commit(batches []*store.Batch) error {
	common := l.divide(batches)
	if l.writes.Len() == 0 && len(common) == 0 {
		return nil
	}
	if len(common) > 0 {
		l.fenceSoon()
	}
	var end int64
	err := l.transact(func() (err error) {
		if err := produce(l.alive, l.client, common); err != nil {
			return err
		}
		end, err = l.produceWrites()
		return err
	})
	if err != nil || l.writes.Len() == 0 {
		return err
	}
	// Not before now: after a failure, the client may still be reading the writes.
	defer l.writes.Release()
	return l.apply(&l.writes, checkpoint{offset: end, time: l.options.Now().UnixMilli()})
}

// divide moves the partition's own writes to l.writes, and returns the records for the
// topic that all partitions share.
func (l *Log) divide(batches []*store.Batch) (common []kgo.Record) {
	for _, batch := range batches {
		batch.Drain(func(key, value []byte, deleted bool) {
			if store.TableOf(key) == store.OptOuts {
				common = append(common, commonRecord(l.options.Common, key, value, deleted))
			} else {
				l.write(&l.writes, key, value, deleted)
			}
		})
	}
	return common
}

// produceWrites sends l.writes to the changelog, and returns the offset after them.
func (l *Log) produceWrites() (end int64, err error) {
	left := l.writes.Len()
	records := make([]kgo.Record, 0, min(left, recordsAtOnce))
	// Without a timestamp, the client would read the clock for every record.
	now := time.Now()
	err = l.writes.Each(func(key, value []byte, deleted bool) error {
		record := kgo.Record{Topic: l.options.Topic, Partition: int32(l.partition), Timestamp: now, Key: topicKey(key)}
		if !deleted {
			record.Value = value
		}
		records = append(records, record)
		left--
		if left > 0 && len(records) < recordsAtOnce {
			return nil
		}
		if err := produce(l.alive, l.client, records); err != nil {
			return err
		}
		end = records[len(records)-1].Offset + 1
		records = records[:0]
		return nil
	})
	return end, err
}

// transact commits what write produces, unless it fails.
func (l *Log) transact(write func() error) error {
	// The broker gives up on the transaction by then, so there is no use in waiting longer.
	overdue := time.AfterFunc(transactionTimeout, func() {
		l.kill(fmt.Errorf("%w: Kafka did not answer in %v", ErrLost, transactionTimeout))
	})
	defer overdue.Stop()
	err := l.client.BeginTransaction()
	if err == nil {
		err = write()
	}
	if err == nil {
		err = l.client.EndTransaction(l.alive, kgo.TryCommit)
	}
	switch {
	case err == nil:
		return nil
	case l.Err() != nil:
		return l.Err()
	}
	return fmt.Errorf("%w: %w", ErrLost, err)
}

// produce returns once Kafka has the records, and fills in their offsets. It checks
// every one, since EndTransaction would commit without a record that had failed.
func produce(ctx context.Context, client *kgo.Client, records []kgo.Record) error {
	if len(records) == 0 {
		return nil
	}
	var failure error
	unanswered := len(records)
	answered := make(chan struct{})
	// The client calls this for one record at a time.
	note := func(record *kgo.Record, err error) {
		if err != nil && failure == nil {
			failure = fmt.Errorf("write to topic %s: %w", record.Topic, err)
		}
		unanswered--
		if unanswered == 0 {
			close(answered)
		}
	}
	for i := range records {
		client.Produce(ctx, &records[i], note)
	}
	if err := client.Flush(ctx); err != nil {
		return err
	}
	select {
	case <-answered:
		return failure
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
