package progress

import (
	"bytes"
	"regexp"
	"sync"
)

// fill finds the part of a bar that only draws the number beside it: tqdm's, curl's and cargo's, and pip's.
var fill = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(%)\|[ #0-9█▉▊▋▌▍▎▏]*\||\[[=#>. -]{8,}\] ?|[━█▉▊▋▌▍▎▏░▒▓╸╺]{4,} ?`)
})

// WithoutFill turns "train: 40%|████      | 4/10" into "train: 40% 4/10". A line with no
// count is no bar, as gtest's "[==========] 3 tests ran" is not, and is returned as it is.
func WithoutFill(text []byte) []byte {
	if !mayHaveFill(text) {
		return text
	}
	short := fill().ReplaceAll(text, []byte("$1"))
	if len(short) == len(text) {
		return text
	}
	_, hasCount := parse(short)
	// pip counts in sizes, as in "1.2/4.0 MB 3 MB/s".
	hasRate := bytes.Contains(short, []byte("B/s"))
	if hasCount || hasRate {
		return short
	}
	return text
}

// mayHaveFill spares nearly all lines of a long log the search.
func mayHaveFill(text []byte) bool {
	// All the characters of a drawn bar start with this byte.
	const drawingLead = 0xe2
	if bytes.IndexByte(text, drawingLead) >= 0 || bytes.Contains(text, []byte("%|")) {
		return true
	}
	_, inBrackets, _ := bytes.Cut(text, []byte("["))
	return len(inBrackets) > 0 && bytes.IndexByte([]byte("=#>"), inBrackets[0]) >= 0
}

// timing finds the times and the rate of tqdm's bar, if values such as the loss follow them.
var timing = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[[\d:]+<[\d:?]+, [^,\]]+, `) })

// Brief is WithoutFill for a narrow column, where "4/10 [00:04<00:06, 1.0it/s, loss=0.3]" becomes "4/10 [loss=0.3]".
func Brief(text []byte) []byte {
	short := WithoutFill(text)
	if len(short) == len(text) {
		return text
	}
	return timing().ReplaceAll(short, []byte("["))
}
