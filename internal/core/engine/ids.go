package engine

import (
	"slices"
	"sort"

	"beckon/internal/base/fifo"
	"beckon/internal/base/wire"
	"beckon/stream"
)

// maxIDs bounds the ids remembered for one user. Past it the oldest are
// forgotten early, and that is counted.
const maxIDs = 4096

// fewIDs is how many are quicker to look through than to index.
const fewIDs = 64

// recentIDs holds the events counted lately. A hash stands for type and id: among
// so few, 64 bits do not collide.
type recentIDs struct {
	list []recentID // in order of at
	// index has the list's hashes, for a user who goes on sending while it is long.
	index map[uint64]struct{}
	scans int
}

type recentID struct {
	hash uint64
	// at is dedupe before it is forgotten. That is when it was counted, unless it is kept longer.
	at int64
}

// add remembers a hash as of a time, unless it is a repeat.
func (ids *recentIDs) add(hash uint64, at int64) (repeat, crowded bool) {
	if ids.has(hash) {
		return true, false
	}
	crowded = len(ids.list) == maxIDs
	if crowded {
		ids.drop(1)
	}
	if last := len(ids.list) - 1; last >= 0 && ids.list[last].at > at {
		ids.list = slices.Insert(ids.list, ids.firstAfter(at), recentID{hash, at})
	} else {
		ids.list = append(ids.list, recentID{hash, at})
	}
	if ids.index != nil {
		ids.index[hash] = struct{}{}
	}
	return false, crowded
}

func (ids *recentIDs) firstAfter(at int64) int {
	return sort.Search(len(ids.list), func(i int) bool { return ids.list[i].at > at })
}

// spare forgets the oldest id that is dated between two times, if there is one.
func (ids *recentIDs) spare(after, through int64) {
	if place := ids.firstAfter(after); place < len(ids.list) && ids.list[place].at <= through {
		delete(ids.index, ids.list[place].hash)
		ids.list = slices.Delete(ids.list, place, place+1)
	}
}

func (ids *recentIDs) has(hash uint64) bool {
	if ids.index == nil && len(ids.list) > fewIDs {
		// An index costs as much as dozens of scans, which a user just read may never repay.
		ids.scans++
		if ids.scans > fewIDs {
			ids.index = make(map[uint64]struct{}, len(ids.list))
			for _, id := range ids.list {
				ids.index[id.hash] = struct{}{}
			}
		}
	}
	if ids.index != nil {
		_, found := ids.index[hash]
		return found
	}
	return slices.ContainsFunc(ids.list, func(id recentID) bool { return id.hash == hash })
}

// expire forgets those counted at or before horizon.
func (ids *recentIDs) expire(horizon int64) {
	gone := 0
	for gone < len(ids.list) && ids.list[gone].at <= horizon {
		gone++
	}
	if gone > 0 {
		ids.drop(gone)
	}
}

func (ids *recentIDs) drop(n int) {
	if len(ids.list)-n <= fewIDs {
		ids.index = nil
		ids.scans = 0
	}
	for i := 0; i < n && ids.index != nil; i++ {
		delete(ids.index, ids.list[i].hash)
	}
	ids.list = fifo.Drop(ids.list, n)
}

func (ids *recentIDs) expiry(dedupe int64) int64 {
	if len(ids.list) == 0 {
		return stream.NoTime
	}
	return ids.list[len(ids.list)-1].at + dedupe
}

// reset empties the list, and keeps its memory.
func (ids *recentIDs) reset() { *ids = recentIDs{list: ids.list[:0]} }

func (ids *recentIDs) size() int {
	const listedBytes, indexedBytes = 16, 24
	return len(ids.list)*listedBytes + len(ids.index)*indexedBytes
}

// append packs the ids as one text, newest first, so that its start tells when all
// of them will have expired.
func (ids *recentIDs) append(dst []byte) []byte {
	dst, start := wire.BeginText(dst)
	var previous int64
	for _, id := range slices.Backward(ids.list) {
		dst = wire.Int(dst, id.at-previous)
		dst = wire.Fixed(dst, id.hash)
		previous = id.at
	}
	return wire.EndText(dst, start)
}

// read fills an empty list with what append has packed.
func (ids *recentIDs) read(r *wire.Reader) {
	var at int64
	if r.Format() == 1 {
		for range r.Count() {
			hash := r.Fixed()
			at += r.Int()
			ids.list = append(ids.list, recentID{hash, at})
		}
		return
	}
	packed := wire.NewReader(r.Text())
	for packed.More() {
		at += packed.Int()
		ids.list = append(ids.list, recentID{packed.Fixed(), at})
	}
	slices.Reverse(ids.list)
	if packed.Err() != nil {
		r.Fail()
	}
}
