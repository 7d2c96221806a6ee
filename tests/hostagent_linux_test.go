//go:build realtools

package tests

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/creack/pty"
)

const (
	madeUpKey = "made-up-key-for-the-mock-model"
	nobody    = 65534
)

// An agent is one conversation: a host with a model, alone in their network. Its project is the folder work.
type agent struct {
	*box
	host
	model      *model
	url        string
	variables  []string
	searchPath string
	process    *running
	keyboard   io.Writer
}

func newAgent(b *box, h host) *agent {
	b.Helper()
	if os.Getenv("EVT_HOSTS") == "" {
		b.Fatal("scripts/test-hosts.sh runs this")
	}
	b.goOffline()
	b.write("home/.profile", "")
	b.write("work/.git/HEAD", "ref: refs/heads/main\n")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	b.must(err)
	s := &agent{box: b, host: h, model: &model{idle: say(call{})}, url: "http://" + listener.Addr().String()}
	server := &http.Server{Handler: s.model, ReadHeaderTimeout: patience}
	go server.Serve(listener) //nolint:errcheck // It ends when closed.
	b.Cleanup(func() { _ = server.Close() })
	b.Cleanup(s.explainFailure)
	// Only the suite's own copy of a host is on the PATH.
	path := []string{filepath.Dir(evt), filepath.Dir(s.programPath()), os.Getenv("EVT_HOSTS") + "/node/bin", "/usr/bin", "/bin"}
	s.searchPath = strings.Join(path, ":")
	s.variables = []string{
		"HOME=" + b.path("home"),
		"TMPDIR=" + b.dir,
		"SHELL=/bin/bash",
		"TERM=xterm-256color",
		"LANG=C.UTF-8",
		"PATH=" + s.searchPath,
	}
	h.configure(s)
	return s
}

// second returns another conversation with the same host, home and project.
func (s *agent) second() *agent {
	other := *s
	other.model = &model{idle: say(call{})}
	other.terminal = slices.Clone(s.terminal)
	other.terminal[slices.Index(s.terminal, "Go.")] = secondPrompt
	s.model.second = other.model
	s.Cleanup(other.explainFailure)
	return &other
}

// hostPatience is longer than a box's, since a host on a busy machine may take a minute just to start.
const hostPatience = 4 * time.Minute

func (s *agent) until(what string, condition func() bool) {
	s.Helper()
	for deadline := time.Now().Add(hostPatience); !condition(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (s *agent) awaitScreen(text string) {
	s.Helper()
	s.until(text+" on the screen", func() bool { return strings.Contains(s.process.stdout.String(), text) })
}

func (s *agent) explainFailure() {
	if !s.Failed() || s.process == nil {
		return
	}
	printed := escapeSequence.ReplaceAllString(s.process.stdout.String()+s.process.stderr.String(), " ")
	s.Logf("the model got %d requests: …%s", len(s.model.seen()), lastBytes(s.conversation()))
	s.Logf("the host printed: …%s", lastBytes(strings.Join(strings.Fields(printed), " ")))
}

var escapeSequence = regexp.MustCompile(`\x1b\[[0-9;?<>=]*[ a-zA-Z]`)

func lastBytes(text string) string { return text[max(0, len(text)-3000):] }

func (s *agent) programPath() string {
	return filepath.Join(os.Getenv("EVT_HOSTS"), s.name, "node_modules/.bin", s.name)
}

// userCommand runs a program as an ordinary user, with nothing of this machine's environment.
func (s *agent) userCommand(program string, args ...string) *exec.Cmd {
	// A host that runs already may delete a file meanwhile.
	_ = s.command("chown", "-R", fmt.Sprintf("%d:%[1]d", nobody), s.dir).Run()
	cmd := s.command(program, args...)
	cmd.Dir = s.path("work")
	cmd.Env = s.variables
	cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	return cmd
}

// launchAsUser starts a program that has no input.
func (s *agent) launchAsUser(program string, args ...string) *running {
	cmd := s.userCommand(program, args...)
	cmd.Stdin = strings.NewReader("")
	return s.launch(cmd)
}

// succeed runs a program to its end.
func (s *agent) succeed(program string, args ...string) {
	s.Helper()
	r := s.launchAsUser(program, args...).wait()
	if r.exit != 0 {
		s.Fatal(args, r.stdout, r.stderr)
	}
}

// onPipes keeps the input open, so that the host stays to wake the model.
func (s *agent) onPipes(args ...string) {
	s.process = s.launch(s.userCommand(s.programPath(), args...))
	s.process.send(`{"type":"user","message":{"role":"user","content":"Go."}}` + "\n")
}

func (s *agent) onScreen(args ...string) {
	s.process, s.keyboard = s.launchOnTerminal(s.userCommand(s.programPath(), args...), pty.Winsize{Rows: 40, Cols: 120})
}

// typePrompt starts a turn.
func (s *agent) typePrompt() {
	s.Helper()
	// Hosts redraw only the cells that change, so a word may reach the screen in pieces.
	const prompt = "Ω"
	s.put(s.keyboard, prompt)
	s.awaitScreen(prompt)
	s.enter("")
}

// enter types a line.
func (s *agent) enter(text string) {
	s.put(s.keyboard, text)
	// An Enter that comes at once is taken for part of a paste.
	time.Sleep(time.Second)
	s.put(s.keyboard, "\r")
}

// playAtTerminal has the model take these steps in a host that a person sits at.
func (s *agent) playAtTerminal(steps ...step) {
	s.model.script = steps
	s.onScreen(s.terminal...)
	if s.greet != nil {
		s.greet(s)
	}
}

func (s *agent) playHeadless(steps ...step) {
	s.model.script = steps
	s.process = s.launchAsUser(s.programPath(), s.headless...)
}

func (s *agent) conversation() string {
	if seen := s.model.seen(); len(seen) > 0 {
		return seen[len(seen)-1]
	}
	return ""
}

// receive waits until the model has been given each text.
func (s *agent) receive(texts ...string) {
	s.Helper()
	for _, text := range texts {
		s.until(text+" to reach the model", func() bool { return strings.Contains(s.conversation(), text) })
	}
}

// wakeUps counts the requests from the answer to the last step to the one that brought the verdict.
func (s *agent) wakeUps(verdict string) int {
	s.Helper()
	s.receive(verdict)
	bringsVerdict := func(request string) bool { return strings.Contains(request, verdict) }
	count := slices.IndexFunc(s.model.seen(), bringsVerdict) - len(s.model.script)
	s.Logf("wake-ups: %d", count)
	return count
}

func (s *agent) awaitEndOfScript() {
	s.Helper()
	s.until("the end of the script", func() bool { return len(s.model.seen()) > len(s.model.script) })
}

// runs reports a process of this test whose arguments include these.
func (s *agent) runs(args ...string) bool {
	return slices.ContainsFunc(s.leftovers(), func(pid int) bool {
		return strings.Contains(s.read(fmt.Sprint("/proc/", pid, "/cmdline")), strings.Join(args, "\x00")+"\x00")
	})
}

// awaitGo holds a job back until the test writes work/go.
const awaitGo = "until [ -e go ]; do sleep .1; done; "

// crash has its cause far above its end, and in no command that the model sends.
const crash = `python3 -c 'def load(): return {}["batch" + "_size"]
load()'; seq -f 'cleaning up %g' 300; exit 7`
