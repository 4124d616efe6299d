package config

import "time"

// Decoding is the part of the config that says how events are decoded.
type Decoding struct {
	Timezone  *time.Location
	DateOrder string
	Events    map[string]Event
}

// Decoding picks that part out.
func (c Config) Decoding() Decoding {
	return Decoding{Timezone: c.Timezone, DateOrder: c.Stream.DateOrder, Events: c.Events}
}
