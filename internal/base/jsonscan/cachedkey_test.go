package jsonscan

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestCachedKeysChangeNothing(t *testing.T) {
	// Keys that begin alike, and whose text ends on either side of 8 and of 16 bytes.
	keys := []string{`"a"`, `"a" `, `"\u0061"`, `"a.b"`, `"a\":"`, `""`, `"é"`, `"user"`, `"users"`, `"user_id"`, `"user_ip"`,
		`"twelve_bytes"`, `"thirteen_long"`, `"thirteen_lung"`, `"thirteen_longs"`}
	for i := range 25 { // more places than there are cached keys
		keys = append(keys, fmt.Sprintf(`"k%d"`, i))
	}
	values := []string{`1`, `"text"`, ` null`, `{"b":{"c":2},"user":3}`, `[{"a":4}]`}
	paths := slices.Concat(wanted, []string{"user_id", "thirteen_long", "thirteen_longs", "k3", "k24"})
	scan := func(p *Paths, text []byte) ([][]byte, string) {
		found := make([][]byte, p.Len())
		return found, fmt.Sprint(p.Scan(text, found))
	}

	random := rand.New(rand.NewPCG(1, 0))
	var used Paths
	const rounds = 4000
	known, fitted := 0, 0
	for round := range rounds {
		if round%100 == 0 && known < len(paths) { // a new path must undo what was learnt of its key
			used.Slot(paths[known])
			known++
		}
		switch i, j := random.IntN(len(keys)), random.IntN(len(keys)); random.IntN(8) {
		case 0:
			random.Shuffle(len(keys), reflect.Swapper(keys))
		case 1, 2:
			keys[i], keys[j] = keys[j], keys[i]
		}
		var members []string
		for _, key := range keys[:1+random.IntN(len(keys))] {
			members = append(members, key+":"+values[random.IntN(len(values))])
		}
		text := []byte("{" + strings.Join(members, ",") + "}")
		switch at := 1 + random.IntN(len(text)-1); random.IntN(10) {
		case 0:
			text = text[:at]
		case 1:
			text[at] = `":\x `[random.IntN(5)]
		}

		var fresh Paths
		for _, path := range paths[:known] {
			fresh.Slot(path)
		}
		if used.keys[0].latest.matches(text[1:]) || used.keys[0].earlier.matches(text[1:]) {
			fitted++
		}
		got, gotErr := scan(&used, text)
		if want, wantErr := scan(&fresh, text); gotErr != wantErr || !reflect.DeepEqual(got, want) {
			t.Fatalf("round %d: %s gives %q (%s), and to a fresh scanner %q (%s)", round, text, got, gotErr, want, wantErr)
		}
	}
	if fitted < rounds/2 {
		t.Errorf("a cached key matched in only %d of %d rounds", fitted, rounds)
	}
}
