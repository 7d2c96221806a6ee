package tests

import (
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/creack/pty"
)

// onTerminal runs a script with a real pty as its terminal; the result's stdout
// has all that reaches the screen.
func (b *box) onTerminal(script string, env ...string) (*running, *os.File) {
	b.Helper()
	cmd := b.command("sh", "-c", script)
	cmd.Env = append(append(cmd.Env, "TERM=xterm", "NO_COLOR="), env...)
	return b.launchOnTerminal(cmd, pty.Winsize{Rows: 24, Cols: 70})
}

func (b *box) launchOnTerminal(cmd *exec.Cmd, size pty.Winsize) (*running, *os.File) {
	b.Helper()
	screen, tty, err := pty.Open()
	b.must(err)
	b.Cleanup(func() { _, _ = screen.Close(), tty.Close() })
	b.must(pty.Setsize(screen, &size))
	cmd.Stdin, cmd.Stdout, cmd.Stderr = tty, tty, tty
	cmd.SysProcAttr.Setpgid, cmd.SysProcAttr.Setsid, cmd.SysProcAttr.Setctty = false, true, true
	r := b.launch(cmd)
	go io.Copy(&r.stdout, screen) //nolint:errcheck // It ends when the pty is closed.
	return r, screen
}

func (r *running) awaitScreen(text string) {
	r.b.Helper()
	r.b.until(text+" on the screen", func() bool { return strings.Contains(r.stdout.String(), text) })
}

var statusText = regexp.MustCompile(`\x1b\[2m(\d[^\x1b]*)`)

func TestStatusLineThroughAResizeAndCtrlC(t *testing.T) {
	b := newBox(t)
	r, screen := b.onTerminal(`exec evt run -t 1h -e ERROR -- sh -c 'echo "an ERROR here"; printf "%0200d\n" 7; exec sleep 600'`)
	r.awaitScreen("an \x1b[1;33mERROR\x1b[0m here\r\n")
	r.awaitScreen(" · 2 lines · 59m")
	for _, columns := range []int{70, 40} {
		b.must(pty.Setsize(screen, &pty.Winsize{Rows: 24, Cols: uint16(columns)}))
		b.until("a status line that fits", func() bool {
			drawn := statusText.FindAllStringSubmatch(r.stdout.String(), -1)
			return utf8.RuneCountInString(drawn[len(drawn)-1][1]) == columns-1
		})
	}
	b.put(screen, "\x03")
	exit := r.wait().exit
	r.awaitScreen("waiting for the signalled job")
	shown := r.stdout.String()
	if _, after, erased := strings.Cut(shown, "\x1b[J\r\x1b[1;33mINTERRUPTED:"); exit != 130 || !erased || strings.Contains(after, " · ") {
		t.Errorf("exit %d, and the screen got %q", exit, shown)
	}
}

func TestNoColourWhenAsked(t *testing.T) {
	b := newBox(t)
	for _, env := range []string{"NO_COLOR=1", "TERM=dumb"} {
		r, _ := b.onTerminal("echo ERROR | evt -e ERROR", env)
		if r.awaitScreen("1 event"); regexp.MustCompile(`\x1b\[[0-9;]*m`).MatchString(r.stdout.String()) {
			t.Errorf("%s: %q", env, &r.stdout)
		}
	}
}

func TestBareEvtAtATerminalShowsUsage(t *testing.T) {
	r, _ := newBox(t).onTerminal("evt")
	if r.awaitScreen("evt run [FLAGS]"); r.wait().exit != 2 {
		t.Error("want exit 2")
	}
}
