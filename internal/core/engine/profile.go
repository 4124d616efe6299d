package engine

import (
	"strings"

	"beckon/internal/base/jsonscan"
	"beckon/internal/base/value"
)

// profile is a JSON object. It is sealed because it holds addresses, and opened
// only if it is read.
type profile struct {
	sealed string
	parsed map[string]any
}

// Sealer encrypts profiles.
type Sealer interface {
	SealBinary(user, text string) string
	Unseal(user, sealed string) (string, error)
}

// datesMark comes between a profile and its dates. No JSON has it, and a profile
// of format 1 has no dates.
const datesMark = "\x00"

func (w *worker) profileText(u *user) (text, dates string) {
	text = u.profile.sealed
	if sealer := w.engine.options.Sealer; sealer != nil && text != "" {
		var err error
		text, err = sealer.Unseal(u.id, text)
		w.Fail(err)
	}
	text, dates, _ = strings.Cut(text, datesMark)
	return text, dates
}

// Profile implements section.Host.
func (w *worker) Profile() map[string]any {
	p := &w.current.profile
	if p.parsed == nil && p.sealed != "" {
		text, _ := w.profileText(w.current)
		v, _ := value.FromJSON([]byte(text)) // checked when it was set
		p.parsed, _ = v.(map[string]any)
	}
	return p.parsed
}

// Timezone implements section.Host.
func (w *worker) Timezone() string {
	if w.current.profile.sealed == "" {
		return ""
	}
	text, _ := w.profileText(w.current)
	if text == "" {
		return "" // it could not be unsealed, which has failed the step
	}
	for key, raw := range jsonscan.Members([]byte(text)) {
		if string(key) == "timezone" && raw[0] == '"' {
			return string(jsonscan.Unquote(raw))
		}
	}
	return ""
}
