package jsonscan

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math/bits"

	"beckon/internal/base/value"
)

// MaxDepth is how deeply objects and arrays may nest.
const MaxDepth = 64

// Scanning functions return the position after what they read, or one of these.
const (
	invalid = -1
	tooDeep = -2
)

// Scan checks that text is one JSON object and sets found[slot] to the raw
// value at each path, or to nil. found has Len entries.
func (p *Paths) Scan(text []byte, found [][]byte) error {
	clear(found)
	start := skipSpace(text, 0)
	end := invalid
	if start < len(text) && text[start] == '{' {
		end = scanObject(text, start, &p.root, found, 1, p.keys[:])
	}
	if end >= 0 && skipSpace(text, end) == len(text) {
		return nil
	}
	if end == tooDeep {
		return fmt.Errorf("nested deeper than the limit of %d", MaxDepth)
	}
	// The standard library words the fault; only bad input pays for it.
	if err := json.Unmarshal(text, new(json.RawMessage)); err != nil {
		return fmt.Errorf("not valid JSON: %w", err)
	}
	return errors.New("not a JSON object")
}

// Unquote returns the text of a JSON string that Scan has found.
func Unquote(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	var text string
	_ = json.Unmarshal(quoted, &text) // Scan has checked it
	return []byte(text)
}

func skipSpace(text []byte, i int) int {
	for uint(i) < uint(len(text)) {
		if c := text[i]; c > ' ' || (c != ' ' && c != '\n' && c != '\r' && c != '\t') {
			break
		}
		i++
	}
	return i
}

// scanObject first tries each key against those cached for its place, if there are any.
func scanObject(text []byte, i int, at *node, found [][]byte, depth int, keys []cachedKeys) int {
	i = skipSpace(text, i+1)
	if i < len(text) && text[i] == '}' {
		return i + 1
	}
	for place := 0; i < len(text) && text[i] == '"'; place++ {
		var child *node
		switch {
		case place < len(keys) && keys[place].latest.matches(text[i:]):
			i += keys[place].latest.length
			child = keys[place].latest.child
		case place < len(keys) && keys[place].earlier.matches(text[i:]):
			i += keys[place].earlier.length
			child = keys[place].earlier.child
		default:
			start := i
			i, child = scanKey(text, i, at)
			if i < 0 {
				return invalid
			}
			if place < len(keys) {
				keys[place].set(text[start:], i-start, child)
			}
		}
		start := skipSpace(text, i)
		if start < len(text) && text[start] == '"' {
			i, _ = scanString(text, start)
		} else {
			i = scanValue(text, start, child, found, depth)
		}
		if i < 0 {
			return i
		}
		if child != nil && child.slot >= 0 {
			found[child.slot] = text[start:i]
		}
		if i+2 <= len(text) && string(text[i:i+2]) == `,"` { // as machines write it
			i++
			continue
		}
		i = skipSpace(text, i)
		if i < len(text) && text[i] == '}' {
			return i + 1
		}
		if i >= len(text) || text[i] != ',' {
			return invalid
		}
		i = skipSpace(text, i+1)
	}
	return invalid
}

// scanKey reads a key and its colon, and finds the path that it leads to, if any.
func scanKey(text []byte, i int, at *node) (end int, child *node) {
	end, escaped := scanString(text, i)
	if end < 0 {
		return invalid, nil
	}
	if at != nil && at.buckets != nil {
		key := text[i+1 : end-1]
		if escaped {
			key = Unquote(text[i:end])
		}
		child = at.child(key)
	}
	end = skipSpace(text, end)
	if end >= len(text) || text[end] != ':' {
		return invalid, nil
	}
	return end + 1, child
}

func scanArray(text []byte, i, depth int) int {
	i = skipSpace(text, i+1)
	if i < len(text) && text[i] == ']' {
		return i + 1
	}
	for {
		i = scanValue(text, i, nil, nil, depth)
		if i < 0 {
			return i
		}
		i = skipSpace(text, i)
		if i < len(text) && text[i] == ']' {
			return i + 1
		}
		if i >= len(text) || text[i] != ',' {
			return invalid
		}
		i = skipSpace(text, i+1)
	}
}

func scanValue(text []byte, i int, at *node, found [][]byte, depth int) int {
	if i >= len(text) {
		return invalid
	}
	switch c := text[i]; c {
	case '"':
		end, _ := scanString(text, i)
		return end
	case '{', '[':
		if depth == MaxDepth {
			return tooDeep
		}
		if c == '[' {
			return scanArray(text, i, depth+1)
		}
		return scanObject(text, i, at, found, depth+1, nil)
	case 't':
		return scanWord(text, i, "true")
	case 'f':
		return scanWord(text, i, "false")
	case 'n':
		return scanWord(text, i, "null")
	}
	if n := value.NumberLength(text[i:]); n > 0 {
		return i + n
	}
	return invalid
}

func scanWord(text []byte, i int, word string) int {
	if end := i + len(word); end <= len(text) && string(text[i:end]) == word {
		return end
	}
	return invalid
}

func scanString(text []byte, i int) (end int, escaped bool) {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for i++; i < len(text); {
		if i+8 <= len(text) {
			// Eight bytes at a time: the lowest high bit left set marks the
			// first quote, backslash or control character. With its second bit
			// flipped, a quote comes just after the control characters.
			word := binary.LittleEndian.Uint64(text[i:])
			flipped, backslashes := word^(ones*2), word^(ones*'\\')
			marks := (flipped - ones*(' '+1)) | (backslashes - ones)
			marks &= ^word & highs
			if marks == 0 {
				i += 8
				continue
			}
			i += bits.TrailingZeros64(marks) / 8
		}
		switch c := text[i]; {
		case c == '"':
			return i + 1, escaped
		case c == '\\':
			i = scanEscape(text, i+1)
			escaped = true
			if i < 0 {
				return invalid, false
			}
		case c < ' ':
			return invalid, false
		default:
			i++
		}
	}
	return invalid, false
}

func scanEscape(text []byte, i int) int {
	if i < len(text) && bytes.IndexByte([]byte(`"\/bfnrt`), text[i]) >= 0 {
		return i + 1
	}
	if i+5 > len(text) || text[i] != 'u' || len(bytes.TrimLeft(text[i+1:i+5], "0123456789abcdefABCDEF")) > 0 {
		return invalid
	}
	return i + 5
}
