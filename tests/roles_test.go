package tests

import (
	"strings"
	"testing"
)

// npm stands in for the package manager, which shows a script before it runs it.
func (b *box) npm(name, script string) {
	b.Helper()
	b.write("script", script)
	b.program("npm", `printf '\n> app@1.0.0 `+name+`\n> %s\n\n' "$(cat script)"; exec sh script`)
}

func TestAWatcherBesideTheTestsEndsNoRun(t *testing.T) {
	b := newBox(t)
	b.program("tsc", tscStarts+tscPasses+"; exec sleep 600")
	b.program("concurrently", `sh -c "$1" & sh -c "$2"`)
	b.program("e2e", gated("e2e"))
	b.npm("test", `concurrently "tsc --watch" e2e`)
	run := b.start("run", "--name", "e2e", "--", "npm", "test")
	b.until("the build", func() bool { return strings.Contains(b.listed("e2e").Reason, "build 1 passed, and the job goes on") })
	b.awaitState("e2e", "running")
	b.run("check", "e2e").is("DONE", 0).has("only a build")
	b.run("wait", "e2e", "-t", "0.3").is("EXPIRED", 124)
	b.release("e2e", "exit 1")
	run.wait().is("FAILED", 1).has("exit 1")
}

func TestAScriptThatIsAWatcherEndsARunAtItsBuild(t *testing.T) {
	b := newBox(t)
	b.program("tsc", tscStarts+tscPasses+"; exec sleep 600")
	b.npm("dev", "tsc --watch")
	b.run("run", "--name", "dev", "--", "npm", "run", "dev").is("DONE", 0).has("build 1 passed", "evt check dev")
	b.run("wait").refused("no job here")
}

func TestThePackageManagersOwnFlagMakesNoWatcher(t *testing.T) {
	b := newBox(t)
	b.program("webpack", "echo webpack 5.1.0 compiled successfully in 9 ms; sleep 1; exit 1")
	b.npm("webpack", "webpack")
	b.run("run", "--name", "w", "--", "npm", "run", "webpack", "-w", "app").is("FAILED", 1).has("exit 1")
}

func TestAWatchersLinesChangeNoResult(t *testing.T) {
	b := newBox(t)
	b.run("run", "--name", "a", "--", "echo", "Failed running 'hook', skipping").is("DONE", 0)
	b.run("check", "a").is("DONE", 0)
	b.job("echo '[nodemon] starting x'; echo '[nodemon] app crashed'").wait().is("DONE", 0)
}

func TestABareWaitTakesATaskThatPrintsAWatchersLine(t *testing.T) {
	b := newBox(t)
	b.serving("e2e", `echo "[nodemon] starting x"`)
	b.job("true", "-d", "--name", "unit").wait()
	b.awaitLog("e2e", "nodemon")
	b.run("wait", "-t", "0.3").is("EXPIRED", 124).has("e2e: running")
	b.release("e2e", "exit 1")
	b.run("wait").is("FAILED", 1).has("exit 1")
}

func TestAWaitsOwnSignsLeaveTheExitToTheKeeper(t *testing.T) {
	b := newBox(t)
	const tally = "echo OK; echo Tests: 1 failed, 2 passed, 3 total"
	b.job(tally, "--name", "excused", "--exclude", "1 failed").wait().is("DONE", 0)
	b.run("wait", "excused", "--done", "OK").is("DONE", 0)
	b.job(tally, "--name", "doubtful", "--done", "never").wait().is("UNKNOWN", 3)
	b.run("wait", "doubtful", "--done", "OK").is("UNKNOWN", 3).has("1 failed")
	b.job("echo OK", "--name", "unsigned", "--done", "never").wait().is("UNKNOWN", 3)
	b.run("wait", "unsigned", "--done", "OK").is("DONE", 0)
}
