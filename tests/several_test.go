package tests

import (
	"strings"
	"testing"
)

func TestKeepGoingShowsEachFailure(t *testing.T) {
	b := newBox(t)
	for _, name := range []string{"a", "b", "c"} {
		b.detach(name)
	}
	b.release("a", "seq 500; echo 'OSError: disk'; exit 3")
	b.awaitEnd("a")
	b.run("wait", "a", "b", "c", "--keep-going", "-t", "1").is("FAILED", 1).has("b: running; c: running", "evt wait b c --keep-going")

	all := b.start("wait", "a", "b", "c", "--keep-going")
	b.release("b", "seq 500; echo 'KeyError: lr'; exit 4")
	b.awaitEnd("b")
	if !all.alive() {
		t.Fatal("it ended while a job ran")
	}
	b.release("c", "exit 0")
	all.wait().is("FAILED", 1).has("a: OSError: disk\n", "b: KeyError: lr\n", "a: failed, exit 3; b: failed, exit 4; c: done", "1 of 3 are done").lacks("needed")

	b.run("wait", "c", "--keep-going").is("DONE", 0)
	b.run("wait", "a", "b", "--keep-going", "--need", "all").is("FAILED", 1)
	b.run("wait", "a", "b", "--keep-going", "--need", "any").refused("leave out one")
	b.run("wait", "--port", b.freePort(), "--keep-going").refused("name them")
}

func TestKeepGoingWithJobsOnAnotherMachine(t *testing.T) {
	b := newBox(t)
	b.program("far", `exec "$@"`)
	b.job("echo 'OSError: disk'; exit 3", "-d", "--name", "a", "--on", "env far").wait().is("STARTED", 0)
	b.job(afterFile("go")+"echo 'KeyError: lr'; exit 4", "-d", "--name", "b", "--on", "env far").wait().is("STARTED", 0)
	all := b.start("wait", "a", "b", "--keep-going")
	b.awaitEnd("a")
	b.write("go", "")
	all.wait().is("FAILED", 1).has("a: OSError: disk\n", "b: KeyError: lr\n", "0 of 2 are done")
}

func TestVerdictTellsHowTheOtherJobsStand(t *testing.T) {
	b := newBox(t)
	b.speaker("train")("echo 'Epoch 1/30:  45%|####      | 45/100 [00:09<59:00,  5.00it/s]'")
	b.speaker("web", "--done", "listening")("echo listening")
	b.job("true", "-d", "--name", "lint").wait()
	b.job("exit 2", "-d", "--name", "test").wait()
	b.awaitState("web", "ready")
	b.awaitEnd("lint")
	b.until("the progress", func() bool { return strings.Contains(b.run("jobs").stdout, "epoch 1/30") })

	states := noteLine.FindAllString(b.run("wait", "train", "lint", "test").is("FAILED", 1).stdout, -1)
	if len(states) != 1 || !strings.Contains(states[0], "lint: done, exit 0") || !strings.Contains(states[0], "train: running, at epoch 1/30") {
		t.Errorf("got %q", states)
	}
	r := b.run("wait", "train", "web", "lint", "test", "--kill").is("FAILED", 1).has("train: running, being stopped by --kill, at epoch 1/30")
	if strings.Count(r.stdout, "being stopped by --kill") != 2 {
		t.Errorf("want train and web stopped, got\n%s", r.stdout)
	}
	b.awaitEnd("train")
	b.awaitEnd("web")
}

func TestFailureShowsTheErrorThatAnotherJobPrintedMeanwhile(t *testing.T) {
	b := newBox(t)
	b.write("crash", strings.Replace(pythonCrash, "lr", "ghp_Madeup0Madeup0Madeup0", 1))
	web := b.speaker("web", "--done", "listening", "--exclude", "favicon")
	web("echo listening; echo 'ERROR long ago'")
	b.awaitLog("web", "long ago")
	// during runs a test job, and has the server print while it runs.
	during := func(name, script, end string) result {
		b.detach(name)
		b.awaitState(name, "running")
		web(script + "; echo served " + name)
		b.awaitLog("web", "served "+name)
		b.release(name, end)
		return b.run("wait", name)
	}
	const fails = "echo 'expected 200, got 500'; exit 1"

	r := during("e2e", "seq 300; for i in $(seq 20); do cat crash; done; seq 300", fails).is("FAILED", 1)
	r.has("got 500\n(… meanwhile the job web printed an error)\n", "web: KeyError: 'ghp_***'\n", `web:   File "a.py", line 1`).lacks("long ago", "web: 300")
	if _, other, _ := strings.Cut(verdictLine.ReplaceAllString(r.stdout, ""), "got 500\n"); len(other) > 600 {
		t.Errorf("%d bytes are the other job's:\n%s", len(other), other)
	}
	during("calm", "echo 'WARNING slow'; echo 'ERROR favicon'", fails).is("FAILED", 1).lacks("web")
	during("passes", "cat crash", "exit 0").is("DONE", 0).lacks("web")

	b.detach("last")
	web("echo 'FATAL: out of connections'; exit 1")
	b.awaitEnd("web")
	b.release("last", fails)
	b.run("wait", "last").is("FAILED", 1).has("web: FATAL: out of connections\n")
}
