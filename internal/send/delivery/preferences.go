package delivery

import (
	"slices"

	"beckon/internal/model/apitypes"
	"beckon/internal/model/profile"
	"beckon/internal/send/optout"
)

// Preferences are what the holder of an unsubscribe link may see and change. They do not say
// who the user is, since mail gets forwarded.
type Preferences struct {
	Locale string
	// Boxes are in order of category, the link's first. There are none if the link is Outdated.
	Boxes []Box
	// Outdated says that the link was sent to an address which the user no longer has. Whoever
	// has that address now may unsubscribe, and no more.
	Outdated bool
}

// Box is one category on one channel.
type Box struct {
	profile.Topic
	On bool
	// Lock, if set, says why it cannot be switched on.
	Lock Lock
}

// Lock is a refusal that a subscription through a link does not undo.
type Lock string

// The locks.
const (
	LockedByProfile Lock = "profile"
	LockedByStop    Lock = "stop"
)

// Switches name the boxes to switch on and off. The others stay as they are, so
// that a page which has lain open does not undo what has happened since.
type Switches struct{ On, Off []profile.Topic }

// Since returns the switches that lead from earlier preferences to these.
func (p Preferences) Since(earlier Preferences) (s Switches) {
	for _, box := range p.Boxes {
		switched := slices.ContainsFunc(earlier.Boxes, func(was Box) bool { return was.Topic == box.Topic && was.On != box.On })
		switch {
		case switched && box.On:
			s.On = append(s.On, box.Topic)
		case switched:
			s.Off = append(s.Off, box.Topic)
		}
	}
	return s
}

// Preferences gives a box to each category that the project sends on a channel which reaches the
// user. A link offers marketing, social and its own category.
func (a *Account) Preferences(link Link) Preferences {
	n, _ := a.open(link.Notification) // a link outlasts its record
	user := a.recipient()
	p := Preferences{Locale: user.profile.Locale, Outdated: !slices.ContainsFunc(link.sentTo(n), user.stillReceives)}
	if p.Outdated {
		return p
	}
	others := slices.DeleteFunc(slices.Clone(cappedByDefault), func(category string) bool { return category == link.Category })
	for _, category := range append([]string{link.Category}, others...) {
		for _, channel := range a.op.Catalog.Channels(category) {
			if user.unreachable(channel) == "" {
				p.Boxes = append(p.Boxes, user.box(profile.Topic{Category: category, Channel: channel}))
			}
		}
	}
	return p
}

// stillReceives reports whether a delivery went to no address, or to one that is still in the profile.
func (r *recipient) stillReceives(d apitypes.Delivery) bool {
	return d.Destination == "" || r.addressFor(&d) != ""
}

func (r *recipient) box(topic profile.Topic) Box {
	box := Box{Topic: topic, On: r.refuses(topic.Category, topic.Channel) == ""}
	_, refusedInProfile := r.profileRefusal(topic.Category, topic.Channel)
	switch {
	case box.On:
	case refusedInProfile:
		box.Lock = LockedByProfile
	case r.repliedStop(topic.Channel):
		box.Lock = LockedByStop
	}
	return box
}

func (r *recipient) repliedStop(channel string) bool {
	return slices.ContainsFunc(r.addresses(channel), func(address string) bool { return r.optOuts(address).Stopped() })
}

// SetPreferences passes over any switch that names no box of the link's, or a locked one.
func (a *Account) SetPreferences(link Link, s Switches) (events []OwnEvent) {
	boxes := a.Preferences(link).Boxes
	for _, category := range profile.Categories {
		row := slices.DeleteFunc(slices.Clone(boxes), func(box Box) bool { return box.Category != category })
		for _, choice := range s.choices(row) {
			if category == link.Category && !choice.Subscribed {
				events = append(events, a.unsubscribe(link, choice, optout.ByPage)...)
			} else {
				events = append(events, a.chooseEverywhere(choice, optout.ByPage)...)
			}
		}
	}
	return events
}

// choices turns the switches of one category's boxes into choices. Switching off its last box
// stops the category on every channel, or it would move to one that the user gains later.
// Switching a box on says yes to that box alone.
func (s Switches) choices(row []Box) (choices []apitypes.Subscription) {
	anyOn := false
	for _, box := range row {
		on := box.On
		if slices.Contains(s.Off, box.Topic) {
			on = false
		} else if slices.Contains(s.On, box.Topic) && box.Lock == "" {
			on = true
		}
		if on != box.On {
			choices = append(choices, apitypes.Subscription{Category: box.Category, Channel: box.Channel, Subscribed: on})
		}
		anyOn = anyOn || on
	}
	if len(choices) > 0 && !anyOn {
		return []apitypes.Subscription{{Category: row[0].Category}}
	}
	return choices
}
