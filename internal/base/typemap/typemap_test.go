package typemap

import (
	"maps"
	"math/rand/v2"
	"testing"
)

func TestAgreesWithGosMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	// Names this short often share a slot, and include the empty one.
	anyName := func() string {
		name := make([]byte, random.IntN(5))
		for i := range name {
			name[i] = "abq"[random.IntN(3)]
		}
		return string(name)
	}
	for range 200 {
		var m Map[int]
		want := map[string]int{}
		for value := 1; value < 40; value++ {
			name := anyName()
			m.Set(name, value)
			want[name] = value
			for _, name := range []string{name, anyName(), anyName()} {
				if m.Get(name) != want[name] || m.GetBytes([]byte(name)) != want[name] {
					t.Fatalf("%q gave %d and %d; want %d", name, m.Get(name), m.GetBytes([]byte(name)), want[name])
				}
			}
		}
		if got := maps.Collect(m.All()); m.Len() != len(want) || !maps.Equal(got, want) {
			t.Fatalf("it has %d names, and lists %v; want %v", m.Len(), got, want)
		}
	}
}
