package engine

import (
	"fmt"
	"strings"
	"testing"

	"beckon/internal/core/section"
	"beckon/internal/model/config"
	"beckon/stream"
	"beckon/test/kit/testkit"
)

func TestABareRowIsARepeatOnlyIfItIsUnchangedOrReadAgain(t *testing.T) {
	// A record is its offset, its row and its status, which is also its type.
	for name, c := range map[string]struct{ records, want string }{
		"it returns to a state":     {"1xA 2xB 3xA 4xB", "1 2 3 4"},
		"it is sent again":          {"1xA 2xB 3xB 4xA", "1 2 4"},
		"two rows are sent again":   {"1xA 2yA 3xA 4yA", "1 2"},
		"the topic is read again":   {"1xA 2xB 3xA 1xA 2xB 3xA 4xA 5xB", "1 2 3 5"},
		"another row is in between": {"1xA 2yB 3xB 4yA 5xA", "1 2 3 4 5"},
	} {
		r := openVisitorsRig(t, 0)
		r.options.Dedupe = day
		d := stream.NewDecoder(stream.NewSchema(nil, config.Decoding{}), config.Map{})
		var taken []string
		before := ""
		for i, record := range strings.Fields(c.records) {
			d.SetOffset(int64(record[0]))
			event, err := d.Decode(fmt.Appendf(nil, `{"id":"%c","type":"%c","user":"ann","$row":true}`, record[1], record[2]))
			testkit.Must(t, err)
			event.Time = day + int64(i)
			r.take([]section.Input{{Event: event, Placement: stream.Placement{Release: event.Time}}}, 1)
			r.with("ann", func(u User) {
				if text := u.Read(0).(*diary).text; text != before {
					taken = append(taken, record[:1])
					before = strings.Clone(text)
				}
			})
		}
		if got := strings.Join(taken, " "); got != c.want {
			t.Errorf("%s: %s were taken, and not %s", name, got, c.want)
		}
	}
}
