package simulation

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"beckon/internal/model/apitypes"
	"beckon/internal/server/node"
)

// checkCall judges an attempt as it begins.
func (w *world) checkCall(c *call) {
	if w.paused[target{"category", c.Category}] {
		w.fail("%s was attempted while %s was paused", c.Attempt, c.Category)
	}
	if c.Message != "code" && w.isQuiet(c.User, c.at) {
		w.fail("%s was attempted at %v, in the quiet hours of %s", c.Attempt, c.at, c.User)
	}
	for _, earlier := range w.calls {
		switch {
		case earlier.Notification != c.Notification:
		case earlier.Delivery != c.Delivery:
			w.fail("notification %s has two keys, %s and %s", c.Notification, earlier.Delivery, c.Delivery)
		case earlier.Attempt == c.Attempt:
			w.fail("attempt %s was made twice", c.Attempt)
		case !earlier.taken:
			if earlier.by != c.by {
				w.count("failover")
			}
		case earlier.by != c.by:
			w.fail("%s went to %s, though %s had sent it", c.Attempt, c.by, earlier.by)
		case c.by == "chat":
			w.fail("%s repeats a message through a provider that knows no keys", c.Attempt)
		case !maps.Equal(earlier.Content, c.Content):
			w.fail("key %s carried two texts, %v and %v", c.Delivery, earlier.Content, c.Content)
		default:
			w.count("repeat under one key")
		}
	}
}

// isQuiet says whether a time is quiet for a user in every edition that may be in force.
func (w *world) isQuiet(user string, at time.Time) bool {
	hour := at.Add(zones[must(strconv.Atoi(user[1:]))].hours * time.Hour).Hour()
	for edition, t := range terms {
		if w.inForce&(1<<edition) != 0 && hour >= t.quietTo && hour < t.quietFrom {
			return false
		}
	}
	return true
}

func (w *world) checkProfiles() {
	for _, user := range slices.Sorted(maps.Keys(w.profiles)) {
		var stored struct{ Revision int }
		w.await("get "+user, func(ctx context.Context, n *node.Node) error {
			text, err := n.Profile(ctx, user)
			if err != nil {
				return err
			}
			return json.Unmarshal([]byte(text), &stored)
		}, func() {
			if want := w.profiles[user].acknowledged; stored.Revision < want {
				w.fail("the profile of %s is at revision %d, and %d was acknowledged", user, stored.Revision, want)
			}
		})
	}
}

// checkNotifications compares the node's final records with what was asked of
// it, and with what the providers saw.
func (w *world) checkNotifications(records []apitypes.Notification, reaches []reach) {
	byID, byReach := map[string]apitypes.Notification{}, map[string]int{}
	for _, n := range records {
		w.log("record %s: %s for %s, %s", n.ID, n.Message, n.User, n.State)
		w.count("state " + n.State)
		if byID[n.ID] = n; n.Members == nil {
			byReach[n.ReachID]++
		}
		if slices.ContainsFunc(n.Decisions, func(d apitypes.Decision) bool { return d.Stage == "quiet_hours" && d.Verdict == "defer" }) {
			w.count("deferred by quiet hours")
		}
		if !w.explains(n, records) {
			w.fail("nothing explains why %s (%s for %s) is %s: %s", n.ID, n.Message, n.User, n.State, n.Reason)
		}
	}
	for _, r := range reaches {
		if messageOf[r.Scene] != "" && byReach[r.ID] != 1 {
			w.fail("the reach event of %s for event %d has %d notifications", r.Scene, r.Data.N, byReach[r.ID])
		}
	}
	for _, asked := range w.notices {
		if _, found := byID[asked.id]; asked.id != "" && !found {
			w.fail("acknowledged notification %s is lost", asked.id)
		}
	}
	for _, c := range w.calls {
		if !slices.ContainsFunc(attempts(byID[c.Notification]), func(a apitypes.Attempt) bool { return a.ID == c.Attempt && a.Provider == c.by }) {
			w.fail("attempt %s was made, and is not on record", c.Attempt)
		}
	}
	w.checkCaps()
	w.checkDigests(records, byID)
}

func attempts(n apitypes.Notification) (all []apitypes.Attempt) {
	for _, d := range n.Deliveries {
		all = append(all, d.Attempts...)
	}
	return all
}

func number(n apitypes.Notification) int {
	var data struct{ N int }
	must(0, json.Unmarshal(n.Data, &data))
	return data.N
}

// explains says whether what happened outside the node allows a record's final state.
func (w *world) explains(n apitypes.Notification, records []apitypes.Notification) bool {
	called, taken := false, false
	for _, c := range w.calls {
		if c.Notification == n.ID {
			called, taken = true, taken || c.taken
		}
	}
	switch n.State {
	case apitypes.Accepted:
		return taken
	case apitypes.Unknown:
		return slices.ContainsFunc(attempts(n), func(a apitypes.Attempt) bool { return a.Outcome == "ambiguous" })
	case apitypes.Failed:
		return called && !taken
	case apitypes.Digested:
		return !called && n.Message == "comments"
	case apitypes.Cancelled:
		if isEmptiedDigest(n) {
			return !taken && w.everPaused[target{"scene", "commented"}]
		}
		return !taken && n.Message == "reminder" && slices.ContainsFunc(w.events, func(e *event) bool { return e.order == number(n) })
	case apitypes.Blocked:
		passed := 0
		for _, other := range records {
			if other.User == n.User && other.Category == "marketing" && len(other.Deliveries) > 0 {
				passed++
			}
		}
		return !called && n.Category == "marketing" && passed >= capLimit
	}
	return false
}

// isEmptiedDigest picks a digest whose items a pause has all taken out again.
func isEmptiedDigest(n apitypes.Notification) bool {
	return n.Message == "comments" && n.ReachID == "" && len(n.Members) == 0
}

// checkCaps counts each marketing message from when its user first got it. A node
// that has started behind the true time may go by either time.
func (w *world) checkCaps() {
	var got []*call
	for _, c := range w.calls {
		if c.taken && c.Category == "marketing" && !slices.ContainsFunc(got, func(other *call) bool { return other.Notification == c.Notification }) {
			got = append(got, c)
		}
	}
	for _, first := range got {
		count := 0
		for _, c := range got {
			if c.User == first.User && !c.at.Before(first.at) && c.at.Sub(first.at) < capPer {
				count++
			}
		}
		if count > capLimit {
			w.fail("%s got %d marketing messages within %v of %v", first.User, count, capPer, first.at)
		}
	}
}

// checkDigests finds each item in one digest, and in the text that was sent for it.
func (w *world) checkDigests(records []apitypes.Notification, byID map[string]apitypes.Notification) {
	homes := map[string]int{}
	for _, digest := range records {
		var numbers []string
		for _, id := range digest.Members {
			if homes[id]++; byID[id].Digest != digest.ID {
				w.fail("digest %s lists %s, which is not its item", digest.ID, id)
				return
			}
			numbers = append(numbers, strconv.Itoa(number(byID[id])))
		}
		if len(numbers) > 1 {
			w.count("digest of several")
		}
		for _, c := range w.calls {
			if c.Notification != digest.ID || numbers == nil {
				continue
			}
			words := strings.Fields(c.Content["body"])
			shown := slices.Compact(slices.Sorted(slices.Values(words[1:])))
			if words[0] != strconv.Itoa(len(numbers)) || len(shown) != min(len(numbers), digestShows) ||
				slices.ContainsFunc(shown, func(n string) bool { return !slices.Contains(numbers, n) }) {
				// Until a provider may have sent it, a digest can still take items.
				if c.taken {
					w.fail("digest %s has the items %v, and said %q", digest.ID, numbers, c.Content["body"])
				}
			}
		}
	}
	for _, item := range records {
		if item.Message == "comments" && item.Members == nil && !isEmptiedDigest(item) && (homes[item.ID] != 1 || item.State != apitypes.Digested) {
			w.fail("item %s is %s, and in %d digests", item.ID, item.State, homes[item.ID])
		}
	}
}
