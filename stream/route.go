package stream

// LinkType is the type of an event that only links its two ids, as Segment's identify
// and alias do. No scene sees it.
const LinkType = "beckon.link"

// Route says how an input has come to the engine. The values are stored.
type Route uint8

// Every route but AsSent is for what the engine itself makes, from Anonymous to User.
const (
	// AsSent is for an event as its producer sent it.
	AsSent Route = iota
	// FromVisitor is for an event that came with no user, and has been handed on to one.
	FromVisitor
	// VisitorState is no event. Its Fields are the packed state of a visitor just linked.
	VisitorState
	// RefusedShared is no event. It says that no link was made, as the visitor's id is shared.
	RefusedShared
	// RefusedKnown is no event. It says that no link was made, as the visitor's id is known.
	RefusedKnown
	// KnownMark is no event. It tells the visitor stage that Anonymous has come as a user.
	KnownMark
)

// IsEvent reports whether an input with this route is an event.
func (r Route) IsEvent() bool { return r <= FromVisitor }

// routeMark begins the parts of a packed event that has an anonymous id. It is zero as a
// varint of two bytes, which the length of a type never is. So any other event is packed
// as in format 1, and pays nothing.
const routeMark = "\x80\x00"

// Head is what says where a packed event goes. It points into the event's memory.
type Head struct {
	Route           Route
	User, Anonymous []byte
}

// HeadOf reads the head of a packed event that is known to be whole.
func HeadOf(packed []byte) Head { return headOfParts(packed[timeBytes:]) }

// HasOnlyUser is a quick look at such an event. If it reports true, the event has a user and no anonymous id.
func HasOnlyUser(packed []byte) bool {
	typeLength := packed[timeBytes] // or the start of a routeMark
	return typeLength < 0x80 && packed[timeBytes+1+int(typeLength)] != 0
}

// timeBytes is the length of the time, with which a packed event begins.
const timeBytes = 8

func hasRouteMark[T string | []byte](parts T) bool {
	return len(parts) > len(routeMark) && parts[0] == routeMark[0] && parts[1] == routeMark[1]
}

func headOfParts(parts []byte) (head Head) {
	if hasRouteMark(parts) {
		head.Route = Route(parts[len(routeMark)])
		head.Anonymous, parts = cutText(parts[len(routeMark)+1:])
	}
	_, parts = cutText(parts)
	head.User, _ = cutText(parts)
	return head
}
