// Package delivery decides what becomes of each notification: whether, when and
// on which channel it goes, and what a provider's answer means for it.
//
// It only decides. An Account is a section of one user's state, so a cap and the
// send that uses it change in one commit; time and providers' outcomes come in
// as input; and a delivery that is ready leaves through the queue, for package
// dispatch to attempt.
//
// A notification is made in intake.go, put to the rules of policy.go in decide.go,
// routed in routing.go, queued in deliveries.go, attempted in claim.go and ended in outcome.go or
// receipts.go. All that differs between run and replay is in world.go.
package delivery

import (
	"errors"
	"fmt"
	"sync/atomic"

	"beckon/internal/core/counts"
	"beckon/internal/core/keyring"
	"beckon/internal/core/section"
	"beckon/internal/core/store"
	"beckon/internal/send/message"
	"beckon/internal/send/optout"
	"beckon/internal/send/queue"
	"beckon/internal/send/routing"
)

// Errors that callers tell apart.
var (
	ErrNotFound = errors.New("there is no such notification; records are kept for delivery.retention")
	ErrConflict = errors.New("this Idempotency-Key was used with another body")
	ErrTooLate  = errors.New("an attempt has already been made, or nothing is left to send")
	ErrTooMany  = fmt.Errorf("this user has the most notifications allowed: %d under way, or %d on record", maxActive, maxEntries)
)

// Options say how a Service works.
type Options struct {
	Catalog *message.Catalog
	Keys    *keyring.Keys
	// World is Live or Simulated.
	World World
	// ScenesOf picks the scenes' section from among a user's.
	ScenesOf func(section.Host) Scenes
	// AssumeConsent lets a backtest that has no profiles get past opt_in.
	AssumeConsent bool
	// Exports says that records are wanted as they settle.
	Exports bool
}

// Service is what all accounts share. It is safe for concurrent use.
type Service struct {
	Options
	// Queue knows the lanes in which deliveries wait for package dispatch.
	Queue *queue.Index
	// OptOuts are those of addresses. A partition gives it the cluster's before work starts.
	OptOuts optout.List
	// Sampler, if set before work starts, gives the start of the counts.Sample in
	// which a send of name@version is counted for the brake, or 0 for none.
	Sampler func(message string, now int64) int64
	// Paused, if set before work starts, says what pauses a message or its scene, or nothing.
	Paused func(scene, message string, version int) string
	// Holding, if set before work starts, says why a lane is not moving.
	Holding func(queue.Lane) string

	settings       atomic.Pointer[preparedSettings]
	deliverability routing.Deliverability
	unasked        unasked
}

// Open makes a Service over the queue and the opt-outs in db.
func Open(db store.Reader, settings Settings, options Options) (*Service, error) {
	index, err := queue.OpenIndex(db)
	if err != nil {
		return nil, err
	}
	s := &Service{
		Options: options,
		Queue:   index,
		OptOuts: optout.List{Keys: options.Keys, DB: options.World.optOutStore(db)},
	}
	s.Configure(settings)
	return s, nil
}

// operator is one worker's share of the service.
type operator struct {
	*Service
	context *section.Context
	// now is the time of the decision in hand.
	now int64
}

// Operator returns one worker's operator, whose sections are *Account.
func (s *Service) Operator(context *section.Context) section.Operator {
	return &operator{Service: s, context: context}
}

// IgnoresEvents implements section.EventIgnorer. Events reach an account only through scenes.
func (*operator) IgnoresEvents() {}

func (o *operator) count(family, subject, detail string, n int64) {
	o.context.Counts.Add(counts.Key{Family: family, Subject: subject, Detail: detail}, n)
}
