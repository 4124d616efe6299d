package engine

import (
	"strings"
	"testing"

	"beckon/internal/base/tenant"
	"beckon/internal/core/section"
	"beckon/stream"
)

const pairedGuest = "5f0c1d7e-93b4-4a61-b2de-7c18a0e4f9d3"

// pairedInputs reads steps such as "1:P", a cart with only the public id, and "2:X>ann", one with the
// plain id and a user. "3:>X" has only a user, "4!X" is Beckon's own event, and "later" lets all marks lapse.
func pairedInputs(script string, id func(string) string) (inputs []section.Input) {
	now := int64(day)
	for step := range strings.FieldsSeq(script) {
		if step == "later" {
			now += markLife
			continue
		}
		now++
		visitor, user, hasUser := strings.Cut(step[2:], ">")
		if !hasUser {
			user = visitor
		}
		event := stream.Event{ID: step[:1], Type: "cart", User: id(user), Anonymous: id(visitor), Time: now}
		if step[1] == '!' {
			event.Type = section.OwnPrefix + "delivered"
		}
		inputs = append(inputs, section.Input{Event: event, Placement: stream.Placement{Release: now, Order: uint64(len(inputs) + 1)}})
	}
	return inputs
}

func TestAPublicIDJoinsOnlyAConfirmedVisitor(t *testing.T) {
	type diaries = map[string]string
	for name, c := range map[string]struct {
		// stored is the diary of the plain id's record, which has no marks, as in format 1.
		stored, script string
		want           diaries
	}{
		"the server came first":            {"", "1:X 2:P 3:X", diaries{"X": "1 2 3 due "}},
		"the page came first":              {"", "1:P 2:X 3:P", diaries{"X": "[1 ]2 3 due "}},
		"the page signs in":                {"", "1:X 2:P>ann 3:P 4:X", diaries{"ann": "[1 ]2 3 4 due "}},
		"the server signs in":              {"", "1:P 2:X>ann 3:P", diaries{"ann": "[[1 ]]2 3 due "}},
		"the page had signed in":           {"", "1:P 2:P>ann 3:X 4:P", diaries{"ann": "[1 ]2 3 4 due "}},
		"a stored guest orders":            {"0 ", "1:P 2:X 3:P", diaries{"X": "0 [1 ]2 3 due "}},
		"a stored guest had signed in":     {"0 ", "1:P>ann 2:X", diaries{"ann": "1 [0 ]2 due "}},
		"a second user":                    {"", "1:P>ann 2:X>bob 3:P", diaries{"ann": "1 due ", "bob": "2 due ", "X": "3 due "}},
		"the public id was shared":         {"", "1:P>ann 2:P>bob 3:P 4:X>ann", diaries{"ann": "1 4 due ", "bob": "2 due ", "X": "[3 ]"}},
		"the public id came as a user":     {"", "1:>P 2:X 3:P", diaries{"P": "1 2 3 due "}},
		"a known user":                     {"", "1:>X 2:P 3:X 4:P", diaries{"X": "1 3 due ", "P": "2 4 due "}},
		"a user not seen yet":              {"", "1:P 2:P>bob 3:>X 4:P", diaries{"X": "3 due ", "bob": "[1 ]2 4 due "}},
		"a stored user":                    {"0 ", "1:P>bob 2:P", diaries{"X": "0 ", "bob": "1 2 due "}},
		"a user whose mark has lapsed":     {"", "1:>X later 2:P", diaries{"X": "1 due ", "P": "2 due "}},
		"a guest who became a user":        {"", "1:P 2:X 3:>X 4:P later 5:P", diaries{"X": "[1 ]2 3 due ", "P": "4 due 5 due "}},
		"a signed user with that id":       {"", "1:P>X 2:P>X 3:P", diaries{"X": "1 2 due ", "P": "3 due "}},
		"a receipt confirms nobody":        {"", "1!X 2:P", diaries{"X": "1 ", "P": "2 due "}},
		"a linked guest who became a user": {"", "1:X>ann 2:>X 3:P", diaries{"ann": "1 due ", "X": "2 due ", "P": "3 due "}},
	} {
		for seed := range uint64(6) {
			id := func(short string) string {
				if short == "" {
					return ""
				}
				own := strings.NewReplacer("X", pairedGuest, "P", stream.PublicPrefix+pairedGuest).Replace(short)
				return tenant.Qualify([]string{"", "acme"}[seed%2], own)
			}
			r := openVisitorsRig(t, seed)
			r.SeeVisitors(day)
			r.with(id("X"), func(u User) { u.Change(0).(*diary).text = c.stored })
			r.take(pairedInputs(c.script, id), []int{1, 2, 10}[seed%3])
			r.step(nil, section.Never)
			for _, short := range []string{"X", "P", "ann", "bob"} {
				r.with(id(short), func(u User) {
					if got := u.Read(0).(*diary).text; got != c.want[short] {
						t.Errorf("%s, seed %d: %s has %q, and not %q", name, seed, short, got, c.want[short])
					}
				})
			}
		}
	}
}
