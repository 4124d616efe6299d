// Package conformance holds only tests, of the engine as a whole.
//
// A naive model says what scenes mean: it keeps every event, stores nothing and
// parses no expression. Random scenes and events must give the model's reach
// events in a replay and on a live node, however those are set up, stopped or
// starved of memory. Messages that have waited must have the model's texts, in beckon
// test and on a live node. The other tests each pin one promise about time or faults.
//
//	go test ./test/conformance -run Model -seeds 5000    # more cases
//	go test ./test/conformance -run Model -seed 1234     # one case again
package conformance
