//go:build realtools

package tests

import (
	"fmt"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"
)

// withEachOpenSSH runs a test with Debian's release and with a current one.
func withEachOpenSSH(t *testing.T, test func(*sshd), settings ...string) {
	t.Parallel()
	t.Run("debian", func(t *testing.T) {
		b := newBox(t)
		test(newSSHDWith(b, "bash", openSSH{b.need("ssh"), b.need("sshd")}, settings...))
	})
	t.Run("current", func(t *testing.T) {
		b := newBox(t)
		folder := os.Getenv("CURRENT_OPENSSH")
		if folder == "" {
			t.Fatal("CURRENT_OPENSSH is not set; .ci/tools/remote.sh installs that release")
		}
		test(newSSHDWith(b, "bash", openSSH{folder + "/ssh", folder + "/sshd"}, settings...))
	})
}

func (s *sshd) configure(lines ...string) {
	s.append("ssh_config", "\n"+strings.Join(lines, "\n")+"\n")
}

// needSecondFactor makes the key one that only logIn has.
func (s *sshd) needSecondFactor() {
	s.rename("client_key", "second_factor")
	s.must(s.command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", "other_key").Run())
	s.write("ssh_config", strings.ReplaceAll(s.read("ssh_config"), "client_key", "other_key"))
	s.configure("ControlMaster auto", "ControlPath "+s.path("master"))
}

// logIn opens the user's shared connection.
func (s *sshd) logIn() *running {
	s.Helper()
	master := s.shell("exec ssh -i second_factor -N gpu1")
	s.until("the master", func() bool { return s.bash("ssh -O check gpu1").exit == 0 })
	return master
}

func (s *sshd) startWaiting(link, name string, flags ...string) result {
	s.Helper()
	args := append([]string{"run", "-d", "--on", link, "--name", name}, flags...)
	return s.run(append(args, "--", "sh", "-c", "until [ -e go ]; do sleep .5; done")...)
}

func TestJobIsNeverTheMasterOfTheUsersSessions(t *testing.T) {
	withEachOpenSSH(t, func(s *sshd) {
		s.configure("ControlMaster auto", "ControlPath "+s.path("master"))
		s.startWaiting("gpu1", "a").is("STARTED", 0)
		s.startWaiting("ssh gpu1 env", "b").is("STARTED", 0)
		own := s.shell(`exec ssh gpu1 'echo in; read line; echo still here'`)
		own.await("in")
		s.write("far/go", "")
		s.run("wait", "a", "b").is("DONE", 0)
		s.until("the end of the keepers", func() bool { return len(s.keepers()) == 0 })
		own.send("\n")
		own.await("still here")
	})
}

func TestJobLeavesTheUsersForwardedPortAndRemoteCommand(t *testing.T) {
	withEachOpenSSH(t, func(s *sshd) {
		address := "127.0.0.1:" + s.freePort()
		s.configure("LocalForward "+address+" "+s.listener.Addr().String(), "RemoteCommand echo attached")
		s.startWaiting("gpu1", "a").is("STARTED", 0)
		s.startWaiting("ssh gpu1 env", "b").is("STARTED", 0)
		listener, err := net.Listen("tcp", address)
		s.must(err)
		s.must(listener.Close())
	})
}

func TestRefusedLoginIsNotTriedAgainUntilTheUserLogsIn(t *testing.T) {
	withEachOpenSSH(t, func(s *sshd) {
		s.needSecondFactor()
		master := s.logIn()
		names := []string{"a", "b"}
		for _, name := range names {
			s.startWaiting("gpu1", name, "--grace", "3s").is("STARTED", 0)
		}
		before := s.logins()
		master.signal(syscall.SIGTERM).wait()
		for _, name := range names {
			s.run("wait", name).is("UNKNOWN", 3).has("log in again", "Permission denied")
		}
		if tries := s.logins() - before; tries != len(names) {
			s.Errorf("%d jobs tried %d logins", len(names), tries)
		}
		s.write("far/go", "")
		s.logIn()
		s.run("wait", "a", "b").is("DONE", 0)
	})
}

func TestPollDoesNotRepeatARefusedLogin(t *testing.T) {
	withEachOpenSSH(t, func(s *sshd) {
		s.needSecondFactor()
		s.run("poll", "--on", "gpu1", "--every", "20ms", "--grace", "2s", "--done-exit", "0", "--", "true").is("UNKNOWN", 3).has("log in again")
		if s.logins() != 1 {
			s.Errorf("it tried %d logins", s.logins())
		}
	})
}

func TestFullMasterIsNamed(t *testing.T) {
	withEachOpenSSH(t, func(s *sshd) {
		s.needSecondFactor()
		s.logIn()
		s.startWaiting("gpu1", "a").is("STARTED", 0)
		s.startWaiting("gpu1", "b").is("STARTED", 0)
		s.startWaiting("gpu1", "c").is("UNKNOWN", 3).has("MaxSessions")
	}, "MaxSessions 2")
}

func TestFrozenMasterIsNamed(t *testing.T) {
	withEachOpenSSH(t, func(s *sshd) {
		s.needSecondFactor()
		s.logIn()
		s.freeze()
		defer s.thaw()
		s.startWaiting("gpu1", "a").is("UNKNOWN", 3).has("silent", "ssh -O exit gpu1")
	})
}

func TestManyJobsStartAtOnceDespiteMaxStartups(t *testing.T) {
	withEachOpenSSH(t, func(s *sshd) {
		var runs []*running
		for range 24 {
			runs = append(runs, s.start("run", "--on", "gpu1", "--", "sh", "-c", "echo >>runs"))
		}
		for _, run := range runs {
			run.wait().is("DONE", 0)
		}
		if count := len(s.read("far/runs")); count != len(runs) {
			s.Errorf("%d ran", count)
		}
	})
}

func TestJobIsKeptWhenBashrcStartsZsh(t *testing.T) {
	withEachOpenSSH(t, func(s *sshd) {
		s.write("far/.bashrc", "exec "+s.need("zsh")+"\n")
		s.run("run", "--on", "gpu1", "--", "sh", "-c", "echo ran; exit 7").is("FAILED", 1).has("ran", "exit 7")
		s.startWaiting("gpu1", "a").is("STARTED", 0)
		s.run("stop", "a").is("DONE", 0)
		s.awaitNothingLeftThere()
	})
}

// kubectl exec does that.
func TestLinkThatExitsZeroWhenCutOffIsAnOutage(t *testing.T) {
	withEachOpenSSH(t, func(s *sshd) {
		s.program("kubectl", `shift; ssh gpu1 "$@" 2>/dev/null; exit 0`)
		watch := s.start("poll", "--on", "kubectl exec", "--every", "20ms", "--done-exit", "0", "--", "sh", "-c", "echo >asked; test -e go")
		s.awaitFile("far/asked", "")
		s.outage()
		s.write("far/go", "")
		s.up()
		watch.wait().is("DONE", 0)
	})
}

// Apple's nohup fails so. The far side has no setsid, as on macOS.
func TestNohupThatCannotDetachGivesItsMessage(t *testing.T) {
	withEachOpenSSH(t, func(s *sshd) {
		for _, tool := range strings.Fields("cat dd env mkdir mv rm touch true uname") {
			s.must(os.Symlink(s.need(tool), s.path("far-bin/"+tool)))
		}
		s.program("nohup", `echo "nohup: can't detach from console" >&2; exit 127`)
		s.rename("bin/nohup", "far-bin/nohup")
		s.run("run", "--on", fmt.Sprint("ssh gpu1 env PATH=", s.path("far-bin")), "--", "true").is("UNKNOWN", 3).has("can't detach from console")
		s.awaitNothingLeftThere()
	})
}
