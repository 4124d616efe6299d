package store

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/objstorage/objstorageprovider"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// A large commit is sorted and written as tables, which Pebble then takes in all at
// once. Through the log it would be written twice, and held in memory three times.
const (
	// Smaller ones share a write buffer, which each ingest would flush half empty.
	leastIngestedBytes = 12 << 20
	// A table ends with the first key group that takes it past this size.
	ingestedTableBytes = 8 << 20
	// incomingFolder holds the tables until Pebble has them. It is gone in between.
	incomingFolder = "incoming"
)

func (db *DB) ingest(batches []*Batch) (err error) {
	db.ingesting.Lock()
	defer db.ingesting.Unlock()
	folder := db.fs.PathJoin(db.dir, incomingFolder)
	if err := db.fs.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	// If this fails, the next ingest or start tries again.
	defer func() { _ = db.fs.RemoveAll(folder) }()

	var paths []string
	sorted := sortWrites(batches)
	for writes := sorted.order; len(writes) > 0; {
		path := db.fs.PathJoin(folder, fmt.Sprint(len(paths), ".sst"))
		paths = append(paths, path)
		writes, err = db.writeTable(path, sorted, writes)
		if err != nil {
			return err
		}
	}
	if db.logged && !db.write.Sync {
		// A crash may lose the latest commits, but not those before one that it keeps.
		if err := db.pebble.LogData(nil, pebble.Sync); err != nil {
			return err
		}
	}
	defer db.reclaimed.Store(false)
	return db.explain(db.pebble.Ingest(context.Background(), paths))
}

// writeTable writes the first of some writes to a table, and returns the rest. The
// records of no key group get a table of their own, as they are soon replaced.
func (db *DB) writeTable(path string, sorted *sortedWrites, writes []writePlace) (rest []writePlace, err error) {
	file, err := tableBuffering{db.fs}.Create(path, vfs.WriteCategoryUnspecified)
	if err != nil {
		return nil, err
	}
	table := sstable.NewWriter(objstorageprovider.NewFileWritable(file), db.tableOptions)
	size, keyGroup := 0, writes[0].keyGroup()
	for ; len(writes) > 0 && err == nil; writes = writes[1:] {
		if next := writes[0].keyGroup(); next != keyGroup {
			if size >= ingestedTableBytes || next == Node {
				break
			}
			keyGroup = next
		}
		if len(writes) > 1 && sorted.compareKeys(writes[0], writes[1]) == 0 {
			continue // the later write replaces it
		}
		w := sorted.at(writes[0])
		size += len(w.key) + len(w.value)
		if w.deleted {
			err = table.Delete(w.key)
		} else {
			err = table.Set(w.key, w.value)
		}
	}
	return writes, errors.Join(err, table.Close())
}

// sortedWrites lists the writes of some batches by key, and then in their own order.
type sortedWrites struct {
	pages [][]byte
	order []writePlace
}

const headBytes = 16

type writePlace struct {
	// head is the key's first bytes, which settle most comparisons.
	head         [2]uint64
	page, offset uint32
}

func (p writePlace) keyGroup() int { return int(p.head[0] >> 48) }

func (p writePlace) headByte(at int) byte { return byte(p.head[at/8] >> (56 - at%8*8)) }

func (s *sortedWrites) at(p writePlace) write { return readWrite(s.pages[p.page][p.offset:]) }

func (s *sortedWrites) compareKeys(a, b writePlace) int {
	switch {
	case a.head[0] != b.head[0]:
		return cmp.Compare(a.head[0], b.head[0])
	case a.head[1] != b.head[1]:
		return cmp.Compare(a.head[1], b.head[1])
	}
	return bytes.Compare(s.at(a).key, s.at(b).key)
}

func sortWrites(batches []*Batch) *sortedWrites {
	s := &sortedWrites{}
	count := 0
	for _, batch := range batches {
		s.pages = append(s.pages, batch.pages...)
		count += batch.Len()
	}
	s.order = make([]writePlace, 0, count)
	for number, page := range s.pages {
		for offset := 0; offset < len(page); {
			w := readWrite(page[offset:])
			var head [headBytes]byte
			copy(head[:], w.key)
			s.order = append(s.order, writePlace{
				head:   [2]uint64{binary.BigEndian.Uint64(head[:]), binary.BigEndian.Uint64(head[8:])},
				page:   uint32(number),
				offset: uint32(offset),
			})
			offset += w.size()
		}
	}
	s.sort(s.order, make([]writePlace, count), 0)
	return s
}

// sort is a radix sort of places whose heads agree in their first depth bytes. It is
// stable, and uses room of the same length.
func (s *sortedWrites) sort(places, room []writePlace, depth int) {
	const fewPlaces = 24
	if len(places) <= fewPlaces || depth == headBytes {
		slices.SortStableFunc(places, s.compareKeys)
		return
	}
	var ends [256]int
	for _, p := range places {
		ends[p.headByte(depth)]++
	}
	if ends[places[0].headByte(depth)] == len(places) {
		s.sort(places, room, depth+1)
		return
	}
	// Each count becomes its bucket's start, and moves to the end as the bucket fills.
	start := 0
	for bucket, count := range ends {
		ends[bucket] = start
		start += count
	}
	for _, p := range places {
		end := &ends[p.headByte(depth)]
		room[*end] = p
		*end++
	}
	copy(places, room)
	start = 0
	for _, end := range ends {
		if end-start > 1 {
			s.sort(places[start:end], room[start:end], depth+1)
		}
		start = end
	}
}
