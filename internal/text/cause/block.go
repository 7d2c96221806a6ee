package cause

import (
	"bytes"
	"cmp"
	"slices"

	"evt/internal/text/kind"
)

const (
	// A block keeps within these bounds, apart from what failed, its message and its place.
	blockBytes, blockLines = 800, 16
	// nearFrames is how many of the user's own frames next to a message are shown.
	nearFrames = 2
)

// A block shows one cause: what failed, its message with the values, and its place in the user's own code.
type block struct {
	*report
	// needed are the entries without which it is not whole, and wanted those that follow while there is room.
	needed, wanted []int
	// message is the entry that says what went wrong, and key is the same for blocks whose messages are.
	message int
	key     kind.Kind
	// placed says that it tells where.
	placed bool
	// likely says that it may be why the log ends in failure, and was not survived or elsewhere.
	likely bool
	// test is the name of the test that failed, if any.
	test   string
	copies []*block
}

// explains reports a block that is more than the name of a test.
func (b *block) explains() bool { return !b.isTest() || b.message != b.start }

func (p *page) newBlock(r *report) *block {
	b := &block{report: r, message: p.messageOf(r)}
	switch {
	case r.isTest():
		p.readTest(b)
	case r.traced:
		p.readCrash(b)
	default:
		p.readFinding(b)
	}
	return b
}

// readCrash keeps a trace's messages and the user's frames nearest to each. Ranks and retries differ in their numbers.
func (p *page) readCrash(b *block) {
	const deepest, mostFillers = 3, 6
	b.needed = b.headlines()
	parts := slices.Clone(b.parts)
	slices.SortStableFunc(parts, func(x, y part) int { return cmp.Compare(x.detail, y.detail) })
	if own := slices.IndexFunc(parts, p.isOwnPlace); own >= 0 {
		b.needed = append(b.needed, parts[own].index)
		b.placed = true
	}
	fillers := 0
	for _, part := range parts {
		if part.role == Filler {
			fillers++
		}
		isDump := part.role == Filler && fillers > mostFillers
		if part.detail <= deepest && !isDump && (!b.placed || !part.foreign) {
			b.wanted = append(b.wanted, part.index)
		}
	}
	b.wanted = append(b.wanted, p.otherStacks(b)...)
	// Node quotes the place and its source above the message.
	if at := b.start - 3; at >= 0 && p.formats.is(pointer, p.entries[at+2].body) && p.formats.is(barePlace, p.entries[at].body) {
		if !p.formats.is(library, p.entries[at].body) {
			b.needed = append(b.needed, at, at+1)
		}
	}
	b.key = p.kindOf(b.report)
}

func (p *page) isOwnPlace(part part) bool {
	is := p.formats.shapesOf(p.entries[part.index].body).is
	return !part.foreign && is(place) && !is(function)
}

// otherStacks returns the title and one frame of a trace's next stacks, which tell where a thread hangs or where memory was freed.
func (p *page) otherStacks(b *block) (indexes []int) {
	const most = 2
	title, stacks := -1, 0
	for _, part := range b.parts {
		switch {
		case part.role == Filler:
			title = part.index
		case part.role == Frame && part.detail >= minor && title >= 0 && stacks < most && p.isOwnPlace(part):
			indexes = append(indexes, title, part.index)
			title = -1
			stacks++
		}
	}
	return indexes
}

// readFinding keeps a compiler's message with its source, the line that leads up to it, and its first notes.
func (p *page) readFinding(b *block) {
	const mostNotes = 2
	b.needed = b.headlines()
	if !b.isFinding() {
		// What follows a line such as "Killed" is mostly a dump.
		b.wanted = b.support(1)
		b.key = p.kindOf(b.report)
		return
	}
	b.wanted = slices.DeleteFunc(b.support(blockLines), p.isWarning)
	for i := b.start + 1; i < b.end; i++ {
		if !wordy(p.entries[i].body) && p.formats.is(pointer, p.entries[i].body) {
			b.wanted = append(b.wanted, i)
		}
	}
	if above := b.start - 1; above >= 0 && !p.entries[b.start].opensParagraph && p.leadsUp(&p.entries[above]) {
		b.wanted = slices.Insert(b.wanted, 0, above)
	}
	for notes, at := 0, b.end; notes < mostNotes && at < len(p.entries) && bytes.Contains(p.entries[at].body, []byte(": note: ")); notes++ {
		b.wanted = append(b.wanted, at)
		at = p.readReport(at).end
	}
	_, words := splitPlace(head(p.entries[b.start].body, shapeReach))
	b.key = kind.Exact(bytes.TrimSpace(words))
}

func (p *page) isWarning(i int) bool {
	return bytes.Contains(bytes.ToLower(head(p.entries[i].body, otherWidth)), []byte(" warning: "))
}

// leadsUp reports a line such as "a.c: In function 'f':" or "a.cc:9:2:   required from here".
func (p *page) leadsUp(e *entry) bool {
	return !e.divides() && e.indent == 0 && (p.formats.is(opening, e.body) || bytes.HasSuffix(e.body, []byte("from here")))
}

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
	if last := p.lastStackedTitle(b.start); last > b.start {
		shared := p.newBlock(p.readReport(last))
		if shared.explains() {
			b.needed = append([]int{b.start}, slices.DeleteFunc(shared.needed, func(i int) bool { return i == last })...)
			b.wanted = shared.wanted
			b.message = shared.message
			b.key = shared.key
			b.placed = shared.placed
			return
		}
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

// lastStackedTitle serves vitest, which stacks the titles of tests that fail alike above one message.
func (p *page) lastStackedTitle(first int) (last int) {
	isTitle := func(i int) bool {
		return i < len(p.entries) && p.entries[i].is(failedTest) && isTitleOfVitest(p.entries[i].body)
	}
	for last = first; isTitle(last) && isTitle(last+1); {
		last++
	}
	return last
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
	for i := source + step; b.start < i && i < b.end; i += step {
		if is := p.formats.shapesOf(p.entries[i].body).is; is(barePlace) || is(pythonFrame) {
			return is(library)
		}
	}
	return false
}

// keyOfTest hashes a test's message and values, without their places and the addresses of objects.
func (p *page) keyOfTest(b *block, values []int) (key kind.Kind) {
	// RSpec starts with the source of the test.
	if len(values) == 0 || !bytes.Contains(p.entries[b.message].body, []byte("Failure/Error:")) {
		values = append([]int{b.message}, values...)
	}
	for _, i := range values {
		_, words := splitPlace(head(p.entries[i].body, shapeReach))
		if bytes.Contains(words, []byte(" at 0x")) {
			alike, _ := kind.Of(words)
			key = key.Then(alike)
		} else {
			key = key.Then(kind.Exact(bytes.TrimSpace(words)))
		}
	}
	return key
}

// linesOf returns the entries that show a block, the most needed first.
func (p *page) linesOf(b *block) (indexes []int) {
	size := 0
	for n, i := range slices.Concat(b.needed, b.wanted) {
		length := min(len(p.formats.withoutTime(p.entries[i].text)), otherWidth)
		hasRoom := size+length <= blockBytes && len(indexes) < blockLines
		if !slices.Contains(indexes, i) && (n < len(b.needed) || hasRoom) {
			indexes = append(indexes, i)
			size += length
		}
	}
	return indexes
}
