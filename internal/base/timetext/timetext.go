// Package timetext reads the time of an event, however a producer or a
// spreadsheet spelt it. It never guesses: a spelling with two readings, or one
// that has lost digits, is refused with the cause.
package timetext

import (
	"bytes"
	"errors"
	"fmt"
	"time"
)

// ErrDateOrder is wrapped by the error for a date such as 03/04/2026 when the
// Reader has no Order.
var ErrDateOrder = errors.New("the day or the month may come first; " +
	"say which with --date-order dmy|mdy, or stream.date_order in the config")

var (
	errSpelling = errors.New("not a known spelling; write 2026-01-13T10:00:00Z, 2026-01-13 10:00 or an epoch number")
	errRange    = errors.New("outside the years 1970 to 9999")
)

const (
	endOfRange = 253402300800000 // 10000-01-01T00:00:00Z
	mostQuoted = 48
)

// Reader holds the settings for what a time's text does not say. The zero Reader is usable.
type Reader struct {
	Zone  *time.Location // for times without a zone; nil means UTC
	Order string         // for dates with the year last: "dmy", "mdy", or "" to refuse them
}

// Parse returns the time that text spells, cut to the millisecond. It
// allocates only for an error.
func (r Reader) Parse(text []byte) (unixMilli int64, err error) {
	n, isWhole := wholeNumber(text)
	if !isWhole {
		text = bytes.TrimSpace(text)
		n, isWhole = wholeNumber(text)
	}
	if len(text) == 0 {
		return 0, errors.New("the time is empty")
	}
	if isWhole {
		unixMilli, err = wholeEpoch(n)
	} else if number, ok := scanDecimal(text); ok {
		unixMilli, err = number.epoch()
	} else {
		unixMilli, err = r.calendar(text)
	}
	if err == nil && (unixMilli < 0 || unixMilli >= endOfRange) {
		err = errRange
	}
	if err != nil {
		return 0, refusal(text, err)
	}
	return unixMilli, nil
}

func refusal(text []byte, cause error) error {
	return fmt.Errorf("time %q: %w", string(text[:min(len(text), mostQuoted)]), cause)
}
