package tests

import (
	"strings"
	"testing"
)

func TestOnlyARepeatedRunIsRefused(t *testing.T) {
	b := newBox(t)
	b.job("true", "-d", "--name", "t").wait()
	b.awaitEnd("t")
	b.job("false", "-d", "--name", "t").wait().is("STARTED", 0).lacks("last run")
	b.awaitEnd("t")
	failed := b.listed("t").ID
	b.job("false", "-d", "--name", "t").wait().is("STARTED", 0).has("its last run was FAILED (exit 1)", "evt wait "+failed)
	b.run("wait", "t").is("FAILED", 1)

	// The host cuts the call, and the model types it again.
	run := b.job(gated("cut"), "--name", "cut")
	b.awaitFile("cut.pid", "\n")
	run.stop()
	b.release("cut", "exit 3")
	b.awaitEnd("cut")
	b.job(gated("cut"), "--name", "cut").wait().refused("nobody was told", "FAILED")
	b.job(gated("cut"), "--name", "cut").wait().is("FAILED", 1).lacks("last run")
}

func TestReplaceStopsNothingForAJobThatCannotStart(t *testing.T) {
	b := newBox(t)
	old := b.detach("web")
	b.bash("ulimit -f 1; evt run --replace --name web -- true").is("UNKNOWN", 3).has("nothing was stopped")
	b.run("run", "--replace", "--name", "web", "--cwd", "nope", "--", "true").is("UNKNOWN", 3).has("--cwd nope")
	if !old.Alive() {
		t.Error("the old job was stopped")
	}
}

func TestReplaceTellsOfTheStopIfTheStartFails(t *testing.T) {
	b := newBox(t)
	b.detach("web")
	b.run("run", "--replace", "--name", "web", "--ready", "true", "--", "true").is("UNKNOWN", 3).has("the old web was stopped")
}

func TestNoRecordHasThePasswordOfACommand(t *testing.T) {
	b := newBox(t)
	b.run("run", "--name", "db", "--", "PGPASSWORD=hunter2", "sh", "-c", `echo ${#PGPASSWORD}`).is("DONE", 0).shows("7\n")
	if found := b.bash(`grep -rl hunter2 "$EVT_DIR"`).stdout; found != "" {
		t.Errorf("it is in %s", found)
	}
}

func TestAVariableBeforeTheProgramIsMaskedInItsOutput(t *testing.T) {
	b := newBox(t)
	b.run("run", "--name", "a", "--", "API_TOKEN=Zq81-made.up", "sh", "-c", `echo "bad $API_TOKEN"; exit 1`).is("FAILED", 1).shows("bad ***\n")
	b.run("wait", "a").is("FAILED", 1).shows("bad ***\n")
	b.run("jobs", "--json").lacks("Zq81")
}

func TestAJobsSecretIsMaskedForReadersWithoutItsEnvironment(t *testing.T) {
	b := newBox(t)
	const value = "Zq81-made.up"
	crash := `printf 'Traceback (most recent call last):\n  File "a.py", line 1, in f\nKeyError: %s\n' "$API_TOKEN"; `
	b.with("API_TOKEN="+value).job(afterFile("go")+crash+"exec sleep 600", "-d", "--name", "srv").wait().is("STARTED", 0)
	b.job(`touch go; until evt logs srv | grep -q KeyError; do sleep 0.02; done; exit 1`).wait().is("FAILED", 1).has("srv: KeyError: ***")
	for _, command := range []string{"check srv", "why srv", "wait srv -t 0.1", "wait srv --failed KeyError"} {
		b.run(strings.Fields(command)...).has("KeyError: ***").lacks(value)
	}
	b.until("its last line", func() bool { return strings.Contains(b.run("jobs").stdout, "KeyError: ***") })
	b.run("logs", "srv").has(value)
	if found := b.bash(`grep -rl ` + value + ` "$EVT_DIR" | grep -v output.log`).stdout; found != "" {
		t.Errorf("it is in %s", found)
	}
}
