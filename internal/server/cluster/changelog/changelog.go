// Package changelog stores a partition's records in one topic partition of a compacted
// Kafka topic, and keeps a local copy to read them from.
//
// A commit is one Kafka transaction, and is copied locally only once it has succeeded
// (commit.go). The transactional id belongs to the partition and not to the node, so
// taking a partition fences whoever had it. After any error the outcome is unknown: the
// Log is dead, and the partition must be taken again.
//
// The same transaction carries the partition's opt-outs to a topic that every node copies
// (common.go). Reach events leave in transactions of their own (output.go).
package changelog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"beckon/internal/core/store"
)

const (
	// MaxRecord bounds the key and value of a Kafka record together.
	MaxRecord = 500 << 10
	// MaxBatch is what the topics must accept in one batch of records.
	MaxBatch = 768 << 10
	// Tombstones is how long the topic must remember a deletion.
	Tombstones = 24 * time.Hour

	transactionTimeout = 30 * time.Second
)

// ErrLost is wrapped by the error of every commit that failed in Kafka.
var ErrLost = errors.New("this node no longer holds the partition")

// Options name a partition's changelog and its local copy.
type Options struct {
	Client []kgo.Opt
	Topic  string
	// Common is the topic that takes the records which all partitions share.
	Common    string
	Partition int
	Local     *store.DB
	Now       func() time.Time
	// Restoring is told how many records a restore has read, and of how many.
	Restoring func(done, total int64)
}

// Log is a partition's store. It is safe for concurrent use.
type Log struct {
	*replica
	options Options
	client  *kgo.Client
	epoch   int64
	// alive ends, by kill, once no commit can succeed.
	alive context.Context
	kill  context.CancelCauseFunc

	committing sync.Mutex
	// writes are those of the commit under way, as the local copy stores them.
	writes store.Batch
	// fenceIsDue says that fenceSoon has set its timer.
	fenceIsDue bool
}

// Take fences the partition's last owner, and brings the local copy up to date. The
// log outlives ctx, and must be closed.
func Take(ctx context.Context, options Options) (_ *Log, err error) {
	l := &Log{options: options, replica: &replica{db: options.Local, partition: byte(options.Partition)}}
	l.alive, l.kill = context.WithCancelCause(context.WithoutCancel(ctx))
	l.client, err = kgo.NewClient(append(slices.Clip(options.Client),
		kgo.WithContext(l.alive),
		kgo.TransactionalID(l.transactionalID()),
		kgo.TransactionTimeout(transactionTimeout),
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerBatchMaxBytes(MaxBatch),
		kgo.ProducerBatchCompression(kgo.SnappyCompression()),
		kgo.MaxBufferedRecords(recordsAtOnce),
		kgo.StopProducerOnDataLossDetected(),
	)...)
	if err != nil {
		return nil, err
	}
	stopWatching := context.AfterFunc(ctx, l.Abandon)
	defer stopWatching()
	if err := l.takeOver(); err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

func (l *Log) transactionalID() string {
	return fmt.Sprintf("%s-%d", l.options.Topic, l.options.Partition)
}

// takeOver commits a fence record, and reads up to it. Whatever an earlier owner
// committed lies before that record, and whatever it left open has been aborted.
func (l *Log) takeOver() error {
	fence, err := l.fence()
	if err != nil {
		return err
	}
	l.epoch = fence + 1
	if err := l.restore(fence); err != nil {
		return err
	}
	return l.countPieces()
}

// Epoch is higher than that of every earlier Take of the partition.
func (l *Log) Epoch() int64 { return l.epoch }

// Dead is closed once no commit can succeed.
func (l *Log) Dead() <-chan struct{} { return l.alive.Done() }

// Err says why the log is dead.
func (l *Log) Err() error { return context.Cause(l.alive) }

// Abandon fails the commit under way and all later ones, without waiting.
func (l *Log) Abandon() { l.kill(ErrLost) }

// Close leaves the local copy in place, for a later Take.
func (l *Log) Close() {
	l.Abandon()
	l.client.Close()
}
