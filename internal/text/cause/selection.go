package cause

import (
	"slices"

	"evt/batch"
	"evt/internal/text/progress"
	"evt/internal/text/secret"
	"evt/internal/text/spell"
)

const (
	// Lines are clipped so that one long guess leaves room for others.
	bestWidth, otherWidth = 480, 240
	// shortLine is the size up to which a line is shown, rather than a note that it was left out.
	shortLine = 80
)

// A selection collects the lines to show, each once.
type selection struct {
	*page
	taken map[int]bool
	lines []batch.Line
	// newest is the index of the log's last line, and byNumber finds the entry that has a number.
	newest   int
	byNumber map[int]int
	// fits says that the log is short enough to be shown whole.
	fits bool
	// notes counts those that have been added.
	notes int
	// gapless says that no note marks the lines that are left out, and block is the one that is being added.
	gapless bool
	block   int
}

func (p *page) newSelection() *selection {
	s := &selection{page: p, taken: map[int]bool{}, newest: p.newest(), byNumber: make(map[int]int, len(p.entries))}
	s.fits = p.whole && len(p.entries) <= wholeLines && p.size <= wholeBytes
	for i := range p.entries {
		s.byNumber[p.entries[i].number] = i
	}
	return s
}

// add selects entries, clipped to a width.
func (s *selection) add(indexes []int, width int) {
	if s.fits {
		width = bestWidth
	}
	for _, index := range indexes {
		if s.taken[index] {
			continue
		}
		e := &s.entries[index]
		if s.isFolded(index) {
			// Beside blocks, the last two lines of a run say enough.
			if !s.gapless || s.block > 0 {
				s.addRun(e.run, width)
			}
			continue
		}
		s.taken[index] = true
		l := batch.Line{Text: s.shown(index, width), Offset: e.offset, Number: e.number, Block: s.block}
		if s.gapless {
			l.Number = 0
		} else if above, ok := s.byNumber[e.number-1]; ok {
			if text := s.shown(above, otherWidth); len(text) <= shortLine {
				l.Above = new(string(text))
			}
		}
		s.lines = append(s.lines, l)
		if e.ciJob >= 0 {
			// Only that line keeps the name of the job.
			s.add([]int{e.ciJob}, otherWidth)
		}
		if e.owner >= 0 {
			s.add([]int{e.owner}, otherWidth)
		}
	}
}

// addRun adds the lines that stand for a run, and a note that counts the rest.
func (s *selection) addRun(run span, width int) {
	s.add([]int{run.to - 1, run.to - 2, run.from}, width)
	s.noteAfter(run.from, spell.Count(run.to-run.from-3, "line")+" like that")
	if !s.gapless {
		s.lines[len(s.lines)-1].Number = s.entries[run.to-3].number
	}
	for i := run.from; i < run.to; i++ {
		s.taken[i] = true
	}
}

// shown returns an entry as it is displayed.
func (s *selection) shown(index, width int) []byte {
	e := &s.entries[index]
	text := e.text
	// The newest line keeps its time, which tells when output stopped.
	if index != s.newest {
		text = s.formats.withoutTime(text)
		if e.ciJob == index {
			text = slices.Concat(s.formats.ciLabel(e.text), text)
		}
	}
	text, record := unwrap(text)
	if record.Exists() && len(text) > otherWidth {
		text = e.body
		width = bestWidth
	}
	if len(text) < longReach {
		text = progress.WithoutFill(text)
		if !s.fits {
			text = withShortRules(text)
		}
	}
	// A secret that is cut in two is no longer recognised, so the first cut leaves a wide margin.
	const margin = 6000
	return s.clip(e, masked(s.clip(e, text, width+margin)), width)
}

func masked(text []byte) []byte { return []byte(secret.MaskOutput(string(text))) }

// clip shortens a long line. It keeps the words that made the line a signal, and if those are
// at its start, its end too: in "cannot start: cannot load: no such file" the root cause comes last.
func (s *selection) clip(e *entry, text []byte, width int) []byte {
	if len(text) <= width {
		return slices.Clone(text)
	}
	from, to := 0, 0
	// A place at the start matters more than a mild word of trouble further on.
	if e.tells() && (e.weight >= strong || !s.formats.is(finding, e.body)) {
		from, to = s.formats.matcher(e.shape).Locate(head(text, longReach))
	}
	endWidth := width / 3
	if to > width-endWidth || len(text) > longReach {
		// The words after the signal are its message.
		return batch.Clip(text, from, min(len(text), max(to, from+width/2)), width)
	}
	start := batch.Clip(text, 0, 0, width-endWidth)
	end := batch.Clip(text, len(text), len(text), endWidth)
	return append(start, end[len(spell.Ellipsis):]...)
}

// noteAfter adds words of evt's own after an entry.
func (s *selection) noteAfter(index int, text string) {
	e := &s.entries[index]
	s.lines = append(s.lines, batch.Line{Text: []byte(text), Offset: e.offset + int64(len(e.text)), Note: true, Block: s.block})
}

// noteAtEnd adds words of evt's own after the log's last line and the notes that are there.
func (s *selection) noteAtEnd(text string) {
	s.noteAfter(s.newest, text)
	s.notes++
	s.lines[len(s.lines)-1].Offset += int64(s.notes)
}
