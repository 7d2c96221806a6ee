// Package tests drives the real binary, with real processes and files.
package tests

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"evt/internal/sys/proc"
)

// patience bounds every wait. Only a failing test uses it up.
const patience = 60 * time.Second

// parallelism is well above the number of cores, since most tests wait rather than compute.
const parallelism = "10"

var evt, root string

// inherited is all that tests get of the caller's environment, so that no agent
// host's variables, and no proxy, reach evt.
var inherited []string

func TestMain(m *testing.M) {
	// The default, which the command line may override.
	_ = flag.Set("test.parallel", parallelism)
	heedIgnoredSignals()
	usePlainTemporaryFolder()
	code, err := buildAndRun(m)
	if err != nil {
		fmt.Println(err)
		code = 1
	}
	os.Exit(code)
}

// heedIgnoredSignals keeps children from inheriting an ignored signal, as under nohup.
func heedIgnoredSignals() {
	for _, ignored := range []os.Signal{syscall.SIGHUP, syscall.SIGINT} {
		if signal.Ignored(ignored) {
			signal.Notify(make(chan os.Signal, 1), ignored)
		}
	}
}

func buildAndRun(m *testing.M) (int, error) {
	dir, err := os.MkdirTemp("", "evt-tests")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	// One test runs evt as another user.
	if err := os.Chmod(dir, 0o755); err != nil {
		return 0, err
	}
	evt = filepath.Join(dir, "evt")
	root, _ = filepath.Abs("..")
	build := exec.Command("go", "build", "-buildvcs=false", "-o", evt, ".")
	build.Dir = root
	if out, err := build.CombinedOutput(); err != nil {
		return 0, fmt.Errorf("%w\n%s", err, out)
	}
	_ = os.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	inherited, err = toolVariables()
	if err != nil {
		return 0, err
	}
	return m.Run(), nil
}

// toolVariables lets compilers find their files although HOME is a scratch folder.
func toolVariables() ([]string, error) {
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	variables := []string{
		"GOCACHE=" + strings.TrimSpace(string(cache)),
		"RUSTUP_HOME=" + filepath.Join(os.Getenv("HOME"), ".rustup"),
		"LANG=C.UTF-8",
		"TERM=xterm",
	}
	for _, name := range strings.Fields("USER LOGNAME GOROOT GOTOOLCHAIN GORACE GOCOVERDIR RUSTUP_HOME JAVA_HOME NODE_PATH") {
		if value, set := os.LookupEnv(name); set {
			variables = append(variables, name+"="+value)
		}
	}
	return variables, err
}

// touchSources tells go test's cache, which records the files that a running
// test looks at, that results depend on what the binary is built from.
var touchSources = sync.OnceValue(func() error {
	return filepath.Walk(root, func(path string, info os.FileInfo, err error) error {
		if err == nil && info.IsDir() && path != root && strings.HasPrefix(info.Name(), ".") {
			return filepath.SkipDir
		}
		return err
	})
})

// A box is one test's own folder, which is also evt's TMPDIR. HOME and EVT_DIR are in it.
// What is appended to env overrides them.
type box struct {
	*testing.T
	dir string
	env []string
}

func newBox(t *testing.T) *box {
	t.Helper()
	t.Parallel()
	// Not t.TempDir: sockets and evt's notes need a short path.
	dir, err := os.MkdirTemp("", "evt")
	if err = errors.Join(err, touchSources()); err != nil {
		t.Fatal(err)
	}
	b := &box{T: t, dir: dir}
	b.env = []string{
		"TMPDIR=" + dir,
		"HOME=" + b.path(".home"),
		"XDG_STATE_HOME=" + b.path(".home/state"),
		"EVT_DIR=" + b.path(fmt.Sprint("evt-", os.Getuid())),
		"PATH=" + dir + "/bin:" + os.Getenv("PATH"),
	}
	b.must(os.Mkdir(b.path(".home"), 0o755))
	t.Cleanup(func() {
		for _, pid := range b.leftovers() {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
		_ = os.RemoveAll(dir)
	})
	return b
}

// leftovers returns the living processes that the box has started, which it knows by their TMPDIR.
func (b *box) leftovers() (pids []int) {
	if runtime.GOOS == "darwin" {
		return b.leftoversByPS()
	}
	environments, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, path := range environments {
		if text, _ := os.ReadFile(path); bytes.Contains(text, []byte("TMPDIR="+b.dir+"\x00")) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			pids = append(pids, pid)
		}
	}
	return pids
}

func (b *box) awaitNothingLeft() {
	b.Helper()
	b.until("the end of all processes", func() bool { return len(b.leftovers()) == 0 })
}

// bash runs a script to its end, with no input.
func (b *box) bash(script string) result {
	b.Helper()
	cmd := b.command("bash", "-c", script)
	cmd.Stdin = strings.NewReader("")
	return b.launch(cmd).wait()
}

func (b *box) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b *box) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(b.dir, name)
}

func (b *box) write(name, text string) {
	b.Helper()
	b.must(os.MkdirAll(filepath.Dir(b.path(name)), 0o755))
	b.must(os.WriteFile(b.path(name), []byte(text), 0o644))
}

func (b *box) open(name string) *os.File {
	b.Helper()
	file, err := os.OpenFile(b.path(name), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	b.must(err)
	b.Cleanup(func() { _ = file.Close() })
	return file
}

func (b *box) put(to io.Writer, text string) {
	b.Helper()
	_, err := io.WriteString(to, text)
	b.must(err)
}

func (b *box) append(name, text string) {
	b.Helper()
	file := b.open(name)
	b.put(file, text)
	b.must(file.Close())
}

func (b *box) rename(from, to string) { b.Helper(); b.must(os.Rename(b.path(from), b.path(to))) }

// read returns "" for a missing file.
func (b *box) read(name string) string {
	text, _ := os.ReadFile(b.path(name))
	return string(text)
}

// program puts a shell script on the PATH.
func (b *box) program(name, script string) {
	b.Helper()
	// Written by a child, so that no fork of ours holds it open when it is run.
	cmd := b.command("sh", "-c", `mkdir -p bin && cat >"$0" && chmod +x "$0"`, "bin/"+name)
	cmd.Stdin = strings.NewReader("#!/bin/sh\n" + script + "\n")
	b.must(cmd.Run())
}

func (b *box) until(what string, condition func() bool) {
	b.Helper()
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (b *box) awaitFile(name, text string) {
	b.Helper()
	b.until(fmt.Sprintf("%q in %s", text, name), func() bool { got := b.read(name); return got != "" && strings.Contains(got, text) })
}

// processesIn waits for a file of pids, and returns those processes.
func (b *box) processesIn(name string, count int) (ids []proc.Identity) {
	b.Helper()
	b.until("pids in "+name, func() bool { return strings.Count(b.read(name), "\n") >= count })
	for _, field := range strings.Fields(b.read(name)) {
		pid, err := strconv.Atoi(field)
		b.must(err)
		id := proc.Identify(pid)
		ids = append(ids, id)
		b.Cleanup(func() {
			if id.Alive() {
				_ = syscall.Kill(pid, syscall.SIGKILL)
			}
		})
	}
	return ids
}

func (b *box) awaitGone(ids []proc.Identity) {
	b.Helper()
	for _, id := range ids {
		b.until(fmt.Sprint("the end of pid ", id.Pid), func() bool { return !id.Alive() })
	}
}

func (b *box) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = b.dir
	cmd.Env = slices.Concat(inherited, b.env)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.WaitDelay = patience
	return cmd
}

type buffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

// A running process, usually evt.
type running struct {
	b              *box
	cmd            *exec.Cmd
	stdin          io.WriteCloser
	stdout, stderr buffer
	exited         chan struct{}
}

// launch starts a command, taking over the streams that it has not set.
func (b *box) launch(cmd *exec.Cmd) *running {
	b.Helper()
	r := &running{b: b, cmd: cmd, exited: make(chan struct{})}
	if cmd.Stdin == nil {
		var err error
		r.stdin, err = cmd.StdinPipe()
		b.must(err)
	}
	if cmd.Stdout == nil {
		cmd.Stdout = &r.stdout
	}
	if cmd.Stderr == nil {
		cmd.Stderr = &r.stderr
	}
	b.must(cmd.Start())
	go func() {
		_ = cmd.Wait()
		close(r.exited)
	}()
	b.Cleanup(func() {
		if r.alive() {
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		}
	})
	return r
}

func (b *box) start(args ...string) *running { b.Helper(); return b.launch(b.command(evt, args...)) }

func (b *box) shell(script string) *running {
	b.Helper()
	return b.launch(b.command("sh", "-c", script))
}

// filter runs evt on input.
func (b *box) filter(input string, args ...string) result {
	b.Helper()
	cmd := b.command(evt, args...)
	cmd.Stdin = strings.NewReader(input)
	return b.launch(cmd).wait()
}

func (b *box) run(args ...string) result { b.Helper(); return b.filter("", args...) }

func (r *running) alive() bool {
	select {
	case <-r.exited:
		return false
	default:
		return true
	}
}

func (r *running) pid() string { return strconv.Itoa(r.cmd.Process.Pid) }

func (r *running) send(text string) { r.b.Helper(); r.b.put(r.stdin, text) }

func (r *running) await(text string) {
	r.b.Helper()
	r.b.until(fmt.Sprintf("%q in the output", text), func() bool {
		alive := r.alive()
		found := strings.Contains(r.stdout.String(), text)
		if !found && !alive {
			r.b.Fatalf("it ended without %q:\n%s%s", text, &r.stdout, &r.stderr)
		}
		return found
	})
}

func (r *running) signal(signal syscall.Signal) *running {
	r.b.Helper()
	if err := r.cmd.Process.Signal(signal); !errors.Is(err, os.ErrProcessDone) {
		r.b.must(err)
	}
	return r
}

// stop ends a watch with TERM.
func (r *running) stop() result {
	r.b.Helper()
	return r.signal(syscall.SIGTERM).wait().is("INTERRUPTED", 143)
}

func (r *running) wait() result {
	r.b.Helper()
	select {
	case <-r.exited:
	case <-time.After(patience):
		r.b.Fatalf("%q did not end:\n%s%s", r.cmd.Args, &r.stdout, &r.stderr)
	}
	return result{r.b, r.cmd.ProcessState.ExitCode(), r.stdout.String(), r.stderr.String()}
}

type result struct {
	b              *box
	exit           int
	stdout, stderr string
}

var (
	verdictLine = regexp.MustCompile(`(?m)^\s*(DONE|ENDED|FAILED|STARTED|USAGE|UNKNOWN|STALLED|FLOODED|PENDING|EXPIRED|INTERRUPTED):.*\n`)
	noteLine    = regexp.MustCompile(`(?m)^\(….*\n`)
	logsAdvice  = regexp.MustCompile(`evt logs ([^\s;)]+)`)
	savedIn     = regexp.MustCompile(`(?:lines?|output) in (/[^\s;)]+)`)
)

// is checks for one verdict, on the last line, with nothing on standard error.
func (r result) is(word string, exit int) result {
	r.b.Helper()
	found := verdictLine.FindAllStringSubmatch(r.stdout, -1)
	if len(found) != 1 || found[0][1] != word || !strings.HasSuffix(r.stdout, found[0][0]) || r.exit != exit || r.stderr != "" {
		r.b.Fatalf("want %s and exit %d, got exit %d:\n%s%s", word, exit, r.exit, r.stdout, r.stderr)
	}
	return r
}

// refused checks for exit 2 and one message, on both outputs, that has each of parts.
func (r result) refused(parts ...string) {
	r.b.Helper()
	for _, part := range parts {
		if r.exit != 2 || r.stdout != "USAGE:"+strings.TrimPrefix(r.stderr, "evt:") || strings.Count(r.stderr, "\n") != 1 || !strings.Contains(r.stderr, part) {
			r.b.Errorf("want exit 2 and %q, got exit %d:\n%s%s", part, r.exit, r.stdout, r.stderr)
		}
	}
}

func (r result) has(parts ...string) result {
	r.b.Helper()
	for _, part := range parts {
		if !strings.Contains(r.stdout, part) {
			r.b.Errorf("want %q in:\n%s", part, r.stdout)
		}
	}
	return r
}

func (r result) lacks(parts ...string) result {
	r.b.Helper()
	for _, part := range parts {
		if strings.Contains(r.stdout, part) {
			r.b.Errorf("want no %q in:\n%s", part, r.stdout)
		}
	}
	return r
}

// lines returns the output without evt's own lines.
func (r result) lines() string {
	return noteLine.ReplaceAllString(verdictLine.ReplaceAllString(r.stdout, ""), "")
}

func (r result) shows(lines string) result {
	r.b.Helper()
	if r.lines() != lines {
		r.b.Errorf("want the lines\n%sgot\n%s", lines, r.stdout)
	}
	return r
}

// savedPath returns the first file that the output names, or else the log of the job that it names.
func (r result) savedPath() string {
	r.b.Helper()
	found := savedIn.FindStringSubmatch(r.stdout)
	if job := logsAdvice.FindStringSubmatch(r.stdout); found == nil && job != nil {
		paths, _ := filepath.Glob(r.b.path("evt-*/jobs-*/" + job[1] + "*/output.log"))
		if len(paths) > 0 {
			return paths[0]
		}
	}
	if found == nil {
		r.b.Fatalf("no file is named in:\n%s", r.stdout)
	}
	return found[1]
}

func (r result) saved() string { r.b.Helper(); return r.b.read(r.savedPath()) }

func numbered(format string, from, to int) string {
	var text strings.Builder
	for i := from; i <= to; i++ {
		fmt.Fprintf(&text, format+"\n", i)
	}
	return text.String()
}

func (b *box) needLinux() {
	b.Helper()
	if runtime.GOOS != "linux" {
		b.Skip("this is Linux's behaviour")
	}
}

func (b *box) freePort() string {
	b.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	b.must(err)
	defer listener.Close()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return port
}

func (b *box) project(name string) string { return b.read(filepath.Join(root, name)) }
