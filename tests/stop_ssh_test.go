//go:build realtools

package tests

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// chattyTrainer prints while it saves, and so dies if the reader of its output has gone.
const chattyTrainer = `import os, signal, time
def save(*_):
    for step in range(10):
        print("loss saving", flush=True)
        time.sleep(0.1)
    open("checkpoint", "w").write("saved\n")
    os._exit(0)
signal.signal(signal.SIGTERM, save)
signal.signal(signal.SIGINT, save)
print(os.getpid(), file=open("pid", "w"), flush=True)
time.sleep(600)
`

func TestARemotePipelineIsStoppedAsALocalOne(t *testing.T) {
	for _, shell := range []string{"dash", "busybox"} {
		t.Run(shell, func(t *testing.T) {
			s := newSSHD(newBox(t), shell)
			// The one on this PATH may be a script that needs more than the far side has.
			python := s.need("/usr/bin/python3")
			for i, c := range []struct{ on, pipeline, signal string }{
				{"", "%s train.py | grep loss", "TERM"},
				{"gpu1", "%s train.py | grep loss", "TERM"},
				{"gpu1", "%s train.py | sed s/loss/LOSS/ | cat", "INT"},
				{"gpu1", "mkfifo fifo; cat <fifo & %s train.py >fifo", "TERM"},
			} {
				name := fmt.Sprint("t", i)
				s.write(name+"/train.py", chattyTrainer)
				flags := []string{"-d", "--name", name, "--cwd", s.path(name)}
				if c.on != "" {
					flags = append(flags, "--on", c.on)
				}
				s.job(fmt.Sprintf(c.pipeline, python), flags...).wait().is("STARTED", 0)
				s.processesIn(name+"/pid", 1)
				s.run("stop", "--signal", c.signal, name).is("DONE", 0).lacks("KILL")
				if s.read(name+"/checkpoint") != "saved\n" {
					t.Errorf("%+v has lost its checkpoint", c)
				}
				s.run("wait", name).is("FAILED", 1).has("stopped", "saving")
			}
		})
	}
}

// startDaemon starts a job whose daemon has left its session and lost its parent.
func (s *sshd) startDaemon(link, prefix, redirection string) {
	s.Helper()
	daemon := fmt.Sprintf(`(%s %s /bin/sh -c 'echo $$ >daemon; exec /bin/sleep 600' %s &)`, prefix, s.need("setsid"), redirection)
	s.job(daemon+"; echo $$ >main; exec sleep 600", "-d", "--name", "w0", "--on", link).wait().is("STARTED", 0)
}

func (s *sshd) stopWithDaemon(link string) {
	s.Helper()
	s.startDaemon(link, "", ">/dev/null 2>&1")
	processes := append(s.processesIn("far/main", 1), s.processesIn("far/daemon", 1)...)
	s.run("stop", "w0").is("DONE", 0)
	s.mustBeGone(processes...)
}

func TestStopFindsARemoteDaemonWithBusyBox(t *testing.T) {
	newSSHD(newBox(t), "busybox").stopWithDaemon("gpu1")
}

func TestStopFindsARemoteDaemonWithoutProcAndSetsid(t *testing.T) {
	for _, shell := range []string{"dash", "bash"} {
		t.Run(shell, func(t *testing.T) {
			s := newSSHD(newBox(t), shell)
			s.needRoot("a mount namespace")
			for _, tool := range strings.Fields("cat dd env grep ls mkdir mv nohup printf rm sleep touch tr uname") {
				s.must(os.Symlink(s.need(tool), s.path("far-bin/"+tool)))
			}
			s.must(os.Mkdir(s.path("proc"), 0o755))
			s.program("no-proc", fmt.Sprintf(`mount --bind /proc %s && mount -t tmpfs none /proc && PATH=%s exec "$@"`, s.path("proc"), s.path("far-bin")))
			// This ps reads the /proc that is hidden from evt.
			s.program("ps", fmt.Sprintf(`PATH=/usr/bin:/bin exec unshare --mount sh -c 'mount --bind %s /proc && exec ps "$@"' sh "$@"`, s.path("proc")))
			s.rename("bin/ps", "far-bin/ps")
			s.stopWithDaemon("ssh gpu1 unshare --mount " + s.path("bin/no-proc"))
		})
	}
}

func TestARemoteDaemonThatCannotBeFoundIsAdmitted(t *testing.T) {
	s := newSSHD(newBox(t), "dash")
	s.startDaemon("gpu1", "env -i", "")
	daemon := s.processesIn("far/daemon", 1)[0]
	s.run("stop", "w0").is("UNKNOWN", 3).has("still runs", "cannot find it")
	s.mustBeAlive(daemon)
}

func TestAStopThatWorksCorrectsOneThatFailed(t *testing.T) {
	s := newSSHD(newBox(t), "dash")
	for _, name := range []string{"runs", "finishes"} {
		s.job("echo $$ >"+name+"; until [ -e "+name+".go ]; do sleep 0.05; done; echo finished", "-d", "--on", "gpu1", "--name", name).wait().is("STARTED", 0)
	}
	runs := s.processesIn("far/runs", 1)
	finishes := s.processesIn("far/finishes", 1)
	s.down()
	for range 2 {
		s.run("stop", "runs", "finishes").is("UNKNOWN", 3).has("may still be running")
	}
	s.write("far/finishes.go", "")
	s.awaitGone(finishes)
	s.up()
	s.run("stop", "runs", "finishes").is("DONE", 0).lacks("unknown")
	s.mustBeGone(runs...)
	s.run("wait", "runs").is("FAILED", 1).has("stopped").lacks("may still")
	s.run("wait", "finishes").is("DONE", 0).has("finished")
	s.run("jobs").lacks("unknown")
	s.awaitNothingLeftThere()
}

func TestAJobSignalledByAStopThatFailedIsNotDone(t *testing.T) {
	s := newSSHD(newBox(t), "dash")
	s.job(savesOn("TERM", "echo >termed; "+untilGo), "-d", "--on", "gpu1", "--name", "w0").wait().is("STARTED", 0)
	job := s.processesIn("far/pid", 1)
	stop := s.start("stop", "w0")
	s.awaitFile("far/termed", "")
	s.down()
	stop.wait().is("UNKNOWN", 3)
	s.write("far/go", "")
	s.awaitGone(job)
	s.up()
	s.run("wait", "w0").is("FAILED", 1).has("stopped (exit 0)")
}

func TestTimeoutWithKillThroughSSH(t *testing.T) {
	s := newSSHD(newBox(t), "dash")
	for name, script := range map[string]string{"quiet": "sleep 600", "loud": "seq 3000000; sleep 600"} {
		s.job(script, "-d", "--on", "gpu1", "--name", name, "-t", "2s", "--kill").wait().is("STARTED", 0)
		s.run("wait", name).is("EXPIRED", 124).has("not finished in 2s")
	}
	s.awaitNothingLeftThere()
}
