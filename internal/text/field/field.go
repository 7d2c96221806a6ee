// Package field reads the named values in a line, from its JSON or its text,
// and tests conditions on them.
package field

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

// maxOpenings bounds the braces that are tried as the start of a line's JSON.
const maxOpenings = 4

// A Record is a line, divided into its JSON, if it has any, and the text around that.
type Record struct {
	Prefix, Suffix []byte
	JSON           gjson.Result
	// broken says that there is JSON which does not parse.
	broken bool
	// unfinished says that the line has no end yet.
	unfinished bool
}

// Read finds the JSON in a line: an object, or an array that is all of the line.
func Read(text []byte) Record {
	if trimmed := bytes.TrimSpace(text); isArray(trimmed) {
		return Record{JSON: parse(trimmed)}
	}
	record := Record{Prefix: text}
	end := 0
	for range maxOpenings {
		start := nextOpening(text, end)
		if start == len(text) {
			break
		}
		var checker Checker
		end = start + checker.Take(text[start:])
		if checker.Whole() {
			return Record{Prefix: text[:start], Suffix: text[end:], JSON: parse(text[start:end])}
		}
		// An object inside one that is broken is not the line's.
		if bytes.Contains(text[start:end], []byte(`":`)) {
			record.broken = true
			break
		}
	}
	return record
}

func isArray(text []byte) bool {
	var checker Checker
	return bytes.HasPrefix(text, []byte("[")) && bytes.HasSuffix(text, []byte("]")) &&
		checker.Take(text) == len(text) && checker.Whole()
}

// nextOpening returns where the next brace is that a key follows, or len(text).
func nextOpening(text []byte, from int) int {
	for {
		brace := indexFrom(text, from, '{')
		if brace == len(text) || bytes.HasPrefix(trimBlanks(text[brace+1:]), []byte(`"`)) {
			return brace
		}
		from = brace + 1
	}
}

// parse takes valid JSON. It puts NaN and Infinity in quotes, where gjson sees them.
func parse(text []byte) gjson.Result {
	var out []byte
	copied := 0
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] == '"':
			i += len(quoted(text[i:])) + 1
		case text[i] == 'N', text[i] == 'I', text[i] == '-' && text[i+1] == 'I':
			end := i + bytes.IndexAny(text[i:], ",]} \t\r\n")
			out = fmt.Appendf(out, "%s%q", text[copied:i], text[i:end])
			copied = end
			i = end
		}
	}
	return gjson.Parse(string(out) + string(text[copied:]))
}

// get returns a field's value. JSON comes first, then loss=1, and last loss 1.
func (r Record) get(k key) (v value, ok bool) {
	found := walk(r.JSON, k.name)
	if found.Type == gjson.String {
		return value{text: found.Str}, true
	}
	if found.Exists() {
		return value{text: found.Raw}, true
	}
	for _, text := range [][]byte{r.Prefix, r.Suffix} {
		place := cursor{text: text}
		for p := range pairs(text, k) {
			if !p.whole || p.quote == '"' && r.broken || place.hides(p.at) {
				continue
			}
			if !p.spaced {
				return p.value()
			}
			if !ok {
				v, ok = p.value()
			}
		}
	}
	return v, ok
}

// walk follows a dotted path, in which a key may hold dots itself. Of equal keys the last counts.
func walk(parent gjson.Result, path string) (found gjson.Result) {
	if parent.Type != gjson.JSON {
		return found
	}
	var foundRest string
	parent.ForEach(func(key, value gjson.Result) bool {
		rest, ok := strings.CutPrefix(path, key.String())
		if !ok || rest != "" && rest[0] != '.' {
			return true
		}
		if rest != "" {
			value = walk(value, rest[1:])
		}
		if value.Exists() || rest == foundRest {
			found = value
			foundRest = rest
		}
		return true
	})
	return found
}
