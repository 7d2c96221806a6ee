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
}

// Read finds the JSON in a line: an object, or an array that is all of the line.
func Read(text []byte) Record {
	r := Record{Prefix: text}
	if trimmed := bytes.TrimSpace(text); bytes.HasPrefix(trimmed, []byte("[")) && bytes.HasSuffix(trimmed, []byte("]")) {
		if c := new(Checker); c.Take(trimmed) == len(trimmed) && c.Whole() {
			return Record{JSON: parse(trimmed)}
		}
	}
	for at, tries := 0, 0; tries < maxOpenings; {
		i := bytes.IndexByte(text[at:], '{')
		if i < 0 {
			break
		}
		start := at + i
		if at = start + 1; !bytes.HasPrefix(bytes.TrimLeft(text[at:], " \t"), []byte(`"`)) {
			continue
		}
		var c Checker
		if at = start + c.Take(text[start:]); c.Whole() && !r.broken {
			return Record{Prefix: text[:start], Suffix: text[at:], JSON: parse(text[start:at])}
		}
		// An object inside one that is broken is not the line's.
		r.broken = r.broken || bytes.Contains(text[start:at], []byte(`":`))
		tries++
	}
	return r
}

// parse puts NaN and Infinity in quotes, where gjson sees them.
func parse(text []byte) gjson.Result {
	var out []byte
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] == '"':
			i += len(quoted(text[i:])) + 1
		case text[i] == 'N', text[i] == 'I', text[i] == '-' && text[i+1] == 'I':
			end := i + bytes.IndexAny(text[i:], ",]} \t\r\n")
			out, text, i = fmt.Appendf(out, "%s%q", text[:i], text[i:end]), text[end:], -1
		}
	}
	return gjson.Parse(string(out) + string(text))
}

// Get returns a field's value as text.
func (r Record) Get(name string) (value string, ok bool) { return r.get(keyOf(name)) }

func (r Record) get(k key) (value string, ok bool) {
	if found := walk(r.JSON, k.name); found.Type == gjson.String {
		return found.Str, true
	} else if found.Exists() {
		return found.Raw, true
	}
	for _, text := range [][]byte{r.Prefix, r.Suffix} {
		for p := range pairs(text, k) {
			if p.whole && (p.quote != '"' || !r.broken) && !insideValue(text, p.at) {
				return string(p.value), true
			}
		}
	}
	return "", false
}

// walk follows a dotted path, in which a key may hold dots itself. Of equal keys the last counts.
func walk(parent gjson.Result, path string) (found gjson.Result) {
	if parent.Type != gjson.JSON {
		return found
	}
	var foundRest string
	parent.ForEach(func(key, value gjson.Result) bool {
		rest, ok := strings.CutPrefix(path, key.String())
		if ok && rest == "" {
			found, foundRest = value, rest
		} else if ok && rest[0] == '.' {
			if inner := walk(value, rest[1:]); inner.Exists() || rest == foundRest {
				found, foundRest = inner, rest
			}
		}
		return true
	})
	return found
}
