package source

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"beckon/internal/base/retry"
	"beckon/internal/core/section"
	"beckon/internal/ingest/deadletter"
	"beckon/internal/ingest/formats"
	"beckon/stream"
	"beckon/stream/kafka"
)

const registryRetry = time.Second

// Batches are the events of some Kafka records, and the records that were bad.
type Batches struct {
	// Events are in the order of their records. Each entry's Release is its record's timestamp.
	Events []*stream.Batch
	Dead   []deadletter.Letter
	// Bytes is the size of the good records.
	Bytes int
	// Tombstones counts the records with no value, which are skipped.
	Tombstones int

	// errs has an entry for each record, which is nil for a good one.
	errs []error
}

// Outcome is what one record became: an entry of a batch, or else a dead letter.
type Outcome struct {
	Batch *stream.Batch
	Entry *stream.Entry
	Dead  *deadletter.Letter
}

// ByRecord lists each record's index and outcome, in order. It leaves out tombstones.
func (b Batches) ByRecord() iter.Seq2[int, Outcome] {
	return func(yield func(int, Outcome) bool) {
		batch, entry, dead := 0, 0, 0 // the next of each
		for i, err := range b.errs {
			if errors.Is(err, formats.ErrTombstone) {
				continue
			}
			var outcome Outcome
			if err != nil {
				outcome.Dead = &b.Dead[dead]
				dead++
			} else {
				for entry == len(b.Events[batch].Entries) {
					batch++
					entry = 0
				}
				outcome.Batch = b.Events[batch]
				outcome.Entry = &outcome.Batch.Entries[entry]
				entry++
			}
			if !yield(i, outcome) {
				return
			}
		}
	}
}

// DecodeBatches reads records on every core. While the schema registry is away the
// records are not bad, only unread: it then tells stuck, and keeps trying.
func (s *Source) DecodeBatches(ctx context.Context, records []kafka.Record, stuck func(cause error) error) (Batches, error) {
	chunks := split(records)
	batches := make([]*stream.Batch, len(chunks))
	errs, err := s.decodeChunks(ctx, chunks, stuck, func(d *Decoder, c chunk, errs []error) {
		batch := stream.NewBatch(len(c.records), c.bytes)
		batches[c.number] = batch
		for i := range c.records {
			errs[i] = d.addRecord(ctx, &c.records[i], batch)
			if isUnavailable(errs[i]) {
				return
			}
		}
	})
	if err != nil {
		return Batches{}, err
	}
	decoded := Batches{Events: batches, errs: errs}
	for i, err := range errs {
		switch {
		case err == nil:
			decoded.Bytes += len(records[i].Value)
		case errors.Is(err, formats.ErrTombstone):
			decoded.Tombstones++
		default:
			decoded.Dead = append(decoded.Dead, s.Letter(&records[i], err))
		}
	}
	return decoded, nil
}

// chunk is some adjacent records, which one core decodes.
type chunk struct {
	number  int // among the chunks
	first   int // its first record's place among all the records
	records []kafka.Record
	bytes   int
}

// split divides records into chunks. A chunk keeps to one topic partition, so its
// events are nearly in order already.
func split(records []kafka.Record) []chunk {
	var chunks []chunk
	for i := range records {
		record := &records[i]
		if i == 0 || !chunks[len(chunks)-1].hasRoomFor(record) {
			chunks = append(chunks, chunk{number: len(chunks), first: i})
		}
		last := &chunks[len(chunks)-1]
		last.records = records[last.first : i+1]
		last.bytes += len(record.Value)
	}
	return chunks
}

func (c *chunk) hasRoomFor(record *kafka.Record) bool {
	// A few records from each of many topic partitions are not worth a batch each.
	const few = 256
	samePartition := record.Partition == c.records[len(c.records)-1].Partition
	return c.bytes+len(record.Value) <= stream.FullBatchBytes && (samePartition || len(c.records) < few)
}

// decodeChunks runs decode on every core, again and again until the schema registry
// has answered for every record. It returns the errors that decode has set, by record.
func (s *Source) decodeChunks(ctx context.Context, chunks []chunk, stuck func(error) error, decode func(*Decoder, chunk, []error)) ([]error, error) {
	count := 0
	for _, c := range chunks {
		count += len(c.records)
	}
	for try := 0; ; try++ {
		errs := make([]error, count)
		var group errgroup.Group
		group.SetLimit(runtime.GOMAXPROCS(0))
		for _, c := range chunks {
			group.Go(func() error {
				d := s.Decoder()
				defer d.Release()
				decode(d, c, errs[c.first:])
				return nil
			})
		}
		_ = group.Wait() // none fails

		unread := slices.IndexFunc(errs, isUnavailable)
		if unread < 0 || ctx.Err() != nil {
			return errs, ctx.Err()
		}
		if try == 0 {
			slog.Warn("a source waits for its schema registry", "source", s.Name, "cause", errs[unread])
		}
		if err := stuck(errs[unread]); err != nil {
			return nil, err
		}
		if !retry.Sleep(ctx, registryRetry) {
			return nil, ctx.Err()
		}
	}
}

func isUnavailable(err error) bool { return err != nil && errors.Is(err, formats.ErrUnavailable) }

// Record reads a Kafka record. The input's Release is the record's timestamp.
func (d *Decoder) Record(ctx context.Context, record *kafka.Record) (section.Input, error) {
	text, err := d.source.text(ctx, record)
	if err != nil {
		return section.Input{}, err
	}
	d.SetOffset(record.Offset)
	in, err := d.Input(text)
	in.Release = record.Time
	return in, err
}

// addRecord is Record, straight into a batch.
func (d *Decoder) addRecord(ctx context.Context, record *kafka.Record, batch *stream.Batch) error {
	text, err := d.source.text(ctx, record)
	if err != nil {
		return err
	}
	d.SetOffset(record.Offset)
	if err := d.read(text); err != nil {
		return err
	}
	d.AddTo(batch, stream.Placement{Release: record.Time})
	return nil
}

// text returns a record's event as JSON.
func (s *Source) text(ctx context.Context, record *kafka.Record) ([]byte, error) {
	if s.format == nil {
		return record.Value, nil
	}
	return s.format.Event(ctx, *record)
}

// Letter is the dead letter of a bad record.
func (s *Source) Letter(record *kafka.Record, cause error) deadletter.Letter {
	return deadletter.Letter{
		Source:   s.Name,
		Tenant:   s.Tenant,
		Position: fmt.Sprintf("%s/%d offset %d", record.Topic, record.Partition, record.Offset),
		Stamp:    record.Time,
		Reason:   cause.Error(),
		Text:     string(record.Value),
		Key:      string(record.Key),
		Headers:  record.Headers,
	}
}

// RecordOf gives back the record of a dead letter, as far as Letter has kept it.
func RecordOf(letter deadletter.Letter) *kafka.Record {
	topic, _, _ := strings.Cut(letter.Position, "/")
	_, digits, _ := strings.Cut(letter.Position, " offset ")
	offset, _ := strconv.ParseInt(digits, 10, 64) // a request's item has none
	return &kafka.Record{Topic: topic, Offset: offset, Key: []byte(letter.Key), Value: []byte(letter.Text), Headers: letter.Headers}
}
