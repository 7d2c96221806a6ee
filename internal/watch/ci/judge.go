package ci

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"evt/emit"
	"evt/internal/text/spell"
)

// Nothing lists the checks that are still to come, so most verdicts need a time with no change.
const (
	// shortQuiet is enough once GitHub has shown that it has started the commit's workflows.
	shortQuiet = 30 * time.Second
	// longQuiet is for when it has not.
	longQuiet = 3 * time.Minute
	// longAgo is the age from which checks need no quiet.
	longAgo = 5 * time.Minute
)

// A memory is what one round's judgement leaves for the next. An outage clears it.
type memory struct {
	// states sums up the last snapshot, and since is when that was first seen.
	states string
	since  time.Time
	// wasFailed says that the last round had a failure or a conflict.
	wasFailed bool
}

// A finding is how a commit stands. It is the verdict if it has a word.
type finding struct {
	word    emit.Word
	reason  string
	details []string
	// failures are the checks that make it FAILED.
	failures []item

	// quiet is how long nothing must have changed for the word to be given.
	quiet time.Duration
	// unsettled says that GitHub is still working on the answer, however old the checks are.
	unsettled bool
}

// judge says how a commit stands. It is a pure function.
func judge(before memory, s *snapshot, stall time.Duration, now time.Time) (finding, memory) {
	c := s.count()
	f := s.find(c)
	after := memory{states: s.states(c), since: before.since, wasFailed: f.word == emit.Failed}
	if after.states != before.states {
		after.since = now
	}
	quiet := now.Sub(after.since)

	holds := quiet >= f.quiet
	if f.word == emit.Failed {
		// The second round lets a re-run or a run's replacement appear.
		holds = before.wasFailed
	}
	// A pass that only awaits its quiet, and a failure its second round, have not stalled.
	mayStall := stall > 0 && f.word != emit.Done && f.word != emit.Failed
	if !holds && (f.unsettled || !s.endedLongAgo(c)) {
		f = f.tooEarly(c)
	}
	if f.word == "" && mayStall && quiet >= stall {
		f.word = emit.Stalled
		f.reason = fmt.Sprintf("no check has changed for %s; %s", spell.Duration(quiet), f.reason)
	}
	return f, after
}

// tooEarly returns a finding as it stands before it may be given.
func (f finding) tooEarly(c counted) finding {
	switch {
	case f.quiet > 0 && len(c.items) == 0:
		return finding{reason: "no check has begun yet"}
	case f.quiet > 0:
		return finding{reason: f.reason, details: append(f.details, "more checks may yet begin")}
	}
	return finding{reason: f.reason, details: f.details}
}

// find returns the first finding that fits.
func (s *snapshot) find(c counted) finding {
	pull := s.pullRequest
	if pull != nil && s.newest != s.sha {
		fix := "for that commit: evt ci " + spell.ShellWord(pull.Link)
		return finding{word: emit.Unknown, reason: "the pull request is now at " + short(s.newest), details: []string{fix}}
	}
	if failures := c.with(failed); len(failures) > 0 {
		return finding{word: emit.Failed, reason: names(failures) + " failed", details: others(c), failures: failures}
	}
	isCurrent := pull.isOpen() && pull.Head.SHA == s.sha
	if isCurrent && pull.Mergeable != nil && !*pull.Mergeable {
		fix := "pull_request workflows do not run until they are resolved: merge or rebase, and push"
		return finding{word: emit.Failed, reason: "it has conflicts with " + pull.Base.Ref, details: []string{fix}}
	}
	if busy := c.with(running); len(busy) > 0 {
		return finding{reason: "waiting for " + namesWithStates(busy), details: tally(c)}
	}
	if f, found := s.findObstacle(c); found {
		f.word = emit.Unknown
		f.details = append(f.details, tally(c)...)
		return f
	}
	return s.findSuccess(c)
}

// findObstacle says why a commit with nothing failed or running is still not DONE.
func (s *snapshot) findObstacle(c counted) (f finding, found bool) {
	pull := s.pullRequest
	open, waiting := c.with(undecided), c.with(held)
	switch {
	case len(open) > 0:
		return finding{quiet: shortQuiet, reason: "no result from " + namesWithStates(open), details: adviceFor(open[0])}, true
	case len(s.hidden) > 0:
		reason := "this token cannot read the " + strings.Join(s.hidden, " or ")
		if c.hasOwnPass() {
			reason = "Actions passed, but " + reason
		}
		return finding{quiet: shortQuiet, reason: reason, details: []string{"a fine-grained token has that limit, so " + loginFix}}, true
	case !c.hasOwnPass() && skipMarker(s.message) != "":
		return finding{quiet: shortQuiet, reason: "no workflow ran, since the commit's message has " + skipMarker(s.message)}, true
	case len(waiting) > 0:
		return finding{quiet: longQuiet, reason: "an environment holds back " + names(waiting), details: []string{"it may need approval: " + waiting[0].link}}, true
	case len(s.missing()) > 0:
		return finding{quiet: longQuiet, reason: "a required check has not begun: " + list(s.missing())}, true
	case pull.isOpen() && pull.Head.SHA != s.sha:
		return finding{quiet: longQuiet, unsettled: true, reason: "the pull request has not taken in the push, and is still at " + short(pull.Head.SHA)}, true
	case pull.isOpen() && pull.Mergeable == nil:
		return finding{quiet: longQuiet, unsettled: true, reason: "GitHub has not said whether it has conflicts"}, true
	}
	return f, false
}

func (s *snapshot) findSuccess(c counted) finding {
	passes := c.where(item.isPass)
	done := finding{word: emit.Done, reason: fmt.Sprintf("%s passed: %s", spell.Count(len(passes), "check"), names(passes)), details: leftOut(c)}
	switch {
	case s.run != 0 && len(c.with(passed)) > 0:
		// Nothing more can come of one run, whatever started it.
		done.reason = s.runs[0].Name + " passed"
	case len(passes) == 0:
		reason := "no workflow tested it: none is set up, or a path or branch filter left it out"
		return finding{word: emit.Unknown, quiet: longQuiet, reason: reason, details: tally(c)}
	case c.hasOwnPass():
		done.quiet = shortQuiet
	default:
		done.quiet = longQuiet
		done.details = append([]string{"no push or pull_request workflow ran"}, done.details...)
	}
	if s.requiredHidden {
		done.details = append(done.details, "could not read which checks are required")
	}
	return done
}

// endedLongAgo reports checks that are over, with no sign that more have just been set off.
func (s *snapshot) endedLongAgo(c counted) bool {
	isRecent := func(t time.Time) bool { return s.date.Sub(t) < longAgo }
	isLive := func(i item) bool { return i.Status != "completed" || isRecent(i.changed) }
	if len(c.items) == 0 || slices.ContainsFunc(c.items, isLive) {
		return false
	}
	if s.pullRequest != nil {
		// Opening one for an old commit starts its pull_request workflows.
		return !s.pullRequest.isOpen() || !isRecent(s.pullRequest.Updated)
	}
	// So does pushing an old commit to main, or as a tag, start the workflows for that.
	ranHere := slices.ContainsFunc(c.items, func(i item) bool { return i.isRun() && i.run.Branch == s.ref })
	return s.ref == "" || ranHere || !slices.ContainsFunc(c.items, item.isRun)
}

// states changes whenever something that counts does.
func (s *snapshot) states(c counted) string {
	states := []string{fmt.Sprint(s.pull, s.hidden)}
	for _, i := range c.items {
		states = append(states, i.name+" "+i.link+" "+i.state())
	}
	if pull := s.pullRequest; pull != nil {
		states = append(states, fmt.Sprint(pull.State, pull.Head.SHA, pull.Mergeable == nil))
	}
	slices.Sort(states)
	return strings.Join(states, "\n")
}

func skipMarker(message string) string {
	return regexp.MustCompile(`(?im)\[(?:skip ci|ci skip|no ci|skip actions|actions skip)\]|^skip-checks: ?true`).FindString(message)
}
