package cause

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"evt/internal/field"
	"evt/internal/line"
	"evt/internal/match"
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
		text = rest
	}
	return text
}

func (k *Knowledge) withoutTime(text []byte) []byte {
	if k.times == nil {
		k.times = prefixes(timestamps...)
	}
	return withoutPrefixes(k.times, text)
}

func (k *Knowledge) withoutLabels(text []byte) []byte {
	if k.labels == nil {
		k.labels = prefixes(slices.Concat(labels, timestamps)...)
	}
	return withoutPrefixes(k.labels, text)
}

// bodyOf strips what a launcher, CI system or log collector puts around each line.
func (k *Knowledge) bodyOf(text []byte) []byte {
	body, _ := unwrap(k.withoutLabels(text))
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
		if part = strings.TrimSpace(part); part != "" && !slices.ContainsFunc(told, func(earlier string) bool { return strings.Contains(earlier, part) }) {
			told = append(told, part[:min(len(part), bestWidth)])
		}
	}
	if len(told) == 0 {
		return nil
	}
	return oneLine(strings.TrimSpace(level + " " + strings.Join(told, " … ")))
}

func indentOf(body []byte) int { return len(body) - len(bytes.TrimLeft(body, " \t")) }

func wordy(text []byte) bool {
	return bytes.ContainsFunc(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}

// squeezed shortens the rules that a tool draws across a wide terminal.
func squeezed(text []byte) []byte {
	const longest = 24
	var out []byte
	last, run := rune(0), 0
	for _, r := range string(text) {
		if run++; r != last {
			last, run = r, 1
		}
		if run <= longest || !strings.ContainsRune("=-_*!⎯─━", r) {
			out = append(out, string(r)...)
		}
	}
	return out
}
