package remote

import (
	"os/exec"
	"reflect"
	"runtime"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"evt/internal/sys/proc"
)

var patiently = proc.Orderly(unix.SIGTERM, time.Minute)

func TestStopEndsAScriptsChildrenFirstAndOnce(t *testing.T) {
	f := newFarSide(t)
	f.write("child.sh", "trap 'echo child; exit' TERM; echo up; sleep 600 & echo $! >sleeper; wait")
	f.write("main.sh", "trap 'echo main; exit 9' TERM; sh child.sh & wait")
	job := f.start("sh", "main.sh")
	f.processIn("sleeper")
	if result := job.Stop(patiently, nil); result != (proc.StopResult{}) {
		t.Errorf("got %+v", result)
	}
	f.wantGone("sleeper")
	f.wantEnd(whole(job), 9, "up\nchild\nmain\n")
}

func TestStopKillsWhatIgnoresTerm(t *testing.T) {
	f := newFarSide(t)
	job := f.start("sh", "-c", "trap '' TERM; echo $$ >main; exec sleep 600")
	f.processIn("main")
	plan := proc.StopPlan{Signal: unix.SIGTERM, Grace: 10 * time.Millisecond, KillDelay: 10 * time.Millisecond}
	if result := job.Stop(plan, nil); result != (proc.StopResult{Killed: true}) {
		t.Errorf("got %+v", result)
	}
	f.wantEnd(whole(job), 137, "")
}

func TestStopFindsADaemonAfterTheJobHasEnded(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux shows a process's environment")
	}
	f := newFarSide(t)
	job := f.start("setsid", "sh", "-c", "echo $$ >daemon; exec sleep 600 >/dev/null 2>&1")
	f.wantEnd(whole(job), 0, "")
	f.must(job.Remove())
	f.must(f.attach(job.Place(), 0).Stop(patiently, nil).Err)
	f.wantGone("daemon")
}

func TestStopSparesAStrangerWithTheJobsPid(t *testing.T) {
	f := newFarSide(t)
	stranger := exec.CommandContext(t.Context(), "sleep", "600")
	stranger.SysProcAttr = &unix.SysProcAttr{Setsid: true}
	f.must(stranger.Start())
	f.Cleanup(func() { _ = stranger.Wait() })
	job := f.start("true")
	whole(job)
	place := job.Place()
	f.must(job.Remove())
	place.Pid = stranger.Process.Pid
	f.must(f.attach(place, 0).Stop(patiently, nil).Err)
	if !proc.Identify(place.Pid).Alive() {
		t.Error("it was stopped")
	}
}

func TestStopBeforeTheStartPreventsIt(t *testing.T) {
	f := newFarSide(t)
	job := f.prepare(Command{Argv: []string{"true"}})
	f.must(job.Stop(patiently, nil).Err)
	f.wantError(job.Start(t.Context()), "could not start")
}

func TestStopWithoutALinkSaysWhereTheJobIs(t *testing.T) {
	f := newFarSide(t)
	place := f.start("sleep", "600").Place()
	f.through("echo no route >&2; exit 255")
	job := f.attach(place, 0)
	job.persistence = 0
	err := job.Stop(patiently, nil).Err
	for _, want := range []string{"pid " + strconv.Itoa(place.Pid), place.Folder, "no route"} {
		f.wantError(err, want)
	}
}

func TestInterruptWaitsForWhoActsOnItAndStopsTheRest(t *testing.T) {
	f := newFarSide(t)
	job := f.start("sh", "-c", "trap 'echo saved; exit 4' INT; sleep 600 & echo $! >deaf; wait")
	f.processIn("deaf")
	f.must(job.Stop(proc.Interrupt(unix.SIGINT), nil).Err)
	f.wantGone("deaf")
	f.wantEnd(whole(job), 4, "saved\n")
}

func TestActivitySeesWorkAndSuspension(t *testing.T) {
	f := newFarSide(t)
	job := f.start("sh", "-c", "sleep 600 & while :; do :; done")
	f.until("two processes that use CPU", func() bool {
		activity := job.Activity()
		return activity.Known && activity.Count == 2 && activity.CPU > 0 && !activity.Stopped
	})
	f.must(unix.Kill(job.Place().Pid, unix.SIGSTOP))
	f.until("a stopped process", func() bool { return job.Activity().Stopped })
}

func TestTableOfPS(t *testing.T) {
	table := parseTable("alive pid.7.0\nps\n  7  1  7 T+  1-02:03:04 /bin/my sh\n 8 7 7 Z 0:01.50 (tee)\n 9 8 9 S 00:00:02 cat\n10 1 10 S 0:00 other\n")
	members := proc.WithDescendants(table.rows, table.claims)
	want := []proc.Member{
		{Pid: 7, Parent: 1, Group: 7, Name: "my sh", Stopped: true, CPU: 26*time.Hour + 184*time.Second},
		{Pid: 9, Parent: 8, Group: 9, Name: "cat", CPU: 2 * time.Second},
	}
	if !reflect.DeepEqual(members, want) {
		t.Errorf("got %+v", members)
	}
}
