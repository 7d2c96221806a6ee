package tests

import "testing"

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

func TestReplaceStopsNothingIfNoRecordCanBeWritten(t *testing.T) {
	b := newBox(t)
	old := b.detach("web")
	b.bash("ulimit -f 1; evt run --replace --name web -- true").is("UNKNOWN", 3).has("nothing was stopped")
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
