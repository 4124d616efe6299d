package stream

import (
	"unsafe"

	"github.com/cespare/xxhash/v2"

	"beckon/internal/base/tenant"
)

// PublicPrefix makes a public id of every anonymous id that comes with a public key. So whatever
// id a stranger names, it is not a user's, even one whom Beckon has yet to see or has forgotten.
//
// A random UUID and its public id are a pair, which the engine may find to be one visitor. An id
// that could be guessed has no pair, and so stays out of strangers' reach.
const PublicPrefix = "beckon.anon:"

const (
	uuidBytes     = 36
	publicIDBytes = len(PublicPrefix) + uuidBytes
)

// PlainID gives the id that a public id is paired with, and any other id as it is. Both are qualified.
func PlainID(id string) string {
	if len(id) < publicIDBytes {
		return id
	}
	return withoutPublicPrefix(id)
}

func withoutPublicPrefix(id string) string {
	name, own := tenant.Split(id)
	if len(own) != publicIDBytes || own[:len(PublicPrefix)] != PublicPrefix || !isRandomUUID(own[len(PublicPrefix):]) {
		return id
	}
	return tenant.Qualify(name, own[len(PublicPrefix):])
}

// PairedID gives the other id of a pair, or nothing. Both are qualified.
func PairedID(id string) string {
	if name, own := tenant.Split(id); isRandomUUID(own) {
		return tenant.Qualify(name, PublicPrefix+own)
	}
	if plain := PlainID(id); plain != id {
		return plain
	}
	return ""
}

// HasPair reports whether a plain id has a public id paired with it.
func HasPair(plain string) bool { return isRandomUUID(tenant.Own(plain)) }

// isRandomUUID reports whether an id is laid out as a UUID of version 4, as Segment's libraries make them.
func isRandomUUID(id string) bool {
	return len(id) == uuidBytes && id[8] == '-' && id[13] == '-' && id[14] == '4' && id[18] == '-' && id[23] == '-'
}

// hashOfID decides an id's key group, which is the same for both ids of a pair.
func hashOfID(id string) uint64 { return xxhash.Sum64String(PlainID(id)) }

// userHash is hashOfID for the user of the event just read.
func (d *Decoder) userHash() uint64 {
	return hashOfID(unsafe.String(unsafe.SliceData(d.user), len(d.user)))
}
