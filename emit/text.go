package emit

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"evt/batch"
	"evt/internal/text/line"
	"evt/internal/text/spell"
)

const (
	noteStart = "(" + spell.Ellipsis
	foldMark  = " ⏎ "
)

// Terminal styles.
const (
	dim     = "\x1b[2m"
	red     = "\x1b[1;31m"
	green   = "\x1b[1;32m"
	yellow  = "\x1b[1;33m"
	noStyle = "\x1b[0m"
)

func (f Format) appendText(out []byte, e Event) []byte {
	start := len(out)
	untouched := e.width == 0 && !f.Colour
	for line := range e.linesWithGaps {
		text := line.Text
		if !untouched || line.Source != "" || line.Note || !needsNoEscape(text) {
			text, _ = f.line(e, *line)
			text = f.highlight(text, *line)
		}
		out = append(append(out, text...), '\n')
	}
	notes := slices.Clone(e.Notes)
	if e.Cut {
		notes = append(notes, cutNote(e))
	}
	var verdict string
	if e.Verdict != nil {
		var overflow []string
		verdict, overflow = f.verdictText(e.Verdict)
		notes = append(notes, overflow...)
	}
	for _, note := range notes {
		out = fmt.Appendln(out, f.paint(dim, noteStart+" "+f.ownWords(note, len(noteStart+" )"))+")"))
	}
	var last []byte
	if v := e.Verdict; v != nil {
		last = fmt.Appendf(nil, "%s %s\n", f.paint(v.Word.style(), string(v.Word)+":"), f.ownWords(verdict, len(v.Word+": ")))
	}
	if f.Fold {
		// The verdict leads, since only the start of a line is safe from log text.
		folded := fold(append(last, out[start:]...))
		return append(out[:start], folded...)
	}
	return append(out, last...)
}

func fold(lines []byte) []byte {
	return bytes.Replace(lines, []byte("\n"), []byte(foldMark), max(0, bytes.Count(lines, []byte("\n"))-1))
}

func cutNote(e Event) string {
	what := "whole lines"
	if e.Omitted > 0 {
		what = spell.Count(e.Omitted, "more line")
	}
	if e.SaveError != "" {
		return what + " not saved: " + e.SaveError
	}
	return what + " in " + e.Saved
}

// verdictText returns what follows the word, and the details too wide to join it.
func (f Format) verdictText(v *Verdict) (text string, overflow []string) {
	text = v.headline()
	for _, detail := range v.Details {
		if longer := text + "; " + detail; f.Width == 0 || len(v.Word+": ")+len(longer) <= f.Width {
			text = longer
		} else {
			overflow = append(overflow, detail)
		}
	}
	return text, overflow
}

// ownWords prepares evt's own words for a line in which used bytes are taken.
func (f Format) ownWords(text string, used int) string {
	encode := func(text []byte) []byte { return escapeTags(text, "&lt;") }
	if f.Width == 0 {
		return string(encode([]byte(oneLine(text))))
	}
	return string(clipToFit([]byte(oneLine(text)), 0, 0, max(f.Width, ownWidth)-used, encode))
}

// needsNoEscape is a quick test for most of the lines that escapeLine leaves as they are.
func needsNoEscape(text []byte) bool {
	if len(text) < 8 || bytes.IndexByte(text, '<') >= 0 {
		return false
	}
	bits := binary.LittleEndian.Uint64(text[len(text)-8:])
	for rest := text; len(rest) >= 8; rest = rest[8:] {
		bits |= binary.LittleEndian.Uint64(rest)
	}
	start := bytes.TrimSpace(text)
	return bits&0x8080808080808080 == 0 && (len(start) == 0 || start[0] < 'A' || start[0] > 'Z' || !startsWithWord(start))
}

// escapeLine keeps a source line from passing for a verdict, a note or markup.
func escapeLine(text []byte) []byte {
	text = line.ValidUTF8(text)
	// Python, for one, ends a line at U+2028 and U+2029.
	if bytes.Contains(text, []byte("\u2028")[:2]) {
		text = []byte(strings.NewReplacer("\u2028", " ", "\u2029", " ").Replace(string(text)))
	}
	text = escapeTags(text, "&lt;")
	start := bytes.TrimLeftFunc(text, invisible)
	if bytes.HasPrefix(start, []byte(noteStart)) || startsWithWord(start) {
		return append([]byte("> "), text...)
	}
	return text
}

// invisible reports white space, and format characters such as the zero-width space.
func invisible(r rune) bool {
	return unicode.IsSpace(r) || r > unicode.MaxASCII && unicode.Is(unicode.Cf, r)
}

func startsWithWord(text []byte) bool {
	word, _, found := bytes.Cut(text[:min(len(text), len(Interrupted)+1)], []byte{':'})
	return found && slices.ContainsFunc(Meanings, func(m Meaning) bool { return string(word) == string(m.Word) })
}

func (f Format) highlight(text []byte, line batch.Line) []byte {
	if !f.Colour {
		return text
	}
	if line.Note {
		return []byte(f.paint(dim, string(text)))
	}
	var source []byte
	if prefix := []byte(line.Source + ": "); line.Source != "" && bytes.HasPrefix(text, prefix) {
		source = []byte(f.paint(dim, string(prefix)))
		text = text[len(prefix):]
	}
	from, to := f.Locate(text)
	if from == to {
		return append(source, text...)
	}
	return slices.Concat(source, text[:from], []byte(f.paint(yellow, string(text[from:to]))), text[to:])
}

func (f Format) paint(style, text string) string {
	if !f.Colour {
		return text
	}
	return style + text + noStyle
}

func (w Word) style() string {
	switch w {
	case Done, Ended, Started:
		return green
	case Failed:
		return red
	default:
		return yellow
	}
}
