//go:build realtools

package tests

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// An sshd is a real server on loopback, with keys and configuration of its own.
// The box's ssh leads every host to it, through a network that can fail.
type sshd struct {
	*box
	*network
}

// farShells are the kinds of far side: what sh is there, or else the login shell.
var farShells = []string{"dash", "bash", "busybox", "fish", "tcsh"}

// An openSSH is one release's client and server.
type openSSH struct{ client, server string }

func newSSHD(b *box, shell string) *sshd {
	b.Helper()
	return newSSHDWith(b, shell, openSSH{b.need("ssh"), b.need("sshd")})
}

// newSSHDWith takes further lines for the server's configuration.
func newSSHDWith(b *box, shell string, release openSSH, settings ...string) *sshd {
	b.Helper()
	for _, key := range []string{"host_key", "client_key"} {
		b.must(b.command(b.need("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", key).Run())
	}
	b.writeLogin(shell)
	if os.Getuid() == 0 {
		// Debian's server needs the first folder, and conda-forge's the second.
		b.must(os.MkdirAll("/run/sshd", 0o755))
		b.must(os.MkdirAll("/var/empty", 0o755))
	}
	s := &sshd{box: b, network: newNetwork(b, b.startSSHD(release.server, settings))}
	_, port, _ := net.SplitHostPort(s.listener.Addr().String())
	b.write("known_hosts", fmt.Sprintf("[127.0.0.1]:%s %s", port, b.read("host_key.pub")))
	b.write("ssh_config", strings.Join([]string{
		"HostName 127.0.0.1",
		"Port " + port,
		"IdentityFile " + b.path("client_key"),
		"IdentitiesOnly yes",
		"UserKnownHostsFile " + b.path("known_hosts"),
		// The default exchange costs much more CPU.
		"KexAlgorithms curve25519-sha256",
	}, "\n"))
	b.program("ssh", fmt.Sprintf(`exec %s -F %s "$@"`, release.client, b.path("ssh_config")))
	return s
}

// writeLogin makes the script that hands each command to a login shell, in the folder "far".
func (b *box) writeLogin(shell string) {
	b.Helper()
	tools := b.path("far-bin")
	b.must(os.Mkdir(tools, 0o755))
	b.must(os.Mkdir(b.path("far"), 0o755))
	path := tools + ":/usr/bin:/bin"
	login := filepath.Join(tools, "sh")
	switch shell {
	case "busybox":
		b.must(b.command(b.need(shell), "--install", "-s", tools).Run())
		path = tools
	case "dash", "bash":
		b.must(os.Symlink(b.need(shell), login))
	default:
		login = b.need(shell)
	}
	// /etc/profile would replace the PATH, and with it the far side's tools.
	b.write("far/.profile", "PATH="+path+"\n")
	b.program("login", fmt.Sprintf(`cd %s; echo Welcome >&2; SHELL=%s PATH=%s exec %[2]s -c "$SSH_ORIGINAL_COMMAND"`, b.path("far"), login, path))
}

// startSSHD returns the server's address. It takes another port if a parallel test has taken the first.
func (b *box) startSSHD(program string, settings []string) string {
	b.Helper()
	for {
		address := "127.0.0.1:" + b.freePort()
		b.write("sshd_config", strings.Join([]string{
			"ListenAddress " + address,
			"HostKey " + b.path("host_key"),
			"AuthorizedKeysFile " + b.path("client_key.pub"),
			"PidFile none",
			"StrictModes no",
			"UsePAM no",
			"PasswordAuthentication no",
			"PermitUserRC no",
			fmt.Sprintf("SetEnv TMPDIR=%s HOME=%s", b.dir, b.path("far")),
			"ForceCommand " + b.path("bin/login"),
			strings.Join(settings, "\n"),
		}, "\n"))
		command := b.command(program, "-D", "-e", "-f", b.path("sshd_config"))
		// Without the box's TMPDIR, the server is not among its leftovers.
		command.Env = []string{}
		server := b.launch(command)
		b.until("sshd", func() bool { return !server.alive() || strings.Contains(server.stderr.String(), "listening") })
		if server.alive() {
			return address
		}
		if !strings.Contains(server.stderr.String(), "already in use") {
			b.Fatal(&server.stderr)
		}
	}
}

// A network relays connections to a server.
type network struct {
	listener net.Listener
	// frozen is held while no byte may pass.
	frozen sync.RWMutex

	mu          sync.Mutex
	isDown      bool
	connections []net.Conn
	refusals    int
	accepted    int
}

func newNetwork(b *box, server string) *network {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	b.must(err)
	n := &network{listener: listener}
	b.Cleanup(func() {
		_ = listener.Close()
		n.down()
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			n.connect(client, server)
		}
	}()
	return n
}

func (n *network) connect(client net.Conn, address string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if !n.isDown {
		if server, err := net.Dial("tcp", address); err == nil {
			n.accepted++
			n.connections = append(n.connections, client, server)
			go n.relay(client, server)
			go n.relay(server, client)
			return
		}
	}
	n.refusals++
	_ = client.Close()
}

func (n *network) relay(from, to net.Conn) {
	defer to.Close()
	buffer := make([]byte, 32<<10)
	for {
		count, err := from.Read(buffer)
		n.frozen.RLock()
		_, _ = to.Write(buffer[:count])
		n.frozen.RUnlock()
		if err != nil {
			return
		}
	}
}

// down cuts every connection, and drops new ones until up.
func (n *network) down() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.isDown = true
	for _, connection := range n.connections {
		_ = connection.Close()
	}
	n.connections = nil
}

func (n *network) up() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.isDown = false
}

func (n *network) freeze() { n.frozen.Lock() }

func (n *network) thaw() { n.frozen.Unlock() }

func (n *network) refused() int {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.refusals
}

// logins counts the connections that have reached the server.
func (n *network) logins() int {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.accepted
}

// outage takes the network down, and waits until that has been noticed.
func (s *sshd) outage() {
	s.Helper()
	before := s.refused()
	s.down()
	s.until("two tries of the link", func() bool { return s.refused() >= before+2 })
}

// A container is a pid and mount namespace, with a /var/tmp of its own and a first process that reaps nobody.
type container struct {
	*sshd
	init *running
	// link leads into it through ssh.
	link string
}

func (s *sshd) newContainer(diskSize string) *container {
	s.Helper()
	s.needRoot("a pid namespace")
	c := &container{sshd: s, link: "ssh gpu1 " + s.path("bin/enter")}
	s.program("enter", fmt.Sprintf(`read -r pid <%s || { echo 'No such container: box' >&2; exit 1; }
exec %s --target "$pid" --pid --mount --wd=. %s -u TMPDIR "$@"`, s.path("container"), s.need("nsenter"), s.need("env")))
	c.boot(diskSize)
	return c
}

func (c *container) boot(diskSize string) {
	c.Helper()
	script := "mount -t tmpfs -o size=" + diskSize + " none /var/tmp && echo booted && exec sleep 600"
	c.init = c.launch(c.command(c.need("unshare"), "--pid", "--mount", "--mount-proc", "--kill-child", "sh", "-c", script))
	c.init.await("booted")
	c.write("container", c.read(fmt.Sprintf("/proc/%s/task/%[1]s/children", c.init.pid()))+"\n")
}

// destroy ends the container and all that runs in it.
func (c *container) destroy() {
	c.Helper()
	first := c.processesIn("container", 1)
	c.write("container", "")
	c.init.kill()
	c.awaitGone(first)
}
