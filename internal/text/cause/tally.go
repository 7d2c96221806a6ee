package cause

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"evt/internal/text/line"
	"evt/internal/text/match"
)

// finalLines is how near to a log's end a tally must be to speak for the whole run.
const finalLines = 15

// A testTally is a line in which a test runner counts its tests.
type testTally struct {
	text []byte
	// label is the words before the first number, such as "test suites".
	label                          string
	indent                         int
	passed, failed, skipped, total int
	// ofTests is false for a count that any program might print, such as "Failed: 2".
	ofTests bool
	// onlyFailures marks a line such as "0 tests failed", which leaves open how many ran.
	onlyFailures bool
	// none says in so many words that no test passed or ran, as "0 passing" does.
	none bool
	// runs is how often gotestsum ran the tests that kept failing. Its count of failures is of all attempts.
	runs int
	// timed says that the line ends a run, by giving its duration.
	timed bool
	// ofPackage marks a line of go test, which has one for each package and no total.
	ofPackage bool
}

// FailedTally returns the last test tally within a log's final 15 lines, if it counts
// failed tests, and otherwise "". Blank lines, and those that exclude matches, are ignored.
func (f *Formats) FailedTally(log []byte, exclude *match.Matcher) string {
	var failed []byte
	ofTests := false
	for _, t := range f.finalTally(log, exclude) {
		ofTests = ofTests || t.ofTests
		// A test that never passed has failed once in each run.
		if t.failed >= max(1, t.runs) && failed == nil {
			failed = t.text
		}
	}
	if !ofTests {
		return ""
	}
	return strings.Join(strings.Fields(strings.Trim(string(failed), "= ")), " ")
}

// finalTally returns the lines of the last tally, last first. Many runners take several:
// jest counts suites and then tests, and node gives each outcome a line.
func (f *Formats) finalTally(log []byte, exclude *match.Matcher) (lines []testTally) {
	looked := 0
	for _, text := range line.Backward(endOf(log)) {
		if line.Blank(text) || exclude.Match(text) {
			continue
		}
		looked++
		if looked > finalLines {
			break
		}
		body := f.bodyOf(text)
		t, ok := parseTally(body)
		switch {
		case !ok && len(lines) > 0 && indentOf(body) <= lines[0].indent:
			// Playwright indents the names of tests between the lines of its tally. Any other line ends one.
			return lines
		case !ok:
		case slices.ContainsFunc(lines, t.isOfEarlierRun):
			return lines
		default:
			t.text = f.withoutTime(text)
			lines = append(lines, t)
		}
	}
	return lines
}

// unit is the same for the tallies of one runner that count the same thing, whether or not they passed.
func (t testTally) unit() string {
	return strings.TrimSpace(strings.NewReplacer(" ok", "", " failed", "", "failed", "", "passed", "").Replace(t.label))
}

// passedOrRest counts the tests that passed, also for a runner that gives only the total and those that did not.
func (t testTally) passedOrRest() int {
	if t.passed > 0 {
		return t.passed
	}
	return max(0, t.total-t.failed-t.skipped)
}

// isOfEarlierRun tells a tally that was printed again from one that goes on in the next line.
func (t testTally) isOfEarlierRun(later testTally) bool {
	if t.ofPackage || later.ofPackage {
		return t.ofPackage != later.ofPackage
	}
	if t.label == "" && later.label == "" {
		return t.timed && later.timed
	}
	return t.label == later.label
}

// NoTestsRan reports that a test runner says, within a log's final 15 lines, that it ran
// no tests, and that no tally near the end counts any. Lines that exclude matches are ignored.
func (f *Formats) NoTestsRan(log []byte, exclude *match.Matcher) bool {
	looked := 0
	said := false
	for _, text := range line.Backward(endOf(log)) {
		if line.Blank(text) || exclude.Match(text) {
			continue
		}
		looked++
		if looked > finalLines && !said {
			return false
		}
		body := f.bodyOf(text)
		t, ok := parseTally(body)
		if ok && t.passed+t.failed > 0 || ok && t.total > 0 && t.ofTests {
			// cargo test ends with a tally of no doc-tests, after those of the other tests.
			return false
		}
		said = said || ok && t.ofTests && t.none || saysNoTests(body)
	}
	return said
}

func saysNoTests(body []byte) bool {
	words := strings.ToLower(strings.Trim(string(withoutLevel(body[:min(len(body), maxTallyBytes)])), "= \t"))
	starts := []string{
		"no tests ran", "no tests found", "no test files found", "no tests were found", "no tests executed",
		"no tests to run", "no tests defined", "no specs found", "no examples found", "no test is available", "no test matches", "result: notests",
	}
	return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(words, start) })
}

// A wordClass is what a word means in a tally.
type wordClass uint8

const (
	unknownWord wordClass = iota
	passedWord
	failedWord
	skippedWord
	// otherOutcome is none of those, as for a test that was expected to fail.
	otherOutcome
	// testWord names what is counted.
	testWord
	totalWord
	fillerWord
)

// classOf knows all the words of which tallies are made. A line with any other, such as
// "10 uploads, 2 failed" or "Found 3 errors", counts something else.
func classOf(word string) wordClass {
	switch word {
	case "passed", "passing", "pass", "passes", "succeeded", "successes", "successful":
		return passedWord
	case "failed", "failing", "fail", "fails", "failure", "failures", "error", "errors", "errored":
		return failedWord
	case "skipped", "skips", "skip", "ignored", "pending", "todo", "excluded":
		return skippedWord
	case "deselected", "filtered", "measured", "flaky", "flakes",
		"rerun", "xfailed", "xfail", "xpassed", "xpass", "expected", "unexpected", "known", "warning", "warnings", "incomplete", "risky",
		"canceled", "cancelled", "aborted", "invalid", "undefined", "assertions", "deprecations", "notices", "slow", "leaky", "pendings", "omissions", "notifications":
		return otherOutcome
	case "test", "tests", "subtests", "doctest", "doctests", "suite", "suites", "spec", "specs", "example", "examples", "scenario", "scenarios", "cases", "properties":
		return testWord
	case "total", "runs", "run", "ran", "executed":
		return totalWord
	case "ok", "done", "result", "results", "summary", "files", "programs", "completed", "finished", "duration", "seconds", "in", "of", "out", "with", "and", "ms", "s":
		return fillerWord
	}
	return unknownWord
}

// A token is a word, in lower case, or a count.
type token struct {
	word  string
	count int
	// before is the punctuation between it and the token before, without spaces.
	before string
}

func (t token) isCount() bool { return t.word == "" }

const maxTallyBytes = 240

// parseTally reads counts that stand before their words, as in "1 failed, 2 passed",
// or after them, as in "Tests run: 3, Failures: 1".
func parseTally(body []byte) (t testTally, ok bool) {
	if len(body) > maxTallyBytes {
		return t, false
	}
	if t, ok := parsePackageResult(body); ok {
		return t, true
	}
	// dotnet test names its assembly after the duration.
	counts, _, _ := bytes.Cut(withoutLevel(body), []byte(", Duration: "))
	tokens, timed, ok := tallyTokens(string(counts))
	first := slices.IndexFunc(tokens, token.isCount)
	if !ok || first < 0 || len(tokens) < 2 {
		return t, false
	}
	t = testTally{indent: indentOf(body), timed: timed, onlyFailures: true}
	for i, tok := range tokens {
		if i < first {
			t.label = strings.TrimSpace(t.label + " " + tok.word)
		}
		t.ofTests = t.ofTests || speaksOfTests(tok.word)
		if !tok.isCount() {
			continue
		}
		outcome := outcomeOf(tokens, i)
		t.onlyFailures = t.onlyFailures && outcome == failedWord
		t.none = t.none || tok.count == 0 && (outcome == passedWord || outcome == testWord || outcome == totalWord)
		switch outcome {
		case passedWord:
			t.passed += tok.count
		case failedWord:
			t.failed += tok.count
		case skippedWord:
			t.skipped += tok.count
		case testWord, totalWord:
			t.total = max(t.total, tok.count)
		}
	}
	// pytest's "1 error in 0.12s" and unittest's "FAILED (errors=1)" have no such word.
	isPytest := timed && first == 0 && bytes.Contains(body, []byte(" in ")) && bytes.Contains(body, []byte("."))
	isUnittest := bytes.HasPrefix(body, []byte("FAILED ("))
	t.ofTests = t.ofTests || isPytest || isUnittest
	// pytest leaves out a count of 0, as in "3 deselected in 0.01s".
	t.none = t.none || isPytest && t.passed == 0
	if t.label == "done" && len(tokens) > first+1 && tokens[first+1].word == "runs" {
		t.runs = tokens[first].count
	}
	return t, true
}

// speaksOfTests reports a word that other programs seldom use in their counts.
func speaksOfTests(word string) bool {
	return classOf(word) == testWord || strings.HasPrefix(word, "pass") || word == "failing" || word == "assertions"
}

// outcomeOf returns what the count at tokens[i] counts.
func outcomeOf(tokens []token, i int) wordClass {
	before := unknownWord
	if i > 0 && (tokens[i].before == "" || tokens[i].before == ":" || tokens[i].before == "=") {
		before = classOf(tokens[i-1].word)
	}
	qualified := i > 1 && tokens[i-1].before == "" && classOf(tokens[i-2].word) == otherOutcome
	switch {
	case qualified && (before == failedWord || before == passedWord):
		// "expected failures=1", "Unexpected Pass: 0"
		return otherOutcome
	case i > 1 && tokens[i-2].word == "out" && tokens[i-1].word == "of":
		return totalWord
	case i == 1 && tokens[0].word == "ok" && tokens[i].before == ":":
		return passedWord
	}
	isOutcome := func(class wordClass) bool {
		return class == passedWord || class == failedWord || class == skippedWord || class == otherOutcome
	}
	if isOutcome(before) && tokens[i].before != "" {
		return before
	}
	after := unknownWord
	for _, next := range tokens[i+1:] {
		if next.isCount() || next.before != "" {
			break
		}
		class := classOf(next.word)
		if isOutcome(class) {
			return class
		}
		if after == unknownWord {
			after = class
		}
	}
	if after == unknownWord {
		return before
	}
	return after
}

// tallyTokens splits a line, leaving out durations and percentages. It gives up at a word that no tally has.
func tallyTokens(text string) (tokens []token, timed, ok bool) {
	isLetter := func(r rune) bool { return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' }
	isAlphanumeric := func(r rune) bool { return isLetter(r) || r >= '0' && r <= '9' }
	for {
		start := strings.IndexFunc(text, isAlphanumeric)
		if start < 0 {
			return tokens, timed, true
		}
		before := strings.TrimSpace(text[:start])
		text = text[start:]
		if isLetter(rune(text[0])) {
			rest := strings.TrimLeftFunc(text, isLetter)
			word := strings.ToLower(text[:len(text)-len(rest)])
			if classOf(word) == unknownWord {
				return nil, false, false
			}
			tokens = append(tokens, token{word: word, before: before})
			text = rest
			continue
		}
		rest := strings.TrimLeft(text, "0123456789.:%hms")
		number := strings.TrimRight(text[:len(text)-len(rest)], ".:")
		text = text[len(number):]
		if count, err := strconv.Atoi(number); err == nil {
			tokens = append(tokens, token{count: count, before: before})
		} else if !strings.HasSuffix(number, "%") {
			timed = true
		}
	}
}

// parsePackageResult reads the line that go test prints for a package.
func parsePackageResult(body []byte) (t testTally, ok bool) {
	words := bytes.Fields(body)
	if len(words) < 3 || !bytes.Contains(body, []byte("\t")) || indentOf(body) > 0 {
		return t, false
	}
	result := words[2]
	if result[0] != '[' && result[0] != '(' && !bytes.HasSuffix(result, []byte("s")) {
		return t, false
	}
	t = testTally{ofTests: true, ofPackage: true}
	switch string(words[0]) {
	case "FAIL":
		t.failed = 1
	case "ok":
		t.none = bytes.HasSuffix(body, []byte("[no tests to run]"))
		if !t.none {
			t.passed = 1
		}
	case "?":
		t.none = true
	default:
		return t, false
	}
	return t, true
}

func isPackageResult(body []byte) bool {
	_, ok := parsePackageResult(body)
	return ok
}

// withoutLevel drops the "[ERROR]" that Maven and sbt put before each line.
func withoutLevel(body []byte) []byte {
	level, rest, found := bytes.Cut(body, []byte("] "))
	if found && slices.Contains([]string{"[info", "[warn", "[warning", "[error"}, strings.ToLower(string(level))) {
		return rest
	}
	return body
}
