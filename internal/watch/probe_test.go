package watch

import (
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"evt/internal/match"
	"evt/internal/proc"
	"evt/internal/source"
)

const every = 45 * time.Second

func polling() Config {
	c := awaiting(filter())
	c.Select.Match, c.Select.Waiting, c.Select.WholeAnswers = nil, match.MustParse("running"), true
	c.Probe, c.Valves.Timeout = &Probe{Grace: 2 * time.Minute, Confirm: 1}, 0
	return c
}

// probe is one run of a probe, which starts a pause after the one before.
func probe(code int, stdout, stderr string) []step {
	return []step{
		{after: every, fact: source.ProbeStarted{}}, lines(0, stdout), {fact: source.ProbeError{Block: []byte(stderr + "\n")}},
		{fact: source.ProbeEnded{Status: proc.Status{Code: code}}},
	}
}

var (
	running = probe(0, "1 READY\n2 running", "")
	ready   = probe(0, "1 READY\n2 READY", "")
	outage  = probe(255, "", "ssh: connect to host gpu1 port 22: Connection refused")
	hung    = []step{{after: every, fact: source.ProbeStarted{}}, {after: time.Minute, fact: source.ProbeEnded{Problem: "timed out after 1m0s"}}}
)

func TestHalfAnHourOfSilenceThenOneVerdict(t *testing.T) {
	steps := slices.Concat(slices.Repeat(running, 20), outage, outage, running, hung, slices.Repeat(running, 15), ready)
	play(t, polling(), steps...).expect(t, 0, at(40*every+time.Minute, "DONE"))
}

func TestLastingOutageIsUnknown(t *testing.T) {
	play(t, polling(), slices.Concat(running, slices.Repeat(outage, 9))...).expect(t, 3, at(5*every, "Connection refused\nUNKNOWN"))
}

func TestOneFailureIsRetriedHoweverShortTheGrace(t *testing.T) {
	c := polling()
	c.Probe.Grace = time.Second
	play(t, c, slices.Concat(hung, ready)...).expect(t, 0, at(2*every+time.Minute, "DONE"))
}

func TestProbeOutcomes(t *testing.T) {
	killed := slices.Concat(ready[:3], []step{{fact: source.ProbeEnded{Status: proc.Status{Code: 137, Signal: unix.SIGKILL}}}})
	const waiting, noAnswer = 124, 3
	for name, c := range map[string]struct {
		probe []step
		rules Probe
		exit  int
	}{
		"failed beats done":        {probe: probe(0, "READY\nFATAL", ""), exit: 1},
		"cut off by ssh":           {probe: probe(255, "READY", ""), exit: noAnswer},
		"killed":                   {probe: killed, exit: noAnswer},
		"only an error":            {probe: probe(1, "", "HTTP 502"), exit: noAnswer},
		"silent failure":           {probe: probe(1, "", ""), exit: waiting},
		"patterns skip stderr":     {probe: probe(0, "", "READY FATAL"), exit: waiting},
		"answer with a bad code":   {probe: probe(8, "READY", "warning"), exit: 0},
		"listed as waiting":        {probe(1, "", "not yet"), Probe{WaitingExit: []int{1}}, waiting},
		"listed as failed":         {probe(255, "", "gone"), Probe{FailedExit: []int{255}}, 1},
		"listed as done":           {probe(127, "", ""), Probe{DoneExit: []int{127}}, 0},
		"--waiting beats the code": {running, Probe{DoneExit: []int{0}}, waiting},
	} {
		config := polling()
		c.rules.Grace = time.Minute
		config.Probe, config.Valves.Timeout = &c.rules, 10*time.Minute
		if o := play(t, config, slices.Repeat(c.probe, 5)...); o.exit != c.exit {
			t.Errorf("%s: exit %d, want %d: %s", name, o.exit, c.exit, o.text())
		}
	}
}

func TestOnlyTheFirstProbeMustStart(t *testing.T) {
	missing := probe(127, "", "sh: check: not found")
	play(t, polling(), missing...).expect(t, 3, at(every, "not found\nUNKNOWN"))
	play(t, polling(), slices.Concat(running, missing, ready)...).expect(t, 0, at(3*every, "DONE"))
}

func TestConfirmStartsOverAfterWaitingOrNoAnswer(t *testing.T) {
	c := polling()
	c.Probe.Confirm = 2
	play(t, c, slices.Concat(ready, running, ready, outage, ready, ready)...).expect(t, 0, at(6*every, "DONE"))
}

func TestOutagePausesTheStall(t *testing.T) {
	c := polling()
	c.Valves.Stall = 2 * every
	play(t, c, slices.Concat(running, outage, outage, slices.Repeat(running, 5))...).expect(t, 4, at(5*every, "2 running\nSTALLED"))
}

func TestMatchReportsOnlyWhatThePreviousAnswerLacked(t *testing.T) {
	c := polling()
	c.Select.Match = match.MustParse("ERROR")
	steps := slices.Concat(probe(0, "ERROR a", ""), probe(0, "", ""), probe(255, "ERROR lost", ""), probe(0, "ERROR a\nERROR b", ""),
		probe(0, "ERROR b", ""), probe(0, "ERROR a\nREADY", ""))
	o := play(t, c, steps...)
	o.expect(t, 0, at(every+200*ms, "ERROR a\n"), at(4*every+200*ms, "ERROR b\n"), at(6*every, "ERROR a\nREADY\nDONE"))
	if got := o.writes[1].Text; got != "ERROR b\n" {
		t.Errorf("got %q", got)
	}
}
