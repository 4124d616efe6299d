package rules

import (
	"time"

	"beckon/internal/model/config"
)

// Settings are the parts of the config that scenes depend on.
type Settings struct {
	Timezone *time.Location
	Stream   config.Stream
	Events   map[string]config.Event
	// Holdout is the share of users in the global holdout.
	Holdout float64
}

// forDecoding is the part of them that says how events are decoded.
func (s *Settings) forDecoding() config.Decoding {
	return config.Decoding{Timezone: s.Timezone, DateOrder: s.Stream.DateOrder, Events: s.Events}
}
