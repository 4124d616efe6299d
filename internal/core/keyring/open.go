package keyring

import (
	"bytes"
	"crypto/pbkdf2"
	"crypto/sha256"
	"errors"
	"fmt"

	"beckon/internal/base/wire"
	"beckon/internal/core/store"
)

const (
	saltBytes = 16
	// iterations of PBKDF2 slow the guessing of a secret that a person chose.
	iterations = 600_000
)

// The ways in which Open refuses a data folder whose key is wrapped.
var (
	ErrNoSecret    = errors.New("this data folder is protected by delivery.secret, which is not set; set it to the secret that it had")
	ErrWrongSecret = errors.New("delivery.secret is not the one that protects this data folder; set it to the secret that it had")
)

// dataKey holds a salt and the wrapped key, or no salt and the bare key.
var dataKey = store.Properties.Named("data key")

// Record returns the record of db's data key, or nil.
func Record(db store.Reader) ([]byte, error) {
	record, found, err := db.Get(dataKey)
	if err != nil {
		return nil, fmt.Errorf("read the data key: %w", err)
	}
	if !found {
		return nil, nil
	}
	return []byte(record), nil
}

// Open reads the data key from db, or makes one and commits it. A secret that
// is not empty wraps the key, and is needed from then on.
func Open(db store.Store, secret string) (*Keys, error) {
	stored, err := Record(db)
	if err != nil {
		return nil, err
	}
	keys, record, err := Adopt(stored, secret)
	if err != nil || bytes.Equal(record, stored) {
		return keys, err
	}
	var batch store.Batch
	batch.Set(dataKey, record)
	if err := db.Commit(&batch); err != nil {
		return nil, fmt.Errorf("store the data key: %w", err)
	}
	return keys, nil
}

// Adopt is Open for a record that is kept elsewhere, or is nil. It returns the
// record to keep from now on.
func Adopt(record []byte, secret string) (*Keys, []byte, error) {
	key := random(keyBytes)
	if record != nil {
		r := wire.NewReader(string(record))
		salt, stored := r.Text(), r.Text()
		switch {
		case r.Err() != nil, salt == "" && len(stored) != keyBytes:
			return nil, nil, fmt.Errorf("read the data key: %w", wire.ErrDamaged)
		case salt != "":
			keys, err := unwrap(stored, salt, secret)
			return keys, record, err
		}
		key = []byte(stored)
	}
	record, err := wrap(key, secret)
	return fromDataKey(key), record, err
}

func unwrap(wrapped, salt, secret string) (*Keys, error) {
	if secret == "" {
		return nil, ErrNoSecret
	}
	wrapper, err := newWrapper(secret, salt)
	if err != nil {
		return nil, err
	}
	key, ok := wrapper.openEncoded("", wrapped)
	if !ok {
		return nil, ErrWrongSecret
	}
	return fromDataKey(key), nil
}

func wrap(key []byte, secret string) ([]byte, error) {
	salt, stored := "", string(key)
	if secret != "" {
		salt = string(random(saltBytes))
		wrapper, err := newWrapper(secret, salt)
		if err != nil {
			return nil, err
		}
		stored = encoding.EncodeToString(wrapper.seal("", key))
	}
	return wire.Text(wire.Text(nil, salt), stored), nil
}

func newWrapper(secret, salt string) (box, error) {
	key, err := pbkdf2.Key(sha256.New, secret, []byte(salt), iterations, keyBytes)
	if err != nil {
		return box{}, fmt.Errorf("derive a key from delivery.secret: %w", err)
	}
	return newBox(key), nil
}
