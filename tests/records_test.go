package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// newBoxWithoutEvtDir is for the folders that evt picks itself. Its names must
// be its own, since evt then looks in /tmp too.
func newBoxWithoutEvtDir(t *testing.T) *box {
	t.Helper()
	b := newBox(t)
	b.env = append(b.env, "EVT_DIR=", "XDG_STATE_HOME=")
	return b
}

func TestEveryShellFindsARunningJob(t *testing.T) {
	b := newBoxWithoutEvtDir(t)
	b.detach("train")
	if log := b.listed("train").Log; !strings.HasPrefix(log, b.path(".home/.local/state/evt/")) {
		t.Errorf("the log is %s", log)
	}
	for _, tmp := range []string{"$PWD/t", "/missing"} {
		in := "mkdir -p t; export TMPDIR=" + tmp + "; "
		b.bash(in+"evt wait train -t 0.1").is("EXPIRED", 124)
		b.bash(in + "evt run --name train -- true").refused("is running")
		b.bash(in+"evt run --name b -- true").is("DONE", 0)
	}
	b.bash("ln -s . link; cd link; evt stop train").is("DONE", 0)
}

func TestRecordGoesToATemporaryFolderWhereTheStateFolderIsRefused(t *testing.T) {
	b := newBoxWithoutEvtDir(t)
	b.write("file", "")
	for name, tmp := range map[string]string{"plain": b.dir, "sandboxed": b.path(fmt.Sprint("claude-", os.Getuid()))} {
		b.must(os.MkdirAll(tmp, 0o700))
		b.bash(fmt.Sprintf("HOME=$PWD/file TMPDIR=%s evt run -d --name %s -- sh -c 'exit 4'", tmp, name)).is("STARTED", 0)
		b.run("wait", name).is("FAILED", 1).has("exit 4")
		if log := b.listed(name).Log; !strings.HasPrefix(log, filepath.Join(tmp, "evt-")) {
			t.Errorf("the log is %s", log)
		}
	}
}

func TestOfEqualNamesARunningJobWinsAndThenTheNewest(t *testing.T) {
	b := newBoxWithoutEvtDir(t)
	temporary := b.path(fmt.Sprint("evt-", os.Getuid()))
	state := b.path(".home/.local/state/evt")
	b.bash("EVT_DIR="+temporary+" evt run -d --name a -- sh -c '"+afterFile("go")+"exit 4'").is("STARTED", 0)
	b.bash("EVT_DIR="+state+" evt run --name a -- true").is("DONE", 0)
	b.run("wait", "a", "-t", "0.1").is("EXPIRED", 124)
	b.write("go", "")
	b.awaitState("a", "done")
	if rows := strings.Count(b.run("jobs", "--json").stdout, "\n"); rows != 1 {
		t.Errorf("%d rows", rows)
	}
}

func TestIDWorksFromAnyFolder(t *testing.T) {
	b := newBox(t)
	b.bash("mkdir work; cd work; evt run -d --name train -- sleep 600; mkdir out").is("STARTED", 0)
	id := filepath.Base(filepath.Dir(b.recordFile("train", "status.json")))
	b.bash("cd work/out; evt wait train").refused("no job train", id, "/work has")
	b.run("jobs", "--all").has(id)
	b.rename("work", "renamed")
	b.run("wait", id, "-t", "0.1").is("EXPIRED", 124).has("evt wait " + id)
	b.bash("cd renamed; rm -r ../renamed; evt stop "+id).is("DONE", 0)
	b.run("wait", id).is("FAILED", 1).has("stopped")
}

func TestIDReachesAnEarlierRunOfAName(t *testing.T) {
	b := newBox(t)
	b.job("exit 4", "--name", "a").wait()
	id := b.listed("a").ID
	b.job("true", "--name", "a").wait().is("DONE", 0)
	b.run("wait", id).is("FAILED", 1).has("exit 4")
}

func TestPidOfAnotherMachineIsNeverSignalled(t *testing.T) {
	b := newBox(t)
	b.job("true", "--name", "far").wait()
	b.awaitNothingLeft()
	innocent := b.launch(b.command("sleep", "600"))
	status := `{"format":"evt-job-status","version":2,"process":{"pid":%s,"started":"another-boot/1","seen":true,"machine":"0123456789abcdef"}}`
	b.write(b.recordFile("far", "status.json"), fmt.Sprintf(status, innocent.pid()))
	b.run("wait", "far").is("UNKNOWN", 3).lacks("pid")
	b.run("stop", "far").is("UNKNOWN", 3).has("another machine")
	if !innocent.alive() {
		t.Error("a process of this machine was signalled")
	}
}

func TestDamagedStatusIsAnErrorThatHarmsNoJob(t *testing.T) {
	b := newBox(t)
	job := b.detach("a")
	path := b.recordFile("a", "status.json")
	for text, cause := range map[string]string{
		`{"format":"evt-job-status","vers`:                                  "damaged",
		`{"format":"evt-job-status","version":2,"end":{"word":"SPLENDID"}}`: "damaged",
		`{"format":"evt-job-status","version":3}`:                           "newer",
	} {
		b.write(path, text)
		b.run("wait", "a").refused(cause, path)
		b.job("true", "--name", "a").wait().refused("is running")
		b.run("jobs").has("damaged")
	}
	if !job.Alive() {
		t.Fatal("the job died")
	}
	b.release("a", "exit 0")
	b.awaitState("a", "done")
}

func TestSweepKeepsWhatRunsAndWhatNobodyWasTold(t *testing.T) {
	b := newBox(t)
	b.job("true", "--name", "told").wait()
	b.job("exit 4", "-d", "--name", "untold").wait()
	b.awaitNothingLeft()
	b.detach("quiet")
	b.bash("find evt-* -exec touch -t 202001010000 {} +; evt run true")
	b.until("the sweep", func() bool { return b.listed("told").Name == "" })
	b.run("wait", "untold").is("FAILED", 1).has("exit 4")
	b.release("quiet", "echo hello")
	b.run("wait", "quiet").is("DONE", 0).shows("hello\n")
}

func TestOldestLogsGoFirstAndTheirVerdictsStay(t *testing.T) {
	b := newBox(t)
	names := []string{"a", "b", "c", "d", "e"}
	for _, name := range names {
		b.job("echo why "+name+"; exit 4", "-d", "--name", name).wait()
	}
	b.awaitNothingLeft()
	for i, name := range names {
		log := b.recordFile(name, "output.log")
		// The files are sparse.
		b.must(os.Truncate(log, 250<<20))
		touched := time.Now().Add(time.Duration(i-len(names)) * time.Hour)
		b.bash(fmt.Sprintf("TZ=UTC find %s -exec touch -t %s {} +", filepath.Dir(log), touched.UTC().Format("200601021504")))
	}
	oldest := b.recordFile("a", "output.log")
	b.run("run", "seq", "20000")
	b.until("the oldest log to go", func() bool {
		_, err := os.Stat(oldest)
		return err != nil
	})
	b.awaitNothingLeft()
	b.recordFile("b", "output.log")
	b.run("wait", "a").is("FAILED", 1).has("why a\n", "deleted")
}
