// Package disksort puts more timed records in order than fit in memory.
//
// Each record belongs to one of a fixed number of streams, which can be read back
// alone or together. A stream's records gather in a buffer that is sorted and
// written to a temporary file whenever it fills, and the sorted runs are then
// merged. A stream's records of equal time keep the order in which they were
// added. Input that is already in order makes one run a stream, and is not sorted.
// The merge keeps at most one frame of each run in memory.
package disksort

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"

	"github.com/cespare/xxhash/v2"
)

const (
	// A record is its time, its length in three bytes, its stream, and its bytes.
	recordHeader = 12
	// A frame is some whole records, and is what the merge holds of each run.
	frameBytes = 32 << 10
)

// Begin appends the start of a record to a block. The caller appends the record's
// bytes, fewer than 16 Mi, then calls End with the length that the block had before.
func Begin(block []byte) []byte { return append(block, make([]byte, recordHeader)...) }

// End completes the record that begins at start.
func End(block []byte, start int, time int64, stream int) {
	binary.LittleEndian.PutUint64(block[start:], uint64(time))
	length := len(block) - start - recordHeader
	binary.LittleEndian.PutUint32(block[start+8:], uint32(length)|uint32(stream)<<24)
}

func header(records []byte) (time int64, size int) {
	time = int64(binary.LittleEndian.Uint64(records))
	length := binary.LittleEndian.Uint32(records[8:]) & (1<<24 - 1)
	return time, recordHeader + int(length)
}

// Sorter takes records, and then gives them back in order.
type Sorter struct {
	file    *os.File
	written int64
	sum     *xxhash.Digest
	streams []stream
	limit   int // of each buffer
	// joined takes every stream's records once Join has been called.
	joined *stream

	places []place
	sorted []byte
}

type stream struct {
	buffer []byte
	// unsorted says that the buffer is not in order, and latest is its latest time.
	unsorted bool
	latest   int64
	// end is the time of the last record written.
	end   int64
	runs  [][]frame
	count int64
}

type frame struct {
	at    int64
	first int64 // the time of its first record
	size  int
}

type place struct {
	time       int64
	start, end uint32
}

// New makes a sorter of up to 256 streams, whose file is in dir, or the temporary
// folder if that is empty. Its buffers come to about limit bytes.
func New(dir string, streams, limit int) (*Sorter, error) {
	file, err := os.CreateTemp(dir, "beckon-sort-")
	if err != nil {
		return nil, fmt.Errorf("make room to sort the events (TMPDIR says where): %w", err)
	}
	// Where an open file can be removed, not even a kill leaves it behind.
	_ = os.Remove(file.Name())
	s := &Sorter{file: file, sum: xxhash.New(), streams: make([]stream, streams), limit: limit / streams}
	for i := range s.streams {
		s.streams[i].latest = math.MinInt64
	}
	return s, nil
}

// Add copies in a block of records.
func (s *Sorter) Add(block []byte) error {
	_, _ = s.sum.Write(block) // never fails
	for len(block) > 0 {
		time, size := header(block)
		to := &s.streams[block[recordHeader-1]]
		to.count++
		if s.joined != nil {
			to = s.joined
		}
		if len(to.buffer)+size > s.limit {
			if err := s.spill(to); err != nil {
				return err
			}
		}
		// Growing by steps would copy the buffer several times, and only a small input is spared much.
		if len(to.buffer)+size > max(cap(to.buffer), frameBytes) {
			to.buffer = slices.Grow(to.buffer, s.limit-min(len(to.buffer), s.limit))
		}
		to.unsorted = to.unsorted || time < to.latest
		to.latest = max(to.latest, time)
		to.buffer = append(to.buffer, block[:size]...)
		block = block[size:]
	}
	return nil
}

// Join has all records from now on keep their order within a time, whatever their
// streams, and come after the earlier ones. The streams can then only be read all together.
func (s *Sorter) Join() error {
	if s.joined != nil {
		return nil
	}
	err := s.spillAll()
	s.joined = &stream{latest: math.MinInt64}
	s.limit *= len(s.streams)
	return err
}

// spillAll writes and frees every buffer.
func (s *Sorter) spillAll() error {
	for _, from := range s.between(0, len(s.streams)) {
		if err := s.spill(from); err != nil {
			return err
		}
		from.buffer = nil
	}
	s.places = nil
	s.sorted = nil
	return nil
}

// between lists where the records of the streams in [from, to) lie.
func (s *Sorter) between(from, to int) (list []*stream) {
	for i := from; i < to; i++ {
		list = append(list, &s.streams[i])
	}
	if s.joined != nil {
		list = append(list, s.joined)
	}
	return list
}

// Count is how many records the streams in [from, to) have.
func (s *Sorter) Count(from, to int) (count int64) {
	for i := from; i < to; i++ {
		count += s.streams[i].count
	}
	return count
}

// spill writes a stream's buffer, starting a run if it begins before the last one ends.
func (s *Sorter) spill(from *stream) error {
	records := from.buffer
	if len(records) == 0 {
		return nil
	}
	if from.unsorted {
		records = s.sort(records)
	}
	if _, err := s.file.Write(records); err != nil {
		return fmt.Errorf("write the events being sorted: %w", err)
	}
	if first, _ := header(records); first < from.end || from.runs == nil {
		from.runs = append(from.runs, nil)
	}
	for run := &from.runs[len(from.runs)-1]; len(records) > 0; {
		end := 0
		for end < len(records) && end < frameBytes {
			_, size := header(records[end:])
			end += size
		}
		first, _ := header(records)
		*run = append(*run, frame{at: s.written, first: first, size: end})
		s.written += int64(end)
		records = records[end:]
	}
	from.buffer = from.buffer[:0]
	from.unsorted = false
	from.end = from.latest
	from.latest = math.MinInt64
	return nil
}

func (s *Sorter) sort(records []byte) []byte {
	s.places = s.places[:0]
	s.sorted = s.sorted[:0]
	for at := 0; at < len(records); {
		time, size := header(records[at:])
		s.places = append(s.places, place{time, uint32(at), uint32(at + size)})
		at += size
	}
	slices.SortFunc(s.places, func(a, b place) int {
		if a.time != b.time {
			return cmp.Compare(a.time, b.time)
		}
		return cmp.Compare(a.start, b.start)
	})
	for _, p := range s.places {
		s.sorted = append(s.sorted, records[p.start:p.end]...)
	}
	return s.sorted
}

// Sum is a checksum of everything added.
func (s *Sorter) Sum() uint64 { return s.sum.Sum64() }

// Close removes the file.
func (s *Sorter) Close() error {
	err := s.file.Close()
	if gone := os.Remove(s.file.Name()); !errors.Is(gone, os.ErrNotExist) {
		err = errors.Join(err, gone)
	}
	return err
}
