//go:build realtools

package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

// sshd is a real server on loopback, with keys and configuration of its own.
type sshd struct {
	*box
	program, address string
	server           *running
}

// newSSHD takes further lines for its configuration.
func newSSHD(b *box, settings ...string) *sshd {
	b.Helper()
	s := &sshd{box: b, program: b.need("sshd")}
	port := b.freePort()
	s.address = "127.0.0.1:" + port
	for _, key := range []string{"host_key", "client_key"} {
		b.must(b.command(b.need("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", key).Run())
	}
	b.write("sshd_config", fmt.Sprintf("ListenAddress %s\nHostKey %s\nAuthorizedKeysFile %s\nPidFile none\nStrictModes no\nUsePAM no\n"+
		"PasswordAuthentication no\nPermitUserRC no\nSetEnv TMPDIR=%s HOME=%[4]s\n%s\n", s.address, b.path("host_key"), b.path("client_key.pub"), b.dir, strings.Join(settings, "\n")))
	b.write("known_hosts", fmt.Sprintf("[127.0.0.1]:%s %s", port, b.read("host_key.pub")))
	b.write("ssh_config", fmt.Sprintf("HostName 127.0.0.1\nPort %s\nIdentityFile %s\nIdentitiesOnly yes\nUserKnownHostsFile %s\n",
		port, b.path("client_key"), b.path("known_hosts")))
	// The real client, with a record of how each run of it ended.
	b.program("ssh", fmt.Sprintf(`echo started >>%[1]s/probes; %[2]s -F %[1]s/ssh_config "$@"; code=$?; echo "exit $code" >>%[1]s/probes; exit $code`, b.dir, b.need("ssh")))
	if os.Getuid() == 0 {
		b.must(os.MkdirAll("/run/sshd", 0o755))
	}
	s.up()
	return s
}

func (s *sshd) up() {
	s.Helper()
	s.server = s.launch(s.command(s.program, "-D", "-e", "-f", s.path("sshd_config")))
	s.until("sshd", func() bool { return !s.server.alive() || strings.Contains(s.server.stderr.String(), "listening") })
	if !s.server.alive() {
		s.Fatal(&s.server.stderr)
	}
}

func (s *sshd) down() { s.Helper(); s.server.kill() }

// awaitProbes waits until text has been recorded twice more.
func (s *sshd) awaitProbes(text string) {
	s.Helper()
	before := strings.Count(s.read("probes"), text)
	s.until(text+" from ssh", func() bool { return strings.Count(s.read("probes"), text) >= before+2 })
}

const workFolder = "it's my work"

func (s *sshd) watchWorkers(flags ...string) (watch *running, workers []*running) {
	s.Helper()
	for i := range 4 {
		workers = append(workers, s.worker())
		s.write(fmt.Sprintf("%s/%d.pid", workFolder, i), workers[i].pid()+"\n")
		s.write(fmt.Sprintf("%s/%d.log", workFolder, i), numbered("step %d", 1, 50))
	}
	watch = s.script("watch-workers.sh", append([]string{"gpu1", s.path(workFolder), "--every", "20ms"}, flags...)...)
	s.awaitProbes("exit 0")
	return watch, workers
}

func TestWorkersFinishThroughAnOutageAndAHang(t *testing.T) {
	s := newSSHD(newBox(t))
	watch, workers := s.watchWorkers("--probe-timeout", "4s")
	finish := func(i int) { s.write(fmt.Sprintf("%s/%d.done", workFolder, i), ""); workers[i].kill() }
	finish(0)
	s.down()
	s.awaitProbes("exit 255")
	finish(1)
	s.up()
	s.awaitProbes("exit 0")

	// A stopped server accepts connections and never answers.
	s.server.signal(syscall.SIGSTOP)
	s.until("a probe to time out", func() bool { return strings.Contains(s.read("probes"), "started\nstarted\n") })
	finish(2)
	s.server.signal(syscall.SIGCONT)
	if s.awaitProbes("exit 0"); watch.stdout.String() != "" {
		t.Errorf("it spoke too soon: %s", &watch.stdout)
	}
	finish(3)
	watch.wait().is("DONE", 0)
}

func TestWorkerDiesDuringAnOutage(t *testing.T) {
	s := newSSHD(newBox(t))
	watch, workers := s.watchWorkers()
	s.down()
	s.awaitProbes("exit 255")
	s.append(workFolder+"/2.log", "RuntimeError: CUDA out of memory\n"+numbered("cleaning up %d", 1, 20))
	workers[2].kill()
	s.up()
	watch.wait().is("FAILED", 1).has("worker 2 dead\n", "CUDA out of memory")
}

func TestLastingOutageIsUnknown(t *testing.T) {
	s := newSSHD(newBox(t))
	watch, _ := s.watchWorkers("--grace", "1s")
	s.down()
	watch.wait().is("UNKNOWN", 3).has("Connection refused")
}

func TestWrongFolderIsUnknown(t *testing.T) {
	s := newSSHD(newBox(t))
	s.script("watch-workers.sh", "gpu1", s.dir, "--every", "20ms", "--grace", "20ms").wait().is("UNKNOWN", 3).has("*.pid")
}

// withLoginShell has the server hand each command to a shell as sshd does, with evt on the PATH.
func withLoginShell(b *box, shell string) *sshd {
	b.program("login", fmt.Sprintf(`cd %s; PATH=%s:$PATH exec %s -c "$SSH_ORIGINAL_COMMAND"`, b.dir, filepath.Dir(evt), b.need(shell)))
	return newSSHD(b, "ForceCommand "+b.path("bin/login"))
}

func TestWorkersUnderOtherShells(t *testing.T) {
	for _, shell := range []string{"fish", "tcsh", "busybox"} {
		t.Run(shell, func(t *testing.T) {
			b := newBox(t)
			if shell == "busybox" {
				b.must(b.command(b.need(shell), "--install", "-s", b.dir).Run())
				b.program("only-busybox", `PATH=`+b.dir+` exec sh "$@"`)
				shell = b.path("bin/only-busybox")
			}
			watch, workers := withLoginShell(b, shell).watchWorkers()
			workers[1].kill()
			watch.wait().is("FAILED", 1).has("worker 1 dead")
		})
	}
}

func TestWorkerWhoseFirstThreadHasEndedIsRunning(t *testing.T) {
	s := newSSHD(newBox(t))
	worker := s.launch(s.command(s.need("python3"), "-c",
		"import ctypes, threading, time; threading.Thread(target=time.sleep, args=[600]).start(); ctypes.CDLL(None).pthread_exit(0)"))
	s.awaitFile("/proc/"+worker.pid()+"/status", "zombie")
	s.write("a.pid", worker.pid())
	watch := s.script("watch-workers.sh", "gpu1", s.dir, "--every", "20ms")
	s.awaitProbes("exit 0")
	watch.stop()
}

// The commands are those of the recipe.
func TestNamedJobsOverSSHThroughAnOutage(t *testing.T) {
	for _, c := range []struct {
		shell, ending, verdict string
		exit                   int
		shows                  []string
	}{
		{"bash", "true", "DONE", 0, nil},
		{"fish", "echo 'RuntimeError: CUDA out of memory'; seq 500; exit 7", "FAILED", 1, []string{"CUDA out of memory", "exit 7"}},
		{"tcsh", "kill -KILL $$", "FAILED", 1, []string{"SIGKILL"}},
	} {
		t.Run(c.shell, func(t *testing.T) {
			s := withLoginShell(newBox(t), c.shell)
			s.write("work/shard", "#!/bin/sh\n[ $1 = 1 ] && exit\nuntil [ -e go ]; do sleep .05; done; touch ending; "+c.ending)
			s.must(os.Chmod(s.path("work/shard"), 0o755))
			_, recipe, _ := strings.Cut(s.project("docs/recipes.md"), "## Jobs on another machine")
			recipe = strings.NewReplacer("-t 50", "-t 0.2", "--grace 5m", "--grace 5m --every 20ms").Replace(example.FindStringSubmatch(recipe)[1])
			watch := s.shell(recipe)
			s.awaitProbes("exit 124")
			s.down()
			s.awaitProbes("exit 255")
			s.write("work/go", "")
			s.until("the job's end", func() bool { _, err := os.Stat(s.path("work/ending")); return err == nil })
			s.up()
			r := watch.wait()
			r.stdout = regexp.MustCompile(`(?m)^STARTED: .*\n`).ReplaceAllString(r.stdout, "")
			r.is(c.verdict, c.exit).has(c.shows...)
		})
	}
}
