package cause

import (
	"bytes"
	"slices"

	"evt/internal/text/kind"
)

// testLines sorts what stands under the name of a failed test.
type testLines struct {
	// places are the user's own, in the log's order.
	places []int
	// values go on with the message, context is the unchanged lines of a diff, and earlier is what the test printed before.
	values, context, earlier []int
	// marked are the lines of source that a runner points at.
	marked []int
}

func (p *page) readTest(b *block) {
	if shared := p.sharedBlock(b.start); shared != nil && shared.explains() {
		b.needed = append([]int{b.start}, slices.DeleteFunc(slices.Clone(shared.needed), func(i int) bool { return i == shared.start })...)
		b.wanted = shared.wanted
		b.message = shared.message
		b.key = shared.key
		b.placed = shared.placed
		return
	}
	b.needed = append([]int{b.start}, b.headlines()...)
	if next := b.message + 1; next < b.end && p.formats.is(announcement, p.entries[b.message].body) {
		b.message = next
		b.needed = append(b.needed, next)
	}
	lines := p.sortTestLines(b)
	if p.isBareHeading(b) {
		b.needed = b.needed[:1]
		b.message = b.start
	}
	if !b.explains() {
		b.key = kind.Exact(p.entries[b.start].body)
		return
	}
	// In Go, each line with a place may be a message.
	messages := slices.DeleteFunc(slices.Clone(lines.earlier), func(i int) bool { return !p.entries[i].is(finding) })
	b.key = p.keyOfTest(b, append(messages, lines.values...))

	// The places and the source nearest to the message are the innermost, in whichever order they are listed.
	byDistance := func(x, y int) int { return max(x-b.message, b.message-x) - max(y-b.message, b.message-y) }
	slices.SortStableFunc(lines.places, byDistance)
	slices.SortStableFunc(lines.marked, byDistance)
	b.needed = append(b.needed, head(lines.places, 1)...)
	b.needed = append(b.needed, head(lines.values, 2)...)
	b.placed = len(lines.places) > 0 || slices.ContainsFunc(b.needed, func(i int) bool { return p.formats.is(place, p.entries[i].body) })

	// The outermost place is in the test itself.
	b.wanted = slices.Concat(head(lines.marked, 1), head(lines.values, 6), head(lines.places, nearFrames), tail(lines.places, 1),
		tail(lines.marked, 1), lines.values, lines.context)
	if margin(p.entries[b.message].body) != "E  " {
		// Above its message, pytest quotes the whole test.
		b.wanted = slices.Concat(b.wanted, head(lines.earlier, 1), tail(lines.earlier, 3))
	}
}

// sharedBlock serves vitest, which stacks the titles of tests that fail alike above one message.
// It returns the block of the stack's last title, or nil if no title follows this one.
func (p *page) sharedBlock(title int) *block {
	isTitle := func(i int) bool {
		return i < len(p.entries) && p.entries[i].is(failedTest) && isTitleOfVitest(p.entries[i].body)
	}
	if !isTitle(title) || !isTitle(title+1) {
		return nil
	}
	if title < p.stack.from || title >= p.stack.to {
		p.stack = span{title, title + 1}
		for isTitle(p.stack.to + 1) {
			p.stack.to++
		}
		p.stacked = p.newBlock(p.readReport(p.stack.to))
	}
	return p.stacked
}

// isList reports a heading such as "Failed tests:", under which each line may be another cause.
func (p *page) isList(b *block) bool {
	title := p.entries[b.start].body
	return b.shape == failureHeading && p.formats.is(opening, title) && !p.formats.is(place, title)
}

// isBareHeading reports one such as "tidy ... Failed", with only a banner between it and the rule at which a runner's report starts.
func (p *page) isBareHeading(b *block) bool {
	title := p.entries[b.start].body
	if b.shape != failureHeading || p.formats.is(opening, title) || p.formats.is(place, title) {
		return false
	}
	return p.entries[b.message].weight <= troubleWeight && b.end < len(p.entries) && isRule(p.entries[b.end].body)
}

func (p *page) sortTestLines(b *block) (lines testLines) {
	inDiff := slices.ContainsFunc(b.parts, func(part part) bool { return isChange(p.entries[part.index].body) })
	seen := map[string]bool{}
	// pastValues says that the message has been followed by its frames.
	pastValues := false
	for _, part := range b.parts {
		i := part.index
		e := &p.entries[i]
		is := p.formats.shapesOf(e.body).is
		isPlace := is(frame) || is(pythonFrame) || is(barePlace) || is(announcement)
		pastValues = pastValues || i > b.message && (isPlace || is(excerpt))
		switch {
		case i == b.start, i == b.message, is(passedTest), isRule(e.body), is(link), is(pythonHeader), is(pythonLink):
		case isPlace:
			if is(place) && !is(library) && !seen[string(e.body)] {
				lines.places = append(lines.places, i)
			}
			seen[string(e.body)] = true
		case p.isMarkedSource(i):
			if !p.inLibraryFrame(b, i) {
				lines.marked = append(lines.marked, i)
			}
		case is(excerpt), is(function), pastValues && e.weight < findingWeight:
		case i < b.message && e.weight < strong:
			lines.earlier = append(lines.earlier, i)
		case margin(p.entries[b.message].body) == "E  " && margin(e.body) != "E  ":
		case inDiff && i > b.message && !isChange(e.body) && !e.tells() && p.isBesideChange(i):
			lines.context = append(lines.context, i)
		case inDiff && len(lines.context) > 0 && !isChange(e.body) && !e.tells():
		default:
			lines.values = append(lines.values, i)
		}
	}
	return lines
}

// isChange reports a line that a diff adds or removes.
func isChange(body []byte) bool {
	body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("E  ")))
	return len(body) > 1 && (body[0] == '-' || body[0] == '+') && body[1] != body[0]
}

// isBesideChange reports a line of a diff that follows a change, or that has one just below.
func (p *page) isBesideChange(i int) bool {
	return isChange(p.entries[i-1].body) || i+1 < len(p.entries) && isChange(p.entries[i+1].body) && p.entries[i].indent > p.entries[i+1].indent
}

// isMarkedSource reports a line of source that has an arrow, is underlined, or stands under a frame of Python.
func (p *page) isMarkedSource(i int) bool {
	if bytes.HasPrefix(bytes.TrimSpace(p.entries[i].body), []byte("> ")) {
		return true
	}
	if i > 0 && p.entries[i].indent > p.entries[i-1].indent {
		above := p.formats.shapesOf(p.entries[i-1].body)
		if above.is(pythonFrame) || above.is(barePlace) && bytes.Contains(above.body, []byte(": in ")) {
			return true
		}
	}
	return i+1 < len(p.entries) && p.formats.is(pointer, p.entries[i+1].body)
}

// inLibraryFrame reports source whose place is in a library. pytest has that below an arrow, and all others above.
func (p *page) inLibraryFrame(b *block, source int) bool {
	step := -1
	if p.entries[source].body[0] == '>' {
		step = 1
	}
	for i := source + step; max(b.start, source-maxNeighbours) < i && i < min(b.end, source+maxNeighbours); i += step {
		if is := p.formats.shapesOf(p.entries[i].body).is; is(barePlace) || is(pythonFrame) {
			return is(library)
		}
	}
	return false
}
