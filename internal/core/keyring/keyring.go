// Package keyring encrypts what is private in a data folder, and the tokens in links.
//
// Everything derives from one random data key, which is a record in the store.
// Without a secret that record is not encrypted. Addresses then stay out of
// searches and dumps of single records, and links cannot be forged from outside.
// But whoever has the whole folder can read it all. With a secret the record is
// wrapped, and the folder alone is of no use. Adding a secret later does not
// protect earlier backups, and the bare key stays in the store's old files until
// they are compacted.
//
// Encryption is AES-256-GCM under a nonce that is a keyed hash of the input. So
// it is deterministic, as the engine must be. It reveals only lengths, and
// whether two texts for the same user or purpose are equal.
package keyring

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"

	"beckon/internal/base/wire"
)

const (
	version          = 1
	keyBytes         = 32
	nonceBytes       = 12
	fingerprintBytes = 8
)

var (
	errUnreadable = errors.New("an encrypted value is damaged, or belongs to another user or data folder")
	encoding      = base64.RawURLEncoding.Strict()
)

// Keys is safe for concurrent use.
type Keys struct {
	values, tokens box
	fingerprints   []byte
}

// Ephemeral returns keys that are stored nowhere.
func Ephemeral() *Keys { return fromDataKey(random(keyBytes)) }

func fromDataKey(key []byte) *Keys {
	return &Keys{
		values:       newBox(derive(key, "values")),
		tokens:       newBox(derive(key, "tokens")),
		fingerprints: derive(key, "fingerprints"),
	}
}

// Seal encrypts text so that it opens only for the same user. The result is ASCII.
func (k *Keys) Seal(user, text string) string {
	return encoding.EncodeToString(k.values.seal(user, []byte(text)))
}

// SealBinary is Seal for a place that takes any bytes. The result is a quarter shorter.
func (k *Keys) SealBinary(user, text string) string { return string(k.values.seal(user, []byte(text))) }

// Unseal reverses Seal and SealBinary.
func (k *Keys) Unseal(user, sealed string) (string, error) {
	var text []byte
	var ok bool
	if sealed != "" && sealed[0] == version { // which is no character of base64
		text, ok = k.values.open(user, []byte(sealed))
	} else {
		text, ok = k.values.openEncoded(user, sealed)
	}
	if !ok {
		return "", errUnreadable
	}
	return string(text), nil
}

// Fingerprint names a destination in 16 hex digits, without revealing it.
func (k *Keys) Fingerprint(destination string) string {
	return hex.EncodeToString(derive(k.fingerprints, destination)[:fingerprintBytes])
}

// Sign makes a URL-safe token that hides payload, and is the same every time.
func (k *Keys) Sign(purpose string, payload []byte) string {
	return encoding.EncodeToString(k.tokens.seal(purpose, payload))
}

// Verify returns the payload of a token that Sign made for the same purpose.
func (k *Keys) Verify(purpose, token string) ([]byte, bool) {
	return k.tokens.openEncoded(purpose, token)
}

// box writes a version byte, a nonce and the ciphertext.
type box struct {
	aead   cipher.AEAD
	nonces []byte
}

func newBox(key []byte) box {
	block, err := aes.NewCipher(derive(key, "cipher"))
	if err != nil {
		panic(err) // only for a key of the wrong size
	}
	aead, err := cipher.NewGCM(block)
	if err != nil {
		panic(err) // only for a block of the wrong size
	}
	return box{aead, derive(key, "nonces")}
}

func (b box) seal(owner string, plain []byte) []byte {
	input := append(wire.Text(nil, owner), plain...)
	nonce := derive(b.nonces, string(input))[:nonceBytes]
	header := append([]byte{version}, nonce...)
	return b.aead.Seal(header, nonce, plain, []byte(owner))
}

func (b box) openEncoded(owner, text string) ([]byte, bool) {
	sealed, err := encoding.DecodeString(text)
	if err != nil {
		return nil, false
	}
	return b.open(owner, sealed)
}

func (b box) open(owner string, sealed []byte) ([]byte, bool) {
	if len(sealed) < 1+nonceBytes || sealed[0] != version {
		return nil, false
	}
	plain, err := b.aead.Open(nil, sealed[1:1+nonceBytes], sealed[1+nonceBytes:], []byte(owner))
	return plain, err == nil
}

func derive(key []byte, label string) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(label))
	return mac.Sum(nil)
}

func random(size int) []byte {
	bytes := make([]byte, size)
	_, _ = rand.Read(bytes) // documented never to fail
	return bytes
}
