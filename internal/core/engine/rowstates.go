package engine

import (
	"slices"

	"beckon/stream"
)

// A bare row that a connector sends again has a new id, as does one that has really returned to
// an earlier state. Only the first leaves the row as it was. So each such row's latest state is
// remembered among the ids.

// addRowState is add for the state of a bare row. It forgets the row's other states.
func (ids *recentIDs) addRowState(state stream.RowState, at int64) (repeat, crowded bool) {
	ids.list = slices.DeleteFunc(ids.list, func(id recentID) bool {
		isOutdated := state.Replaces(stream.RowState(id.hash))
		if isOutdated {
			delete(ids.index, id.hash)
		}
		return isOutdated
	})
	return ids.add(uint64(state), at)
}
