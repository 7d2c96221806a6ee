package batch

import (
	"unicode/utf8"

	"evt/internal/text/kind"
	"evt/internal/text/secret"
	"evt/internal/text/spell"
)

// Context is the Detail of a context line: less needed than any frame.
const Context = 1 << 20

// A Line is one line of a source, without its LF.
type Line struct {
	Text []byte
	// Source is the file's name when there are several; Offset is unique in it.
	Source string
	Offset int64
	// Detail is 0 for a match or an exception's message, and grows with the
	// distance from one.
	Detail int
	// Number, for evidence, counts the lines of its source, so that gaps can be marked.
	// A note that has one stands for the lines up to it.
	Number int
	// Above, for evidence, is the line before if that is short. It is shown in place of a gap of one line.
	Above *string
	// Deciding marks the line that gave the verdict.
	Deciding bool
	// Folded marks a line that is saved, but shown only where nothing limits an event.
	Folded bool
	// Note marks evidence in evt's own words.
	Note bool
	// Block, from 1, is the cause whose block the line is part of.
	Block int
	// Account marks the closing note, whose Text depends on the lines that are shown with it.
	Account *Account

	clipped bool
	// number is the line's place in its batch, from 1; evidence has none.
	number int
	// from and to are where a clipped Text has its match, which may no longer match there.
	from, to int
}

// Selected tells a line that was added to a Batch from evidence.
func (l Line) Selected() bool { return l.number > 0 }

// Clipped reports that Text is only a part of the line.
func (l Line) Clipped() bool { return l.clipped }

// Masked returns a copy of lines with *** for their secrets.
func Masked(lines []Line) (masked []Line) {
	for _, l := range lines {
		l.Text = []byte(secret.MaskOutput(string(l.Text)))
		masked = append(masked, l)
	}
	return masked
}

// Key sums up a group by its matches and messages, each hashed with of. ok is
// false for a group that only goes on with the trace or context of the last.
// State files store keys.
func Key(group []Line, of func([]byte) kind.Kind) (key kind.Kind, ok bool) {
	for _, line := range group {
		if line.Detail == 0 {
			key = key.Then(kind.Exact([]byte(line.Source))).Then(of(line.Text))
			ok = true
		}
	}
	return key, ok
}

// A Locator returns the bounds of the part of a line that a cut must keep.
type Locator func(text []byte) (from, to int)

// LocateNothing is the Locator for lines that no pattern has picked.
func LocateNothing([]byte) (from, to int) { return 0, 0 }

// Focus returns the bounds of the part of Text that a cut must keep.
func (l Line) Focus(locate Locator) (from, to int) {
	if l.clipped {
		return l.from, l.to
	}
	return locate(l.Text)
}

func (l *Line) clip(locate Locator, size int) {
	from, to := locate(l.Text)
	start, _ := window(l.Text, from, to, size)
	if start > 0 {
		start -= len(spell.Ellipsis)
	}
	l.Text = Clip(l.Text, from, to, size)
	l.clipped = true
	l.from, l.to = max(0, from-start), min(to-start, len(l.Text))
}

// Clip returns a copy of text in at most size bytes, with whole characters,
// an ellipsis for each end that was cut, and as much of text[from:to] as fits.
func Clip(text []byte, from, to, size int) (clipped []byte) {
	start, end := window(text, from, to, size)
	if start > 0 {
		clipped = append(clipped, spell.Ellipsis...)
	}
	clipped = append(clipped, text[start:end]...)
	if end < len(text) {
		clipped = append(clipped, spell.Ellipsis...)
	}
	return clipped
}

// window returns the part of text that Clip keeps.
func window(text []byte, from, to, size int) (start, end int) {
	if len(text) <= size {
		return 0, len(text)
	}
	room := max(0, size-len(spell.Ellipsis))
	start, end = 0, room
	if inner := room - len(spell.Ellipsis); to > room && inner > 0 {
		// What follows a match tends to say more than what precedes it.
		start = max(0, from-max(0, inner-(to-from))/3)
		switch {
		case start <= len(spell.Ellipsis):
			start = 0
		case start+room >= len(text):
			start, end = len(text)-room, len(text)
		default:
			end = start + inner
		}
	}
	for n := 1; n < utf8.UTFMax && 0 < start && start < end && !utf8.RuneStart(text[start]); n++ {
		start++
	}
	for n := 1; n < utf8.UTFMax && start < end && end < len(text) && !utf8.RuneStart(text[end]); n++ {
		end--
	}
	return start, end
}
