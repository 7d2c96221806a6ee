package tests

import (
	"strings"
	"testing"
)

// reloader starts the job web, which serves app/page.txt and restarts its server when that changes.
// It takes no notice while the file deaf exists.
func (b *box) reloader(page string) result {
	b.Helper()
	port := b.withServer()
	b.write("app/page.txt", page)
	script := `while :; do
		seen=$(cat page.txt); serve ` + port + ` page.txt & server=$!
		while [ -e ../deaf ] || [ "$(cat page.txt)" = "$seen" ]; do sleep 0.2; done
		echo "page.txt changed, restarting"; kill $server 2>/dev/null; wait $server 2>/dev/null
	done`
	return b.job(script, "--name", "web", "--cwd", "app", "--http", "http://127.0.0.1:"+port+"/").wait()
}

func TestCheckFollowsAServersEdits(t *testing.T) {
	b := newBox(t)
	b.reloader("one").is("DONE", 0)
	b.write("app/page.txt", "<html>two")
	b.run("check", "web").is("DONE", 0).has("reloaded, and http", "not run in a browser")
	b.write("app/page.txt", "500 first")
	b.run("check", "web").is("FAILED", 1).has("HTTP 500").shows("ERROR in the request: 500 first\n").lacks("evt logs")
	b.write("app/page.txt", "panic second")
	b.awaitLog("web", "panic second")
	b.write("app/notes.txt", "x")
	b.run("check", "web").is("FAILED", 1).has("panic second").lacks("first")
	b.write("app/README.md", "x")
	b.run("check", "web").is("FAILED", 1).has("panic second").lacks("first")
	b.write("app/page.txt", "three")
	b.run("check", "web").is("DONE", 0).lacks("second", "browser")

	b.write("deaf", "")
	b.write("app/page.txt", "panic unseen")
	b.run("check", "web").is("UNKNOWN", 3).has("page.txt changed", "has not reloaded")
	b.run("check", "web").is("UNKNOWN", 3).has("has not reloaded")
}

func TestServerThatDiesUnderItsReloader(t *testing.T) {
	b := newBox(t)
	b.reloader("one").is("DONE", 0)
	b.write("app/page.txt", "panic boom")
	b.run("wait", "web", "--kill").is("STALLED", 4).has("its checks fail", "panic boom")
	b.run("jobs").has("stalled").lacks("ready")
	b.write("app/page.txt", "two")
	b.awaitState("web", "ready")
}

func TestLasting500IsStalled(t *testing.T) {
	b := newBox(t)
	b.reloader("500 no table").is("STALLED", 4).has("HTTP 500", "no table")
	b.write("app/page.txt", "mended")
	b.awaitState("web", "ready")
	b.run("wait", "web").is("DONE", 0)
}

func TestCrashLoopIsStalled(t *testing.T) {
	b := newBox(t)
	port := b.withServer()
	b.write("page", "panic again")
	b.job("while :; do serve "+port+" page; sleep 1; done", "--name", "web", "--port", port).wait().is("STALLED", 4).has("same error", "panic again")
}

func TestEditThatAWatcherMissesIsUnknown(t *testing.T) {
	b := newBox(t)
	b.write("app/a.ts", "")
	b.write("app/b.ts", "")
	b.program("tsc", "cd ..; mkfifo in; exec sh <>in")
	b.run("run", "-d", "--name", "tsc", "--cwd", "app", "--", "tsc", "--watch").is("STARTED", 0)
	b.until("the job's input", func() bool { return b.bash("test -p in").exit == 0 })
	input := b.open("in")
	builds := 0
	build := func() {
		b.put(input, tscRestart+tscPasses+"\n")
		builds++
		b.until("the build", func() bool { return strings.Count(b.run("logs", "tsc").stdout, "Found 0") == builds })
	}
	build()
	b.write("app/a.css", "x")
	b.run("check", "tsc").is("DONE", 0)
	b.write("app/a.ts", "x")
	b.run("check", "tsc").is("UNKNOWN", 3).has("a.ts changed", "tsc has not built since; its last build passed")
	build()
	b.run("check", "tsc").is("DONE", 0)
	b.bash("rm app/b.ts")
	b.run("check", "tsc").is("UNKNOWN", 3).has("a .ts file was deleted")
	b.bash("rm -r app")
	b.run("check", "tsc").is("DONE", 0).has("could not look for edits", " ago")
}

func TestCheckSaysWhatASilentJobIsDoing(t *testing.T) {
	b := newBox(t)
	b.job("exec sleep 600", "-d", "--name", "nap").wait()
	b.run("check", "nap").is("PENDING", 6).has("no output yet; it is asleep")
	b.job("kill -STOP $$", "-d", "--name", "held").wait()
	b.until("the stop to show", func() bool { return strings.Contains(b.run("check", "held").stdout, "as by SIGSTOP") })
}

func TestDeathThatCheckHasToldIsNoNews(t *testing.T) {
	b := newBox(t)
	b.reloader("one").is("DONE", 0)
	b.write("app/page.txt", "panic boom")
	b.run("check", "web").is("FAILED", 1).has("panic boom")
	b.awaitState("web", "stalled")
	b.run("jobs", "--watch", "-t", "2").lacks("boom", "STALLED")
}

func TestDeathThatNobodyKnowsOfIsNews(t *testing.T) {
	b := newBox(t)
	b.reloader("one").is("DONE", 0)
	b.write("app/page.txt", "panic boom")
	b.start("jobs", "--watch").await("its checks fail")
}

func TestServerThatExitsAtAnEditShowsOnlyThatError(t *testing.T) {
	b := newBox(t)
	say := b.speaker("web", "--ready", "test -e up")
	say("touch up")
	b.run("wait", "web").is("DONE", 0)
	say("echo 'a.go:1:1: error: mended'")
	b.run("check", "web").is("UNKNOWN", 3).has("mended")
	b.write("a.go", "")
	say("echo 'a.go:2:1: error: fatal'; exit 0")
	b.awaitState("web", "done")
	b.run("check", "web").is("FAILED", 1).has("exit 0", "error: fatal").lacks("mended")
}

func TestServerThatHasEndedIsNotDone(t *testing.T) {
	b := newBox(t)
	say := b.speaker("web", "--ready", "test -e up")
	say("touch up")
	b.run("wait", "web").is("DONE", 0)
	say("exit 0")
	b.awaitState("web", "done")
	b.run("check", "web").is("UNKNOWN", 3).has("the server has ended")
}
