package judge

import (
	"testing"
	"time"

	"evt/internal/record/state"
)

func isRemote(b *bench) {
	b.judge.config.Link = &state.Link{Grace: 5 * time.Minute}
}

func isHeard(b *bench)     { b.judge.Heard(b.now, b.now) }
func losesLink(b *bench)   { b.judge.LinkLost("no route", b.now) }
func regainsLink(b *bench) { b.judge.LinkRestored(b.now) }
func losesOutput(b *bench) { b.judge.OutputLost("disk full", b.now) }
func vanishes(b *bench)    { b.judge.Vanished("it is gone", b.now) }

func isHeardFor(seconds int) step { return repeats(seconds, passes(second), isHeard) }

// getsNewKeeper replaces the Judge by one that has only the log and the stored verdicts.
func getsNewKeeper(log string) step {
	return func(b *bench) {
		b.judge = New(b.judge.config, b.now)
		b.judge.Output([]byte(log), b.now)
		b.judge.TakeOver(b.verdicts, b.now)
	}
}

func TestLostLink(t *testing.T) {
	stall := state.Rules{Stall: 10 * second, Kill: true}
	play(t, map[string]scenario{
		"a short outage is no news": {steps: []step{isRemote, losesLink, passes(4 * time.Minute), regainsLink, passes(time.Hour)}},
		"a long one is told once, and kills nothing": {
			rules: stall, steps: []step{isRemote, repeats(20, losesLink, passes(time.Minute))},
			want: list("5m0s UNKNOWN: no link to the job for 5m; no route"), standing: stands(state.Unreachable),
		},
		"the true verdict follows": {
			steps: []step{isRemote, losesLink, passes(10 * time.Minute), regainsLink, exits(0)},
			want:  list("5m0s UNKNOWN…", "10m0s DONE: exit 0"),
		},
		"an outage is left out of a stall": {
			rules: stall, steps: []step{isRemote, isHeardFor(4), losesLink, passes(time.Minute), regainsLink, isHeardFor(6)},
			want: list("1m10s STALLED: no progress for 10s…[kills]"), standing: stands(state.Stall),
		},
		"and so is the time that a frozen link takes to time out": {
			rules: stall, steps: []step{isRemote, isHeardFor(4), passes(30 * second), losesLink, regainsLink, isHeardFor(5)},
		},
		"an answer that was held up shows no stall": {
			rules: stall, steps: []step{isRemote, passes(20 * second), func(b *bench) { b.judge.Heard(b.start, b.now) }, passes(second)},
		},
	})
}

func TestLinkIsGivenUpAfterADay(t *testing.T) {
	b := newBench(t, scenario{})
	for i, c := range []struct {
		steps []step
		want  bool
	}{
		{[]step{isRemote, passes(48 * time.Hour), repeats(23, losesLink, passes(time.Hour))}, false},
		{[]step{regainsLink, repeats(23, losesLink, passes(time.Hour))}, false},
		{[]step{passes(time.Hour)}, true},
	} {
		b.do(c.steps)
		if got := b.judge.GivesUpLink(b.now); got != c.want {
			t.Errorf("after part %d: got %t", i, got)
		}
	}
}

func TestLostOutputAndLostJobs(t *testing.T) {
	play(t, map[string]scenario{
		"exit 0 may hide a failed line": {
			rules: onFatal, steps: []step{isRemote, losesOutput, losesOutput, exits(0)},
			want: list("0s UNKNOWN: disk full", "0s UNKNOWN: exit 0, but a failed line may be…; disk full"),
		},
		"silence may be the disk's": {
			rules: state.Rules{Stall: second, Kill: true}, steps: []step{isRemote, losesOutput, isHeardFor(1)},
			want: list("0s UNKNOWN: disk full", "1s STALLED: no progress for 1s; it is asleep; disk full"), standing: stands(state.Incomplete, state.Stall),
		},
		"no status": {steps: []step{isRemote, prints("step 3"), vanishes}, want: list("0s UNKNOWN: it is gone | step 3")},
		"a failed line is the result all the same": {
			rules: onFatal, steps: []step{isRemote, prints("FATAL\n"), vanishes}, want: list("0s FAILED: …; it is gone | FATAL…"),
		},
	})
}

func TestNewKeeper(t *testing.T) {
	killOnFatal := state.Rules{Failed: list("FATAL"), Kill: true}
	play(t, map[string]scenario{
		"a stored failure is not given again, and stays the result": {
			rules: onFatal, steps: []step{prints("FATAL\n"), passes(second), getsNewKeeper("FATAL\n"), passes(second), exits(0)},
			want: list("…FAILED…", "2s FAILED: …exited with status 0 | FATAL…"),
		},
		"also when the log has lost it": {
			rules: onFatal, steps: []step{prints("FATAL\n"), passes(second), getsNewKeeper("later\n"), exits(0)},
			want: list("…FAILED…", "1s FAILED: …| FATAL"),
		},
		"a failed line that was logged but not judged": {
			rules: onFatal, steps: []step{getsNewKeeper("FATAL\n"), passes(second)}, want: list("…FAILED…"), standing: stands(state.Failure),
		},
		"ready is not given again": {
			rules: onReady, steps: []step{prints("ready\n"), passes(5 * second), getsNewKeeper("ready\n"), passes(5 * second)},
			want: list("1s DONE…"), standing: stands(state.Ready),
		},
		"a done line counts at the exit": {rules: onReady, steps: []step{getsNewKeeper("ready\n"), exits(0)}, want: list("0s DONE…")},
		"--kill goes on": {
			rules: killOnFatal, steps: []step{prints("FATAL\n"), passes(second), getsNewKeeper("FATAL\n"), exits(143)},
			want: list("…FAILED…[kills]…", "1s FAILED: …[kills] | FATAL…"),
		},
		"a stall stands again once the job is heard to be silent": {
			rules: state.Rules{Stall: 10 * second}, steps: []step{isRemote, isHeardFor(10), getsNewKeeper(""), isHeardFor(1)},
			want: list("10s STALLED…", "11s STALLED…"), standing: stands(state.Stall),
		},
		"and not if the job has gone on": {
			rules: state.Rules{Stall: 10 * second}, steps: []step{isRemote, isHeardFor(10), getsNewKeeper(""), passes(second), prints("a\n"), isHeardFor(1)},
			want: list("10s STALLED…"),
		},
		"the old keeper's outage is dropped": {
			steps: []step{isRemote, losesLink, passes(time.Hour), getsNewKeeper("")}, want: list("5m0s UNKNOWN…"),
		},
	})
}
