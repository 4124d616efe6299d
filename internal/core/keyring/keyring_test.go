package keyring

import (
	"errors"
	"net/url"
	"strings"
	"testing"

	"beckon/internal/base/wire"
	"beckon/internal/core/store"
	"beckon/test/kit/testkit"
)

func newStore(t *testing.T) store.Store {
	db, err := store.OpenMemory()
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, db.Close()) })
	return db
}

func TestValuesOpenOnlyForTheirUserAndKeys(t *testing.T) {
	keys := Ephemeral()
	for _, text := range []string{"", "ann@example.com", "\xff\x00电话"} {
		for _, sealed := range []string{keys.Seal("ann", text), keys.SealBinary("ann", text)} {
			if got, err := keys.Unseal("ann", sealed); err != nil || got != text {
				t.Errorf("%q came back as %q, %v", text, got, err)
			}
			if _, err := keys.Unseal("bob", sealed); err == nil {
				t.Error("it opened for another user")
			}
			if _, err := Ephemeral().Unseal("ann", sealed); err == nil {
				t.Error("it opened under other keys")
			}
			if _, ok := keys.Verify("ann", sealed); ok {
				t.Error("it passed as a token")
			}
		}
	}
	const head = 16 // characters that hold only the version and nonce
	if keys.Seal("ab", "c")[:head] == keys.Seal("a", "bc")[:head] {
		t.Error("two inputs share a nonce")
	}
}

func TestTokens(t *testing.T) {
	keys := Ephemeral()
	token := keys.Sign("unsubscribe", []byte("user-1042"))
	raw, err := encoding.DecodeString(token)
	testkit.Must(t, err)
	if token != keys.Sign("unsubscribe", []byte("user-1042")) || token != url.QueryEscape(token) || strings.Contains(string(raw), "user-1042") {
		t.Errorf("%s is not repeatable, URL-safe and opaque", token)
	}
	if payload, ok := keys.Verify("unsubscribe", token); !ok || string(payload) != "user-1042" {
		t.Errorf("got %q, %v", payload, ok)
	}
	if _, ok := keys.Verify("receipt", token); ok {
		t.Error("it served another purpose")
	}
	for i := range token {
		for _, changed := range []string{token[:i], token[:i] + string(token[i]^1) + token[i+1:]} {
			if _, ok := keys.Verify("unsubscribe", changed); ok {
				t.Errorf("%s passed for %s", changed, token)
			}
		}
	}
}

func TestFingerprintsDependOnDestinationAndKeys(t *testing.T) {
	keys := Ephemeral()
	got := keys.Fingerprint("+15550100")
	if len(got) != 16 || got == keys.Fingerprint("+15550101") || got == Ephemeral().Fingerprint("+15550100") {
		t.Errorf("got %s", got)
	}
}

func TestASecretAddedLaterIsNeededFromThenOn(t *testing.T) {
	db := newStore(t)
	first, err := Open(db, "")
	testkit.Must(t, err)
	bare, _, err := db.Get(dataKey)
	testkit.Must(t, err)
	for _, step := range []struct {
		secret string
		want   error
	}{{"", nil}, {"right", nil}, {"", ErrNoSecret}, {"wrong", ErrWrongSecret}, {"right", nil}} {
		keys, err := Open(db, step.secret)
		if !errors.Is(err, step.want) {
			t.Fatalf("with %q: got %v, want %v", step.secret, err, step.want)
		}
		if err == nil && keys.Fingerprint("x") != first.Fingerprint("x") {
			t.Fatalf("with %q the data key changed", step.secret)
		}
	}
	wrapped, _, err := db.Get(dataKey)
	testkit.Must(t, err)
	if strings.Contains(wrapped, bare[len(bare)-keyBytes:]) {
		t.Error("the record still holds the bare key")
	}
}

func TestADamagedKeyIsNotReplaced(t *testing.T) {
	db := newStore(t)
	var batch store.Batch
	batch.Set(dataKey, []byte("\x00\x03abc"))
	testkit.Must(t, db.Commit(&batch))
	if _, err := Open(db, ""); !errors.Is(err, wire.ErrDamaged) {
		t.Errorf("got %v", err)
	}
}
