package value

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// needsCare marks the bytes that cannot simply be copied into a JSON string.
var needsCare = func() (marked [256]bool) {
	for c := range marked {
		marked[c] = c < ' ' || c == '"' || c == '\\' || c >= utf8.RuneSelf
	}
	return marked
}()

// AppendString appends text as a JSON string.
func AppendString[T ~string | ~[]byte](dst []byte, text T) []byte {
	for i := range len(text) {
		if needsCare[text[i]] {
			quoted, _ := json.Marshal(string(text)) // a string always marshals
			return append(dst, quoted...)
		}
	}
	dst = append(dst, '"')
	dst = append(dst, text...)
	return append(dst, '"')
}

// AppendObject appends what json.Marshal would give, without its reflection for the usual values.
func AppendObject(dst []byte, object map[string]any) (_ []byte, err error) {
	const usualKeys = 16
	keys := make([]string, 0, usualKeys)
	for key := range object {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	dst = append(dst, '{')
	for i := 0; i < len(keys) && err == nil; i++ {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = appendMarshalledString(dst, keys[i])
		dst, err = appendMarshalled(append(dst, ':'), object[keys[i]])
	}
	return append(dst, '}'), err
}

func appendMarshalled(dst []byte, v any) ([]byte, error) {
	switch v := v.(type) {
	case int:
		return strconv.AppendInt(dst, int64(v), 10), nil
	case float64:
		// Beyond these, json.Marshal writes an exponent.
		if size := math.Abs(v); size >= 1e-6 && size < 1e21 {
			return strconv.AppendFloat(dst, v, 'f', -1, 64), nil
		}
	case string:
		return appendMarshalledString(dst, v), nil
	}
	text, err := json.Marshal(v)
	return append(dst, text...), err
}

// appendMarshalledString is AppendString, but always escapes what json.Marshal does for the sake of HTML.
func appendMarshalledString(dst []byte, text string) []byte {
	if !strings.ContainsAny(text, "<>&") {
		return AppendString(dst, text)
	}
	quoted, _ := json.Marshal(text) // a string always marshals
	return append(dst, quoted...)
}
