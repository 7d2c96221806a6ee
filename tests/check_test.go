package tests

import (
	"net"
	"slices"
	"strings"
	"testing"
)

// speaker starts a job that runs each script that is given to say. One named tsc is tsc --watch to evt.
func (b *box) speaker(name string, flags ...string) (say func(script string)) {
	b.Helper()
	script := "mkfifo " + name + ".in; exec sh <>" + name + ".in"
	command := []string{"sh", "-c", script}
	if name == "tsc" {
		b.program("tsc", script)
		command = []string{"tsc", "--watch"}
	}
	b.run(slices.Concat([]string{"run", "-d", "--name", name}, flags, []string{"--"}, command)...).is("STARTED", 0)
	b.until("the job's input", func() bool { return b.bash("test -p "+name+".in").exit == 0 })
	input := b.open(name + ".in")
	return func(script string) { b.Helper(); b.put(input, script+"\n") }
}

func (b *box) awaitLog(name, text string) {
	b.Helper()
	b.until(text+" in the log", func() bool { return strings.Contains(b.run("logs", name).stdout, text) })
}

const (
	tscStarts  = "echo Starting compilation in watch mode...; "
	tscRestart = "echo File change detected. Starting incremental compilation...; "
	tscPasses  = "echo Found 0 errors. Watching for file changes."
)

func tscFails(name string) string {
	return "echo 'a.ts(1,1): error TS2304: Cannot find name " + name + "'; echo Found 1 error. Watching for file changes."
}

func TestCheckGivesTheLatestBuild(t *testing.T) {
	b := newBox(t)
	say := b.speaker("tsc")
	say(tscStarts + tscFails("first"))
	b.awaitState("tsc", "failed")
	say(tscRestart + tscFails("second"))
	b.awaitLog("tsc", "second")
	b.run("check", "tsc").is("FAILED", 1).has("second", "build 2", " ago").lacks("first")

	// This build is still under way when check would have stopped waiting for one to begin.
	say(tscRestart + "sleep 3; " + tscPasses)
	b.awaitState("tsc", "building")
	b.run("check", "tsc", "-t", "0.2").is("PENDING", 6).has("build 3")
	b.run("check", "tsc").is("DONE", 0).lacks("second", "evt logs")

	say("exit 0")
	b.awaitState("tsc", "done")
	b.run("check", "tsc").is("UNKNOWN", 3).has("no more edits")
}

func TestOwnSignsStartAfreshWithEachBuild(t *testing.T) {
	b := newBox(t)
	say := b.speaker("w", "--begins", "^compiling", "--done", "^ok", "--failed", "^bad")
	say("echo compiling; echo bad one; echo ok")
	b.run("wait", "w").is("FAILED", 1).has("bad one")
	say("echo compiling; echo bad two")
	b.run("wait", "w").is("FAILED", 1).has("bad two").lacks("bad one")
	say("echo compiling; echo ok")
	b.run("wait", "w").is("DONE", 0).lacks("bad")
	b.run("check", "w").is("DONE", 0).has("build 3").lacks("bad")
	say("exit 0")
	b.run("wait", "w").is("DONE", 0).has("exit 0")
}

func TestWaitJudgesOnlyTheLatestBuild(t *testing.T) {
	b := newBox(t)
	builds := tscFails("old") + "; " + tscRestart + tscPasses
	b.speaker("tsc")(tscStarts + builds)
	b.speaker("other")(builds)
	signs := []string{"--done", "Found 0", "--failed", "error TS"}
	b.awaitState("tsc", "ready")
	b.run(append([]string{"wait", "tsc"}, signs...)...).is("DONE", 0).lacks("name old")
	b.awaitLog("other", "Found 0")
	b.run(append([]string{"wait", "other"}, signs...)...).is("FAILED", 1).has("--begins")
}

func TestCheckOfOtherJobs(t *testing.T) {
	b := newBox(t)
	say := b.speaker("train", "--failed", "NaN")
	say("echo step 3/10")
	b.until("the progress", func() bool { return strings.Contains(b.run("jobs").stdout, "3/10") })
	b.run("check", "train").is("PENDING", 6).has("step 3/10\n", "at 3/10").lacks("(after")
	b.run("wait", "train", "-t", "0.1").is("EXPIRED", 124).has("at 3/10")

	b.job("exit 0", "--name", "over").wait()
	b.run("check", "over").is("DONE", 0)
	b.run("check", "over", "train").is("PENDING", 6).has("over: done")

	say("echo loss is NaN")
	b.run("wait", "train").is("FAILED", 1)
	b.run("check", "over", "train").is("FAILED", 1).has("train: loss is NaN")
}

func TestCheckTriesAServersChecksNow(t *testing.T) {
	b := newBox(t)
	say := b.speaker("db", "--ready", "test -e up.pid")
	say("touch up.pid")
	b.run("wait", "db").is("DONE", 0)
	b.bash("mkdir .git sub; echo x >.git/HEAD; cd sub; evt check db").is("DONE", 0)
	say("echo 'OSError: disk gone'")
	b.awaitLog("db", "disk gone")
	b.bash("rm up.pid; evt check db -t 6").is("PENDING", 6).has("--ready test", "disk gone")
}

func TestWatcherWithChecksNeedsBoth(t *testing.T) {
	b := newBox(t)
	b.program("tsc", gated("tsc"))
	b.run("run", "-d", "--name", "web", "--ready", "test -e up", "--", "tsc", "--watch").is("STARTED", 0)
	b.write("up", "")
	b.run("wait", "web", "-t", "0.5").is("EXPIRED", 124).has("has not passed")
	b.release("tsc", tscFails("x")+"; until [ -e mended ]; do sleep .05; done; "+tscRestart+tscPasses+"; sleep 600")
	b.run("wait", "web").is("FAILED", 1).has("name x")
	b.write("mended", "")
	b.run("wait", "web").is("DONE", 0).has("--ready test")
	b.run("check", "web").is("DONE", 0).has("--ready test", "build 2 passed")
}

func TestMistakesWithCheckAndBegins(t *testing.T) {
	b := newBox(t)
	b.run("check", "nobody").refused("no job nobody")
	b.run("check").refused("evt jobs")
	b.run("run", "--begins", "x", "--", "true").refused("--done")
	b.run("run", "--begins", "x|", "--done", "y", "--", "true").refused("every line")
	b.run("run", "--replace", "--", "true").refused("--name")
	b.run("run", "--", "A=1").refused("program")
}

func TestReplace(t *testing.T) {
	b := newBox(t)
	old := b.detach("web")
	b.run("run", "--replace", "--name", "web", "--", "no-such-program").is("UNKNOWN", 3).has("not found")
	b.run("run", "--replace", "--name", "web", "--done", "(", "--", "true").refused("--done")
	if !old.Alive() {
		t.Fatal("a mistake stopped the job")
	}
	b.job("echo new", "--replace", "--name", "web").wait().is("DONE", 0).shows("new\n")
	if old.Alive() {
		t.Error("the old job is still there")
	}
	b.job("exit 1", "--replace", "--name", "fresh", "-d").wait().is("STARTED", 0)
	b.awaitState("fresh", "failed")
	b.job("true", "--replace", "--name", "fresh").wait().is("DONE", 0)
}

func TestReplaceWaitsForAPortThatOutlivesTheJob(t *testing.T) {
	b := newBox(t)
	address := "127.0.0.1:" + b.freePort()
	old := b.detach("web", "--port", address)
	forwarder, err := net.Listen("tcp", address)
	b.must(err)
	b.run("wait", "web").is("DONE", 0)
	r := b.job("exec sleep 600", "--replace", "-d", "--name", "web", "--port", address)
	b.until("the stop", func() bool { return !old.Alive() })
	b.must(forwarder.Close())
	r.wait().is("STARTED", 0)
}

func TestVariablesBeforeTheProgram(t *testing.T) {
	b := newBox(t)
	b.run("run", "--", "A=1", "B_2=two words", "sh", "-c", `echo "$A $B_2"`).is("DONE", 0).shows("1 two words\n")
	b.run("run", "A=1", "no-such-program").is("UNKNOWN", 3).has("not found")
}

func TestWaitWithNoNameTakesJobsThatOweAVerdict(t *testing.T) {
	b := newBox(t)
	b.job("exit 1", "--name", "told").wait()
	b.job("echo ready; exec sleep 600", "--name", "web", "--done", "ready").wait().is("DONE", 0)
	b.speaker("tsc")(tscStarts + tscPasses)
	b.awaitState("tsc", "ready")
	b.run("wait").refused("no job here")

	b.job("true", "-d", "--name", "a").wait()
	b.detach("b")
	b.run("wait", "-t", "0.2").is("EXPIRED", 124).has("b: running")
	b.bash("CLAUDE_CODE_SESSION_ID=other CLAUDECODE=1 evt wait").refused("no job here")
	b.release("b", "exit 7")
	b.run("wait").is("FAILED", 1).has("exit 7").lacks("told", "web", "tsc")
}

func TestCheckGivesUpOnAWatcherThatNeverRests(t *testing.T) {
	b := newBox(t)
	b.job(tscStarts+"while :; do "+tscPasses+"; "+tscRestart+"sleep 0.02; done", "-d", "--name", "tsc").wait()
	b.awaitLog("tsc", "File change")
	b.run("check", "tsc").is("UNKNOWN", 3).has("keeps changing")
}
