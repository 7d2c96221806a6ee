package tests

import "testing"

// nearby is a link that stays on this machine.
const nearby = "env FAR=1"

func TestPollRunsItsProbeThroughALink(t *testing.T) {
	b := newBox(t)
	b.write("work/state", "ready\n")
	b.run("poll", "--on", nearby, "--cwd", "work", "--done", "^1 ready", "--", "sh", "-c", `echo $FAR $(cat state)`).is("DONE", 0)
	b.run("poll", "--on", nearby, "--failed", "broken", "--", "sh", "-c", "echo broken; exit 255").is("FAILED", 1)
	b.run("poll", "--on", nearby, "--done", "x", "--", "sqeueu").is("UNKNOWN", 3).has("sqeueu: no such program")
	b.run("poll", "--on", "true -i", "--done", "x", "--", "true").is("UNKNOWN", 3).has("standard input")
	b.run("poll", "--on=-oProxyCommand=x", "--done", "x", "--", "true").refused("cannot start with -")
	b.run("poll", "--on", "", "--done", "x", "--", "true").refused("--on is empty")
}

func TestProbeThatTimesOutIsKilledOnTheFarSide(t *testing.T) {
	b := newBox(t)
	b.run("poll", "--on", nearby, "--probe-timeout", "200ms", "--grace", "1ms", "--every", "1ms", "--done", "x", "--", "sleep", "600").
		is("UNKNOWN", 3).has("timed out after 200ms")
	b.awaitNothingLeft()
}

func TestWatchWorkersRefusesFlagsAboutOutput(t *testing.T) {
	b := newBox(t)
	for _, flag := range []string{"--failed-if", "--stall", "--kill"} {
		r := b.script("watch-workers.sh", nearby, ".", "--every", "1s", flag, "x").wait()
		if r.has("USAGE: it cannot honour "+flag, "evt run --on"); r.exit != 2 {
			t.Errorf("got exit %d", r.exit)
		}
	}
}
