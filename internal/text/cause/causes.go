package cause

import (
	"bytes"
	"cmp"
	"slices"

	"evt/internal/text/kind"
)

// isClear reports a failed test, a crash, or a compiler's or linter's error.
func (r *report) isClear() bool {
	return r.isTest() || r.shape == diagnosis || r.isCrash() && r.shape != wrapper
}

// blocks returns one for each distinct cause of a clear sort, with its copies. likely come first, and all
// has every report of the log: none may be missing here, or the closing note would be false.
func (p *page) blocks(likely, all []*report, tests testList) []*block {
	rank := map[*report]int{}
	for i, r := range likely {
		rank[r] = len(likely) - i
	}
	var blocks []*block
	for _, r := range all {
		// Words such as "out of memory" in a warning, or far from the failure, are no crash.
		onlyWords := r.shape == death && !r.traced && rank[r] == 0 && p.formats.Crash(p.entries[r.start].traced) != Joins
		if r.isClear() && (!r.softened || r.traced) && !onlyWords {
			for _, b := range p.variantsOf(r) {
				b.test = tests.nameAt[b.start]
				b.isNew = r.isNew
				rank[b.report] = rank[r]
				blocks = append(blocks, b)
			}
		}
	}
	blocks = p.withoutListings(blocks)
	blocks = p.withInnerCauses(blocks)

	var distinct []*block
	byKey := map[kind.Kind]*block{}
	// A crash before a test that tells what went wrong and where is one that the run survived.
	lastTest := -1
	for _, b := range blocks {
		if b.isTest() && b.placed && rank[b.report] > 0 {
			lastTest = max(lastTest, b.start)
		}
	}
	for _, b := range blocks {
		b.likely = rank[b.report] > 0 && (!b.traced || b.last > lastTest)
	}
	// The example of a cause is a new test, then a likely one, and then the first.
	blocks = moveToFront(blocks, func(b *block) bool { return b.likely })
	blocks = moveToFront(blocks, func(b *block) bool { return b.isNew })
	for _, b := range blocks {
		if example := byKey[b.key]; example != nil {
			example.copies = append(example.copies, b)
			example.again += b.again
			rank[example.report] = max(rank[example.report], rank[b.report])
		} else {
			byKey[b.key] = b
			distinct = append(distinct, b)
		}
	}
	slices.SortStableFunc(distinct, func(a, b *block) int { return cmp.Compare(rank[b.report], rank[a.report]) })
	// Of causes that are worded alike, such as "undefined: a" and "undefined: b", one comes before the rest.
	worded := map[kind.Kind]bool{}
	distinct = moveToFront(distinct, func(b *block) bool {
		_, words := splitPlace(head(p.entries[b.message].body, shapeReach))
		wording, _ := kind.Of(withoutQuotes(words))
		first := !worded[wording] && !worded[p.entries[b.message].template]
		worded[wording] = true
		worded[p.entries[b.message].template] = true
		return first
	})
	return moveToFront(distinct, func(b *block) bool { return b.likely && b.explains() })
}

// withoutListings drops the lines that only list a test, or a file of tests, that is explained elsewhere.
func (p *page) withoutListings(blocks []*block) []*block {
	worth := func(b *block) int {
		switch {
		case b.placed:
			return 2
		case b.explains():
			return 1
		}
		return 0
	}
	best := map[string]*block{}
	starts := map[int]bool{}
	for _, b := range blocks {
		starts[b.start] = true
		names := []string{b.test}
		if b.isTest() && b.explains() {
			// mocha has the suite in the title, and the test's own name below it.
			for _, i := range b.headlines() {
				names = append(names, string(bytes.Trim(p.entries[i].body, " :")))
			}
		}
		for _, name := range names {
			// Of two bare names, the later tends to be the runner's summary, which has a message.
			if known := best[name]; known == nil || worth(b) > worth(known) || worth(known) == 0 {
				best[name] = b
			}
		}
	}
	return slices.DeleteFunc(blocks, func(b *block) bool {
		if b.test == "" {
			isHeadingOfOthers := b.shape == failureHeading && len(b.parts) == 1 || starts[b.start+1]
			return !b.explains() && isHeadingOfOthers
		}
		// Two titles of one form are two tests, even if they have one name.
		other := best[b.test]
		return other != b && !b.placed && (!b.explains() || p.formOf(b) != p.formOf(other))
	})
}

// formOf tells apart the ways in which a runner writes a test's title, such as "× name" and "FAIL name".
func (p *page) formOf(b *block) kind.Kind {
	mark, _, _ := bytes.Cut(bytes.TrimSpace(p.entries[b.start].body), []byte(" "))
	form, _ := kind.Of(bytes.Trim(mark, "_"))
	return form
}

// withInnerCauses adds the crashes and compiler's errors that stand within another report, such as a failed test's
// output. It drops those that are a test's own message, as they are under go test -v.
func (p *page) withInnerCauses(blocks []*block) []*block {
	messages := map[int]bool{}
	for _, b := range blocks {
		if b.isTest() {
			for _, i := range p.linesOf(b) {
				messages[i] = true
			}
		}
	}
	isMessage := func(r *report) bool { return messages[p.messageOf(r)] }
	blocks = slices.DeleteFunc(blocks, func(b *block) bool { return !b.isTest() && isMessage(b.report) })
	for i := 0; i < len(p.entries); i++ {
		e := &p.entries[i]
		if e.indent > 0 || !e.inner {
			continue
		}
		if startsCrash := !e.inTrace && p.formats.Crash(e.traced) != Ends; !startsCrash && !e.is(diagnosis) {
			continue
		}
		if r := p.readReport(i); r.isClear() && !isMessage(r) {
			blocks = append(blocks, p.newBlock(r))
			i = r.end - 1
		}
	}
	return blocks
}
