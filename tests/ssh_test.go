package tests

import (
	"fmt"
	"net"
	"os"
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

func newSSHD(b *box) *sshd {
	b.Helper()
	s := &sshd{box: b, program: b.need("sshd")}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	b.must(err)
	s.address = listener.Addr().String()
	b.must(listener.Close())
	_, port, _ := strings.Cut(s.address, ":")
	for _, key := range []string{"host_key", "client_key"} {
		b.must(b.command(b.need("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", key).Run())
	}
	b.write("sshd_config", fmt.Sprintf("ListenAddress %s\nHostKey %s\nAuthorizedKeysFile %s\nPidFile none\nStrictModes no\nUsePAM no\n"+
		"PasswordAuthentication no\nPermitUserRC no\n", s.address, b.path("host_key"), b.path("client_key.pub")))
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

func (s *sshd) watchWorkers(flags ...string) (watch *running, workers []*running) {
	s.Helper()
	for i := range 4 {
		workers = append(workers, s.worker())
		s.write(fmt.Sprintf("work/%d.pid", i), workers[i].pid()+"\n")
		s.write(fmt.Sprintf("work/%d.log", i), numbered("step %d", 1, 50))
	}
	watch = s.script("watch-workers.sh", append([]string{"gpu1", s.path("work"), "--every", "20ms"}, flags...)...)
	s.awaitProbes("exit 0")
	return watch, workers
}

func TestWorkersFinishThroughAnOutageAndAHang(t *testing.T) {
	s := newSSHD(newBox(t))
	watch, workers := s.watchWorkers("--probe-timeout", "4s")
	finish := func(i int) { s.write(fmt.Sprintf("work/%d.done", i), ""); workers[i].kill() }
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
	s.append("work/2.log", "RuntimeError: CUDA out of memory\n"+numbered("cleaning up %d", 1, 20))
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
