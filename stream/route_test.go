package stream

import (
	"strings"
	"testing"
)

func TestTheQuickLookPassesOnlyAnEventWithAUserAlone(t *testing.T) {
	for _, c := range []struct {
		event Event
		want  bool
	}{
		{Event{Type: "view", User: "ann"}, true},
		{Event{Type: "view", User: strings.Repeat("a", 256)}, true},
		{Event{Type: "view", User: "ann", Anonymous: "a1"}, false},
		{Event{Type: "price", ID: "p1"}, false},
		{Event{Type: strings.Repeat("t", 200), ID: "p1"}, false},
	} {
		if got := HasOnlyUser(c.event.Append(nil)); got != c.want {
			t.Errorf("%+v gave %t", c.event, got)
		}
	}
}
