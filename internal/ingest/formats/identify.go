package formats

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
	"unicode/utf8"

	"beckon/internal/base/timetext"
	"beckon/internal/base/value"
	"beckon/stream"
)

// Identify is what an identify call has besides its user and traits.
type Identify struct {
	// Context has the timezone and the locale of the call's context.
	Context map[string]any
	ID      string
	// Time is in Unix milliseconds, or 0 if the call has none that can be read.
	Time int64
	// Anonymous says that the call had no userId, so that its user is a visitor.
	Anonymous bool
	// Unreadable says why each trait that was left out could not be read.
	Unreadable []string
}

func segmentIdentify(message, context object) (Item, error) {
	user := textOf(message.firstID("userId", "anonymousId"))
	if len(user) > maxNameBytes || !utf8.ValidString(user) {
		return Item{}, fmt.Errorf("the user must be UTF-8 text of at most %d bytes", maxNameBytes)
	}
	call := &Identify{Context: map[string]any{}, ID: message.text("messageId"), Time: callTime(message)}
	for _, name := range []string{"timezone", "locale"} {
		if text := context.text(name); text != "" {
			call.Context[name] = text
		}
	}
	traits := map[string]any{}
	// Some of Segment's libraries put the traits in the context.
	for _, holder := range []object{context, message} {
		given, err := holder.child("traits")
		if err != nil {
			return Item{}, err
		}
		for _, name := range slices.Sorted(maps.Keys(given)) {
			trait, err := value.FromJSON(given[name])
			if err != nil {
				call.Unreadable = append(call.Unreadable, fmt.Sprintf("trait %.40q: %v", name, err))
				continue
			}
			traits[name] = trait
		}
	}
	item := Item{User: user, Traits: traits, Identify: call}
	userID := textOf(message.firstID("userId"))
	call.Anonymous = userID == "" || userID == textOf(message.firstID("anonymousId"))
	if !call.Anonymous || stream.HasPair(user) {
		item.Link = linkOf(message, "anonymousId")
	}
	return item, nil
}

func segmentAlias(message object) (Item, error) {
	if textOf(message.firstID("userId")) == "" || textOf(message.firstID("previousId", "anonymousId")) == "" {
		return Item{}, errors.New(`an alias call needs "userId" and "previousId", as text or numbers, and not placeholders such as "null"`)
	}
	return Item{Link: linkOf(message, "previousId", "anonymousId")}, nil
}

// linkOf makes the event that links a call's user to the visitor under the first of some
// keys. If there is no visitor, it only makes the user known. If there is no user, it only
// confirms the visitor.
func linkOf(message object, visitorKeys ...string) []byte {
	link := object{"type": quote(stream.LinkType), "user": message.firstID("userId"), "anonymousId": message.firstID(visitorKeys...)}
	if at := callTime(message); at > 0 {
		link["time"] = quote(time.UnixMilli(at).UTC().Format(time.RFC3339Nano))
	}
	return link.encode()
}

func callTime(message object) int64 {
	text := textOf(message.first("timestamp", "originalTimestamp"))
	reader := timetext.Reader{Zone: time.UTC}
	at, err := reader.Parse([]byte(text))
	if err != nil {
		return 0
	}
	return max(at, 0)
}
