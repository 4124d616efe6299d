package node

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"beckon/internal/core/engine"
	"beckon/internal/core/section"
	"beckon/internal/ingest/deadletter"
	"beckon/internal/ingest/formats"
	"beckon/internal/ingest/source"
	"beckon/internal/server/live"
)

// IngestResult says what became of the items of one request.
type IngestResult struct {
	Accepted int         `json:"accepted"`
	Rejected []Rejection `json:"rejected"`
	// Unlisted counts the rejections past the first maxListed.
	Unlisted int `json:"unlisted,omitempty"`
	// DroppedTraits lists the first maxListed identify calls that were accepted without some traits.
	DroppedTraits []Rejection `json:"droppedTraits,omitempty"`
}

const maxListed = 1000

func (r *IngestResult) reject(index int, err error) {
	r.Accepted--
	if len(r.Rejected) == maxListed {
		r.Unlisted++
		return
	}
	r.Rejected = append(r.Rejected, Rejection{index, err.Error()})
}

// Rejection is one bad item, which is kept as a dead letter unless it came with a public key.
type Rejection struct {
	Index  int    `json:"index"`
	Reason string `json:"reason"`
}

// untranslated marks the dead letter of a request's item that never became an
// event, so that a retry does not mistake its text for one.
var untranslated = map[string]string{"untranslated": "true"}

// Request holds the decoded items of one request.
type Request struct {
	IngestResult
	Submission live.Submission
	// Identified lists the identify calls among the items. The caller applies them.
	Identified []int
	source     string
}

// ReadRequest decodes a request's items. Admit, if set, may refuse an event.
func ReadRequest(from *source.Source, items []formats.Item, admit func(*section.Input) error) *Request {
	d := from.Decoder()
	defer d.Release()
	r := &Request{IngestResult: IngestResult{Accepted: len(items), Rejected: []Rejection{}}, source: from.Name}
	r.Submission.Inputs = make([]section.Input, 0, len(items))
	for i, item := range items {
		d.SetTenant(item.Tenant)
		if item.Err == nil && (item.Traits != nil || item.Link != nil) {
			if err := r.identify(i, &items[i], d); err != nil {
				r.refuse(i, item, err, untranslated)
			}
			continue
		}
		if item.Err != nil {
			r.refuse(i, item, item.Err, untranslated)
			continue
		}
		in, err := d.Input(item.Event)
		if err == nil && admit != nil {
			err = admit(&in)
		}
		if err != nil {
			r.refuse(i, item, err, nil)
			continue
		}
		r.Submission.Bytes += len(item.Event)
		r.Submission.Inputs = append(r.Submission.Inputs, in)
	}
	return r
}

// identify takes an identify or alias call.
func (r *Request) identify(index int, item *formats.Item, d *source.Decoder) error {
	if item.Traits != nil {
		if err := CheckUser(item.QualifiedUser()); err != nil {
			return err
		}
	}
	if item.Link != nil {
		link, err := d.Decode(item.Link)
		if err != nil {
			return err
		}
		r.Submission.Bytes += len(item.Link)
		r.Submission.Inputs = append(r.Submission.Inputs, section.Input{Event: link})
	}
	if item.Traits != nil {
		r.Identified = append(r.Identified, index)
	}
	return nil
}

// refuse rejects an item, and keeps it as a dead letter with these headers.
func (r *Request) refuse(index int, item formats.Item, cause error, headers map[string]string) {
	r.reject(index, cause)
	if item.Public {
		return
	}
	r.Submission.Bytes += len(item.Event)
	r.Submission.Dead = append(r.Submission.Dead, deadletter.Letter{
		Source:   r.source,
		Tenant:   item.Tenant,
		Position: fmt.Sprintf("item %d of a request", index),
		Reason:   cause.Error(),
		Text:     string(item.Event),
		Headers:  headers,
	})
}

// DropTraits notes the traits of an item that were left out of its profile, and
// returns the dead letter that counts them, if there are any. The letter leaves
// out the traits' values, which may be addresses.
func (r *Request) DropTraits(index int, item formats.Item, causes []string) []deadletter.Letter {
	const mostNamed = 8
	if item.Identify != nil {
		causes = slices.Concat(item.Identify.Unreadable, causes)
	}
	if len(causes) == 0 {
		return nil
	}
	named := strings.Join(causes[:min(len(causes), mostNamed)], "; ")
	reason := fmt.Sprintf("the call was taken without %d of its traits: %s", len(causes), named)
	if len(r.DroppedTraits) < maxListed {
		r.DroppedTraits = append(r.DroppedTraits, Rejection{index, reason})
	}
	if item.Public {
		return nil
	}
	return []deadletter.Letter{{Source: r.source, Tenant: item.Tenant, Position: "identify of " + item.User, Reason: reason, Headers: untranslated}}
}

// Ingest takes the items of one request to the named source, and returns once
// they are durable.
func (n *Node) Ingest(ctx context.Context, from string, items []formats.Item) (IngestResult, error) {
	if err := n.Room(); err != nil {
		return IngestResult{}, err
	}
	r := ReadRequest(n.sources[from], items, nil)
	if r.Identified != nil {
		// The task changes the result, so that is read only once the loop has answered.
		var refused []deadletter.Letter
		r.Submission.Also = func(e *engine.Engine) error {
			for _, i := range r.Identified {
				var dropped []string
				err := Follow(items[i].QualifiedUser(), func(user string) (err error) {
					dropped, err = n.mergeProfile(e, user, UpdateOf(items[i]))
					return err
				})
				if err != nil {
					return err
				}
				refused = append(refused, r.DropTraits(i, items[i], dropped)...)
			}
			return nil
		}
		r.Submission.Caused = func(d *live.Submission) { d.Dead = append(d.Dead, refused...) }
	}
	if err := n.loop.Submit(ctx, r.Submission); err != nil {
		return IngestResult{}, err
	}
	return r.IngestResult, nil
}
