package cause

import (
	"path"
	"slices"
	"strings"

	"evt/batch"
)

const (
	// maxBlocks is more causes than an event of the usual size has room for.
	maxBlocks = 40
	// When not all causes fit, a reader needs evt why for the rest anyway. So no block starts after these bounds.
	leadingBytes, maxLeading = 900, 10
	// rareLines is how many lines of no block are shown for being rare.
	rareLines = 4
)

// isClear reports that blocks tell why the log ends in failure.
func (p *page) isClear(found candidates, blocks []*block) bool {
	if len(found.likely) == 0 || len(blocks) == 0 || !blocks[0].likely || !blocks[0].explains() {
		return false
	}
	first := blocks[0]
	message := &p.entries[first.message]
	switch {
	case first.isFinding() && len(first.parts) == 1 && p.formats.is(opening, message.body):
		// Its message is somewhere below, among another program's lines.
		return false
	case p.isList(first):
		return false
	case first.isTest() && !first.placed && message.weight < strong:
		// What stands under the test's name may not be why it failed.
		return false
	}
	return found.likely[0].isClear()
}

// chooseBlocks selects a block for each cause, how the log ends, a few rare lines, and the closing note.
func (s *selection) chooseBlocks(blocks []*block, found candidates, tests testList, account *batch.Account) []batch.Line {
	s.gapless = true
	size := 0
	for i, b := range blocks {
		s.block = i + 1
		from := len(s.lines)
		s.addBlock(b)
		if s.isList(b) && len(s.linesOf(b)) < len(b.parts) {
			account.Vouches = false
		}
		if size < leadingBytes && b.likely && account.Leading == i && i < maxLeading {
			account.Leading++
		}
		for _, l := range s.lines[from:] {
			size += len(l.Text)
		}
		account.Blocks = append(account.Blocks, batch.Block{Lines: len(s.lines) - from, Name: s.nameOf(b), OfTest: b.test != ""})
	}
	s.block = 0
	first := account.Blocks[0].Lines
	shownBlocks := s.lines
	s.lines = nil

	if at := s.lastTally(found.step); at >= 0 && s.countsFailures(&s.entries[at]) {
		s.addTally(at)
	} else if tests.complete && len(tests.names) > 1 {
		account.Failed = len(tests.names)
	}
	if tests.change != "" {
		s.noteAtEnd(tests.change)
	}
	s.noteAtEnd("")
	s.lines[len(s.lines)-1].Account = account
	// The closing note comes first, so that no second block is shown without it.
	slices.Reverse(s.lines)
	s.add(s.owners(found), otherWidth)
	for _, failed := range append([]step{found.step}, head(found.later, maxExplained)...) {
		s.add(s.ending(failed), otherWidth)
	}
	if !found.sure && blocks[0].traced {
		s.add(s.before(found.step.over, found.step, lastLines+1), otherWidth)
	}
	endings := s.lines
	s.lines = nil

	s.add(s.rareBeside(blocks[0], found), otherWidth)
	return slices.Concat(shownBlocks[:first], endings, shownBlocks[first:], s.lines)
}

func (s *selection) addBlock(b *block) {
	indexes := s.linesOf(b)
	s.add([]int{b.message}, bestWidth)
	s.add(b.needed, bestWidth)
	s.add(indexes, otherWidth)
	var names []string
	more := len(b.copies) + b.again
	for _, other := range head(b.copies, maxCopies) {
		name := s.nameOf(other)
		if folder, _ := path.Split(s.nameOf(b)); b.isFinding() {
			name = strings.TrimPrefix(name, folder)
		}
		names = append(names, name)
	}
	if more > 0 {
		s.noteAfter(slices.Max(indexes), countCopies(more, names))
	}
}

// nameOf returns a block's test, or its place, or "".
func (p *page) nameOf(b *block) string {
	if b.traced {
		return ""
	}
	return string(masked([]byte(p.placeOf(b.report))))
}

// ending returns what is worth showing of a step's last lines: not a passed test, a frame, or a piece of some report.
func (s *selection) ending(in step) (indexes []int) {
	looked := 0
	for i := in.to - 1; i >= in.from && looked < lastLines; i-- {
		e := &s.entries[i]
		if isPackageResult(e.body) && e.is(boilerplate) {
			// Above this line is what the package's tests printed.
			return append(indexes, i)
		}
		if !wordy(e.body) || e.is(boilerplate) {
			continue
		}
		looked++
		isDetail := e.reported || e.repeat || e.indent > 0 && e.is(plain)
		if !isDetail && !e.is(harmless) && !e.is(failedTest) && !s.formats.is(calm, e.body) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// rareBeside returns a few rare lines that are part of no block. A test that tells what went wrong and
// where needs none from its own run, in which tests that pass print all sorts of errors.
func (s *selection) rareBeside(best *block, found candidates) []int {
	var indexes []int
	likely := found.likely
	if !found.sure {
		// The job may have survived the cause, and failed for something milder.
		likely = slices.Concat(found.recent, likely)
	}
	for _, r := range likely {
		if !r.isClear() && !r.softened {
			indexes = append(indexes, r.headlines()...)
		}
	}
	indexes = append(indexes, s.byInterest(found, []*report{best.report})...)
	runEnd := -1
	if best.isTest() && best.placed {
		runEnd = s.endOfTests(found.step)
	}
	var rare []int
	for _, i := range s.rare(indexes) {
		e := &s.entries[i]
		// The line before a crash often says what the program was doing.
		isNews := e.tells() && !e.softened || best.traced && i == best.start-1 && wordy(e.body)
		inReach := i > runEnd && found.step.has(i)
		if isNews && inReach && !e.reported && !slices.Contains(rare, i) {
			rare = append(rare, i)
		}
	}
	return head(rare, rareLines)
}

// endOfTests returns the last entry of a step in which a runner counts or names its tests.
func (p *page) endOfTests(in step) int {
	for i := in.to - 1; i >= in.from; i-- {
		if e := &p.entries[i]; e.is(failedTest) || e.is(tally) || e.is(boilerplate) && isPackageResult(e.body) {
			return i
		}
	}
	return -1
}
