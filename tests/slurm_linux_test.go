//go:build realtools

package tests

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// A slurm is a real cluster, in a network of its own. Its commands are on the PATH here, and on that of the far side's login shell.
type slurm struct {
	*sshd
	// place has the flags that say where evt submits, and home is the folder that it submits in.
	place []string
	home  string
}

func newSlurm(t *testing.T, place ...string) *slurm {
	s := &slurm{sshd: newSSHD(newBox(t), "dash"), place: place}
	if len(place) > 0 {
		s.home = "far/"
	}
	s.needRoot("a network namespace")
	for _, program := range []string{"slurmctld", "slurmd", "slurmdbd", "munged", "mariadbd"} {
		s.need(program)
	}
	conf := "SLURM_CONF=" + s.path("slurm.conf")
	boot := `ip link set lo up; ip address add 127.0.0.2/8 dev lo; echo offline; exec env "$@"`
	daemons := s.launch(s.command(s.need("unshare"), "--net", "sh", "-c", boot, "sh", conf, root+"/tests/testdata/clusters/slurm.sh"))
	daemons.await("offline")
	s.must(os.Mkdir(s.path("slurm-bin"), 0o755))
	for _, program := range strings.Fields("sacct sbatch scancel scontrol sinfo squeue srun") {
		run := fmt.Sprintf(`%s --net=/proc/%s/ns/net env %s %s "$@"`, s.need("nsenter"), daemons.pid(), conf, s.need(program))
		s.program(program, fmt.Sprintf(`echo "$*" >>%s.calls; exec %s`, s.path(program), run))
		s.must(os.Symlink(s.path("bin/"+program), s.path("slurm-bin/"+program)))
	}
	// Settings from a user's profile must change nothing.
	settings := []string{"SLURM_TIME_FORMAT=relative", "SQUEUE_NAMES=other", "SCANCEL_NAME=other"}
	s.append("far/.profile", fmt.Sprintf("export PATH=%s:$PATH %s\n", s.path("slurm-bin"), strings.Join(settings, " ")))
	s.awaitOutput("[ -e slurm.conf ] && timeout 2 sinfo -ho %T", "idle")
	t.Cleanup(func() { s.bash("scancel --user root") })
	return s
}

func hereAndThroughSSH(t *testing.T, test func(*slurm)) {
	t.Parallel()
	t.Run("here", func(t *testing.T) { test(newSlurm(t)) })
	t.Run("ssh", func(t *testing.T) { test(newSlurm(t, "--on", "login1")) })
}

// submit runs a script under sbatch. The job has the same name in evt and in Slurm.
func (s *slurm) submit(name, flags, options, script string) *running {
	s.Helper()
	return s.start(slices.Concat([]string{"run", "--name", name}, s.place, strings.Fields(flags),
		[]string{"--", "sbatch", "--job-name", name}, strings.Fields(options), []string{"--wrap", script})...)
}

// detach returns the job's id in Slurm.
func (s *slurm) detach(name, flags, options, script string) string {
	s.Helper()
	started := s.submit(name, "-d "+flags, options, script).wait().is("STARTED", 0)
	id := regexp.MustCompile(`Slurm job (\d+)`).FindStringSubmatch(started.stdout)
	if id == nil {
		s.Fatalf("no id in: %s", started.stdout)
	}
	return id[1]
}

func (s *slurm) wantQueue(names ...string) {
	s.Helper()
	if got := strings.Fields(s.do("squeue -ho %j | sort")); !slices.Equal(got, names) {
		s.Errorf("the queue has %q, want %q", got, names)
	}
}

func (s *slurm) wantOneSubmission(name string) {
	s.Helper()
	if count := strings.Count(s.read("sbatch.calls"), "--job-name "+name+" "); count != 1 {
		s.Errorf("%s was submitted %d times", name, count)
	}
}

const (
	slurmCrash = `echo epoch 1; printf 'Traceback (most recent call last):\n  File "t.py", line 9\nRuntimeError: CUDA out of memory\n' >&2; seq 500; exit 3`
	slurmNaN   = "--failed-if loss==nan"
	// slowSaver saves at the signal that it is given, which takes longer than Slurm allows once the batch shell has gone.
	slowSaver = `trap 'sleep 1; echo saved; exit' $1; echo training; sleep 600 & wait`
)

func TestSlurmJobsEndRightly(t *testing.T) {
	hereAndThroughSSH(t, func(s *slurm) {
		// Slurm looks at time limits only twice a minute, so this one goes first.
		late := s.detach("late", "", "--time 1", "echo step 1; sleep 600")
		s.awaitOutput("squeue -ho %T -j "+late, "RUNNING")
		s.do("scontrol update job=" + late + " EndTime=now+1")

		s.write(s.home+"fixed.log", "loss=nan\n")
		s.write(s.home+"kept.log", "loss=nan\n")
		s.do("touch -d '1 hour ago' " + s.home + "fixed.log")
		kept := s.detach("kept", slurmNaN, "--hold -o kept.log --open-mode=append", "echo loss=2")
		good := s.submit("good", slurmNaN, "-o fixed.log", "echo loss=1")
		crash := s.submit("crash", "", "-e crash-%j.err", slurmCrash)
		diverged := s.submit("diverged", slurmNaN+" --kill", "", "echo loss=nan; sleep 600")
		hung := s.submit("hung", "--stall 1s", "", "echo step 1; sleep 600")
		waited := s.submit("waited", "", "--wait", "exit 4")
		lost := s.submit("lost", "", "-o nowhere/x", "true")
		blind := s.submit("blind", slurmNaN, "-o /dev/null", "echo loss=nan")
		good.wait().is("DONE", 0).shows("loss=1\n")
		crash.wait().is("FAILED", 1).has("exit 3", "CUDA out of memory")
		diverged.wait().is("FAILED", 1).has("loss=nan")
		s.run("wait", "diverged").is("FAILED", 1).has("stopped by --kill")
		hung.wait().is("STALLED", 4).has("step 1")
		s.run("stop", "hung").is("DONE", 0)
		waited.wait().is("FAILED", 1).has("exit 4")
		lost.wait().is("FAILED", 1).has("could not be launched", "nowhere/x")
		blind.wait().is("UNKNOWN", 3).has("/dev/null", "not a regular file")
		s.do("scontrol release " + kept)
		s.run("wait", "kept").is("DONE", 0).shows("loss=2\n")

		s.submit("typo", "-d", "--partition nope", "true").wait().is("FAILED", 1).has("invalid partition")
		s.submit("trial", "", "--test-only", "true").wait().is("DONE", 0).has("to start at")
		s.submit("quiet", "", "-Q", "true").wait().is("UNKNOWN", 3).has("may or may not have been submitted")
		s.wantOneSubmission("quiet")

		s.run("wait", "late").is("FAILED", 1).has("TIMEOUT", "step 1")
		s.wantQueue()
		s.until("the end of the keepers", func() bool { return len(s.keepers()) == 0 })
		if folders := s.farFolders(); len(folders) > 0 {
			s.Errorf("left behind: %v", folders)
		}
	})
}

func TestSlurmQueueArraysAndStops(t *testing.T) {
	hereAndThroughSSH(t, func(s *slurm) {
		s.write(s.home+"saver", slowSaver)
		patient := s.detach("patient", "--stall 3s --kill", "--hold", "echo ran")
		s.awaitState("patient", "queued")
		s.run("wait", "patient", "--stall", "1s", "-t", "4s").is("EXPIRED", 124).has("JobHeldUser")
		s.run("check", "patient").is("PENDING", 6).has("queued for", "JobHeldUser")
		s.run("jobs").has("queued", "Slurm job "+patient+": JobHeldUser")
		s.do("scontrol release " + patient)

		s.do("scancel " + s.detach("cancelled", "", "--hold", "true"))
		s.run("wait", "cancelled").is("FAILED", 1).has("CANCELLED").lacks("was not read")
		s.run("wait", "patient").is("DONE", 0).shows("ran\n")

		failing := s.detach("failing", "", "--hold", "exit 1")
		s.detach("blocked", "", "--dependency afterok:"+failing, "true")
		s.do("scontrol release " + failing)
		s.run("wait", "blocked").is("FAILED", 1).has("DependencyNeverSatisfied")
		s.run("stop", "blocked").is("DONE", 0)

		s.submit("rules", "--stall 1m", "--array 0-2", "true").wait().refused("an array is judged by its tasks' states")
		whole := s.submit("whole", "", "--array 0-4:2,7%2", "true")
		sweep := s.submit("sweep", "", "--array 0-2", `if [ $SLURM_ARRAY_TASK_ID = 1 ]; then `+slurmCrash+`; fi; sleep 600`)
		whole.wait().is("DONE", 0).has("4 tasks")
		sweep.wait().is("FAILED", 1).has("_1 failed: exit 3", "CUDA out of memory", "goes on")
		s.run("stop", "sweep").is("DONE", 0)
		s.wantQueue()

		s.submit("step", "--done training", "", "srun sh saver TERM").wait().is("DONE", 0)
		s.submit("step", "--replace --done training", "-o second.log", "exec sh saver TERM").wait().is("DONE", 0)
		s.wantQueue("step")
		s.run("stop", "step").is("DONE", 0)
		s.run("wait", "step").is("FAILED", 1).has("stopped", "saved")
		s.wantQueue()
		if saved := s.do("grep -lx saved " + s.home + "slurm-*.out | wc -l"); saved != "1" {
			s.Errorf("%s steps have saved", saved)
		}

		s.submit("interrupted", "--done training", "-o third.log", "sh saver INT").wait().is("DONE", 0)
		s.run("stop", "--signal", "INT", "interrupted").is("DONE", 0)
		s.run("wait", "interrupted").is("FAILED", 1).has("stopped", "saved")

		s.run(slices.Concat([]string{"run", "--name", "direct", "--done", "training"}, s.place, []string{"--", "srun", "sh", "saver", "TERM"})...).is("DONE", 0)
		s.run("stop", "direct").is("DONE", 0)
		s.run("wait", "direct").is("FAILED", 1).has("stopped", "saved")
		s.awaitOutput("squeue -h", "")
	})
}

func TestSlurmJobOutlivesRequeuesKeepersAndTheControllersMemory(t *testing.T) {
	hereAndThroughSSH(t, func(s *slurm) {
		requeued := s.detach("requeued", slurmNaN, "", `echo "attempt ${SLURM_RESTART_COUNT:-0}"; [ -n "$SLURM_RESTART_COUNT" ] || sleep 600`)
		s.run("wait", "requeued", "--match", "attempt 0", "--once").has("attempt 0")
		s.do("scontrol requeue " + requeued)
		s.awaitState("requeued", "queued")
		s.awaitOutput("squeue -ho %T -j "+requeued, "PENDING")
		s.do("scontrol update job=" + requeued + " StartTime=now")
		s.run("wait", "requeued").is("DONE", 0).has("begins anew", "attempt 1")

		s.detach("counter", "", "-e counter-%j.err", `i=0; until [ -e go ]; do i=$((i+1)); echo $i; echo e$i >&2; sleep .02; done; echo $i >count`)
		s.run("wait", "counter", "--match", "^9$", "--once").has("9")
		for range 3 {
			s.endKeepers(syscall.SIGKILL)
			s.run("wait", "counter", "-t", "700ms").is("EXPIRED", 124)
		}
		unseen := s.detach("unseen", "", "--hold", slurmCrash)
		thinned := s.detach("thinned", "", "--hold --array 0-2", "true")
		s.run("wait", "unseen", "thinned", "-t", "2s").is("EXPIRED", 124)
		s.endKeepers(syscall.SIGKILL)
		s.write(s.home+"go", "")
		s.do("scancel " + thinned + "_2; scontrol release " + thinned + " " + unseen)
		s.awaitOutput("squeue -h -t all", "")

		s.run("wait", "unseen").is("FAILED", 1).has("exit 3", "CUDA out of memory")
		s.run("wait", "thinned", "-t", "2s").lacks("DONE")
		s.run("wait", "counter").is("DONE", 0)
		count := len(strings.Fields(s.do("seq $(cat " + s.home + "count)")))
		if got := s.do(`evt logs counter -n 100000 | grep -x '[0-9]*'`) + "\n"; got != numbered("%d", 1, count) {
			s.Errorf("want 1 to %d, got:\n%s", count, got)
		}
		s.wantOneSubmission("counter")
	})
}

func TestSlurmSubmissionIsNeverRepeated(t *testing.T) {
	s := newSlurm(t, "--on", "login1")
	s.rename("bin/sbatch", "bin/sbatch.real")
	s.program("sbatch", fmt.Sprintf(`id=$(%s.real "$@"); echo >submitted; until [ -e answer ]; do sleep .05; done; echo "$id"`, s.path("bin/sbatch")))
	cut := s.submit("cut", "", "", "echo ran")
	s.awaitFile("far/submitted", "")
	s.outage()
	s.write("far/answer", "")
	s.up()
	cut.wait().is("DONE", 0).shows("ran\n")
	s.wantOneSubmission("cut")

	s.do("rm far/answer far/submitted")
	orphan := s.submit("orphan", "", "--hold", "true")
	s.awaitFile("far/submitted", "")
	s.endKeepers(syscall.SIGKILL)
	orphan.wait().is("UNKNOWN", 3).has("evt wait orphan")
	s.write("far/answer", "")
	s.run("stop", "orphan").is("DONE", 0)
	s.wantOneSubmission("orphan")
	s.wantQueue()

	// A busy controller does that, and has queued the job.
	s.program("sbatch", s.path("bin/sbatch.real")+` "$@" >/dev/null; echo 'sbatch: error: Batch job submission failed: Socket timed out on send/recv operation' >&2; exit 1`)
	s.submit("busy", "", "--hold", "true").wait().is("UNKNOWN", 3).has("may or may not have been submitted")
	s.run("stop", "busy").is("UNKNOWN", 3)
	s.wantOneSubmission("busy")
}

func TestSlurmThatDoesNotAnswer(t *testing.T) {
	s := newSlurm(t)
	s.write("job.sh", "#!/bin/sh\n"+untilGo+"; echo from standard input\n")
	s.bash("evt run -d --name a --grace 1s -- sbatch <job.sh").is("STARTED", 0)
	s.awaitState("a", "running")
	controller := s.processesIn("slurmctld.pid", 1)[0].Pid
	s.must(syscall.Kill(controller, syscall.SIGSTOP))
	s.run("wait", "a").is("UNKNOWN", 3).has("Slurm does not answer")
	s.must(syscall.Kill(controller, syscall.SIGCONT))
	s.write("go", "")
	s.run("wait", "a").is("DONE", 0).shows("from standard input\n")
}

func TestSlurmStopWithoutALinkIsUnknownAndCanBeRepeated(t *testing.T) {
	s := newSlurm(t, "--on", "login1")
	id := s.detach("a", "", "", "sleep 600")
	s.awaitState("a", "running")
	s.down()
	s.run("stop", "a").is("UNKNOWN", 3).has("may still be running as Slurm job " + id)
	s.wantQueue("a")
	s.up()
	s.run("stop", "a").is("DONE", 0)
	s.wantQueue()
}
