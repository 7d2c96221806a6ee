package tests

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

func TestSignalBringsPendingLinesThenTheVerdict(t *testing.T) {
	b := newBox(t)
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		log := fmt.Sprint(int(signal), ".log")
		r := b.start("--window", "1h", "--log", log, "-e", "pending")
		// The second line is read only when the first has been taken in.
		for _, text := range []string{"pending\n", "calm\n"} {
			r.send(text)
			b.awaitFile(log, text)
		}
		r.signal(signal).wait().is("INTERRUPTED", 128+int(signal)).shows("pending\n")
	}
}

func TestNohupKeepsHUPIgnored(t *testing.T) {
	b := newBox(t)
	r := b.launch(b.command("nohup", evt))
	r.send("a\n")
	r.await("a\n")
	r.signal(syscall.SIGHUP).send("b\n")
	r.await("b\n")
	r.stop()
}

func (b *box) pipe() (read, write *os.File) {
	b.Helper()
	read, write, err := os.Pipe()
	b.must(err)
	b.Cleanup(func() { _, _ = read.Close(), write.Close() })
	return read, write
}

func (b *box) socketPair() (peer, socket *os.File) {
	b.Helper()
	syscall.ForkLock.RLock()
	sockets, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	unix.CloseOnExec(sockets[0])
	unix.CloseOnExec(sockets[1])
	syscall.ForkLock.RUnlock()
	b.must(err)
	return os.NewFile(uintptr(sockets[0]), "peer"), os.NewFile(uintptr(sockets[1]), "socket")
}

func TestIdleEvtNoticesThatItsReaderLeft(t *testing.T) {
	b := newBox(t)
	peer, socket := b.socketPair()
	read, write := b.pipe()
	for reader, output := range map[*os.File]*os.File{read: write, peer: socket} {
		cmd := b.command(evt)
		cmd.Stdout = output
		r := b.launch(cmd)
		r.send("a\n")
		_, err := reader.Read(make([]byte, 10))
		b.must(err)
		b.must(reader.Close())
		if got := r.wait(); got.exit != 141 || got.stderr != "" {
			t.Errorf("%s: exit %d, %q", output.Name(), got.exit, got.stderr)
		}
	}
}

func TestStoppedReaderCannotHoldEvt(t *testing.T) {
	b := newBox(t)
	for exit, timeout := range map[int]string{124: "0.5", 143: "0"} {
		read, write := b.pipe()
		cmd := b.command(evt, "--no-limits", "-t", timeout)
		cmd.Stdout, cmd.Stdin = write, strings.NewReader(strings.Repeat("a line\n", 1<<21))
		r := b.launch(cmd)
		_, err := read.Read(make([]byte, 1))
		if b.must(err); timeout == "0" {
			r.signal(syscall.SIGTERM)
		}
		if got := r.wait(); got.exit != exit {
			t.Errorf("exit %d, want %d", got.exit, exit)
		}
	}
}

func TestFullDisk(t *testing.T) {
	b := newBox(t)
	b.needLinux()
	r := b.filter("a\nb\nc\n", "--log", "/dev/full", "--max-lines", "1").is("ENDED", 0).has("no space left on device")
	if r.saved() != "a\nb\nc\n" {
		t.Errorf("saved %q", r.saved())
	}
	b.run("run", "--log", "/dev/full", "--", "echo", "a").is("DONE", 0).has("not saved", "no space left on device")
	b.shell("seq 3 | (ulimit -f 0; evt --max-lines 1)").wait().is("ENDED", 0).has("2 more lines not saved: ")
	if r := b.shell("echo a | evt >/dev/full").wait(); r.exit != 3 || !strings.Contains(r.stderr, "no space left on device") {
		t.Errorf("exit %d, %q", r.exit, r.stderr)
	}
}

func TestPrivateFolderMustBeOurOwn(t *testing.T) {
	b := newBox(t)
	b.must(os.Mkdir(b.path("elsewhere"), 0o700))
	b.must(os.Chmod(b.path("elsewhere"), 0o777))
	b.env = append(b.env, "EVT_DIR="+b.path("elsewhere"))
	b.filter("a\nb\n", "--max-lines", "1").is("ENDED", 0).has("not saved", "not a private folder")
	b.run("run", "--", "true").is("DONE", 0).has("not a private folder")
	b.run("jobs").refused("not a private folder")
	b.run("wait", "a").refused("not a private folder")
	if entries, _ := os.ReadDir(b.path("elsewhere")); len(entries) > 0 {
		t.Errorf("wrote %v", entries)
	}
}

func TestUnreadableInputIsUnknown(t *testing.T) {
	newBox(t).shell("evt <.").wait().is("UNKNOWN", 3).has("is a directory")
}

func TestMistakesGetAMessageThatNamesTheFix(t *testing.T) {
	b := newBox(t)
	for args, fix := range map[string]string{
		"-e a(?!b)":                         "--exclude",
		"-e a(?=b)":                         "lookahead",
		"-e (?<=b)a":                        "lookbehind",
		`-e (a)\1`:                          "backreference",
		"-e a(":                             "-F",
		"-m 1":                              "--once",
		"-m1":                               "--match",
		"-v x":                              "--exclude",
		"--line-buffered":                   "leave it out",
		"--mach x":                          "--match",
		"--match":                           "a value must follow",
		"--done=":                           "empty",
		"ERROR":                             "--match",
		"-t 5x":                             "5m",
		"-t -1":                             "5m",
		"--max-lines -1":                    "from 0 up",
		"--flood 20":                        "20/60s",
		"--state x":                         "evt follow",
		"--log no/such/folder":              "no such file",
		"-e x run -- touch started":         "comes first",
		"run --done two words -- true":      "quote a pattern",
		"run --name a/b -- true":            "no job name",
		"run -d --tee -- true":              "evt wait",
		"wait":                              "--port",
		"wait nobody":                       "no job nobody",
		"wait --port 70000":                 "65535",
		"wait --http localhost:3000":        "http://",
		"wait --port 1 --done x":            "for a job",
		"stop":                              "evt jobs",
		"why nothing.log":                   "no file",
		"ws http://localhost":               "ws://",
		"ws ws://localhost --header x":      "Authorization",
		"--done DONE|":                      "every line",
		"--failed x*":                       "every line",
		"-e [:digit:]":                      "[[:digit:]]",
		"--done-if loss=1":                  "column 5",
		"--confirm 2":                       "--done",
		"follow a --need 2 --done x":        "more than",
		"follow [a*":                        "bracket",
		"run --":                            "name the program",
		"run --once -- true":                "evt follow",
		"poll -- true":                      "--done-exit 0",
		"poll --done-exit 256 -- true":      "exit codes",
		"poll -e x --waiting y -- true":     "--done",
		"follow":                            "FILE",
		"follow --pid 1 --done x":           "FILE",
		"follow --pid 0":                    "process id",
		"follow a --from middle":            "start",
		"follow a --state a":                "followed file",
		"follow a --state no/such/folder/x": "no such file",
		"completion csh":                    "bash",
	} {
		b.run(strings.Fields(args)...).refused(fix)
	}
	if _, err := os.Stat(b.path("started")); err == nil {
		t.Error("a program was started without run coming first")
	}
}
