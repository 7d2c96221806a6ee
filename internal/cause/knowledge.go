// Package cause knows what crashes and failures look like. It follows a stack
// trace line by line, and explains a failure from the tail of a log.
//
// What it knows of formats is in the tables of shapes.go and signals.go.
// Nothing here runs on a line unless something was selected or has failed.
package cause

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"
	"sync"

	"evt/internal/line"
	"evt/internal/match"
)

// Knowledge holds the tables in compiled form, each made on first use. Like a
// Matcher, it serves one goroutine at a time.
type Knowledge struct {
	compiled map[*patterns]*match.Matcher
}

// New returns a Knowledge with nothing compiled yet.
func New() *Knowledge { return &Knowledge{compiled: map[*patterns]*match.Matcher{}} }

// patterns are alternatives for the body of a line: ^ stands after its prefixes.
type patterns []string

func (k *Knowledge) is(p *patterns, body []byte) bool {
	m, ok := k.compiled[p]
	if !ok {
		m = match.New(match.MustParse(*p...)...)
		k.compiled[p] = m
	}
	return m.Match(body)
}

// anywhere loosens patterns to suit lines that still have their prefixes.
func anywhere(sets ...patterns) (loose patterns) {
	for _, set := range sets {
		for _, p := range set {
			loose = append(loose, strings.TrimSuffix(strings.TrimPrefix(p, "^"), "$"))
		}
	}
	return loose
}

var (
	timestampPrefix = sync.OnceValue(func() *regexp.Regexp { return prefixRegexp(timestamps) })
	labelPrefix     = sync.OnceValue(func() *regexp.Regexp { return prefixRegexp(append(labels, timestamps...)) })
)

func prefixRegexp(alternatives []string) *regexp.Regexp {
	return regexp.MustCompile(`^(?:` + strings.Join(alternatives, "|") + `)+`)
}

// withoutPrefix looks only at the start, so a long line costs no more.
func withoutPrefix(prefix *regexp.Regexp, text []byte) []byte {
	const reach = 200
	return text[len(prefix.Find(text[:min(len(text), reach)])):]
}

// bodyOf strips what a launcher, CI system or log collector puts around each line.
func bodyOf(text []byte) []byte { return unwrap(withoutPrefix(labelPrefix(), text)) }

// unwrap returns the text inside a line of go test -json or of Docker's log files.
func unwrap(text []byte) []byte {
	if !bytes.HasPrefix(text, []byte(`{"`)) {
		return text
	}
	var record struct{ Output, Log string }
	if json.Unmarshal(text, &record) != nil || record.Output+record.Log == "" {
		return text
	}
	return bytes.ReplaceAll(line.Clean([]byte(strings.TrimRight(record.Output+record.Log, "\r\n"))), []byte{'\n'}, []byte{' '})
}

func indentOf(body []byte) int { return len(body) - len(bytes.TrimLeft(body, " \t")) }
