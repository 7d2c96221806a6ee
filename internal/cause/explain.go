package cause

import (
	"bytes"
	"fmt"
	"slices"

	"evt/batch"
	"evt/internal/match"
)

const (
	// lastLines is how many of a log's last lines tell how it ends, and moreLastLines
	// how many of a step's come along when nothing else explains much.
	lastLines, moreLastLines = 3, 10
	// Lines are clipped so that one long guess leaves room for others.
	bestWidth, otherWidth = 480, 240
	// A log within these bounds may fit in an event, and is offered whole.
	wholeLines, wholeBytes = 50, 2800
	// So many reports are named, and so many of them explained.
	maxNamed, maxTests, maxExplained = 8, 40, 3
)

// An Explanation is the lines that show why a log ends in failure.
type Explanation struct {
	// Lines are in the order of their claim to be shown. Offsets are the log's.
	Lines []batch.Line
	// Score compares the explanations of several logs.
	Score float64
	// Trouble says that the log itself tells of a failure. Last is its last lines.
	Trouble bool
	Last    []batch.Line
}

// Explain looks through a block of lines for the failure that started it all.
// Lines that exclude matches are left out.
func (k *Knowledge) Explain(log []byte, exclude *match.Matcher) Explanation {
	d := k.NewDigest(exclude)
	d.Add(log)
	return d.Explain()
}

// Explain looks for the failure that started it all.
func (d *Digest) Explain() Explanation {
	p := d.k.newPage(d.pieces(), d.exclude)
	p.weigh()
	list, c, best := p.shortlist(p.reports()), p.newClaims(), new(report)
	if len(list.likely) > 0 {
		best = list.likely[0]
	}
	all := step{0, len(p.entries)}
	c.add(best.headlines(), bestWidth)
	c.addCount(list)
	c.add(best.support(3), bestWidth)
	c.add(p.before(all.to, all, 1), otherWidth)
	if list.step.to < all.to {
		// This names the command.
		c.add([]part{{index: list.step.to}}, otherWidth)
	}
	c.add(best.support(8), otherWidth)
	named := c.addNames(list.likely)
	c.add(best.support(16), otherWidth)
	for _, r := range named[:min(len(named), maxExplained)] {
		c.addReport(r, 4)
	}
	for _, r := range named[:min(len(named), 2)] {
		if r.shape == failedTest || r.shape == failureHeading {
			c.add(p.mentions(r, list.step), otherWidth)
		}
	}
	if !list.sure {
		// A tool that evt does not know has had its say before its wrapper.
		c.add(p.before(list.end, list.step, lastLines+1), otherWidth)
		for _, r := range list.recent {
			c.addReport(r, 2)
		}
		c.add(p.before(list.end, list.step, moreLastLines), otherWidth)
	}
	for _, s := range append([]step{list.step}, list.later[:min(len(list.later), maxExplained)]...) {
		c.add(p.before(s.to, s, lastLines), otherWidth)
	}
	for _, r := range named {
		c.addReport(r, 2)
	}
	if len(best.parts) > 0 {
		c.add(p.beside(best.parts[0].index, best.end, 4, 8), otherWidth)
	}
	c.add(best.support(40), otherWidth)
	for _, r := range named[:min(len(named), 2*maxExplained)] {
		c.addReport(r, 12)
	}
	if !list.sure {
		c.add(p.before(list.step.to, list.step, 2*moreLastLines), otherWidth)
	}
	if p.whole && len(p.entries) <= wholeLines && p.size <= wholeBytes {
		c.lines, c.shortens = nil, false
		order := c.order
		clear(c.taken)
		c.add(append(order, p.before(all.to, all, 0)...), bestWidth)
	}
	return Explanation{Lines: c.lines, Score: best.score, Trouble: p.troubled(list), Last: p.last()}
}

// troubled is false for a log whose run has survived all that it reports.
func (p *page) troubled(list shortlist) bool {
	counted := p.lastTally(list.step)
	switch {
	case list.step.to < len(p.entries) || list.end < len(p.entries):
		return true
	case len(list.likely) == 0:
		return false
	case counted >= 0 && !p.fails(&p.entries[counted]):
		return slices.ContainsFunc(list.likely, func(r *report) bool { return r.last > counted && r.weight >= 60 || r.shape == failedTest })
	}
	best := list.likely[0]
	return best.weight >= 60 || !best.softened && p.distance(best.last, len(p.entries)) < lastLines
}

// before returns up to count of the entries above end that say something of their
// own, the nearest first. A count of 0 is all of them, whatever they say.
func (p *page) before(end int, s step, count int) (parts []part) {
	for i := end - 1; i >= s.from && (len(parts) < count || count == 0); i-- {
		if e := &p.entries[i]; count <= 1 || wordy(e.body) && (!e.divides() || e.is(tally)) {
			parts = append(parts, part{index: i})
		}
	}
	return parts
}

// beside returns lines above and below some entries, the nearest first, as far as they are not routine.
func (p *page) beside(from, to, above, below int) (parts []part) {
	fits := func(i, next int) bool {
		return i >= 0 && i < len(p.entries) && p.distance(min(i, next), max(i, next)) <= 1 && !p.entries[i].divides() && !p.routine(&p.entries[i])
	}
	for n := range max(above, below) {
		if n < below && fits(to+n, to+n-1) {
			parts = append(parts, part{index: to + n})
		} else {
			below = 0
		}
		if n < above && fits(from-1-n, from-n) {
			parts = append(parts, part{index: from - 1 - n})
		} else {
			above = 0
		}
	}
	return slices.DeleteFunc(parts, func(part part) bool { return !wordy(p.entries[part.index].body) })
}

// lastTally returns the last count in a step, one of failures if there is any, or -1.
func (p *page) lastTally(s step) int {
	found := -1
	for i := s.from; i < s.to; i++ {
		if e := &p.entries[i]; p.fails(e) || e.is(tally) && (found < 0 || !p.fails(&p.entries[found])) {
			found = i
		}
	}
	return found
}

// claims collects lines for display, each once.
type claims struct {
	*page
	taken map[int]bool
	order []part
	lines []batch.Line
	// shortens is false for a log that is shown whole.
	shortens bool
}

func (p *page) newClaims() *claims { return &claims{page: p, taken: map[int]bool{}, shortens: true} }

// addCount adds the runner's own count of failures, or failing that, evt's.
func (c *claims) addCount(list shortlist) {
	if at := c.lastTally(list.step); at >= 0 && c.fails(&c.entries[at]) {
		// A runner may count in several lines: its files, and its tests.
		for i := at; i >= 0 && i > at-3 && c.entries[i].is(tally); i-- {
			c.add([]part{{index: i}}, otherWidth)
		}
		return
	}
	var names [][]byte
	last := 0
	for i := list.step.from; i < list.step.to; i++ {
		if e := &c.entries[i]; e.is(failedTest) && bytes.Contains(e.body, []byte("--- FAIL: ")) {
			name := bytes.Fields(e.body)[2]
			// A test fails with its subtest.
			if n := len(names) - 1; n >= 0 && bytes.HasPrefix(name, append(slices.Clip(names[n]), '/')) {
				names = names[:n]
			}
			names, last = append(names, name), i
		}
	}
	if len(names) > 1 {
		c.note(max(last, list.step.to-1), 1, fmt.Sprintf("%d tests failed", len(names)))
	}
}

// addNames adds the first line of each likely report, and returns those reports.
func (c *claims) addNames(likely []*report) (named []*report) {
	others := 0
	for _, r := range likely {
		switch {
		case r.shape == failedTest && len(named) < maxTests:
			c.add(r.parts[:1], otherWidth)
		case r.shape != failedTest && others < maxNamed:
			c.add(r.headlines(), otherWidth)
			others++
		default:
			continue
		}
		if named = append(named, r); r.repeats > 1 && r.weight >= strong && len(named) <= maxExplained {
			c.note(r.end-1, 0, fmt.Sprintf("%d more like that", r.repeats-1))
		}
	}
	return named
}

func (c *claims) addReport(r *report, support int) {
	c.add(r.headlines(), otherWidth)
	c.add(r.support(support), otherWidth)
}

// note adds words of evt's own after an entry. Of several there, rank orders them.
func (c *claims) note(after, rank int, text string) {
	e := &c.entries[after]
	c.lines = append(c.lines, batch.Line{Text: []byte(text), Offset: e.offset + int64(len(e.text)-1+rank), Note: true})
}

func (c *claims) add(parts []part, width int) {
	for _, p := range parts {
		if c.taken[p.index] {
			continue
		}
		c.taken[p.index], c.order = true, append(c.order, p)
		e := &c.entries[p.index]
		text := e.text
		// The newest line keeps its time, which tells when output stopped.
		if p.index < len(c.entries)-1 {
			text = c.k.withoutTime(text)
		}
		text, record := unwrap(text)
		if record.Exists() && len(text) > otherWidth {
			text, width = e.body, bestWidth
		}
		if c.shortens && len(text) < longReach {
			text = squeezed(text)
		}
		from, to := c.focus(e, text, width)
		c.lines = append(c.lines, batch.Line{Text: batch.Clip(text, from, to, width), Offset: e.offset, Number: e.number})
	}
}

// focus finds the part of a long line that made it a signal.
func (c *claims) focus(e *entry, text []byte, width int) (from, to int) {
	if len(text) <= width || !e.tells() {
		return 0, 0
	}
	from, to = c.k.matcher(e.shape).Locate(text[:min(len(text), longReach)])
	// The words after the signal are its message.
	return from, min(len(text), max(to, from+width/2))
}
