package cause

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"evt/internal/text/kind"
)

// shortestRun is how many lines in a row are worth folding.
const shortestRun = 10

// A span is the entries from one index up to another.
type span struct{ from, to int }

// foldRuns finds ten or more lines in a row that differ only in numbers. Causes and frames are never folded.
func (p *page) foldRuns() {
	for from := 0; from < len(p.entries); {
		first := &p.entries[from]
		to := from + 1
		for to < len(p.entries) && p.entries[to].kind == first.kind && p.entries[to].shape == first.shape && !p.entries[to].detached {
			to++
		}
		isCause := first.is(failedTest) || first.is(diagnosis)
		if to-from >= shortestRun && !isCause && !p.formats.is(frame, first.body) {
			p.fold(span{from, to})
		}
		from = to
	}
}

// fold marks a run, or if it has odd lines, the runs between them.
func (p *page) fold(run span) {
	odd := p.oddLines(run)
	for from := run.from; from < run.to; {
		to := from + 1
		for to < run.to && odd[to-run.from] == odd[from-run.from] {
			to++
		}
		switch {
		case to-from == len(odd) && !odd[0]:
			for i := from; i < to; i++ {
				p.entries[i].run = run
			}
		case to-from >= shortestRun && to-from < len(odd):
			p.fold(span{from, to})
		case to-from <= rareLines && odd[from-run.from]:
			for i := from; i < to; i++ {
				p.entries[i].odd = true
			}
		}
		from = to
	}
}

// lastOdd returns the last few odd lines of a step.
func (p *page) lastOdd(in step) []int {
	return tail(slices.DeleteFunc(indexRange(in.from, in.to), func(i int) bool { return !p.entries[i].odd }), rareLines)
}

// oddLines tells for each line of a run whether it lacks a number that two thirds of them
// have in that column, as "exit 137" does among "exit 0".
func (p *page) oddLines(run span) []bool {
	// columns holds the hashes of the lines' first numbers, of their second, and so on. A line with fewer has 0.
	var columns [][]kind.Kind
	odd := make([]bool, run.to-run.from)
	for row := range odd {
		for n, number := range numbersIn(head(p.entries[run.from+row].body, templateReach)) {
			if n == len(columns) {
				columns = append(columns, make([]kind.Kind, len(odd)))
			}
			columns[n][row] = kind.Exact(number)
		}
	}
	for _, column := range columns {
		if usual, count := majority(column); usual != 0 && 3*count >= 2*len(column) {
			for row, value := range column {
				odd[row] = odd[row] || value != usual
			}
		}
	}
	return odd
}

// numbersIn returns the words that have a digit. "0.25" and "08:14:52" are one each.
func numbersIn(text []byte) [][]byte {
	words := bytes.FieldsFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(".:-", r)
	})
	return slices.DeleteFunc(words, func(word []byte) bool { return !slices.ContainsFunc(word, isDigit) })
}

// majority returns the value that more than half have, or any if there is none, and how many have it.
func majority(values []kind.Kind) (leader kind.Kind, count int) {
	lead := 0
	for _, value := range values {
		if lead == 0 {
			leader = value
		}
		if value == leader {
			lead++
		} else {
			lead--
		}
	}
	for _, value := range values {
		if value == leader {
			count++
		}
	}
	return leader, count
}

// isFolded reports a line of a run for which the first and the last two stand.
func (p *page) isFolded(index int) bool {
	run := p.entries[index].run
	return run.from < index && index < run.to-2
}
