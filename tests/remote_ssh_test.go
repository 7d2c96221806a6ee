//go:build realtools

package tests

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// tryEveryEnding runs jobs through a link at once, and checks each one's verdict.
func (s *sshd) tryEveryEnding(link string) {
	s.Helper()
	run := func(name, script string, flags ...string) *running {
		return s.start(slices.Concat([]string{"run", "--on", link, "--name", name}, flags, []string{"--", "sh", "-c", script})...)
	}
	words := []string{"it's", `"$HOME" !x`, "a\nb", "*", "`id`; \\"}
	success := s.start(append([]string{"run", "--on", link, "--", "printf", `<%s>\n`}, words...)...)
	failure := run("failure", "echo 'RuntimeError: CUDA out of memory'; seq 500; exit 7")
	code255 := run("code255", "exit 255")
	killed := run("killed", "kill -KILL $$")
	hung := run("hung", "echo step 1; sleep 600", "--stall", "1s")
	diverged := run("diverged", "echo loss=nan; sleep 600", "--failed-if", "loss == nan", "--kill")

	success.wait().is("DONE", 0).shows("<" + strings.Join(words, ">\n<") + ">\n")
	failure.wait().is("FAILED", 1).has("exit 7", "CUDA out of memory")
	code255.wait().is("FAILED", 1).has("exit 255")
	killed.wait().is("FAILED", 1).has("exit 137", "out of memory")
	hung.wait().is("STALLED", 4).has("step 1", "asleep")
	diverged.wait().is("FAILED", 1).has("loss=nan")
	s.run("stop", "hung").is("DONE", 0)
	s.run("wait", "hung").is("FAILED", 1).has("stopped")
	s.run("wait", "diverged").is("FAILED", 1).has("loss=nan", "stopped by --kill")
}

func TestRemoteJobsEndRightlyUnderEveryShell(t *testing.T) {
	for _, shell := range farShells {
		t.Run(shell, func(t *testing.T) {
			s := newSSHD(newBox(t), shell)
			s.tryEveryEnding("gpu1")
			s.awaitNothingLeftThere()
		})
	}
}

func TestRemoteJobsEndRightlyInAContainer(t *testing.T) {
	c := newSSHD(newBox(t), "tcsh").newContainer("8m")
	c.tryEveryEnding(c.link)
	c.until("the end of the keepers", func() bool { return len(c.keepers()) == 0 })
	// Nobody reaps there, so zombies stay.
	c.bash(`enter sh -c 'ls /var/tmp; exec ps -e -o state=,args=' | grep -v '^Z'`).shows("S sleep 600\nR ps -e -o state=,args=\n")
}

// macOS has bash as its sh, and no setsid.
func TestRemoteJobsEndRightlyWithoutSetsid(t *testing.T) {
	s := newSSHD(newBox(t), "bash")
	for _, tool := range strings.Fields("cat dd env grep mkdir mv nohup printf rm seq sleep touch tr uname") {
		s.must(os.Symlink(s.need(tool), s.path("far-bin/"+tool)))
	}
	s.tryEveryEnding("ssh gpu1 env PATH=" + s.path("far-bin"))
	s.awaitNothingLeftThere()
}

// Without /proc, processes are listed by ps. It is a stand-in that reads the /proc which is hidden from evt.
func TestRemoteJobsEndRightlyWithoutProc(t *testing.T) {
	s := newSSHD(newBox(t), "dash")
	s.needRoot("a mount namespace")
	s.must(os.Mkdir(s.path("proc"), 0o755))
	s.program("no-proc", fmt.Sprintf(`mount --bind /proc %s && mount -t tmpfs none /proc && exec "$@"`, s.path("proc")))
	s.program("ps", fmt.Sprintf(`exec unshare --mount sh -c 'mount --bind %s /proc && exec %s "$@"' sh "$@"`, s.path("proc"), s.need("ps")))
	s.rename("bin/ps", "far-bin/ps")
	s.tryEveryEnding("ssh gpu1 unshare --mount " + s.path("bin/no-proc"))
	s.awaitNothingLeftThere()
}

func TestFourWorkersThroughAnOutageAndARestart(t *testing.T) {
	for _, c := range []struct {
		name, ending, word string
		exit               int
		shows              string
	}{
		{"all done", "true", "DONE", 0, "4"},
		{"one dies", "echo 'RuntimeError: CUDA out of memory'; exit 1", "FAILED", 1, "CUDA out of memory"},
		{"one diverges", "echo loss=nan", "FAILED", 1, "loss=nan"},
		{"one hangs", "echo waiting for rank 0; sleep 600", "STALLED", 4, "waiting for rank 0"},
	} {
		t.Run(c.name, func(t *testing.T) {
			box := newSSHD(newBox(t), "dash").newContainer("8m")
			box.write("far/train", `until [ -e go ]; do echo loss=0.5; sleep .1; done; echo $1 >>went; [ $1 != 2 ] || { `+c.ending+`; }`)
			for i := range 4 {
				box.run("run", "-d", "--on", box.link, "--stall", "5s", "--failed-if", "loss == nan", "--name", fmt.Sprint("w", i),
					"--", "sh", "train", fmt.Sprint(i)).is("STARTED", 0)
			}
			box.outage()
			box.endKeepers(syscall.SIGTERM)
			box.write("far/go", "")
			box.until("the workers", func() bool { return strings.Count(box.read("far/went"), "\n") == 4 })
			box.up()
			r := box.run("wait", "w0", "w1", "w2", "w3").is(c.word, c.exit).has(c.shows)
			if c.word != "DONE" {
				r.has("w2")
			}
		})
	}
}

func TestContainerThatGoesAway(t *testing.T) {
	c := newSSHD(newBox(t), "dash").newContainer("1m")
	c.run("run", "--on", c.link, "--name", "w0", "--grace", "300ms", "--done", "step 1", "--", "sh", "-c", "echo step 1; sleep 600").is("DONE", 0)
	c.destroy()
	c.run("wait", "w0").is("UNKNOWN", 3).has("no link")
	c.until("the link's own words", func() bool {
		return strings.Contains(c.run("wait", "w0", "-t", "50ms").stdout, "No such container")
	})
	c.boot("1m")
	c.run("wait", "w0").is("UNKNOWN", 3).has("is gone", "step 1")
	c.run("wait", "w0", "--done", "step").is("UNKNOWN", 3).has("is gone")
}

func TestFullRemoteDisk(t *testing.T) {
	c := newSSHD(newBox(t), "dash").newContainer("128k")
	c.run("run", "--on", c.link, "--name", "w0", "--failed", "FATAL", "--", "sh", "-c", "seq 100000; "+untilGo+"; echo FATAL; touch survived").
		is("UNKNOWN", 3).has("may be full")
	c.run("run", "--on", c.link, "--", "true").is("UNKNOWN", 3).has("No space left")
	c.write("far/go", "")
	c.run("wait", "w0").is("UNKNOWN", 3).has("exit 0, but", "may be full")
	if _, err := os.Stat(c.path("far/survived")); err != nil {
		t.Error(err)
	}
}

func TestLinksThatCannotCarryAJob(t *testing.T) {
	s := newSSHD(newBox(t), "bash")
	for link, cause := range map[string]string{
		"ssh -n gpu1":                      "standard input",
		"ssh -tt gpu1":                     "leave out its -t",
		"ssh -p " + s.freePort() + " gpu1": "Connection refused",
		"nobody-here@gpu1":                 "Permission denied",
	} {
		s.run("run", "-d", "--name", "w0", "--on", link, "--", "true").is("UNKNOWN", 3).has(cause)
	}
	s.run("jobs").lacks("w0")
	s.awaitNothingLeftThere()
}

func TestStopWithoutALinkFreesTheNameAndCanBeRepeated(t *testing.T) {
	s := newSSHD(newBox(t), "dash")
	start := func(name string) {
		s.run("run", "-d", "--on", "gpu1", "--name", name, "--", "sh", "-c", "echo $$ >$0; exec sleep 600", name).is("STARTED", 0)
	}
	start("a")
	start("b")
	a := s.processesIn("far/a", 1)
	b := s.processesIn("far/b", 1)
	s.down()
	s.run("stop", "a", "b").is("UNKNOWN", 3).has(append(s.farFolders(), fmt.Sprint("pid ", a[0].Pid), fmt.Sprint("pid ", b[0].Pid))...)
	s.run("run", "--name", "a", "--", "true").is("DONE", 0)
	s.up()
	s.run("stop", "b").is("DONE", 0)
	s.awaitGone(b)
}

func TestFrozenLinkIsNoStall(t *testing.T) {
	s := newSSHD(newBox(t), "dash")
	s.run("run", "-d", "--on", "gpu1", "--name", "w0", "--stall", "4s", "--kill", "--",
		"sh", "-c", "until [ -e go ]; do echo step; sleep .1; done").is("STARTED", 0)
	s.run("wait", "w0", "--match", "step", "--once").has("step")
	s.freeze()
	s.run("wait", "w0", "-t", "6s").is("EXPIRED", 124)
	s.thaw()
	s.write("far/go", "")
	s.run("wait", "w0").is("DONE", 0)
}

func TestKillWaitsForALostLink(t *testing.T) {
	s := newSSHD(newBox(t), "dash")
	// The job outlives its first TERM, which the test answers by cutting the link.
	s.write("far/train", "trap 'trap - TERM; echo >termed' TERM; echo $$ >pid; echo loss=nan; while :; do sleep .1; done")
	s.run("run", "--on", "gpu1", "--name", "w0", "--failed-if", "loss == nan", "--kill", "-d", "--", "sh", "train").is("STARTED", 0)
	job := s.processesIn("far/pid", 1)
	s.awaitFile("far/termed", "")
	s.down()
	s.run("wait", "w0").is("FAILED", 1)
	// This is longer than a stop that someone waits for would try.
	s.run("wait", "w0", "-t", "7s").is("EXPIRED", 124)
	s.up()
	s.awaitGone(job)
	s.run("wait", "w0").is("FAILED", 1).has("loss=nan", "stopped by --kill")
}

func TestSixteenRemoteJobsStartAtOnce(t *testing.T) {
	s := newSSHD(newBox(t), "dash")
	var runs []*running
	for range 16 {
		runs = append(runs, s.start("run", "--on", "gpu1", "--", "true"))
	}
	for _, run := range runs {
		run.wait().is("DONE", 0)
	}
}
