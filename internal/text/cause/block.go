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
	// again counts the repeats of a crash that have no block, as when each rank prints it.
	again int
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

// readCrash keeps a trace's messages and the user's frames nearest to each.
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
	b.key = p.keyOfCrash(b.report)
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
		b.key = p.keyOfCrash(b.report)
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
	for notes, at := 0, b.end; notes < mostNotes && p.isNote(at); notes++ {
		note := p.readReport(at)
		b.wanted = slices.Concat(b.wanted, []int{at}, slices.DeleteFunc(note.support(2), func(i int) bool { return i < at }))
		at = note.end
	}
	b.key = p.keyOfFinding(b.report)
}

// isNote reports a compiler's remark on the error above it.
func (p *page) isNote(i int) bool {
	if i == len(p.entries) || p.entries[i].opensParagraph {
		return false
	}
	body := p.entries[i].body
	return bytes.Contains(body, []byte(": note: ")) || bytes.HasPrefix(body, []byte("note: ")) || bytes.HasPrefix(body, []byte("help: "))
}

func (p *page) isWarning(i int) bool {
	return bytes.Contains(bytes.ToLower(head(p.entries[i].body, otherWidth)), []byte(" warning: "))
}

// leadsUp reports a line such as "a.c: In function 'f':" or "a.cc:9:2:   required from here".
func (p *page) leadsUp(e *entry) bool {
	return !e.divides() && e.indent == 0 && (p.formats.is(opening, e.body) || bytes.HasSuffix(e.body, []byte("from here")))
}

// linesOf returns the entries that show a block, the most needed first.
func (p *page) linesOf(b *block) (indexes []int) {
	size := 0
	for n, i := range slices.Concat(b.needed, b.wanted) {
		length := min(len(p.formats.withoutTime(p.entries[i].text)), otherWidth)
		hasRoom := size+length <= blockBytes && len(indexes) < blockLines
		if (n < len(b.needed) || hasRoom) && !slices.Contains(indexes, i) {
			indexes = append(indexes, i)
			size += length
		}
	}
	return indexes
}
