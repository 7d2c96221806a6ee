package cause

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"evt/internal/text/field"
	"evt/internal/text/line"
	"evt/internal/text/match"
)

func prefixes(alternatives ...string) *match.Matcher {
	return match.New(match.MustParse(`^(?:` + strings.Join(alternatives, "|") + `)`)...)
}

func withoutPrefixes(prefix *match.Matcher, text []byte) []byte {
	const most = 6
	for range most {
		end := prefix.FirstEnd(text)
		if end <= 0 {
			break
		}
		// A rank may have a colon and a space after it, or neither.
		rest := text[end:]
		if text[end-1] == ']' {
			rest = bytes.TrimPrefix(bytes.TrimPrefix(rest, []byte(":")), []byte(" "))
		}
		text = withoutHalfOfDay(text[:end], rest)
	}
	return text
}

// withoutHalfOfDay removes what is left of "10:57:52 AM - " after a prefix, which is the shortest that matches.
func withoutHalfOfDay(prefix, rest []byte) []byte {
	endsInTime := len(prefix) >= len("10:57:52 ") && prefix[len(prefix)-len(":52 ")] == ':'
	for _, half := range []string{"AM ", "PM ", "am ", "pm ", "a.m. ", "p.m. ", "AM] ", "PM] "} {
		if bytes.HasSuffix(prefix, []byte(half)) {
			return bytes.TrimPrefix(rest, []byte("- "))
		}
		if after, found := bytes.CutPrefix(rest, []byte(half)); found && endsInTime {
			return bytes.TrimPrefix(after, []byte("- "))
		}
	}
	return rest
}

func (f *Formats) withoutTime(text []byte) []byte {
	if f.times == nil {
		f.times = prefixes(timestamps...)
	}
	return withoutPrefixes(f.times, text)
}

func (f *Formats) withoutLabels(text []byte) []byte {
	if f.labels == nil {
		f.labels = prefixes(slices.Concat(labels, timestamps)...)
	}
	return withoutPrefixes(f.labels, text)
}

// bodyOf strips what a launcher, CI system or log collector puts around each line.
func (f *Formats) bodyOf(text []byte) []byte {
	body, _ := unwrap(f.withoutLabels(withoutSpelledColours(text)))
	return body
}

// unwrap returns the text inside a line of go test -json or of Docker's log
// files. It also returns the line's JSON, if that is a record of another sort.
func unwrap(text []byte) ([]byte, gjson.Result) {
	if !bytes.HasPrefix(text, []byte(`{"`)) {
		return text, gjson.Result{}
	}
	record := field.Read(text).JSON
	for marker, key := range map[string]string{"Action": "Output", "stream": "log"} {
		if inner := record.Get(key); inner.Type == gjson.String && record.Get(marker).Exists() {
			return oneLine(strings.TrimRight(inner.Str, "\r\n")), gjson.Result{}
		}
	}
	return text, record
}

func oneLine(text string) []byte {
	return bytes.ReplaceAll(line.Clean([]byte(text)), []byte{'\n'}, []byte{' '})
}

// gist returns a log record's level and message, and the telling end of its exception.
func gist(record gjson.Result) []byte {
	first := func(paths ...string) string {
		for _, path := range paths {
			if value := record.Get(path); value.Type == gjson.String || value.Type == gjson.Number {
				return value.String()
			}
		}
		return ""
	}
	level := strings.ToUpper(first("level", "severity", "levelname", `log\.level`))
	level = cmp.Or(map[string]string{"20": "DEBUG", "30": "INFO", "40": "WARN", "50": "ERROR", "60": "FATAL"}[level], level)
	parts := []string{first("msg", "message", "event")}
	trace := strings.Split(strings.TrimSpace(first("exception", "exc_info", "traceback", "err.stack", "error.stack", "stack", "stack_trace")), "\n")
	if strings.Contains(trace[0], pythonHeaderText) {
		// Its last frame is two or three lines, and then comes the message.
		last := len(trace) - 1
		for last > 0 && !strings.Contains(trace[last], `File "`) {
			last--
		}
		parts = append(parts, trace[len(trace)-1], trace[last])
	} else {
		parts = append(parts, first("error", "err", "err.message", "error.message", "exception.0.exc_value"), trace[0], trace[min(1, len(trace)-1)])
	}
	var told []string
	for _, part := range parts {
		part = strings.TrimSpace(part)
		if part != "" && !slices.ContainsFunc(told, func(earlier string) bool { return strings.Contains(earlier, part) }) {
			told = append(told, part[:min(len(part), bestWidth)])
		}
	}
	if len(told) == 0 {
		return nil
	}
	return oneLine(strings.TrimSpace(level + " " + strings.Join(told, " … ")))
}

// readableBody is bodyOf, with the gist in place of a JSON log record.
func (f *Formats) readableBody(text []byte) []byte {
	body, record := unwrap(f.withoutLabels(text))
	if !record.Exists() {
		return body
	}
	if told := gist(record); told != nil {
		return told
	}
	return body
}

// ciLabel returns the job and the step that gh run view puts before a line's time, or nil.
func (f *Formats) ciLabel(text []byte) []byte {
	if bytes.IndexByte(text, '\t') <= 0 {
		return nil
	}
	prefix := text[:len(text)-len(f.withoutTime(text))]
	if end := bytes.LastIndexByte(prefix, '\t'); end > 0 {
		return prefix[:end+1]
	}
	return nil
}
