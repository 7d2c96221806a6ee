package tests

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"evt/internal/sys/proc"
)

// gated is a script that waits for the file NAME.go, and then runs that.
func gated(name string) string {
	return fmt.Sprintf("echo $$ >%s.pid; until [ -s %[1]s.go ]; do sleep 0.03; done; . ./%[1]s.go", name)
}

// detach starts a gated job.
func (b *box) detach(name string, flags ...string) proc.Identity {
	b.Helper()
	b.job(gated(name), append(flags, "-d", "--name", name)...).wait().is("STARTED", 0).has("evt wait " + name)
	return b.processesIn(name+".pid", 1)[0]
}

func (b *box) release(name, script string) {
	b.Helper()
	b.write("draft", script+"\n")
	b.rename("draft", name+".go")
}

// recordFile returns a file of the only run of a name.
func (b *box) recordFile(name, file string) string {
	b.Helper()
	found, _ := filepath.Glob(b.path("evt-*/jobs-*/" + name + "-*/" + file))
	if len(found) != 1 {
		b.Fatalf("found %q", found)
	}
	return found[0]
}

func (b *box) record(name string) string {
	return filepath.Join(filepath.Dir(filepath.Dir(b.recordFile(name, "status.json"))), name+".json")
}

// A listing is a job as evt jobs --json gives it.
type listing struct {
	Name, ID, Role, State, Reason, Log string
	Running                            bool
	Pid                                int
}

// listed returns the zero listing if there is no such job.
func (b *box) listed(name string) listing {
	b.Helper()
	for line := range strings.Lines(b.run("jobs", "--json").stdout) {
		var row listing
		b.must(json.Unmarshal([]byte(line), &row))
		if row.Name == name {
			return row
		}
	}
	return listing{}
}

func (b *box) awaitState(name, state string) {
	b.Helper()
	b.until(name+" to be "+state, func() bool { return b.listed(name).State == state })
}

func (b *box) awaitEnd(name string) {
	b.Helper()
	b.until("the end of "+name, func() bool {
		row := b.listed(name)
		return row.Name != "" && !row.Running
	})
}

// children lists pids, with spaces between. Linux's base system has no pgrep.
func (b *box) children(pid string) string {
	return b.bash("cat /proc/" + pid + "/task/*/children || pgrep -P " + pid).stdout
}

func (b *box) descendants(pid string) (pids []string) {
	for _, child := range strings.Fields(b.children(pid)) {
		pids = append(append(pids, child), b.descendants(child)...)
	}
	return pids
}

func TestNamedJobOutlivesAHostsKill(t *testing.T) {
	b := newBox(t)
	r := b.job(gated("train"), "--name", "train", "--kill")
	job := b.processesIn("train.pid", 1)[0]
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		for _, target := range append(b.descendants(r.pid()), "-"+r.pid()) {
			pid, _ := strconv.Atoi(target)
			_ = syscall.Kill(pid, signal)
		}
		r.wait().is("INTERRUPTED", 143).has("goes on", "evt wait train")
	}
	if !job.Alive() {
		t.Fatal("the job was killed")
	}
	b.release("train", `echo "KeyError: 'lr'"; seq 2000000; exit 7`)
	b.awaitState("train", "failed")
	for range 2 {
		b.run("wait", "train").is("FAILED", 1).has("KeyError: 'lr'", "exit 7", " ago")
	}
	if got := b.run("wait", "train", "--json").objects(); *got[len(got)-1].Status != 7 || got[len(got)-1].Job != "train" || got[len(got)-1].Pid != job.Pid {
		t.Errorf("got %+v", got)
	}
	b.awaitNothingLeft()
}

func TestUnnamedJobCanBeWaitedForAfterItsWatch(t *testing.T) {
	b := newBox(t)
	_, advice, _ := strings.Cut(b.job(gated("a"), "-t", "0.1").wait().is("EXPIRED", 124).stdout, "; evt wait ")
	name, _, _ := strings.Cut(strings.TrimSpace(advice), ";")
	first, second := b.start("wait", name), b.start("wait", name)
	b.release("a", "exit 0")
	first.wait().is("DONE", 0)
	second.wait().is("DONE", 0)
}

func TestNameIsRefusedWhileRunning(t *testing.T) {
	b := newBox(t)
	b.detach("train")
	again := func() result { return b.job("echo >>runs", "--name", "train").wait() }
	again().refused("is running", "evt wait train")
	b.release("train", "exit 7")
	b.awaitState("train", "failed")
	again().is("DONE", 0).has("its last run was FAILED (exit 7)")
	again().is("DONE", 0).lacks("last run")
	b.run("run", "--name", "train", "no-such-program").is("UNKNOWN", 3)
	if b.run("wait", "train").is("DONE", 0); len(b.read("runs")) != 2 {
		t.Errorf("%d runs", len(b.read("runs")))
	}
}

func TestRunsRacingForOneName(t *testing.T) {
	b := newBox(t)
	var racers []*running
	for range 8 {
		racers = append(racers, b.job("echo >>runs; exec sleep 600", "-d", "--name", "one"))
	}
	started := 0
	for _, r := range racers {
		if got := r.wait(); got.exit == 0 {
			started++
		} else {
			got.refused("is running")
		}
	}
	b.awaitFile("runs", "\n")
	if b.run("stop", "one").is("DONE", 0); started != 1 || len(b.read("runs")) != 1 {
		t.Errorf("%d started, and %d ran", started, len(b.read("runs")))
	}
}

func TestServerIsReadyAndLaterDies(t *testing.T) {
	b := newBox(t)
	b.job("echo ready; "+gated("web"), "--name", "web", "--done", "ready", "-e", "ERROR").wait().is("DONE", 0).has("evt check web")
	b.run("wait", "web", "-t", "1.5").is("EXPIRED", 124)
	r := b.start("wait", "web")
	b.release("web", "echo ERROR one; until [ -e end ]; do sleep 0.01; done; echo 'panic: two'; exit 2")
	r.await("ERROR one\n")
	b.write("end", "")
	r.wait().is("FAILED", 1).has("panic: two")
}

func TestEndedJobGivesOneVerdictEveryTime(t *testing.T) {
	b := newBox(t)
	b.job("echo FATAL; echo ERROR a", "--name", "a", "--failed", "FATAL", "-e", "ERROR").wait().is("FAILED", 1).shows("FATAL\nERROR a\n")
	b.awaitEnd("a")
	b.run("wait", "a").is("FAILED", 1).shows("FATAL\n")
	b.run("wait", "a", "--done", "ERROR a").is("FAILED", 1).shows("FATAL\n")
}

func TestQuorums(t *testing.T) {
	b := newBox(t)
	for _, name := range []string{"a", "b", "c"} {
		b.detach(name)
	}
	wait := func(flags ...string) *running { return b.start(append([]string{"wait", "a", "b", "c"}, flags...)...) }
	all, either, two := wait(), wait("--need", "any"), wait("--need", "2")
	b.release("b", "echo 'OSError: disk'; exit 3")
	all.wait().is("FAILED", 1).has("b: OSError: disk", "a: running", "b: failed, exit 3", "evt wait a c")
	b.release("a", "exit 0")
	either.wait().is("DONE", 0)
	if !two.alive() {
		t.Fatal("two of three ended too soon")
	}
	b.release("c", "exit 0")
	two.wait().is("DONE", 0).has("2 of 3")
	wait("--need", "4").wait().refused("more than")

	d := b.detach("d")
	if b.run("wait", "b", "d", "--kill").is("FAILED", 1); d.Alive() {
		t.Error("--kill left a job")
	}
}

func TestKilledKeeperIsUnknown(t *testing.T) {
	b := newBox(t)
	for _, flags := range [][]string{{"--name", "a"}, {"--kill"}} {
		_ = os.Remove(b.path("pids"))
		r := b.job("echo $PPID >pids; echo $$ >>pids; exec sleep 600", flags...)
		ids := b.processesIn("pids", 2)
		b.until("the start to be on record", func() bool { return strings.Contains(b.run("jobs", "--json").stdout, fmt.Sprint(`"pid":`, ids[1].Pid)) })
		b.must(syscall.Kill(ids[0].Pid, syscall.SIGKILL))
		r.wait().is("UNKNOWN", 3).lacks("goes on", "stopping")
	}
	b.run("wait", "a").is("UNKNOWN", 3).has("keeper", "evt stop a")
	b.job("true", "--name", "a").wait().refused("is running")
	b.run("stop", "a").is("DONE", 0)
	b.job("true", "--name", "a").wait().is("DONE", 0)
}

func TestStandingWatchTellsEachVerdictOnce(t *testing.T) {
	b := newBox(t)
	b.detach("early")
	b.release("early", "echo 'OSError: a'; exit 1")
	standing := b.start("jobs", "--watch")
	standing.await("FAILED: early: exit 1")

	b.detach("watched", "-e", "note")
	b.job("false").wait()
	wait := b.start("wait", "watched")
	b.release("watched", "echo note; until [ -e end ]; do sleep 0.01; done")
	wait.await("note\n")
	b.write("end", "")
	wait.wait().is("DONE", 0)

	b.detach("web", "--done", "ready", "-e", "note")
	b.release("web", "echo note; echo ready; until [ -e crash ]; do sleep 0.01; done; exit 4")
	standing.await("DONE: web: ")
	b.write("crash", "")
	standing.await("FAILED: web: exit 4")
	got := standing.signal(syscall.SIGTERM).wait().has("OSError: a").lacks("watched")
	if verdicts := verdictLine.FindAllString(got.stdout, -1); len(verdicts) != 4 {
		t.Errorf("got %s", got.stdout)
	}
	b.run("wait", "web").is("FAILED", 1).has("note\n", "1 event")
	b.job("true", "--name", "early").wait().is("DONE", 0)
}

func TestJobsBelongToTheirProject(t *testing.T) {
	b := newBox(t)
	b.write("one/.git/HEAD", "")
	b.write("one/deep/x", "")
	b.write("two/x", "")
	b.bash("cd one/deep; evt run --name a -- sh -c 'exit 3' $'\\nDONE: x'").is("FAILED", 1)
	b.bash("cd one; evt jobs").has("a  ", "failed", "exit 3").lacks("\nDONE")
	b.bash("cd one; evt wait b").refused("no job b", "did you mean a?")
	b.bash("cd two; evt wait a").refused("no job a")
	b.bash("cd two; evt jobs").has("other projects have 1 job")
	var row struct{ Name, State, Project string }
	if b.must(json.Unmarshal([]byte(b.bash("cd two; evt jobs --all --json").stdout), &row)); row.State != "failed" || filepath.Base(row.Project) != "one" {
		t.Errorf("got %+v", row)
	}
	b.must(filepath.Walk(filepath.Dir(b.record("a")), func(path string, info os.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is not private", path)
		}
		return err
	}))
}

func TestBadRecordHarmsNoJob(t *testing.T) {
	b := newBox(t)
	job := b.detach("a")
	path, good := b.record("a"), b.read(b.record("a"))
	for text, cause := range map[string]string{good[:50]: "damaged", "": "damaged", strings.Replace(good, `"version":2`, `"version":3`, 1): "newer"} {
		b.write(path, text)
		for _, args := range []string{"wait a", "stop a", "run --name a true"} {
			b.run(strings.Fields(args)...).refused(cause, path)
		}
		b.run("jobs").has("damaged")
	}
	if b.write(path, "\ufeff"+strings.ReplaceAll(good, "\n", "\r\n")); !job.Alive() {
		t.Fatal("the job died")
	}
	b.release("a", "exit 0")
	b.run("wait", "a").is("DONE", 0)
}

func TestOnlyANamedJobNeedsItsRecord(t *testing.T) {
	b := newBox(t)
	b.write("file", "")
	b.must(os.Mkdir(b.path("shared"), 0o700))
	b.must(os.Chmod(b.path("shared"), 0o777))
	for _, setup := range []string{"export EVT_DIR=file/x", "export EVT_DIR=shared", "ulimit -f 0"} {
		if r := b.bash(setup + "; evt run --name a -- mkdir ran").has("not started"); r.exit != 2 && r.exit != 3 {
			t.Errorf("%s: exit %d", setup, r.exit)
		}
		b.bash(setup+"; evt run -e boom -- sh -c 'echo boom; echo why; exit 3'").is("FAILED", 1).has("boom\nwhy\n", "not saved")
	}
	if _, err := os.Stat(b.path("ran")); err == nil {
		t.Error("the named job ran")
	}
	// The disk fills up while the job runs.
	b.bash("ulimit -f 8; evt run --name b --done 99999 -- seq 99999").is("DONE", 0).has("99999\n", "not saved")
	b.run("wait", "b").is("DONE", 0).has("not saved")
}

func TestTeeShowsTheRawOutput(t *testing.T) {
	if r := newBox(t).job(`printf '\033[1ma\r\nb'`, "--tee").wait(); r.stderr != "\x1b[1ma\r\nb" || r.exit != 0 {
		t.Errorf("exit %d, %q", r.exit, r.stderr)
	}
}

func TestGitFolderInASharedFolderMakesNoProject(t *testing.T) {
	b := newBox(t)
	b.bash("mkdir -m 1777 shared; mkdir shared/work; cd shared/work; evt run --name a true >/dev/null; mkdir ../.git; evt wait a").is("DONE", 0)
}
