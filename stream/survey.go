package stream

import (
	"maps"
	"math/bits"
	"slices"

	"beckon/internal/base/typemap"
	"beckon/internal/base/value"
)

// The bounds of a survey.
const (
	maxSurveyedTypes = 10_000
	maxSurveyedNames = 2000
	// Names are sampled from a type's first events, and then from its 32nd, 64th and so on.
	sampledAtFirst = 16
)

// Survey says what some events hold, so that a scene can be told what it looks
// for in vain. The zero Survey is empty.
type Survey struct {
	// Types holds, for each type, those of the schema's paths that an event of it had.
	Types map[string]map[string]bool
	// Partial says that there were more types than are listed.
	Partial bool
	// Names is a sample of all the paths in the events, for suggesting one.
	Names map[string]bool
}

// Add adds another survey.
func (s *Survey) Add(other Survey) {
	s.Partial = s.Partial || other.Partial
	for eventType, paths := range other.Types {
		if own := s.pathsOf(eventType); own != nil {
			maps.Copy(own, paths)
		}
	}
	for name := range other.Names {
		s.AddName(name)
	}
}

// AddName adds a path to the sample.
func (s *Survey) AddName(name string) {
	if s.Names == nil {
		s.Names = map[string]bool{}
	}
	if name != "" && len(name) <= maxNameBytes && len(s.Names) < maxSurveyedNames {
		s.Names[name] = true
	}
}

// AddNames adds the paths of an object's fields, at any depth, to the sample.
func (s *Survey) AddNames(prefix string, v any) {
	object, _ := v.(map[string]any)
	for name, inner := range object {
		s.AddName(prefix + name)
		s.AddNames(prefix+name+".", inner)
	}
}

// pathsOf lists a type if it is new. It returns nil if there is no room.
func (s *Survey) pathsOf(eventType string) map[string]bool {
	switch {
	case s.Types[eventType] != nil:
		return s.Types[eventType]
	case len(s.Types) == maxSurveyedTypes:
		s.Partial = true
		return nil
	case s.Types == nil:
		s.Types = map[string]map[string]bool{}
	}
	s.Types[eventType] = map[string]bool{}
	return s.Types[eventType]
}

// Surveyor surveys the events that one decoder reads.
type Surveyor struct {
	Survey
	decoder *Decoder
	byType  typemap.Map[*typeSurvey]
}

// typeSurvey is how far the survey of one type has got.
type typeSurvey struct {
	events uint
	// missing are the fields that no event of the type has had so far.
	missing []slottedField
}

// NewSurveyor starts an empty survey.
func NewSurveyor(d *Decoder) *Surveyor { return &Surveyor{decoder: d} }

// Note adds the event that the decoder has just read from text.
func (s *Surveyor) Note(text []byte) {
	d := s.decoder
	seen := s.byType.GetBytes(d.eventType)
	if seen == nil {
		if s.pathsOf(string(d.eventType)) == nil {
			return
		}
		seen = &typeSurvey{missing: slices.Clone(d.fieldsOf(d.eventType))}
		for _, slot := range d.parts[partID] {
			seen.missing = append(seen.missing, slottedField{field{path: partNames[partID]}, slot})
		}
		s.byType.Set(string(d.eventType), seen)
	}
	for i := len(seen.missing) - 1; i >= 0; i-- {
		if raw := d.found[seen.missing[i].slot]; raw != nil && raw[0] != 'n' {
			s.Types[string(d.eventType)][seen.missing[i].path] = true
			seen.missing = slices.Delete(seen.missing, i, i+1)
		}
	}
	seen.events++
	if seen.events <= sampledAtFirst || bits.OnesCount(seen.events) == 1 {
		object, _ := value.FromJSON(text) // the decoder has checked it
		s.AddNames("", object)
	}
}
