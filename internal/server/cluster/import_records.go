package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"beckon/internal/base/wire"
	"beckon/internal/core/counts"
	"beckon/internal/core/engine"
	"beckon/internal/core/section"
	"beckon/internal/core/store"
	"beckon/internal/core/things"
	"beckon/internal/model/config"
	"beckon/internal/send/outbox"
	"beckon/internal/server/cluster/shuffle"
	"beckon/internal/server/node"
	"beckon/internal/setup/wiring"
	scenes "beckon/rules"
)

// importSource is a single node's data, as an import reads it.
type importSource struct {
	db       store.Reader
	settings config.Config
	// core only decodes users: it takes no step, and makes no commit.
	core             *wiring.Core
	reaches, records *outbox.Stored
	counted          shuffle.CounterKeys
}

func openImportSource(db *store.DB, options ImportOptions) (from *importSource, err error) {
	from = &importSource{db: db, settings: options.Project.Settings}
	from.reaches, from.records, err = outbox.ReadStored(db)
	if err != nil {
		return nil, err
	}
	reachSinks := slices.Clone(options.Sinks)
	var recordSinks []string
	for _, sink := range from.settings.Sinks {
		if sink.Records {
			recordSinks = append(recordSinks, sink.Name)
		} else {
			reachSinks = append(reachSinks, sink.Name)
		}
	}
	if len(reachSinks) == 0 {
		reachSinks = []string{"stdout"}
	}
	if err := cmp.Or(checkBacklogs(from.reaches, reachSinks), checkBacklogs(from.records, recordSinks)); err != nil {
		return nil, err
	}
	from.core, err = wiring.Open(options.Project, wiring.Options{Store: db, Deliver: true, Workers: 1})
	if err != nil {
		return nil, err
	}
	from.counted = keysOf(from.core.Catalog.Counters().Routes(), options.Project)
	return from, nil
}

// checkBacklogs refuses unsent output for a sink that the cluster would not have.
func checkBacklogs(box *outbox.Stored, sinks []string) error {
	for name, unsent := range box.Backlogs() {
		if unsent > 0 && !slices.Contains(sinks, name) {
			return fmt.Errorf("sink %q has %d unsent, and is not in this config; give that name to a sink here, or first run the single node until they have gone", name, unsent)
		}
	}
	return nil
}

// divide writes every record to the partitions that need it.
func (from *importSource) divide(to *importWriter) (Imported, error) {
	levels := make([]counts.Totals, to.Count())
	for partition := range levels {
		levels[partition] = counts.Totals{}
	}
	var failure error
	err := from.db.Scan(nil, nil, func(key, value []byte) bool {
		failure = from.place(key, value, to, levels)
		if failure == nil {
			failure = to.Flush()
		}
		return failure == nil
	})
	if err := cmp.Or(failure, err); err != nil {
		return Imported{}, err
	}
	// A partition drops a version of a scene once none of its own users follows it.
	err = from.core.Engine.Scan(wiring.SceneSection, "", func(user string, p section.Section) bool {
		own := levels[to.Of(user)]
		own[counts.Key{Family: counts.Users}]++
		p.(interface{ Levels(counts.Totals) }).Levels(own)
		return to.ctx.Err() == nil
	})
	if err := cmp.Or(err, to.ctx.Err()); err != nil {
		return Imported{}, err
	}
	moved := Imported{Partitions: to.Count()}
	for partition, totals := range levels {
		moved.Users += totals.Sum(counts.Users, "", "")
		moved.Runs += totals.Sum(counts.Runs, "", "")
		var sheet counts.Sheet
		for key, n := range totals {
			sheet.Add(key, n)
		}
		ledger, _ := counts.Load(emptyStore{}) // an empty store cannot fail
		ledger.Collect(&sheet, to.Batch(partition))
		scenes.StoreReferences(totals, to.Batch(partition))
	}
	if err := from.reaches.Divide(to); err != nil {
		return Imported{}, err
	}
	if err := from.records.Divide(to); err != nil {
		return Imported{}, err
	}
	return moved, to.finish()
}

// emptyStore is a store without records.
type emptyStore struct{}

func (emptyStore) Get([]byte) (string, bool, error)                 { return "", false, nil }
func (emptyStore) Scan(_, _ []byte, _ func(_, _ []byte) bool) error { return nil }

var errUnplaced = errors.New("this beckon cannot move it into a cluster")

// place decides where one record goes. Every kind must be named here.
func (from *importSource) place(key, value []byte, to *importWriter, levels []counts.Totals) error {
	if from.reaches.Owns(key) || from.records.Owns(key) {
		return nil
	}
	name := string(store.Name(key))
	switch table := store.TableOf(key); table {
	case store.Users, store.Patches, store.History, store.Untaken, store.Timers, store.WallTimers, store.Notifications, store.Listing, store.Holds, store.Counters:
		if store.KeyGroupOf(key) >= engine.KeyGroups {
			return wire.ErrDamaged
		}
		to.Batch(shuffle.PartitionOf(store.KeyGroupOf(key), to.Count())).Set(key, value)
	case store.Versions, store.Messages, store.Pauses, store.Brakes, store.Positions:
		to.setEverywhere(key, value)
	case store.Dead, store.Causes, store.Audit, store.Series, store.Alerts, store.PauseLog:
		to.Batch(firstPartition).Set(key, value)
	case store.OptOuts: // any partition passes them on to the topic that all nodes read
		to.Batch(firstPartition).Set(key, value)
	case store.Waiters:
		to.Batch(to.Of(things.WaiterIn(key))).Set(key, value)
	case store.Things:
		return placeThing(key, value, to)
	case store.Held:
		return from.placeHeld(key, value, to)
	case store.Queue:
		lane := wire.NewReader(name)
		entry := wire.NewReader(string(value))
		partition := to.Of(entry.Text())
		to.Batch(partition).Set(key, value)
		levels[partition][counts.Key{Family: counts.Queued, Subject: lane.Text()}]++
		return cmp.Or(lane.Err(), entry.Err())
	case store.Usage:
		to.Batch(firstPartition).Set(key, value) // a limit is leased by the sum of the partitions' use
	case store.References: // each partition's are counted afresh
	case store.Counts:
		return placeCount(key, value, to)
	case store.Properties:
		return placeProperty(key, value, to)
	default:
		return fmt.Errorf("it has a record in table %q, and %w", rune(table), errUnplaced)
	}
	return nil
}

// placeHeld gives each partition those that it needs of some events that came together.
func (from *importSource) placeHeld(key, value []byte, to *importWriter) error {
	parts := map[int][]byte{}
	r := wire.OpenRecord(string(value))
	for r.More() {
		var in section.Input
		in.Unpack(&r)
		for partition := range shuffle.Destinations(&in.Event, from.counted, to.Count()) {
			if parts[partition] == nil {
				parts[partition] = wire.Mark(nil)
			}
			parts[partition] = in.Append(parts[partition])
		}
	}
	for partition, part := range parts {
		to.Batch(partition).Set(key, part)
	}
	return r.Err()
}

// placeThing gives every partition the events about things, and the first their tallies.
func placeThing(key, value []byte, to *importWriter) error {
	untallied, err := things.WithoutTally(key, value)
	to.setEverywhere(key, untallied)
	to.Batch(firstPartition).Set(key, value)
	return err
}

func placeCount(key, value []byte, to *importWriter) error {
	name := wire.NewReader(string(store.Name(key)))
	switch family := name.Text(); {
	case slices.Contains([]string{counts.Runs, counts.Watchers, counts.Holding, counts.Queued, counts.Users}, family):
		// Each partition's is counted afresh.
	case family == counts.Samples, !slices.Contains(counts.Levels, family):
		to.Batch(firstPartition).Set(key, value) // only the cluster's sum is ever judged
	default:
		return fmt.Errorf("it has a count of %s, and %w", family, errUnplaced)
	}
	return name.Err()
}

func placeProperty(key, value []byte, to *importWriter) error {
	switch name := string(store.Name(key)); {
	case name == "format", name == "clock", name == "coverage", name == "cues", name == "counters", name == "generation", name == "quiet hours", name == "visitors",
		name == "visitors seen by scenes", name == "erased through", name == "wall":
		to.setEverywhere(key, value)
	// A scene's limit is judged by the sum of the partitions' counts.
	case name == "dead letters", strings.HasPrefix(name, "limit "):
		to.Batch(firstPartition).Set(key, value)
	// The key and the logouts go to the control topic, and a purge concerns only the old folder.
	case name == "data key", strings.HasPrefix(name, node.LogoutPrefix), name == "purged":
	default:
		return fmt.Errorf("it has the property %q, and %w", name, errUnplaced)
	}
	return nil
}
