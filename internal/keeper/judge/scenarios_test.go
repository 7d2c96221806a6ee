package judge

import (
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"evt/internal/record/state"
	"evt/internal/sys/ready"
)

var (
	onFatal = state.Rules{Failed: list("FATAL")}
	onReady = state.Rules{Done: list("ready"), Failed: list("FATAL")}
	onPort  = state.Rules{Ports: list("1")}
)

func TestExit(t *testing.T) {
	play(t, map[string]scenario{
		"zero":                {steps: []step{prints("a\n"), exits(0)}, want: list("0s DONE: exit 0 | a…")},
		"not zero":            {steps: []step{prints("why"), exits(7)}, want: list("0s FAILED: exit 7 | why")},
		"KILL":                {steps: []step{isKilledBy(unix.SIGKILL)}, want: list("0s FAILED: killed by SIGKILL; out of memory…")},
		"ssh's 255":           {command: "ssh gpu1 train", steps: []step{exits(255)}, want: list("0s UNKNOWN: ssh gave exit 255…")},
		"another's 255":       {command: "train", steps: []step{exits(255)}, want: list("0s FAILED: exit 255")},
		"ssh behind wrappers": {command: "cd a && timeout 9 sshpass -e ssh gpu1", steps: []step{exits(255)}, want: list("0s UNKNOWN: ssh gave…")},
		"ssh as a mere word":  {command: "echo ssh is not used; exit 255", steps: []step{exits(255)}, want: list("0s FAILED: exit 255")},
		"stopped":             {steps: []step{isStopped, exits(0)}, want: list("0s FAILED: stopped (exit 0)")},
		"a stop that comes after the exit": {
			steps: []step{exitsOpen(0), isStopped, closes}, want: list("0s DONE: exit 0"),
		},
		"no done line": {rules: onReady, steps: []step{exits(0)}, want: list("0s UNKNOWN: exit 0 without a --done line")},
		"too few done lines": {
			rules: state.Rules{Done: list("ready"), Confirm: 2},
			steps: []step{prints("ready\n"), exits(0)}, want: list("0s UNKNOWN: …1 of 2 done lines came…"),
		},
		"a tally with failures": {
			steps: []step{prints("Tests: 4 failed, 80 passed, 84 total\n"), exits(0)}, want: list("0s UNKNOWN: exit 0, but: Tests: 4 failed…"),
		},
		"it says more than a missing done line": {
			rules: onReady, steps: []step{prints("Tests: 4 failed, 80 passed, 84 total\n"), exits(0)}, want: list("0s UNKNOWN: exit 0, but: Tests…"),
		},
		"a tally that is excluded": {
			rules: state.Rules{Exclude: list("^Tests:")},
			steps: []step{prints("Tests: 4 failed, 80 passed, 84 total\n"), exits(0)}, want: list("0s DONE: exit 0"),
		},
		"no tests": {steps: []step{prints("no tests ran in 0.01s\n"), exits(0)}, want: list("0s DONE: exit 0, but no tests ran…")},
		"processes that are left": {
			steps: []step{func(b *bench) { b.leftovers = 2 }, exits(0)}, want: list("0s DONE: exit 0, and 2 processes that it started still run"),
		},
		"a failed line may be in missing output": {
			rules: onFatal, steps: []step{func(b *bench) { b.judge.Missed() }, exits(0)}, want: list("0s UNKNOWN: …missing"),
		},
		"the result never changes": {
			rules: onFatal, steps: []step{exits(0), prints("FATAL\n"), isStopped, passes(time.Hour)}, want: list("0s DONE: exit 0"),
		},
	})
}

func TestOutputAfterTheExit(t *testing.T) {
	play(t, map[string]scenario{
		"counts until it closes": {
			rules: onFatal, steps: []step{exitsOpen(0), passes(100 * milli), prints("FATAL\n"), closes},
			want: list("100ms FAILED: a line matched --failed; the job exited with status 0 | FATAL…"),
		},
		"or is quiet": {
			rules: onFatal, steps: []step{exitsOpen(0), passes(second), prints("FATAL\n")}, want: list("200ms DONE: exit 0"),
		},
		"for 2 s at most": {
			steps: []step{exitsOpen(0), repeats(30, prints("y\n"), passes(100*milli))}, want: list("2s DONE: …"),
		},
	})
}

func TestVerdictOfEvtPassesThrough(t *testing.T) {
	play(t, map[string]scenario{
		"text":          {command: "evt", steps: []step{prints("why\nUNKNOWN: no answer\n"), exits(3)}, want: list("0s UNKNOWN: no answer | why")},
		"JSON":          {command: "evt", steps: []step{prints(`{"type":"stalled","reason":"slow"}` + "\n"), exits(4)}, want: list("0s STALLED: slow")},
		"another code":  {command: "evt", steps: []step{prints("DONE: x\n"), exits(1)}, want: list("0s FAILED: exit 1…")},
		"a usage error": {command: "evt", steps: []step{prints("USAGE: x\n"), exits(2)}, want: list("0s FAILED: exit 2…")},
		"not evt":       {command: "sh", steps: []step{prints("UNKNOWN: x\n"), exits(3)}, want: list("0s FAILED: exit 3…")},
	})
}

func TestFailedLines(t *testing.T) {
	play(t, map[string]scenario{
		"the first is the result, and later ones are counted": {
			rules: onFatal,
			steps: []step{prints("FATAL one\nnext\nFATAL two\n"), passes(second), isReported, prints("FATAL three\n"), passes(time.Minute), exits(0)},
			want:  list("200ms FAILED: a line matched --failed [1 later] | FATAL one…", "1m1s FAILED: …status 0 [2 later] | FATAL one…"),
		},
		"it waits for its trace": {
			rules: onFatal, steps: []step{prints("FATAL\n"), passes(500 * milli), prints(crash + "next\n"), passes(second)},
			want: list("…FAILED: …FATAL…KeyError…"), standing: stands(state.Failure),
		},
		"an exit at once makes one verdict": {
			rules: onFatal, steps: []step{prints("FATAL\nbye\n"), passes(50 * milli), exits(3)}, want: list("50ms FAILED: …status 3 | FATAL…"),
		},
		"with no line end": {
			rules: onFatal, steps: []step{prints("FATAL: "), passes(time.Minute)}, want: list("1…s FAILED: …"), standing: stands(state.Failure),
		},
		"a condition": {
			rules: state.Rules{FailedIf: list("loss == nan")}, steps: []step{prints("loss=1\nloss=nan\n"), exits(0)},
			want: list("0s FAILED: a line matched --failed-if…| loss=nan…"),
		},
		"excluded": {
			rules: state.Rules{Failed: list("FATAL"), Exclude: list("harmless")}, steps: []step{prints("FATAL harmless\n"), exits(0)}, want: list("0s DONE: exit 0"),
		},
		"before more output than is remembered": {
			rules: onFatal, steps: []step{prints("FATAL\n" + strings.Repeat("some calm text\n", 500_000)), exits(0)}, want: list("0s FAILED: …| FATAL…"),
		},
		"no done line undoes it": {
			rules: onReady, steps: []step{prints("FATAL\n"), passes(2 * second), prints("ready\n"), passes(time.Minute)},
			want: list("1s FAILED: …"), standing: stands(state.Failure),
		},
		"one that a stop brings is not the result": {
			rules: onFatal, steps: []step{isStopped, prints("FATAL: terminated\n"), exits(1)}, want: list("0s FAILED: stopped (exit 1)…"),
		},
		"one before a stop is": {
			rules: onFatal, steps: []step{prints("FATAL\n"), passes(second), isStopped, exits(143)},
			want: list("1s FAILED: …", "1s FAILED: a line matched --failed; the job was stopped…"),
		},
		"a server's next is news once the last has been reported": {
			rules: onReady,
			steps: []step{
				prints("ready\n"), passes(2 * second), prints("FATAL one\n"), passes(2 * second), prints("FATAL two\n"), passes(2 * second),
				isReported, prints("FATAL three\n"), passes(2 * second), exits(0),
			},
			want: list("1s DONE: …", "3s FAILED: a line matched --failed | FATAL one…", "7s FAILED: a line matched --failed | FATAL three…", "8s FAILED: …[2 later] | FATAL one…"),
		},
	})
}

func TestAResultShowsWhatCameAfterAReportedFailure(t *testing.T) {
	failedOnce := repeats(1, prints("ready\n"), passes(2*second), prints("FATAL one\n"), passes(2*second), isReported)
	play(t, map[string]scenario{
		"a server's last failed line": {
			rules: onReady, steps: []step{failedOnce, prints("FATAL two\n"), exits(0)},
			want: list("1s DONE…", "3s FAILED…", "4s FAILED: …[1 later] | FATAL one | FATAL two…"),
		},
		"the cause of the exit": {
			rules: onReady, steps: []step{failedOnce, prints(crash), exits(1)},
			want: list("1s DONE…", "3s FAILED…", "4s FAILED: …status 1 | FATAL one…KeyError…"),
		},
	})
}

func TestAJobThatIsGoingIsNotReady(t *testing.T) {
	isReady := repeats(1, prints("ready\n"), passes(2*second))
	play(t, map[string]scenario{
		"it has exited":       {rules: onReady, steps: []step{isReady, exitsOpen(1)}, want: list("1s DONE…")},
		"it is being stopped": {rules: onReady, steps: []step{isReady, isStopped}, want: list("1s DONE…")},
	})
}

func TestReady(t *testing.T) {
	play(t, map[string]scenario{
		"after a quiet second": {
			rules: onReady, steps: []step{prints("ready\n"), passes(500 * milli), prints("at http://x\n"), passes(time.Hour)},
			want: list("1.5s DONE: a line matched --done | ready | at http://x…"), standing: stands(state.Ready),
		},
		"or after three": {
			rules: onReady, steps: []step{prints("ready\n"), repeats(50, prints("tick\n"), passes(100*milli))},
			want: list("3s DONE: …"), standing: stands(state.Ready),
		},
		"unless a failed line comes first": {
			rules: onReady, steps: []step{prints("ready\n"), passes(900 * milli), prints("FATAL\n"), passes(time.Minute)},
			want: list("1.9s FAILED: …"), standing: stands(state.Failure),
		},
		"or a bad exit": {rules: onReady, steps: []step{prints("ready\n"), passes(500 * milli), exits(1)}, want: list("500ms FAILED: exit 1…")},
		"and then gone": {
			rules: onReady, steps: []step{prints("ready\n"), passes(time.Minute), exits(0)}, want: list("1s DONE: …", "1m0s DONE: exit 0, so the job has exited…"),
		},
		"checks": {
			rules: onPort, steps: []step{refused, passes(second), holds, refused}, want: list("1s DONE: port 1 accepts"), standing: stands(state.Ready),
		},
		"checks and a done line are both needed": {
			rules: state.Rules{Done: list("ready"), Ports: list("1")},
			steps: []step{holds, passes(5 * second), refused, prints("ready\n"), passes(5 * second), holds},
			want:  list("10s DONE: a line matched --done, and port 1 accepts…"), standing: stands(state.Ready),
		},
		"a launcher's checks get 2 s more": {
			rules: onPort, steps: []step{exits(0), passes(second), holds}, want: list("1s DONE: exit 0, and port 1 accepts"),
		},
		"and no longer": {
			rules: onPort, steps: []step{exits(0), refused, passes(3 * second), holds}, want: list("2s UNKNOWN: exit 0 before it was ready; port 1: refused…"),
		},
		"a connection that is denied": {
			rules: state.Rules{Ports: list("1"), Kill: true}, steps: []step{repeats(2, checked(ready.Round{Obstacles: list("denied"), Denied: true}))},
			want: list("0s UNKNOWN: " + ready.DeniedReason + "; denied"), standing: stands(state.Unready),
		},
		"a 401 that lasts, with the server's log of each request": {
			rules: onPort, steps: []step{repeats(30, prints("GET / 401\n"), gets401, passes(second))},
			want: list("15s UNKNOWN: …HTTP 401…--ready…"), standing: stands(state.Unready),
		},
		"a 401 from a server that is busy": {rules: onPort, steps: []step{works, repeats(60, gets401, passes(second))}},
		"or says that it is loading": {
			rules: onPort, steps: []step{repeats(60, gets401, passes(500*milli), prints("loading\n"), passes(500*milli))},
		},
	})
}

func TestStall(t *testing.T) {
	onStall := state.Rules{Stall: time.Minute, Exclude: list("heartbeat"), Done: list("ready")}
	play(t, map[string]scenario{
		"stands, once": {
			rules: onStall, steps: []step{passes(30 * second), prints("a\n"), passes(time.Hour)},
			want: list("1m30s STALLED: no progress for 1m; it is asleep | a"), standing: stands(state.Stall),
		},
		"until there is progress": {
			rules: onStall, steps: []step{passes(70 * second), prints("a\n"), passes(second)}, want: list("1m0s STALLED: …"),
		},
		"excluded lines are none": {
			rules: onStall, steps: []step{repeats(7, prints("heartbeat\n"), passes(10*second))}, want: list("1m0s STALLED: …"), standing: stands(state.Stall),
		},
		"time asleep is no stall": {rules: onStall, steps: []step{sleeps(time.Hour), passes(50 * second)}},
		"a server that is ready may be silent": {
			rules: onStall, steps: []step{prints("ready\n"), passes(time.Hour)}, want: list("1s DONE: …"), standing: stands(state.Ready),
		},
		"using CPU": {rules: onStall, steps: []step{works, passes(time.Minute)}, want: list("…; it is using CPU"), standing: stands(state.Stall)},
		"waiting for input": {
			rules: onStall, steps: []step{func(b *bench) { b.activity.ReadsInput = true }, passes(time.Minute)},
			want: list("…; it is waiting for input"), standing: stands(state.Stall),
		},
	})
}

func TestCrashThatTheJobOutlives(t *testing.T) {
	play(t, map[string]scenario{
		"one note after an idle minute": {
			steps: []step{prints(crash), passes(time.Hour)}, want: list("1m0s NOTE: the output ends in a crash…KeyError…"), standing: stands(state.Note),
		},
		"none while it works": {steps: []step{prints(crash), works, passes(time.Hour)}},
		"none if it is ready": {
			rules: onReady, steps: []step{prints("ready\n"), passes(second), prints(crash), passes(time.Hour)}, want: list("1s DONE: …"), standing: stands(state.Ready),
		},
	})
}

func TestKill(t *testing.T) {
	play(t, map[string]scenario{
		"the failed line stays the result": {
			rules: state.Rules{Failed: list("FATAL"), Kill: true}, steps: []step{prints("FATAL\n"), passes(second), isKilledBy(unix.SIGTERM)},
			want: list("1s FAILED: a line matched --failed [kills] | FATAL…", "1s FAILED: a line matched --failed [kills] | FATAL…"),
		},
		"and so does DONE": {
			rules: state.Rules{Done: list("ready"), Failed: list("FATAL"), Kill: true},
			steps: []step{prints("ready\n"), passes(second), prints("FATAL: terminated\n"), exits(1)},
			want:  list("1s DONE: a line matched --done [kills]…", "1s DONE: a line matched --done [kills]…"),
		},
		"and STALLED": {
			rules: state.Rules{Stall: second, Kill: true}, mayBuffer: true, steps: []step{prints("a\n"), passes(second), prints("saving\n"), exits(0)},
			want: list("1s STALLED: …[kills]…", "1s STALLED: …[kills]…"),
		},
		"but not for a job that may only be buffering": {
			rules: state.Rules{Stall: second, Kill: true}, mayBuffer: true, steps: []step{prints(strings.Repeat("x", 4096)), passes(2 * second), exits(0)},
			want: list("1s STALLED: no progress for 1s; it is asleep; it has no terminal, so its output may only be buffered | …", "2s DONE: …"),
		},
	})
}
