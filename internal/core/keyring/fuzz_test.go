package keyring

import (
	"strings"
	"testing"

	"beckon/internal/base/wire"
	"beckon/test/kit/testkit"
)

// Only the very text that was signed or sealed is taken, and a key's record is refused or kept.
func FuzzTokens(f *testing.F) {
	record := wire.Text(wire.Text(nil, ""), strings.Repeat("k", keyBytes))
	keys, _, err := Adopt(record, "")
	testkit.Must(f, err)
	f.Add(keys.Sign("click", []byte("payload")))
	f.Add(keys.Seal("ann", "ann@example.com"))
	f.Add(keys.SealBinary("ann", "ann@example.com"))
	f.Add(string(record))
	f.Fuzz(func(t *testing.T, text string) {
		// Base64 readers pass over line breaks.
		bare := strings.NewReplacer("\r", "", "\n", "").Replace(text)
		if payload, ok := keys.Verify("click", text); ok {
			testkit.Same(t, keys.Sign("click", payload), bare)
		}
		if plain, err := keys.Unseal("ann", text); err == nil && text != keys.SealBinary("ann", plain) {
			testkit.Same(t, keys.Seal("ann", plain), bare)
		}
		payload, _ := keys.Verify("click", keys.Sign("click", []byte(text)))
		testkit.Same(t, string(payload), text)
		if first, kept, err := Adopt([]byte(text), ""); err == nil {
			again, _, err := Adopt(kept, "")
			testkit.Must(t, err)
			testkit.Same(t, again.Fingerprint("a"), first.Fingerprint("a"))
		}
	})
}
