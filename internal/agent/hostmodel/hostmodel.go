// Package hostmodel says what a coding agent's monitor tool would make of a
// command's output. Tests and benchmarks use it; evt itself does not.
package hostmodel

import (
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"
)

// All the hosts that batch their input share these limits.
const (
	lineLimit   = 500
	batchLimit  = 3000
	window      = 200 * time.Millisecond
	bucketSize  = 10
	refill      = 2 * time.Second
	overrunTime = 30 * time.Second
)

// A Write is output, and when it came after the start.
type Write struct {
	At   time.Duration
	Text string
}

// A Host is a monitor tool.
type Host struct {
	Name string
	// size is what a character counts towards the limits.
	size func(rune) int
	// closes returns when the batch that starts at first is taken.
	closes func(first time.Duration) time.Duration
}

func fromFirstLine(first time.Duration) time.Duration { return first + window }

// onClock reads a file every window, which is filled twice as often, and late.
func onClock(first time.Duration) time.Duration {
	return (first + window/2).Truncate(window) + window
}

// Hosts are the tools that batch.
var Hosts = []Host{
	{"Claude Code", func(rune) int { return 1 }, fromFirstLine},
	{"Grok Build", utf8.RuneLen, onClock},
	{"Letta Code", utf16.RuneLen, fromFirstLine},
}

// An Outcome is what reached the model, and what did not.
type Outcome struct {
	// Events each wake the model.
	Events []Write
	// Cut counts lines and batches that were shortened, and Dropped whole batches.
	Cut, Dropped int
	// Stopped says that the host ended the watch for going over the rate.
	Stopped bool
}

// Deliver passes writes, which are in time order, through the host.
func (h Host) Deliver(writes []Write) (o Outcome) {
	tokens := bucketSize
	var counted, overSince, lastDrop time.Duration
	for len(writes) > 0 && !o.Stopped {
		at := h.closes(writes[0].At)
		text := ""
		for ; len(writes) > 0 && writes[0].At < at; writes = writes[1:] {
			text += writes[0].Text
		}
		var lines []string
		for line := range strings.Lines(text) {
			line = strings.TrimSpace(line)
			if line != "" {
				lines = append(lines, h.head(line, lineLimit, &o))
			}
		}
		if len(lines) == 0 {
			continue
		}
		tokens = min(bucketSize, tokens+int((at-counted)/refill))
		counted = at.Truncate(refill)
		if tokens >= 1 {
			tokens--
			o.Events = append(o.Events, Write{at, h.head(strings.Join(lines, "\n"), batchLimit, &o)})
			continue
		}
		o.Dropped++
		if o.Dropped == 1 || at-lastDrop > 3*refill {
			overSince = at
		}
		lastDrop = at
		o.Stopped = at-overSince >= overrunTime
	}
	return o
}

func (h Host) head(text string, limit int, o *Outcome) string {
	for i, r := range text {
		limit -= h.size(r)
		if limit < 0 {
			o.Cut++
			return text[:i]
		}
	}
	return text
}
