package cause

import (
	"bytes"
	"slices"
	"strings"

	"evt/batch"
	"evt/internal/text/argv"
)

// DropCountAfterEarlyStop takes the runner's count out of the closing note among lines, if the command
// that printed them asks for a stop at a failure. The log of mocha --bail has no sign of that.
func DropCountAfterEarlyStop(lines []batch.Line, command []string) {
	for _, l := range lines {
		if l.Account != nil && l.Account.Counted > 0 && slices.ContainsFunc(argv.All(command), stopsEarly) {
			l.Account.Counted = 0
		}
	}
}

// stopsEarly errs towards true, which only leaves a half of the note unsaid.
func stopsEarly(program []string) bool {
	return slices.ContainsFunc(program, func(arg string) bool {
		switch flag, _, _ := strings.Cut(arg, "="); flag {
		case "--bail", "-b", "-x", "--exitfirst", "--maxfail", "--max-failures", "-failfast", "--failfast", "--fail-fast":
			return argv.Program(program) != "set"
		case "-f":
			return argv.Program(program) == "unittest"
		default:
			return strings.HasPrefix(flag, "--stop-on-")
		}
	})
}

// countedByRunner returns the runner's count of failures if it vouches for the blocks, and otherwise 0:
// the log has the tally of one run, which did not stop early, and just so many tests are shown or counted.
func (p *page) countedByRunner(blocks []*block) int {
	tests := 0
	for _, b := range blocks {
		for _, one := range append([]*block{b}, b.copies...) {
			if one.test != "" {
				tests++
			}
		}
	}
	isEarlyStop := func(e entry) bool { return p.formats.is(earlyStop, e.body) }
	if !p.whole || tests == 0 || p.failuresOfOnlyRun() != tests || slices.ContainsFunc(p.entries, isEarlyStop) {
		return 0
	}
	return tests
}

// failuresOfOnlyRun returns how many tests the log's tally counts as failed, or 0 if there is not just one tally.
func (p *page) failuresOfOnlyRun() (failed int) {
	// The lines of one tally stand close together.
	const near = 4
	var lines []testTally
	last := 0
	for i := range p.entries {
		t, ok := parseTally(p.entries[i].body)
		goesOn := lines != nil && i-last <= near
		// vitest's "⎯⎯⎯ Failed Tests 6 ⎯⎯⎯" is a heading.
		isHeading := bytes.HasPrefix(p.entries[i].body, []byte("⎯"))
		if !ok || !t.ofTests && !goesOn || isHeading {
			continue
		}
		countsFiles := strings.Contains(t.label, "suites") || strings.Contains(t.label, "files")
		countsAgain := failed > 0 && t.failed > 0 || slices.ContainsFunc(lines, t.isOfEarlierRun)
		if t.ofPackage || lines != nil && !goesOn || countsAgain {
			return 0
		}
		if t.failed > 0 && !countsFiles {
			failed = t.failed
		}
		lines = append(lines, t)
		last = i
	}
	return failed
}
