package remote

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"evt/internal/sys/proc"
)

const awaitGo = "until [ -e go ]; do sleep .02; done"

func TestOutputAndExitCodeArrive(t *testing.T) {
	for script, code := range map[string]int{"true": 0, "exit 7": 7, "exit 255": 255, "kill -KILL $$": 137, "kill -INT $$": 130, "kill -TERM 0": 143} {
		t.Run(script, func(t *testing.T) {
			f := newFarSide(t)
			job := f.start("sh", "-c", `echo one; echo two >/dev/stderr; printf 'th\0ree'; `+script)
			f.wantEnd(whole(job), code, "one\ntwo\nth\x00ree")
			f.must(job.Remove())
			f.wantNoFolder()
		})
	}
}

var awkwardWords = []string{"", "it's", `"$(touch made)"`, "`touch made`", "a\nb\n", "'; touch made; '", "*", `\n`, "-n", "\xff\xfe", "}", "%s"}

func TestArgumentsAndFolderStayText(t *testing.T) {
	f := newFarSide(t)
	dir := "-it's $(touch made) *"
	f.must(os.Mkdir(f.path(dir), 0o755))
	argv := append([]string{"A=b c", "sh", "-c", `printf '<%s>' "$PWD" "$A" "$@"`, "sh"}, awkwardWords...)
	for _, given := range []string{dir, "~/" + dir, f.path(dir)} {
		job := f.prepare(Command{Dir: given, Argv: argv})
		f.must(job.Start(t.Context()))
		f.wantEnd(whole(job), 0, "<"+f.path(dir)+"><b c><"+strings.Join(awkwardWords, "><")+">")
	}
}

func TestFolderIsPrivateAndTheJobKeepsItsUmask(t *testing.T) {
	f := newFarSide(t)
	f.through(`umask 002; echo Welcome; printf 'no newline'; exec "$@"`)
	job := f.start("sh", "-c", "umask")
	f.wantEnd(whole(job), 0, "0002\n")
	info, err := os.Stat(job.Place().Folder)
	f.must(err)
	if info.Mode().Perm() != 0o700 {
		t.Errorf("the folder has mode %v", info.Mode())
	}
}

func numbers(count int) string {
	var text strings.Builder
	for i := range count {
		text.WriteString(strconv.Itoa(i+1) + "\n")
	}
	return text.String()
}

func TestAttachGoesOnAtAnyOffset(t *testing.T) {
	f := newFarSide(t)
	want := numbers(400_000)
	f.write("text", want)
	job := f.start("cat", "text")
	f.wantEnd(whole(job), 0, want)
	for _, offset := range []int{1, blockBytes - peekBytes, blockBytes + 1, len(want) - peekBytes, len(want)} {
		f.wantEnd(whole(f.attach(job.Place(), offset)), 0, want[offset:])
	}
}

func TestLinkCutWithinAnAnswerLosesNothing(t *testing.T) {
	f := newFarSide(t)
	want := numbers(20_000)
	f.write("text", want)
	place := f.start("cat", "text").Place()
	f.through(`if mkdir cut 2>/dev/null; then "$@" | dd bs=1 count=3000 2>/dev/null; else exec "$@"; fi`)
	job := f.attach(place, 0)
	job.patience = 2 * time.Second
	s := whole(job)
	f.wantEnd(s, 0, want)
	if !s.has(proc.LinkLost) || !s.has(proc.LinkRestored) {
		t.Errorf("got %+v", s.events)
	}
}

func TestLostLinkIsReportedWithItsErrorAndRetried(t *testing.T) {
	f := newFarSide(t)
	f.through(`if [ -e down ]; then echo no route to far >&2; exit 255; fi; exec "$@"`)
	job := f.start("sh", "-c", "echo before; "+awaitGo+"; echo after")
	s := new(story).upToText(job, "before")
	f.write("down", "")
	job.Close()
	f.write("go", "")
	f.wantEvent(s.upTo(job, proc.LinkLost), proc.LinkLost, "no route to far")
	f.must(os.Remove(f.path("down")))
	f.wantEnd(s.upTo(job, proc.OutputClosed), 0, "before\nafter\n")
}

func TestSilentLinkIsGivenUp(t *testing.T) {
	f := newFarSide(t)
	f.through("while read -r line; do :; done")
	job := f.attach(Place{Folder: f.path("none")}, 0)
	job.patience = 50 * time.Millisecond
	f.wantEvent(new(story).upTo(job, proc.LinkLost), proc.LinkLost, "silent")
}

func TestExitComesWhileAChildKeepsTheOutputOpen(t *testing.T) {
	f := newFarSide(t)
	job := f.start("sh", "-c", "("+awaitGo+"; echo late) & echo early; exit 3")
	s := new(story).upTo(job, proc.ProgramExited)
	f.wantEnd(s, 3, "early\n")
	f.write("go", "")
	f.wantEnd(s.upTo(job, proc.OutputClosed), 3, "early\nlate\n")
}

func TestManyStartsRunItOnce(t *testing.T) {
	f := newFarSide(t)
	job := f.prepare(Command{Argv: []string{"sh", "-c", "echo ran >>runs"}})
	prepared := job.Place()
	results := make(chan error)
	for range 4 {
		go func() { results <- f.attach(prepared, 0).Start(t.Context()) }()
	}
	for range 4 {
		f.must(<-results)
	}
	f.wantEnd(whole(job), 0, "")
	f.must(job.Start(t.Context()))
	f.must(job.Remove())
	f.wantError(f.attach(prepared, 0).Start(t.Context()), "could not start")
	if runs := f.read("runs"); runs != "ran\n" {
		t.Errorf("got %q", runs)
	}
}

func TestJobThatWasNotStartedNeverStartsLater(t *testing.T) {
	f := newFarSide(t)
	job := f.prepare(Command{Argv: []string{"touch", "ran"}})
	f.wantEvent(whole(f.attach(job.Place(), 0)), proc.ProgramVanished, "never started")
	f.wantError(job.Start(t.Context()), "could not start")
}

func TestStartOnALostLinkIsUnconfirmed(t *testing.T) {
	f := newFarSide(t)
	f.through(`[ ! -e down ] && exec "$@"`)
	job := f.prepare(Command{Argv: []string{"true"}})
	job.persistence = 0
	job.Close()
	f.write("down", "")
	if err := job.Start(t.Context()); !errors.Is(err, ErrUnconfirmed) {
		t.Errorf("got %v", err)
	}
}

func TestPrepareNamesWhatIsWrong(t *testing.T) {
	for _, c := range []struct {
		link    string
		command Command
		want    string
	}{
		{command: Command{Argv: []string{"true"}, Dir: "wrok"}, want: "no such folder"},
		{command: Command{Argv: []string{"A=b", "pyhton"}}, want: "pyhton: no such program"},
		{command: Command{Argv: []string{"./train"}}, want: "./train: no such file"},
		{command: Command{Argv: []string{"./tmp"}}, want: "not an executable"},
		{link: `exec "$@" </dev/null`, want: "standard input"},
		{link: `echo Permission denied >&2; echo x >>tries; exit 255`, want: "Permission denied"},
		{link: `trap '' XFSZ; ulimit -f 0; exec "$@"`, want: "cannot write in"},
	} {
		t.Run(c.want, func(t *testing.T) {
			f := newFarSide(t)
			if c.link != "" {
				f.through(c.link)
			}
			_, err := Prepare(t.Context(), f.link, c.command)
			f.wantError(err, c.want)
			f.wantNoFolder()
			if len(f.read("tries")) > len("x\n") {
				t.Error("a refused login was tried again")
			}
		})
	}
}

func TestPrepareTriesABusyServerAgain(t *testing.T) {
	f := newFarSide(t)
	f.through(`if mkdir busy 2>/dev/null; then echo kex_exchange_identification: Connection reset >&2; exit 255; fi; exec "$@"`)
	f.wantEnd(whole(f.start("echo", "in")), 0, "in\n")
}

func TestRefusedOutputIsReportedAndTheJobGoesOn(t *testing.T) {
	f := newFarSide(t)
	f.write("text", numbers(40_000))
	f.through(`ulimit -c 0; ulimit -f 16; exec "$@"`)
	s := whole(f.start("sh", "-c", "cat text && exit 5"))
	f.wantEvent(s, proc.OutputLost, "full")
	f.wantEnd(s, 5, f.read("text")[:s.output.Len()])
}

// killAll ends the job and its keep.sh at once, as a restart does.
func (f *farSide) killAll(job *Process) {
	entries, err := os.ReadDir(job.Place().Folder)
	f.must(err)
	// By the order of names, keep.sh goes first.
	for _, entry := range entries {
		var pid int
		for _, format := range []string{"owner.%d.", "pid.%d."} {
			if _, err := fmt.Sscanf(entry.Name(), format, &pid); err == nil {
				f.must(syscall.Kill(-pid, syscall.SIGKILL))
			}
		}
	}
}

func TestJobGoneWithoutAStatusHasVanished(t *testing.T) {
	f := newFarSide(t)
	job := f.start("sh", "-c", "echo last words; exec sleep 600")
	s := new(story).upToText(job, "last words")
	f.killAll(job)
	f.wantEvent(s.upTo(job, proc.ProgramVanished), proc.ProgramVanished, "no exit status")
	f.must(job.Remove())
	f.wantEvent(whole(f.attach(job.Place(), 0)), proc.ProgramVanished, "is gone")
}

func TestAnotherMachineIsALostLinkAndNoVanishedJob(t *testing.T) {
	f := newFarSide(t)
	job := f.attach(Place{Machine: "login2", Folder: f.path("none"), Pid: 1}, 0)
	f.wantEvent(new(story).upTo(job, proc.LinkLost), proc.LinkLost, "started on login2")
}

func TestFarSideWithoutSetsid(t *testing.T) {
	f := newFarSide(t)
	f.withTools("sh", "cat", "dd", "env", "grep", "mkdir", "mv", "nohup", "ps", "rm", "sleep", "touch", "uname")
	job := f.start("sh", "-c", "sleep 600 & echo $! >child; echo up; wait")
	s := new(story).upToText(job, "up")
	job.Close()
	f.must(job.Stop(patiently, nil).Err)
	f.wantGone("child")
	if !s.upTo(job, proc.OutputClosed).has(proc.ProgramExited) {
		t.Errorf("got %+v", s.events)
	}
}

func (f *farSide) processIn(name string) proc.Identity {
	f.Helper()
	f.until("a pid in "+name, func() bool { return strings.HasSuffix(f.read(name), "\n") })
	pid, err := strconv.Atoi(strings.TrimSpace(f.read(name)))
	f.must(err)
	return proc.Identify(pid)
}

func (f *farSide) wantGone(name string) {
	f.Helper()
	if process := f.processIn(name); process.Alive() {
		f.Errorf("%s, pid %d, is alive", name, process.Pid)
	}
}
