package poll

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"evt/emit"
	"evt/internal/agent/hostmodel"
	"evt/internal/record/state"
	"evt/internal/sys/proc"
	"evt/internal/text/field"
	"evt/internal/text/line"
	"evt/internal/text/match"
	"evt/internal/text/scan"
	"evt/internal/watch"
	"evt/internal/watch/outbox"
	"evt/internal/watch/subject"
	"evt/internal/watch/watchtest"
)

const (
	every = 45 * time.Second
	ms    = time.Millisecond
)

// A reply is one run of a scripted probe.
type reply struct {
	takes          time.Duration
	stdout, stderr string
	End
}

// replies is a Probe that hangs when it has none left.
type replies []reply

func (r *replies) Run(ctx context.Context, output, errorOutput func(line.Text)) End {
	if len(*r) == 0 {
		<-ctx.Done()
		return End{Problem: "stopped"}
	}
	next := (*r)[0]
	*r = (*r)[1:]
	time.Sleep(next.takes)
	output(line.Text{Block: []byte(next.stdout + "\n")})
	errorOutput(line.Text{Block: []byte(next.stderr + "\n")})
	return next.End
}

func (*replies) Close(context.Context) {}

func polling() *Subject {
	return &Subject{
		Options: subject.Options{
			Select: scan.Options{
				Done: scan.Test{Patterns: match.MustParse("READY")}, Failed: scan.Test{Patterns: match.MustParse("FATAL")}, Waiting: match.MustParse("running"),
				Traces: true, WholeAnswers: true,
			},
			AwaitsVerdict: true, AwaitsSuccess: true,
		},
		FirstPause: every, LastPause: every, Grace: 2 * time.Minute, State: new(state.File),
	}
}

// play makes the first probe at time 0.
func play(t *testing.T, s *Subject, script ...reply) *watchtest.Record {
	t.Helper()
	s.Probe = new(replies(script))
	return watchtest.Play(t, func(context.Context) watch.Config {
		return watch.Config{
			Subjects: []subject.Subject{s}, Timeout: time.Hour, AwaitsVerdict: true,
			Outbox: outbox.Config{Valves: outbox.DefaultValves(), Format: emit.Format{Locate: scan.Locator(s.Select)}},
		}
	})
}

func at(when time.Duration, text string) hostmodel.Write {
	return hostmodel.Write{At: when, Text: text}
}

func probe(code int, stdout, stderr string) []reply {
	return []reply{{stdout: stdout, stderr: stderr, End: End{Status: proc.Status{Code: code}}}}
}

var (
	running = probe(0, "1 READY\n2 running", "")
	ready   = probe(0, "1 READY\n2 READY", "")
	outage  = probe(255, "", "ssh: connect to host gpu1 port 22: Connection refused")
	hung    = []reply{{takes: time.Minute, End: End{Problem: "timed out after 1m0s"}}}
)

func TestHalfAnHourOfSilenceThenOneVerdict(t *testing.T) {
	steps := slices.Concat(slices.Repeat(running, 20), outage, outage, running, hung, slices.Repeat(running, 15), ready)
	play(t, polling(), steps...).Expect(t, 0, at(39*every+time.Minute, "DONE"))
}

func TestLastingOutageIsUnknown(t *testing.T) {
	play(t, polling(), slices.Concat(running, slices.Repeat(outage, 9))...).Expect(t, 3, at(4*every, "Connection refused\nUNKNOWN"))
}

func TestOneFailureIsRetriedHoweverShortTheGrace(t *testing.T) {
	c := polling()
	c.Grace = time.Second
	play(t, c, slices.Concat(hung, ready)...).Expect(t, 0, at(every+time.Minute, "DONE"))
}

func TestProbeOutcomes(t *testing.T) {
	killed := []reply{{stdout: "READY", End: End{Status: proc.Status{Code: 137, Signal: unix.SIGKILL}}}}
	const waiting, noAnswer = 124, 3
	for name, c := range map[string]struct {
		probe                 []reply
		done, failed, waiting []int
		exit                  int
	}{
		"failed beats done":         {probe: probe(0, "READY\nFATAL", ""), exit: 1},
		"cut off by ssh":            {probe: probe(255, "READY", ""), exit: noAnswer},
		"killed":                    {probe: killed, exit: noAnswer},
		"only an error":             {probe: probe(1, "", "HTTP 502"), exit: noAnswer},
		"silent failure":            {probe: probe(1, "", ""), exit: waiting},
		"patterns skip stderr":      {probe: probe(0, "", "READY FATAL"), exit: waiting},
		"half an answer":            {probe: probe(124, "READY", ""), exit: noAnswer},
		"answer with a normal code": {probe: probe(8, "READY", "warning"), waiting: []int{8}, exit: 0},
		"until, with an error":      {probe: probe(2, "READY", "no such file"), done: []int{0}, exit: waiting},
		"until, cut off by ssh":     {probe: outage, done: []int{0}, exit: noAnswer},
		"a code that no list has":   {probe: probe(3, "UNKNOWN: lost", ""), done: []int{0}, waiting: []int{124}, exit: noAnswer},
		"listed as waiting":         {probe: probe(1, "", "not yet"), waiting: []int{1}, exit: waiting},
		"listed as failed":          {probe: probe(255, "", "gone"), failed: []int{255}, exit: 1},
		"listed as done":            {probe: probe(127, "", ""), done: []int{127}, exit: 0},
		"--waiting beats the code":  {probe: running, done: []int{0}, exit: waiting},
	} {
		s := polling()
		s.DoneExit = c.done
		s.FailedExit = c.failed
		s.WaitingExit = c.waiting
		if o := play(t, s, slices.Repeat(c.probe, 5)...); o.Exit != c.exit {
			t.Errorf("%s: exit %d, want %d: %s", name, o.Exit, c.exit, o.Text())
		}
	}
}

func TestPausesGrow(t *testing.T) {
	s := polling()
	s.FirstPause = time.Second
	s.LastPause = 2 * time.Second
	play(t, s, slices.Concat(slices.Repeat(running, 4), ready)...).Expect(t, 0, at(6500*ms, "DONE"))
}

func TestSecondCopyOfALineIsNew(t *testing.T) {
	s := polling()
	s.Select.Match.Patterns = match.MustParse("ERROR")
	play(t, s, slices.Concat(probe(0, "ERROR a", ""), probe(0, "ERROR a\nERROR a", ""), probe(0, "ERROR a\nERROR a", ""), ready)...).
		Expect(t, 0, at(200*ms, "ERROR a\n"), at(every+200*ms, "ERROR a\n"), at(3*every, "DONE"))
}

func TestOnlyTheFirstProbeMustStart(t *testing.T) {
	missing := probe(127, "", "sh: check: not found")
	play(t, polling(), missing...).Expect(t, 3, at(0, "not found\nUNKNOWN"))
	play(t, polling(), slices.Concat(running, missing, ready)...).Expect(t, 0, at(2*every, "DONE"))
}

func TestConfirmStartsOverAfterWaitingOrNoAnswer(t *testing.T) {
	c := polling()
	c.Select.Confirm = 2
	play(t, c, slices.Concat(ready, running, ready, outage, ready, ready)...).Expect(t, 0, at(5*every, "DONE"))
}

func TestOutagePausesTheStall(t *testing.T) {
	c := polling()
	c.Stall = 2 * every
	play(t, c, slices.Concat(running, outage, outage, slices.Repeat(running, 5))...).Expect(t, 4, at(4*every, "2 running\nSTALLED"))
}

func TestMatchReportsOnlyWhatThePreviousAnswerLacked(t *testing.T) {
	c := polling()
	c.Select.Match.Patterns = match.MustParse("ERROR")
	steps := slices.Concat(probe(0, "ERROR a", ""), probe(0, "", ""), probe(255, "ERROR lost", ""), probe(0, "ERROR a\nERROR b", ""),
		probe(0, "ERROR b", ""), probe(0, "ERROR a\nREADY", ""))
	o := play(t, c, steps...)
	o.Expect(t, 0, at(200*ms, "ERROR a\n"), at(3*every+200*ms, "ERROR b\n"), at(5*every, "ERROR a\nREADY\nDONE"))
	if got := o.Writes[1].Text; got != "ERROR b\n" {
		t.Errorf("got %q", got)
	}
}

func TestAFailedLineOnStandardErrorPreventsDone(t *testing.T) {
	tainted := probe(0, "READY", "FATAL: disk full")
	play(t, polling(), slices.Concat(tainted, ready)...).Expect(t, 0, at(every, "DONE"))
	play(t, polling(), slices.Repeat(tainted, 9)...).Expect(t, 3, at(3*every, "FATAL: disk full\nUNKNOWN"))
	byCode := polling()
	byCode.DoneExit = []int{0}
	play(t, byCode, slices.Repeat(probe(0, "", "FATAL"), 9)...).Expect(t, 3, at(3*every, "failed line on standard error"))
}

func TestAStalledProbeIsPassedOn(t *testing.T) {
	const stalled = "epoch 3\nSTALLED: no progress for 10m"
	for name, c := range map[string]struct {
		probe   []reply
		waiting []int
		exit    int
		text    string
	}{
		"with its evidence":       {probe(4, stalled, ""), []int{124}, 4, "epoch 3\nSTALLED: the probe says: no progress for 10m"},
		"for until":               {probe(4, stalled, ""), nil, 4, "STALLED"},
		"in JSON":                 {probe(4, `{"type":"stalled","reason":"no progress"}`, ""), nil, 4, "says: no progress"},
		"unless it has failed":    {probe(4, "FATAL\n"+stalled, ""), nil, 1, "FAILED"},
		"unless its code is told": {probe(4, stalled, ""), []int{4}, 0, "DONE"},
		"not by the word alone":   {probe(1, stalled, ""), nil, 0, "DONE"},
		"not by the code alone":   {probe(4, stalled+"\nmore", ""), nil, 0, "DONE"},
	} {
		t.Run(name, func(t *testing.T) {
			s := polling()
			s.DoneExit = []int{0}
			s.WaitingExit = c.waiting
			if o := play(t, s, slices.Concat(c.probe, ready)...); o.Exit != c.exit || !strings.Contains(o.Text(), c.text) {
				t.Errorf("exit %d: %s", o.Exit, o.Text())
			}
		})
	}
}

func changes() *Subject {
	s := polling()
	s.Select.All = true
	return s
}

func answers(texts ...string) []reply {
	var script []reply
	for _, text := range texts {
		script = append(script, probe(0, text, "")...)
	}
	return script
}

func TestChangesStartFromABaselineAndShowWhatGoes(t *testing.T) {
	o := play(t, changes(), answers("a\nb\nb\nc", "c\nb\nb\na", "a\nb\nc", "a\nd", "", "a", "READY")...)
	want := []string{"gone: b\n", "d\n", "gone: a\ngone: d\n", "a\n"}
	for i, text := range want {
		if len(o.Writes) != len(want)+1 || o.Writes[i].Text != text {
			t.Fatalf("got %q, want %q", o.Writes, want)
		}
	}
}

func TestAnEmptyAnswerIsABaselineToo(t *testing.T) {
	play(t, changes(), answers("", "a", "READY")...).Expect(t, 0, at(every+200*ms, "a\n"), at(2*every, "DONE"))
}

func TestALargeBaselineIsComparedWhole(t *testing.T) {
	var large strings.Builder
	for i := 0; large.Len() < 2*maxKeptBytes; i++ {
		fmt.Fprintln(&large, i, strings.Repeat("x", 1000))
	}
	same := large.String()
	play(t, changes(), answers(same, same, same+"new", "READY")...).Expect(t, 0, at(2*every+200*ms, "new\n"), at(3*every, "DONE"))
}

func TestTheBaselineStillHasItsMatches(t *testing.T) {
	s := changes()
	s.Select.Match.Patterns = match.MustParse("ERROR")
	o := play(t, s, answers("calm\nERROR a", "READY")...)
	if o.Writes[0].Text != "ERROR a\n" {
		t.Errorf("got %q", o.Writes)
	}
}

func TestLinesThatWentBetweenWatchesAreCounted(t *testing.T) {
	first := changes()
	play(t, first, answers("a\nb\nc")...)
	second := changes()
	second.State = first.State
	play(t, second, answers("b", "READY")...).Expect(t, 0, at(200*ms, "gone: 2 lines of the answer before\n"), at(every, "DONE"))
}

func TestConditionsOnAnswersNeverFailSilently(t *testing.T) {
	condition, err := field.Parse("status.code > 0 or faild > 0", false)
	if err != nil {
		t.Fatal(err)
	}
	s := polling()
	s.Select.Failed.Conditions = []*field.Condition{condition}
	const document = "{\n \"status\": {\n  \"code\": \"E1\"\n },\n \"failed\": 0\n}"
	play(t, s, answers(document, document, document, "READY")...).Expect(t, 0,
		at(0, `cannot compare the value "E1"`), at(every, "did you mean failed?"), at(3*every, "faild never appeared"))
}

func TestDoneAnswerIsConfirmedAtTheShortestPause(t *testing.T) {
	s := polling()
	s.FirstPause = time.Second
	s.LastPause = 2 * time.Second
	s.Select.Confirm = 3
	play(t, s, slices.Concat(slices.Repeat(running, 4), ready, ready, ready)...).Expect(t, 0, at(8500*ms, "DONE"))
}

func TestFailedDocumentIsPrintedOnce(t *testing.T) {
	condition, err := field.Parse("state == failed", false)
	if err != nil {
		t.Fatal(err)
	}
	for _, padding := range []int{0, 100} {
		s := polling()
		s.Select.Failed.Conditions = []*field.Condition{condition}
		document := "{\n \"state\": \"failed\",\n" + strings.Repeat(" \"tag\": \"some\",\n", padding) + " \"error\": \"disk full\"\n}"
		got := play(t, s, probe(0, document, "a warning")...).Text()
		for _, part := range []string{`"state": "failed"`, "disk full", "a warning", "FAILED:"} {
			if strings.Count(got, part) != 1 {
				t.Errorf("want %q once in:\n%s", part, got)
			}
		}
	}
}
