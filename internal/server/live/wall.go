package live

import (
	"fmt"

	"beckon/internal/base/wire"
	"beckon/internal/core/store"
	"beckon/stream"
)

// wallKey names the loop's latest time on the wall clock, which every commit stores. A
// start goes on from it, so a step back of the machine's time is waited out across a
// restart too. The stored clock would not do, since a backlog or a lookup holds it back.
var wallKey = store.Properties.Named("wall")

// storedWall is the time on the wall clock as of the latest commit, or stream.NoTime.
func storedWall(db store.Reader) (int64, error) {
	record, found, err := db.Get(wallKey)
	if err != nil {
		return 0, fmt.Errorf("read the time of the latest commit: %w", err)
	}
	if !found {
		return stream.NoTime, nil
	}
	fields := wire.NewReader(record)
	return fields.Int(), fields.Err()
}

// storeWall adds the loop's latest time on the wall clock to a commit.
func (l *Loop) storeWall(commit *store.Batch) { commit.Set(wallKey, wire.Int(nil, l.latestWall)) }
