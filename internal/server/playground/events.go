package playground

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"beckon/internal/base/value"
	"beckon/internal/base/wire"
	"beckon/internal/core/section"
	"beckon/internal/ingest/eventfile"
	"beckon/internal/model/config"
	"beckon/internal/setup/typos"
	"beckon/stream"
)

var errNoTime = errors.New(`the event has no time; give it one, such as "time": "2026-01-05T10:00:00Z"`)

// read gives the events in order of time, and ties as written, with what they hold.
func (r *run) read(t Trial, schema *stream.Schema) (_ []section.Input, found stream.Survey, _ error) {
	if strings.TrimSpace(t.Events) == "" {
		return nil, found, nil
	}
	var inputs []section.Input
	rows := 0
	decoder := stream.NewDecoder(schema, config.Map{})
	decoder.SetTenant(t.Tenant)
	surveyor := stream.NewSurveyor(decoder)
	visit := func(line int, row []byte, err error) {
		rows++
		if rows > maxEvents {
			return
		}
		var in section.Input
		var object []byte
		if err == nil {
			object, in.Release, err = decoder.Append(nil, row, stream.NoTime)
			if err == nil && in.Release == stream.NoTime {
				err = errNoTime
			}
		}
		if err != nil {
			r.reject(line, err)
			return
		}
		surveyor.Note(row)
		packed := wire.NewReader(string(object))
		in.Event.Unpack(&packed)
		inputs = append(inputs, in)
	}
	known := slices.DeleteFunc(schema.Paths(), func(path string) bool { return path == value.Whole })
	reader, err := eventfile.NewReader("events", strings.NewReader(t.Events), eventfile.Options{Known: known, Uses: r.project.Uses()})
	for err == nil {
		var block *eventfile.Block
		block, err = reader.Next()
		if err == nil {
			block.Each(visit)
			block.Release()
		}
	}
	if rows > maxEvents {
		return nil, found, fmt.Errorf("%w: it takes %d events, and there are %d; beckon replay takes any number", ErrTooLarge, maxEvents, rows)
	}
	if !errors.Is(err, io.EOF) {
		r.reject(0, err)
		return nil, found, nil
	}
	slices.SortStableFunc(inputs, func(a, b section.Input) int { return cmp.Compare(a.Time, b.Time) })
	return inputs, surveyor.Survey, nil
}

func (r *run) warnOfTypos(input typos.Input) {
	for _, reading := range r.project.Scenes.Readings() {
		for _, text := range input.Of(reading, "paste some under profiles") {
			r.warn(reading.Scene, reading.Scene+": "+text)
		}
	}
	for _, text := range input.Lookalikes() {
		r.Problems = append(r.Problems, Problem{Message: text, Warning: true})
	}
}

func (r *run) reject(line int, cause error) {
	if reason := cause.Error(); r.rejected.fits(len(reason)) {
		r.Rejected = append(r.Rejected, Rejected{line, reason})
	}
}
