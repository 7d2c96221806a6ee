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
	"slices"
	"strings"
	"sync"

	"evt/internal/line"
	"evt/internal/match"
)

// Knowledge holds the tables in compiled form, each made on first use. Like a
// Matcher, it serves one goroutine at a time.
type Knowledge struct {
	compiled                map[*patterns]*match.Matcher
	traceHints, crashStarts *match.Matcher
	signalHints             []*match.Matcher
}

// New returns a Knowledge with nothing compiled yet.
func New() *Knowledge { return &Knowledge{compiled: map[*patterns]*match.Matcher{}} }

// patterns are alternatives for the body of a line: ^ stands after its prefixes.
type patterns []string

func (k *Knowledge) is(p *patterns, body []byte) bool { return k.matcher(p).Match(body) }

func (k *Knowledge) matcher(p *patterns) *match.Matcher {
	if k.compiled[p] == nil {
		k.compiled[p] = match.New(match.MustParse(*p...)...)
	}
	return k.compiled[p]
}

// hintsAtTrace is a quick first test, on a line that still has its prefixes.
func (k *Knowledge) hintsAtTrace(text []byte) bool {
	if k.traceHints == nil {
		starts := anywhere(slices.Concat(pythonHeader, pythonFrame, message, announcement, chained, frame, link))
		k.traceHints = match.New(append(starts, match.MustParse(function...)...)...)
	}
	return k.traceHints.Match(text)
}

// signalFinders find the lines of a raw log that may be of each sort of signal.
func (k *Knowledge) signalFinders() []*match.Matcher {
	if k.signalHints == nil {
		for _, s := range signals {
			k.signalHints = append(k.signalHints, match.New(anywhere(s.lines)...))
		}
	}
	return k.signalHints
}

// anywhere drops the anchors of patterns, to suit lines that still have their prefixes.
func anywhere(p patterns) []match.Pattern {
	loose := match.MustParse(p...)
	for i := range loose {
		loose[i] = loose[i].Unanchored()
	}
	return loose
}

var (
	timestampPrefix = sync.OnceValue(func() *regexp.Regexp { return prefixRegexp(timestamps) })
	labelPrefix     = sync.OnceValue(func() *regexp.Regexp { return prefixRegexp(slices.Concat(labels, timestamps)) })
)

func prefixRegexp(alternatives []string) *regexp.Regexp {
	return regexp.MustCompile(`^(?:` + strings.Join(alternatives, "|") + `)+`)
}

// withoutPrefix looks only at the start, so a long line costs no more.
func withoutPrefix(prefix *regexp.Regexp, text []byte) []byte {
	const reach = 200
	if indentOf(text) > 0 {
		return text
	}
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
