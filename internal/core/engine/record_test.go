package engine

import (
	"bytes"
	"strconv"
	"testing"

	"beckon/internal/core/section"
	"beckon/internal/core/store"
	"beckon/stream"
)

// lastType is a section that remembers the type of the user's last event.
type lastType struct{ text string }

func (lastType) Open(record string) (section.Section, error) { return &lastType{record}, nil }

func (s *lastType) Apply(in *section.Input) bool { s.text = in.Type; return true }
func (*lastType) Tick()                          {}
func (*lastType) NextTick() int64                { return section.Never }
func (*lastType) Wake(int64) bool                { return true }
func (*lastType) Next() (due, expiry int64)      { return section.Never, stream.NoTime }
func (s *lastType) Empty() bool                  { return s.text == "" }
func (s *lastType) Encode(dst []byte) []byte     { return append(dst, s.text...) }
func (s *lastType) Size() int                    { return len(s.text) }
func (s *lastType) Erase()                       { s.text = "" }

// Any bytes are refused, or give a user who is stored and read back unchanged.
func FuzzUserRecord(f *testing.F) {
	open := func(record string) (*user, error) {
		u := &user{parts: make([]part, 2)}
		if _, err := u.decode(record); err != nil {
			return nil, err
		}
		return u, u.parts[1].decode(lastType{})
	}
	u, err := open("")
	if err != nil {
		f.Fatal(err)
	}
	in := section.Input{Event: stream.Event{ID: "e1", Type: "view", User: "ann", Time: 7}, Placement: stream.Placement{Release: 9, Delay: 3}}
	u.ids.add(1<<63, in.Release)
	u.parts[1].section.Apply(&in)
	u.parts[1].deadlines = deadlines{due: 20, expiry: 30, tick: 40}
	u.armed = resumeAtOnce
	u.stage = 1
	u.parking = &parking{inputs: []section.Input{in}}
	whole := u.encode(nil)
	again, err := open(string(whole))
	if err != nil || again.parking.inputs[0] != in || again.parts[1].deadlines != u.parts[1].deadlines || !bytes.Equal(again.encode(nil), whole) {
		f.Fatalf("the user came back as %+v, %v", again, err)
	}
	for size := range len(whole) + 1 {
		f.Add(whole[:size])
	}
	f.Fuzz(func(t *testing.T, record []byte) {
		u, err := open(string(record))
		if err != nil {
			return
		}
		first := u.encode(nil)
		if u, err = open(string(first)); err != nil || !bytes.Equal(u.encode(nil), first) {
			t.Errorf("%q does not read back: %v", first, err)
		}
	})
}

func TestRememberedIDsAreBounded(t *testing.T) {
	var ids recentIDs
	add := func(n int) (repeat, crowded bool) {
		return ids.add(uint64(n), 0)
	}
	for n := range maxIDs + 1 {
		if repeat, crowded := add(n); repeat || crowded != (n == maxIDs) {
			t.Fatalf("id %d: repeat is %v, and crowded %v", n, repeat, crowded)
		}
	}
	if repeat, _ := add(1); !repeat || len(ids.list) != maxIDs {
		t.Errorf("%d ids are kept; is the second among them? %v", len(ids.list), repeat)
	}
}

type discardOutbox struct{}

func (discardOutbox) Append(*store.Batch, []stream.Message) func() { return func() {} }

// One operation is an event for each of 1000 users, and a commit to a real disk.
func BenchmarkStepAndCommit(b *testing.B) {
	must := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	db, err := store.Open(b.TempDir(), store.Options{})
	must(err)
	e, err := Open(Options{
		Store: db, Outbox: discardOutbox{}, Memory: 64 << 20,
		Operators: []func(*section.Context) section.Operator{func(*section.Context) section.Operator { return lastType{} }},
	})
	must(err)
	var intake Intake
	for n := range 1000 {
		intake.Add(&section.Input{Event: stream.Event{Type: "view", User: "user-" + strconv.Itoa(n)}})
	}
	b.ReportAllocs()
	for b.Loop() {
		_, err := e.Step(&intake, 0)
		must(err)
		must(e.Sync())
	}
	must(db.Close())
}
