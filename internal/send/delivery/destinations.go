package delivery

import (
	"maps"
	"slices"
	"strings"
	"time"

	"beckon/internal/model/apitypes"
	"beckon/internal/send/provider"
)

// destinations says how sending to each address in the profile has gone. It is read from
// the notifications on record, so sending pays nothing for it.
func (a *Account) destinations() (all []apitypes.Destination) {
	user := a.recipient()
	if len(user.profile.Destinations) == 0 {
		return nil
	}
	results := a.resultsByDestination()
	for _, channel := range slices.Sorted(maps.Keys(user.profile.Destinations)) {
		for i, address := range user.profile.Destinations[channel] {
			shown := apitypes.Destination{Channel: channel, Number: i + 1, Fingerprint: user.fingerprint(address)}
			switch {
			case user.optOuts(address).Own().Retired(a.time()):
				shown.Unusable = "retired"
			case user.lacksTaker(channel, address):
				shown.Unusable = missingProvider(address)
			}
			var own []sendResult
			for _, fingerprint := range user.optOuts(address).Fingerprints {
				own = append(own, results[fingerprint]...)
			}
			sumUpResults(&shown, own)
			all = append(all, shown)
		}
	}
	return all
}

// sendResult is a success, unless it has a failure's words.
type sendResult struct {
	time    time.Time
	failure string
}

func (a *Account) resultsByDestination() map[string][]sendResult {
	results := map[string][]sendResult{}
	for _, e := range a.entries {
		n := a.loadOwn(e.id)
		if n == nil {
			continue
		}
		for i := range n.Deliveries {
			if d := &n.Deliveries[i]; d.Destination != "" && len(d.Attempts) > 0 {
				results[d.Destination] = append(results[d.Destination], resultsOf(d)...)
			}
		}
	}
	return results
}

// resultsOf leaves out the attempts that met an outage, which says nothing of the destination.
func resultsOf(d *apitypes.Delivery) (results []sendResult) {
	last := d.Attempts[len(d.Attempts)-1]
	ended := last.Ended
	if ended.IsZero() {
		ended = last.Started
	}
	for _, r := range d.Receipts {
		switch r.Status {
		case string(provider.SoftBounced):
			results = append(results, sendResult{r.Time, "it bounced softly"})
		case d.State: // the receipt that ended it
			ended = r.Time
		case string(provider.Opened), string(provider.Clicked):
			if d.State == apitypes.Delivered {
				ended = r.Time
			}
		}
	}
	switch d.State {
	case apitypes.Accepted, apitypes.Delivered:
		results = append(results, sendResult{time: ended})
	case apitypes.Bounced, apitypes.Failed:
		failure := d.Reason
		if !strings.Contains(failure, d.Code) {
			failure += " (" + d.Code + ")"
		}
		results = append(results, sendResult{ended, failure})
	}
	return results
}

func sumUpResults(shown *apitypes.Destination, results []sendResult) {
	slices.SortStableFunc(results, func(x, y sendResult) int { return x.time.Compare(y.time) })
	for _, result := range results {
		if result.failure == "" {
			shown.LastSuccess = result.time
			shown.Failures = 0
			continue
		}
		shown.LastFailure = result.time
		shown.Reason = result.failure
		shown.Failures++
	}
}
