package cause

import "slices"

// troubled is false for a log whose run has survived all that it reports.
func (p *page) troubled(found candidates) bool {
	counted := p.lastTally(found.step)
	passed := counted >= 0 && !p.countsFailures(&p.entries[counted])
	if last := p.newest(); counted < 0 && p.formats.is(success, p.entries[last].body) {
		// A build that says so at its end is like a run of tests that passed.
		counted = last
		passed = true
	}
	switch {
	case found.inCI:
		return true
	case found.step.over < len(p.entries) && (!passed || found.step.over > counted):
		// A wrapper or a tally says that something failed.
		return true
	case len(found.likely) == 0:
		return false
	case passed:
		// Tests that pass print all sorts of errors, but seldom those of a compiler or the kernel.
		return slices.ContainsFunc(found.likely, func(r *report) bool {
			return r.last > counted && r.weight >= errorWeight || r.shape == failedTest || (r.shape == diagnosis || r.shape == death) && !r.softened
		})
	}
	best := found.likely[0]
	if best.weight >= errorWeight {
		return true
	}
	endsLog := p.distance(best.last, len(p.entries)) < lastLines
	return !best.softened && endsLog || p.hasOddFinding(found.likely)
}

// hasOddFinding reports one that is unlike many others, as an error is among warnings in a language that evt cannot read.
func (p *page) hasOddFinding(reports []*report) bool {
	odd, common := false, false
	for _, r := range reports {
		if r.isFinding() && !r.softened {
			odd = odd || p.entries[r.start].alike == 1
			common = common || p.entries[r.start].alike >= routineCount
		}
	}
	return odd && common
}
