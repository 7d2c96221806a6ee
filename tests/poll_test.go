package tests

import (
	"strings"
	"testing"
)

func (b *box) poll(script string, flags ...string) *running {
	b.Helper()
	return b.start(append(append([]string{"poll", "--every", "10ms"}, flags...), "--", "sh", "-c", script)...)
}

// counting starts a probe script with $n, the number of this probe.
const counting = `echo >>count; n=$(($(wc -l <count))); `

func TestPollUntilAnExitCode(t *testing.T) {
	b := newBox(t)
	b.poll(counting+`[ $n -ge 3 ]`, "--done-exit", "0", "--confirm", "2").wait().is("DONE", 0)
	if got := b.read("count"); len(got) != 4 {
		t.Errorf("%d probes", len(got))
	}
	b.poll(`echo "fatal: job was deleted" >&2; exit 9`, "--failed-exit", "8,9").wait().is("FAILED", 1).shows("fatal: job was deleted\n")
}

func TestPollRidesOutErrorsAndHangs(t *testing.T) {
	newBox(t).poll(counting+`case $n in 1) echo "HTTP 502" >&2; exit 1;; 2) echo DEAD; exit 255;; 3) echo DEAD; sleep 600;; *) printf 'OK\r';; esac`,
		"--done", "^OK$", "--failed", "DEAD", "--probe-timeout", "1s").wait().is("DONE", 0).shows("OK\n")
}

func TestPollThatCannotLookIsUnknown(t *testing.T) {
	b := newBox(t)
	b.run("poll", "--done", "x", "--", "no-such-program").is("UNKNOWN", 3).has("not found")
	b.poll("no-such-program", "--done", "x").wait().is("UNKNOWN", 3).has("exit 127")
	b.poll("echo 'HTTP 502' >&2; exit 1", "--done", "x", "--grace", "50ms").wait().is("UNKNOWN", 3).shows("HTTP 502\n")
	b.poll("sleep 600", "--done", "x", "--grace", "50ms", "--probe-timeout", "50ms").wait().is("UNKNOWN", 3).has("timed out")
}

func TestChangesReportsOnlyNewLines(t *testing.T) {
	newBox(t).poll(counting+`echo same; echo "step $((n / 3))"; [ $n -lt 7 ] || echo END`, "--changes", "--done", "END").
		wait().is("DONE", 0).shows("step 1\nstep 2\nEND\n")
}

func TestVerdictComesFromAllOfAHugeAnswer(t *testing.T) {
	newBox(t).poll("seq 1500000; echo END", "--done", "END", "-e", "0").wait().is("DONE", 0).has("END\n", "too long to compare")
}

func TestPollGoesOnFromItsState(t *testing.T) {
	b := newBox(t)
	watch := func(flags ...string) *running {
		return b.poll("echo >>count; cat answer # secret-token", append(flags, "--state", "s.evt", "--every", "1h", "--changes", "--done", "END", "--confirm", "2")...)
	}
	b.write("answer", "private-a\n")
	first := watch()
	b.awaitFile("s.evt", `"lines"`)
	first.stop().shows("")
	b.write("answer", "private-a\nEND\n")
	watch("--once").wait().is("PENDING", 6).shows("END\n")
	watch().wait().is("DONE", 0)
	watch().wait().is("UNKNOWN", 3).has("DONE", "delete")
	if state := b.read("s.evt"); len(b.read("count")) != 3 || strings.Contains(state, "private") || strings.Contains(state, "secret") {
		t.Errorf("%d probes, and the state %s", len(b.read("count")), state)
	}
	b.poll("other", "--state", "s.evt", "--changes").wait().refused("other sources")
}

func TestChangesWaitsForAChange(t *testing.T) {
	b := newBox(t)
	b.write("v", "v1\nv2\n")
	r := b.poll("cat v; echo >>count", "--changes", "--once")
	b.awaitFile("count", "\n\n\n")
	b.write("next", "v1\n")
	b.rename("next", "v")
	r.wait().is("ENDED", 0).shows("gone: v2\n")
}

func TestPollIsNotDoneDespiteAFailedLineOnStandardError(t *testing.T) {
	newBox(t).poll("echo FATAL >&2; echo ok", "--done", "ok", "--failed", "FATAL", "--grace", "50ms").wait().is("UNKNOWN", 3).has("FATAL\n", "2>&1")
}

func TestPollPassesOnTheStallOfAnotherEvt(t *testing.T) {
	b := newBox(t)
	b.run("run", "-d", "--name", "w", "--stall", "1s", "--", "sleep", "600").is("STARTED", 0)
	b.poll("evt wait w -t 2", "--done-exit", "0", "--waiting-exit", "124", "--failed", "^FAILED:").wait().is("STALLED", 4).has("the probe says")
}

func TestAProbeThatIsDoneByItsExitShowsItsAnswer(t *testing.T) {
	b := newBox(t)
	b.run("poll", "--done-exit", "0", "--", "sh", "-c", "echo total 4821; echo noise >&2").is("DONE", 0).shows("total 4821\n")
}
