package cause

import (
	"bytes"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// head returns the first n elements, or all if there are fewer.
func head[S ~[]E, E any](s S, n int) S { return s[:min(len(s), n)] }

// tail returns the last n elements, or all if there are fewer.
func tail[S ~[]E, E any](s S, n int) S { return s[max(0, len(s)-n):] }

func indexRange(from, to int) (indexes []int) {
	for i := from; i < to; i++ {
		indexes = append(indexes, i)
	}
	return indexes
}

func isDigit(b byte) bool { return b >= '0' && b <= '9' }

func indentOf(body []byte) int { return len(body) - len(bytes.TrimLeft(body, " \t")) }

// wordy reports text that has a letter or a digit.
func wordy(text []byte) bool {
	return bytes.ContainsFunc(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}

// lineStart returns the start of the line that holds text[at].
func lineStart(text []byte, at int) int { return bytes.LastIndexByte(text[:max(at, 0)], '\n') + 1 }

// lineEnd returns the end of the line that holds text[at], or of text.
func lineEnd(text []byte, at int) int {
	if at >= len(text) {
		return len(text)
	}
	return at + bytes.IndexByte(text[at:], '\n') + 1
}

// withShortRules shortens the rules that a tool draws across a wide terminal.
func withShortRules(text []byte) []byte {
	const longest = 24
	var short []byte
	var last rune
	run := 0
	for _, r := range string(text) {
		if r != last {
			last = r
			run = 0
		}
		run++
		if run <= longest || !strings.ContainsRune("=-_*!.⎯─━", r) {
			short = utf8.AppendRune(short, r)
		}
	}
	return short
}

// withoutSpelledColours removes the colour codes that gh prints, with the two characters ^[ for each escape.
func withoutSpelledColours(text []byte) []byte {
	if !bytes.Contains(text, []byte("^[[")) {
		return text
	}
	return spelledColour().ReplaceAll(text, nil)
}

var spelledColour = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\^\[\[[\d;?]*[mKGJhl]`) })
