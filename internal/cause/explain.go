package cause

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"unicode"

	"evt/batch"
	"evt/internal/line"
	"evt/internal/match"
)

const (
	// LastLines is how many of a log's last lines always come along.
	LastLines = 3
	// moreLastLines is how many come along when nothing else explains much.
	moreLastLines = 10
	// maxShown is how many candidates share the byte budget.
	maxShown = 10
	// cascadeGap is how many calm lines separate one failure from the next.
	cascadeGap = 300
	// Lines are clipped so that one long guess leaves room for others.
	bestWidth  = 480
	otherWidth = 240
)

// An Explanation is the lines that show why a log ends in failure.
type Explanation struct {
	// Lines are in the order of their claim to be shown. Offsets are the log's.
	Lines []batch.Line
	// Score compares the explanations of several logs.
	Score float64
}

// Explain looks through a block of lines for the failure that started it all.
// Lines that exclude matches are left out.
func (k *Knowledge) Explain(log []byte, exclude *match.Matcher) Explanation {
	r := &reader{k: k, log: log, exclude: exclude, lines: bytes.Count(log, []byte{'\n'})}
	shown := r.shortlist(r.candidates())
	last := r.last(moreLastLines)
	e := excerpts{reader: r, taken: map[int]bool{}}
	sure := len(shown) > 0 && shown[0].weight >= strong
	var score float64
	if len(shown) > 0 {
		score = shown[0].score
		e.add(shown[0].headlines(), bestWidth)
	}
	e.add(last[:min(1, len(last))], otherWidth)
	for i, c := range shown {
		if e.add(c.headlines(), otherWidth); i == 0 {
			e.add(c.support(2), otherWidth)
		}
	}
	e.add(last[:min(LastLines, len(last))], otherWidth)
	for _, depth := range []int{2, 4} {
		for i, c := range shown[:min(len(shown), 4)] {
			if i == 0 {
				e.add(c.support(2*depth+2), otherWidth)
			}
			e.add(c.support(depth), otherWidth)
		}
	}
	if !sure {
		e.add(last, otherWidth)
	}
	return Explanation{e.lines, score}
}

// Last returns the last n lines of a block that say something, last first.
func Last(log []byte, n int, exclude *match.Matcher) []batch.Line {
	e := excerpts{reader: &reader{log: log, exclude: exclude}, taken: map[int]bool{}}
	e.add(e.last(n), bestWidth)
	return e.lines
}

func (r *reader) last(n int) (parts []part) {
	for offset, text := range line.Backward(r.log) {
		if len(parts) == n {
			break
		}
		if !line.Blank(text) && !r.exclude.Match(text) && !line.Blank(bodyOf(text)) {
			parts = append(parts, part{TraceLine{Text: text}, offset})
		}
	}
	return parts
}

// shortlist returns the candidates worth showing, the likeliest first.
func (r *reader) shortlist(all []*candidate) []*candidate {
	// The failure was over at its last wrapper; what follows is clean-up.
	end, wrapped := r.lines, false
	var causes []*candidate
	for _, c := range all {
		if c.role == wraps || c.role == sums {
			if !wrapped || c.last > end {
				end, wrapped = c.last, true
			}
			causes = append(causes, r.suspect(c, causes)...)
		} else {
			causes = append(causes, c)
		}
	}
	if len(causes) == 0 {
		return nil
	}
	for _, c := range causes {
		distance := end - c.last
		if distance < 0 {
			distance = r.lines - c.last
		}
		c.score = float64(c.weight) + 30*max(0, 1-math.Log1p(float64(distance))/math.Log(5000))
		// What a job says again and again, it survives.
		if c.weight < strong && c.repeats > 3 {
			c.score -= 15
		}
	}
	if origin := cascadeStart(causes); origin != nil {
		origin.score += 30
	}
	latest := causes[len(causes)-1]
	slices.SortStableFunc(causes, func(a, b *candidate) int { return cmp.Compare(b.score, a.score) })
	var shown []*candidate
	perWeight := map[int]int{}
	for _, c := range causes {
		// A few of each sort, so that many errors of one sort hide no other.
		const spread, perSort = 55, 5
		if perWeight[c.weight]++; len(shown) < maxShown && perWeight[c.weight] <= perSort && c.score >= causes[0].score-spread {
			shown = append(shown, c)
		}
	}
	if !slices.Contains(shown, latest) && latest.weight >= signals[len(signals)-1].weight {
		shown = append(shown, latest)
	}
	return shown
}

// suspect blames the lines just above a wrapper when no signal stands there:
// a tool that evt does not know has had its say.
func (r *reader) suspect(wrapper *candidate, earlier []*candidate) []*candidate {
	const reach, weight = 40, 65
	explained := slices.ContainsFunc(earlier[max(0, len(earlier)-reach):], func(c *candidate) bool {
		return c.weight >= weight && wrapper.first-c.first <= reach+len(c.parts)
	})
	if wrapper.role != wraps || explained {
		return nil
	}
	before := reader{log: r.log[:wrapper.parts[0].offset], exclude: r.exclude}
	parts := before.last(LastLines + 1)
	if len(parts) == 0 {
		return nil
	}
	for i := range parts {
		parts[i].Detail = max(0, i-1)
	}
	return []*candidate{{signal: signal{weight: weight}, parts: parts, first: wrapper.first, last: wrapper.first}}
}

// cascadeStart returns the first strong candidate of the last run of them.
func cascadeStart(inOrder []*candidate) (start *candidate) {
	reach := math.MinInt
	for _, c := range inOrder {
		if c.weight < strong {
			continue
		}
		if c.first > reach {
			start = c
		}
		reach = max(reach, c.last+len(c.parts)+cascadeGap)
	}
	return start
}

// excerpts collects lines for display, each once.
type excerpts struct {
	*reader
	taken map[int]bool
	lines []batch.Line
}

func (e *excerpts) add(parts []part, width int) {
	for _, p := range parts {
		if e.taken[p.offset] {
			continue
		}
		e.taken[p.offset] = true
		text := unwrap(p.Text)
		// The newest line keeps its time, which tells when output stopped.
		if e.k != nil && p.offset+len(p.Text)+1 < len(e.log) {
			text = unwrap(withoutPrefix(timestampPrefix(), text))
		}
		if !line.Blank(text) {
			from, to := e.focus(text, width)
			e.lines = append(e.lines, batch.Line{Text: batch.Clip(text, from, to, width), Offset: int64(p.offset)})
		}
	}
}

// focus finds the part of a long line that made it a signal.
func (e *excerpts) focus(text []byte, width int) (from, to int) {
	if e.k == nil || len(text) <= width {
		return 0, 0
	}
	for i := range signals {
		if lines := &signals[i].lines; e.k.is(lines, text) {
			from, to = e.k.compiled[lines].Locate(text)
			// The words after the signal are its message.
			return from, min(len(text), max(to, from+width/2))
		}
	}
	return 0, 0
}

func wordy(text []byte) bool {
	return bytes.ContainsFunc(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}
