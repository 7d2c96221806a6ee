package cause

import (
	"fmt"
	"slices"

	"evt/batch"
	"evt/internal/text/match"
)

const (
	// lastLines is how many of a log's last lines tell how it ends, and moreLastLines
	// how many of a step's come along when nothing else explains much.
	lastLines, moreLastLines = 3, 10
	// A log within these bounds may fit in an event, and is offered whole.
	wholeLines, wholeBytes = 50, 2800
	// So many distinct causes are named, and so many of them explained.
	maxNamed, maxExplained = 10, 3
	// Up to fewCopies of a cause are shown. More are counted, and up to maxCopies named if there is room.
	fewCopies, maxCopies = 2, 40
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
	// FailedTests names the tests that failed, for ExplainAfter. It is empty if some may be missing.
	FailedTests []string
}

// account returns that of the closing note, or one that counts for nothing if there is no such note.
func (e Explanation) account() *batch.Account {
	for _, l := range e.Lines {
		if l.Account != nil {
			return l.Account
		}
	}
	return new(batch.Account)
}

// MarkPartial says that the text was only a part of the log, so the closing note vouches for nothing.
func (e Explanation) MarkPartial() {
	account := e.account()
	account.Vouches = false
	account.Counted = 0
	account.Failed = 0
}

// SetCommand gives the command that shows all causes, for the closing note of a log that is no job's.
func (e Explanation) SetCommand(command string) { e.account().Command = command }

// Explain looks through a block of lines for the failure that started it all.
// Lines that exclude matches are left out.
func (f *Formats) Explain(log []byte, exclude *match.Matcher) Explanation {
	sample := f.NewLogSample(exclude)
	sample.Add(log)
	return sample.Explain()
}

// Explain looks for the failure that started it all.
func (s *LogSample) Explain() Explanation { return s.ExplainAfter(func() []string { return nil }) }

// ExplainAfter is Explain for a command that has run before. If tests have failed, failedBefore is asked
// for those that did then. A note says which are new and how many are gone, and the new ones come first.
func (s *LogSample) ExplainAfter(failedBefore func() []string) Explanation {
	p := s.formats.newPage(s.pieces(), s.exclude)
	if len(p.entries) == 0 {
		return Explanation{}
	}
	last := p.last()
	p.analyse()
	reports := p.reports()
	found := p.candidates(reports)
	explanation := Explanation{Trouble: p.troubled(found), Last: last}
	if len(found.likely) > 0 {
		explanation.Score = found.likely[0].score
	}
	tests := p.failedTests(found.step)
	if tests.complete && len(tests.names) > 0 {
		explanation.FailedTests = tests.names
		tests.compareWith(failedBefore())
	}
	for _, r := range found.likely {
		r.isNew = tests.added[tests.nameAt[r.start]]
	}
	found.likely = moveToFront(found.likely, func(r *report) bool { return r.isNew })
	p.foldRuns()
	selection := p.newSelection()
	var blocks []*block
	if !selection.fits {
		everywhere := tests
		if found.inCI {
			everywhere = p.failedTests(step{to: len(p.entries)})
		}
		blocks = p.blocks(found.likely, reports, everywhere)
	}
	if !p.isClear(found, blocks) {
		explanation.Lines = selection.choose(found, tests)
		return explanation
	}
	account := &batch.Account{Causes: len(blocks), Lines: s.lines(), Vouches: p.whole}
	if s.AllCauses || len(blocks) <= maxBlocks {
		account.Counted = p.countedByRunner(blocks)
	} else {
		blocks = blocks[:maxBlocks]
	}
	explanation.Lines = selection.chooseBlocks(blocks, found, tests, account)
	return explanation
}

// moveToFront puts the items that fit first, and otherwise keeps their order.
func moveToFront[T any](items []T, fits func(T) bool) []T {
	var front, back []T
	for _, r := range items {
		if fits(r) {
			front = append(front, r)
		} else {
			back = append(back, r)
		}
	}
	return append(front, back...)
}

// choose selects lines in the order of their claim to be shown, so that any room gets the best of them.
func (s *selection) choose(found candidates, tests testList) []batch.Line {
	causes := s.distinctCauses(found.likely, found.step)
	best := new(report)
	if len(causes) > 0 {
		best = causes[0]
	}
	named := head(causes, maxNamed)
	explained := head(causes, maxExplained)

	// The best cause, and how the log ends.
	s.add(best.headlines(), bestWidth)
	s.addCount(found.step, tests)
	if tests.change != "" {
		s.noteAtEnd(tests.change)
	}
	s.add(best.support(3), bestWidth)
	s.add([]int{s.newest}, otherWidth)
	s.add(s.owners(found), otherWidth)
	s.add(best.support(8), otherWidth)

	// One example of each other cause.
	for _, r := range named {
		s.add(r.headlines(), otherWidth)
		s.addCopiesNote(r)
	}
	s.add(best.support(16), otherWidth)
	for _, r := range explained {
		s.add(r.support(4), otherWidth)
		s.add(s.paragraphTitle(r), otherWidth)
	}
	spare := s.byInterest(found, explained)
	s.add(head(s.rare(spare), 4), otherWidth)
	s.addNames(causes, tests)
	for _, r := range head(causes, 2) {
		if r.isTest() {
			s.add(s.mentions(r, found.step), otherWidth)
		}
	}

	// The ends of the steps that failed.
	if !found.sure {
		// A tool that evt does not know has had its say before its wrapper.
		s.add(s.before(found.step.over, found.step, lastLines+1), otherWidth)
		for _, r := range found.recent {
			if !s.entries[r.start].repeat {
				s.addReport(r, 2)
			}
		}
		s.add(s.before(found.step.over, found.step, moreLastLines), otherWidth)
	}
	for _, failed := range append([]step{found.step}, head(found.later, maxExplained)...) {
		s.add(s.before(failed.to, failed, lastLines), otherWidth)
	}

	// Spare room.
	for _, r := range named {
		s.addReport(r, 2)
	}
	if len(best.parts) > 0 {
		s.add(s.beside(best.start, best.end, 4, 8), otherWidth)
	}
	s.add(best.support(40), otherWidth)
	for _, r := range head(causes, 2*maxExplained) {
		s.addReport(r, 12)
	}
	for _, r := range explained {
		for _, other := range head(r.copies, 2*fewCopies) {
			if r.weight >= errorWeight && r.shape != failedTest {
				s.addReport(other, 3)
			}
		}
	}
	if !found.sure {
		s.add(s.lastOdd(found.step), otherWidth)
	}
	s.add(spare, otherWidth)
	for _, r := range explained {
		if !r.softened && r.isFinding() {
			s.addCopies(r)
		}
	}
	return s.lines
}

// owners returns the lines that say what failed as a whole: a CI step's command, or a make target.
func (p *page) owners(found candidates) (indexes []int) {
	if found.inCI {
		if from := found.step.from; from > 0 && p.entries[from-1].is(stepStart) {
			indexes = append(indexes, from-1)
		}
		indexes = append(indexes, found.step.to)
	}
	if first := p.firstWrapper(found.step); first >= 0 {
		indexes = append(indexes, first)
	}
	return indexes
}

// paragraphTitle returns the first line of the paragraph in which a report stands, if that is near.
// Tools that do not indent, such as Ansible, name the task or the file there.
func (p *page) paragraphTitle(r *report) []int {
	const near = 8
	for i := r.start; i >= max(0, r.start-near); i-- {
		e := &p.entries[i]
		if e.detached || e.divides() || e.repeat {
			break
		}
		if e.opensParagraph {
			return []int{i}
		}
	}
	return nil
}

// firstWrapper returns the innermost of the programs that say that something under them failed, or -1.
func (p *page) firstWrapper(s step) int {
	first := -1
	for i := min(s.over, s.to-1); i >= s.from && p.distance(i, s.over) < cascadeGap; i-- {
		if p.entries[i].is(wrapper) {
			first = i
		}
	}
	return first
}

func (s *selection) addReport(r *report, support int) {
	s.add(r.headlines(), otherWidth)
	s.add(r.support(support), otherWidth)
}

// addCopiesNote counts the copies of a cause, unless they are so few that they will be shown.
func (s *selection) addCopiesNote(r *report) {
	repeated := r.repeats > 1 && r.weight >= strong
	isListOfNames := r.shape == failedTest && len(r.parts) == 1
	if s.fits || isListOfNames || !repeated && len(r.copies) <= fewCopies {
		return
	}
	if note := s.copiesNote(r); note != "" {
		if !wordy(s.entries[r.end-1].body) {
			// The note must not come between a line of source and its underline.
			s.add([]int{r.end - 1}, otherWidth)
		}
		s.noteAfter(r.end-1, note)
	}
}

func (s *selection) addCopies(r *report) {
	for _, other := range head(r.copies, maxCopies) {
		s.add(other.headlines(), otherWidth)
	}
}

// addNames names each failed test once, and adds the findings that no note has counted.
func (s *selection) addNames(causes []*report, tests testList) {
	var failed []*report
	for _, r := range causes {
		if r.shape == failedTest {
			failed = append(failed, r)
		}
	}
	for _, r := range slices.Clone(failed) {
		if len(r.parts) == 1 || len(r.copies) <= maxNamed {
			// Of a storm of tests with one cause, the note says enough.
			failed = append(failed, head(r.copies, maxCopies)...)
		}
	}
	// A line of the runner's closing list takes less room than a heading between two gaps.
	failed = moveToFront(failed, func(r *report) bool { return s.taken[r.start] || len(r.parts) == 1 })
	named := map[string]bool{}
	for _, r := range head(failed, maxCopies) {
		name := tests.nameAt[r.start]
		if len(r.parts) == 1 || name == "" || !named[name] {
			s.add([]int{r.start}, otherWidth)
		}
		named[name] = true
	}
	for _, r := range head(causes, 2*maxNamed) {
		if r.isFinding() && !r.softened {
			s.add(r.headlines(), otherWidth)
		}
		if r.isFinding() && len(r.copies) <= fewCopies {
			s.addCopies(r)
		}
	}
}

// addCount adds the runner's own count of failures, or failing that, evt's.
func (s *selection) addCount(in step, tests testList) {
	at := s.lastTally(in)
	if at < 0 || !s.countsFailures(&s.entries[at]) {
		if tests.complete && len(tests.names) > 1 && !s.fits {
			s.noteAtEnd(fmt.Sprintf("%d tests failed", len(tests.names)))
		}
		return
	}
	s.addTally(at)
}

// addTally adds the tally that ends at an entry. A runner may count in several lines: its files, and its tests.
func (s *selection) addTally(at int) {
	for i := at; i >= 0 && i > at-3 && s.entries[i].is(tally); i-- {
		s.add([]int{i}, otherWidth)
	}
}

// lastTally returns the last count in a step, one of failures if there is any, or -1.
func (p *page) lastTally(s step) int {
	found := -1
	for i := s.to - 1; i >= s.from; i-- {
		e := &p.entries[i]
		if p.countsFailures(e) {
			return i
		}
		if e.is(tally) && found < 0 {
			found = i
		}
	}
	return found
}

// before returns up to count of the entries above end that say something of their own, the nearest first.
func (p *page) before(end int, s step, count int) (indexes []int) {
	for i := end - 1; i >= s.from && len(indexes) < count; i-- {
		if e := &p.entries[i]; wordy(e.body) && !e.repeat && (!e.divides() || e.is(tally)) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// beside returns entries above and below some others, the nearest first, as far as they are not routine.
func (p *page) beside(from, to, above, below int) (indexes []int) {
	belongs := func(i int) bool { return !p.entries[i].divides() && !p.entries[i].repeat && !p.routine(&p.entries[i]) }
	for n := range max(above, below) {
		if i := to + n; n < below && i < len(p.entries) && !p.entries[i].detached && belongs(i) {
			indexes = append(indexes, i)
		} else {
			below = 0
		}
		if i := from - 1 - n; n < above && i >= 0 && !p.entries[i+1].detached && belongs(i) {
			indexes = append(indexes, i)
		} else {
			above = 0
		}
	}
	return slices.DeleteFunc(indexes, func(i int) bool { return !wordy(p.entries[i].body) })
}
