package emit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"evt/internal/text/line"
)

// Objects are put together by hand because each must be measured as it grows.
const closeContinued = `],"more":true}`

func (f Format) renderJSON(e Event) []byte {
	var out []byte
	for i, note := range e.Notes {
		start := openObject("note", e.Seq+i, e.Time)
		out = append(out, start...)
		out = append(out, f.closeObject(len(start), "", note, "")...)
	}
	if !e.hasBody() {
		return out
	}
	open := openBody(e)
	end := f.closeLast(len(open), e)
	object := []byte(open)
	// makeRoom starts another object unless n more bytes fit in this one.
	makeRoom := func(n int) {
		if len(object) > len(open) && f.Width > 0 && len(object)+n > f.Width {
			out = append(out, object...)
			out = append(out, closeContinued+"\n"...)
			object = object[:len(open)]
		}
	}
	for line := range e.linesWithGaps {
		text, _ := f.line(e, *line)
		makeRoom(1 + len(text) + len(closeContinued))
		if len(object) > len(open) {
			object = append(object, ',')
		}
		object = append(object, text...)
	}
	makeRoom(len(end) - 1)
	return slices.Concat(out, object, end)
}

// openBody starts an object of the event's body, which follows its notes.
func openBody(e Event) string {
	kind := "match"
	if e.Verdict != nil {
		kind = strings.ToLower(string(e.Verdict.Word))
	}
	return openObject(kind, e.Seq+len(e.Notes), e.Time)
}

func openObject(kind string, seq int, at time.Time) string {
	return fmt.Sprintf(`{"type":%q,"seq":%d,"time":%q,"lines":[`, kind, seq, at.UTC().Format("2006-01-02T15:04:05.000Z"))
}

// closeLast ends the body's last object, with the keys that only it has.
func (f Format) closeLast(used int, e Event) []byte {
	var before, after, saved string
	var reason []string
	if e.Omitted > 0 {
		before = fmt.Sprintf(`,"omitted":%d`, e.Omitted)
	}
	if e.Cut && e.SaveError == "" {
		saved = e.Saved
	}
	if v := e.Verdict; v != nil {
		saved = cmp.Or(saved, v.Log)
		reason = append([]string{v.headline()}, v.Details...)
		after = fmt.Sprintf(`,"exit":%d`, v.Exit)
		if v.Status != nil {
			after += fmt.Sprintf(`,"status":%d`, *v.Status)
		}
		if v.Job != "" {
			after += `,"job":` + string(quote([]byte(v.Job)))
		}
		if v.Pid != 0 {
			after += fmt.Sprintf(`,"pid":%d`, v.Pid)
		}
	}
	if e.Cut && e.SaveError != "" {
		reason = slices.Insert(reason, min(1, len(reason)), cutNote(e))
	}
	if saved != "" {
		before += `,"saved":` + string(quote([]byte(saved)))
	}
	return f.closeObject(used, before, strings.Join(reason, "; "), after)
}

// closeObject ends an object, cutting its reason to what the other keys leave.
func (f Format) closeObject(used int, before, reason, after string) []byte {
	const key, minReason = `,"reason":`, 40
	if reason == "" {
		return []byte("]" + before + after + "}\n")
	}
	text := quote([]byte(oneLine(reason)))
	if f.Width > 0 {
		room := f.Width - used - len("]"+before+key+after+"}")
		text = clipToFit([]byte(oneLine(reason)), 0, 0, max(room, minReason), quote)
	}
	return fmt.Appendf(nil, "]%s%s%s%s}\n", before, key, text, after)
}

// quote returns text as a JSON string. Envelope tags get an escape
// that a parser undoes, so the data stays as it was.
func quote(text []byte) []byte {
	var quoted bytes.Buffer
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	// Encoding a string into memory cannot fail.
	_ = encoder.Encode(string(line.ValidUTF8(text)))
	return escapeTags(bytes.TrimSuffix(quoted.Bytes(), []byte{'\n'}), `\u003c`)
}
