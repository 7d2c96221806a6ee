package tests

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"evt/internal/sys/proc"
)

func (b *box) job(script string, flags ...string) *running {
	b.Helper()
	return b.start(append(append([]string{"run"}, flags...), "--", "sh", "-c", script)...)
}

func TestExitStatusIsTheVerdict(t *testing.T) {
	b := newBox(t)
	b.job("seq 5").wait().is("DONE", 0).shows("1\n2\n3\n4\n5\n")
	b.job("echo why; exit 7").wait().is("FAILED", 1).shows("why\n").has("exit 7")
	b.job("kill -SEGV $$").wait().is("FAILED", 1).has("SIGSEGV")
	b.job("echo nearly", "--done", "ready").wait().is("UNKNOWN", 3).shows("nearly\n")
	b.job("printf ready", "--done", "ready").wait().is("DONE", 0)
	b.job("echo bad; exit 0", "--failed", "bad").wait().is("FAILED", 1)
	if got := b.job("kill $$", "--json").wait().objects(); len(got) != 1 || *got[0].Status != 143 || *got[0].Exit != 1 || got[0].Saved == "" {
		t.Errorf("got %+v", got)
	}
}

func TestJobThatCannotStartIsUnknown(t *testing.T) {
	b := newBox(t)
	b.write("plain", "echo hi\n")
	b.run("run", "--", "no-such-program").is("UNKNOWN", 3).has("not found")
	b.run("run", "--", "make test").is("UNKNOWN", 3).has("sh -c")
	b.run("run", "--", "./plain").is("UNKNOWN", 3).has("permission denied")
}

func TestJobsOutputIsSavedWholeAndInOrder(t *testing.T) {
	b := newBox(t)
	r := b.job(`echo 1; echo 2 >&2; echo 3 >/dev/stderr; echo 4 >/dev/stdout; echo "$PYTHONUNBUFFERED"; seq 100000`).wait().is("DONE", 0)
	if r.saved() != "1\n2\n3\n4\n1\n"+numbered("%d", 1, 100000) {
		t.Errorf("saved %.40q", r.saved())
	}
}

func TestServerOutlivesDoneAndIsStillLogged(t *testing.T) {
	b := newBox(t)
	r := b.job("echo $$ >pids; echo ready; until [ -e go ]; do sleep 0.01; done; seq 200000; echo served; exec sleep 600", "--done", "ready")
	got := r.wait().is("DONE", 0)
	server := b.processesIn("pids", 1)[0]
	got.has(fmt.Sprint("pid ", server.Pid))
	// A host kills the group once the command has ended.
	_ = syscall.Kill(-r.cmd.Process.Pid, syscall.SIGKILL)
	b.write("go", "")
	if b.awaitFile(b.recordFile("sh", "output.log"), "200000\nserved\n"); !server.Alive() {
		t.Error("the server died")
	}
}

func TestGrandchildHoldingThePipeDoesNotDelayTheVerdict(t *testing.T) {
	b := newBox(t)
	b.job("sleep 600 & echo $! >quiet; echo last words; exit 3").wait().is("FAILED", 1).has("last words")
	b.job("yes & echo $! >loud", "--log", "/dev/null").wait().is("DONE", 0)
	if b.processesIn("loud", 1); !b.processesIn("quiet", 1)[0].Alive() {
		t.Error("the grandchild was killed")
	}
}

// tree starts five processes that are hard to find or to stop.
const tree = `echo $$ >>pids
sleep 600 & echo $! >>pids
(setsid sh -c 'echo $$ >>pids; exec sleep 600' &)
timeout 600 sh -c 'echo $$ >>pids; exec sleep 600' &
sh -c 'trap "" TERM INT; echo $$ >>pids; exec sleep 600' &
until [ -e go ]; do sleep 0.01; done; echo ready; wait`

func TestNothingIsLeftBehind(t *testing.T) {
	killGroup := func(r *running) { r.b.must(syscall.Kill(-r.cmd.Process.Pid, syscall.SIGKILL)) }
	terminate := func(r *running) { r.stop() }
	for name, c := range map[string]struct {
		args string
		end  func(*running)
		// waits says that evt exits only when they are all gone.
		waits bool
	}{
		"--kill":        {"run --kill --done ready", func(r *running) { r.b.write("go", ""); r.wait().is("DONE", 0) }, true},
		"TERM":          {"run", terminate, true},
		"KILL":          {"run", func(r *running) { r.signal(syscall.SIGKILL) }, false},
		"KILL to group": {"run", killGroup, false},
		"probe timeout": {"poll --done never --probe-timeout 2s --every 1h", func(*running) {}, false},
		"TERM to poll":  {"poll --done never", terminate, true},
		"KILL to poll":  {"poll --done never", killGroup, false},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBox(t)
			b.needLinux()
			r := b.start(append(strings.Fields(c.args), "--", "sh", "-c", tree)...)
			family := b.processesIn("pids", 5)
			c.end(r)
			for _, id := range family {
				if c.waits && id.Alive() {
					t.Errorf("pid %d outlived evt", id.Pid)
				}
			}
			b.awaitGone(family)
		})
	}
}

// saver is a shell that dies of TERM at once, while its child takes its time.
const saver = `sh -c 'trap "echo saving; until [ -e go ]; do sleep 0.01; done; seq 100000; echo saved; exit" TERM
echo $$ >pids; while :; do sleep 0.01; done'; true`

func (b *box) interruptSaver() (*running, []proc.Identity) {
	b.Helper()
	r := b.job(saver, "--log", "job.log")
	job := b.processesIn("pids", 1)
	r.signal(syscall.SIGTERM).await("INTERRUPTED")
	b.awaitFile("job.log", "saving")
	return r, job
}

func TestSignalledJobMayFinishItsCheckpoint(t *testing.T) {
	b := newBox(t)
	r, _ := b.interruptSaver()
	b.write("go", "")
	if r.wait().is("INTERRUPTED", 143); !strings.HasSuffix(b.read("job.log"), "saved\n") {
		t.Error("evt did not wait for the job")
	}
}

func TestSecondSignalKills(t *testing.T) {
	b := newBox(t)
	r, job := b.interruptSaver()
	if r.stop(); job[0].Alive() {
		t.Error("the job is still there")
	}
}

func TestExpiryLeavesTheJobRunning(t *testing.T) {
	b := newBox(t)
	b.job("echo $$ >pids; exec sleep 600", "-t", "0.2").wait().is("EXPIRED", 124).has("goes on as pid")
	if !b.processesIn("pids", 1)[0].Alive() {
		t.Error("the job was killed")
	}
}
