package stream

import (
	"fmt"
	"hash/crc32"
	"maps"
	"slices"

	"beckon/internal/base/timetext"
	"beckon/internal/model/config"
)

// anyType stands for every event type, as it does in scenes.
const anyType = "*"

// Schema says which fields of each event type are decoded, and as what. It is
// immutable.
type Schema struct {
	types map[string][]field // under anyType: for the types not listed
	// about has the field of each type that is about a thing.
	about map[string]string
	times timetext.Reader
	// checksum is stored with a waiting event, to tell whether its fields are still
	// the ones that are read.
	checksum uint32
}

type field struct {
	path string
	kind string // as declared, or empty
}

// NewSchema covers the dotted paths that are read, listed by event type or
// under "*" for all, and the fields that the config declares.
func NewSchema(reads map[string][]string, settings config.Decoding) *Schema {
	s := &Schema{
		types: map[string][]field{},
		about: config.About(settings.Events),
		times: timetext.Reader{Zone: settings.Timezone, Order: settings.DateOrder},
	}
	for eventType := range reads {
		s.types[eventType] = nil
	}
	for eventType := range settings.Events {
		s.types[eventType] = nil
	}
	for eventType := range s.types {
		paths := slices.Concat(reads[eventType], reads[anyType])
		if path, isAbout := s.about[eventType]; isAbout {
			paths = append(paths, path)
		}
		s.types[eventType] = listFields(paths, settings.Events[eventType].Fields)
	}
	s.checksum = crc32.ChecksumIEEE(fmt.Append(nil, s.types)) // fmt sorts a map's keys
	return s
}

// listFields returns the paths that are read or declared, each once and in order.
func listFields(read []string, declared map[string]string) []field {
	paths := slices.AppendSeq(read, maps.Keys(declared))
	slices.Sort(paths)
	var fields []field
	for _, path := range slices.Compact(paths) {
		if !slices.Contains(partNames[:partAnonymous], path) {
			fields = append(fields, field{path: path, kind: declared[path]})
		}
	}
	return fields
}

// Checksum differs between schemas that decode different fields.
func (s *Schema) Checksum() uint32 { return s.checksum }

// Times reads times as the schema's decoders do.
func (s *Schema) Times() timetext.Reader { return s.times }

// Paths lists every path that is decoded for some type.
func (s *Schema) Paths() []string {
	var paths []string
	for _, fields := range s.types {
		for _, f := range fields {
			paths = append(paths, f.path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
