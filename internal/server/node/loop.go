package node

import (
	"slices"
	"time"

	"beckon/internal/model/config"
	"beckon/internal/server/live"
)

// partitionReachDelay spaces out a partition's commits, each of which is a transaction.
const partitionReachDelay = 100 * time.Millisecond

// loopOptions picks out of the config what the live loop needs.
func (n *Node) loopOptions() live.Options {
	settings := n.Project().Settings
	options := live.Options{
		Stream:  settings.Stream,
		Sources: settings.Sources,
		Now:     n.options.Now,
		Room:    n.Room,
		Rewound: n.rewound,
		Made:    n.takeOwnEvents,
	}
	for _, lookup := range settings.Lookups {
		options.HTTPLookups = options.HTTPLookups || lookup.HTTP != ""
	}
	// An event that waits in the engine for a service's answer may wait through a reload.
	mayPark := options.HTTPLookups || settings.Copy != nil
	if !mayPark {
		options.Schema = n.core.Catalog.Schema
	}
	if partition := n.options.Partition; partition != nil {
		shuffle := config.Source{Name: partition.Input, Kafka: &config.KafkaSource{}}
		options.Sources = append(slices.Clip(options.Sources), shuffle)
		options.MinReachDelay = partitionReachDelay
		options.Partitions = partition.Part.Of
		options.SharesCounters = func() bool { return partition.Part.Of > 1 && n.core.Counters.InUse() }
	}
	return options
}
