package local

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"evt/internal/sys/proc"
)

func TestAllOutputComesBeforeTheExit(t *testing.T) {
	onSystems(t, func(t *testing.T, system proc.System) {
		for _, terminal := range []bool{false, true} {
			script := `sleep 60 & echo $! >pid; head -c 300000 /dev/zero; echo last >&2; exit 7`
			j := startCommand(t, system, Command{Argv: []string{"sh", "-c", script}, Terminal: terminal})
			j.await(j.exit, "the exit")
			if len(j.beforeExit) != 300005 || j.status.Code != 7 {
				t.Errorf("got %d bytes, then %v", len(j.beforeExit), j.status)
			}
			if want := terminal && system.Terminals; j.HasTerminal() != want {
				t.Errorf("HasTerminal is not %v", want)
			}
			if isClosed(j.Childless()) || isClosed(j.closed) {
				t.Error("the sleep that still runs was missed")
			}
			killProcess(j.processIn("pid"))
			j.await(j.Childless(), "the job to be childless")
			j.finish()
		}
	}, nothingShown)
}

func TestExitComesThoughAChildWritesForEver(t *testing.T) {
	j := startScript(t, proc.Native(), `yes & exit 3`)
	j.await(j.exit, "the exit")
	if j.status.Code != 3 {
		t.Errorf("got %v", j.status)
	}
}

func TestOutputMayCloseBeforeTheExit(t *testing.T) {
	j := startScript(t, proc.Native(), `exec sleep 60 >&- 2>&-`)
	j.await(j.closed, "the end of the output")
	j.Signal(unix.SIGUSR1)
	j.await(j.exit, "the exit")
	if j.status.String() != "killed by SIGUSR1" {
		t.Errorf("got %v", j.status)
	}
}

func TestTerminalThatDiscardsIsHeldOpenUntilItIsRead(t *testing.T) {
	l, err := Start(Command{Argv: []string{"echo", "last words"}, Terminal: true}, macOS)
	if err != nil {
		t.Fatal(err)
	}
	<-l.Childless()
	buffer := make([]byte, 100)
	if event := l.Next(buffer); string(buffer[:event.N]) != "last words\n" {
		t.Errorf("got %+v", event)
	}
	if _, err := l.output.theirs.Stat(); err != nil {
		t.Errorf("the terminal was closed before its text was read: %v", err)
	}
	for _, want := range []proc.EventKind{proc.ProgramExited, proc.OutputClosed} {
		if event := l.Next(buffer); event.Kind != want {
			t.Errorf("got %+v, want kind %d", event, want)
		}
	}
}

func TestErrorOutputIsKeptApart(t *testing.T) {
	var stderr bytes.Buffer
	script := `sleep 60 & echo out; head -c 200000 /dev/zero >&2`
	j := startCommand(t, proc.Native(), Command{Argv: []string{"sh", "-c", script}, ErrorOutput: &stderr})
	j.await(j.exit, "the exit")
	if j.beforeExit != "out\n" || stderr.Len() != 200000 {
		t.Errorf("got %q and %d bytes of errors", j.beforeExit, stderr.Len())
	}
	j.KillGroup()
	j.await(j.Childless(), "the group to go")
}

func TestInheritedFilesKeepTheirNumbersAndCloseWithTheJob(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	script := `echo a >&12; { echo b >&4; } 2>/dev/null || echo 4 is closed`
	j := startCommand(t, proc.Native(), Command{Argv: []string{"bash", "-c", script}, Inherited: map[int]*os.File{12: writer}})
	if text, _ := io.ReadAll(reader); string(text) != "a\n" || j.finish() != "4 is closed\n" {
		t.Errorf("got %q on the descriptor and %q as output", text, j.output())
	}
}

func TestStartErrorsNameTheCause(t *testing.T) {
	dir := t.TempDir()
	script := filepath.Join(dir, "script")
	if err := os.WriteFile(script, []byte("#!/bin/sh\r\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	for want, c := range map[string]Command{
		"evt runs no shell": {Argv: []string{"make test"}},
		"ends in CR":        {Argv: []string{script}},
		"gone: no such":     {Argv: []string{"true"}, Dir: filepath.Join(dir, "gone")},
		"not a directory":   {Argv: []string{"true"}, Dir: script},
	} {
		if _, err := Start(c, proc.Native()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestChecksAreNoPartOfTheJob(t *testing.T) {
	j := startScript(t, proc.Native(), `exec sleep 60`)
	busy := startScript(t, proc.Native(), `sleep 60 & echo $! >pid; wait`)
	grandchild := busy.processIn("pid")
	for code := range 20 {
		check, err := StartChild(exec.Command("sh", "-c", "exit "+string(rune('0'+code%10))))
		if err != nil {
			t.Fatal(err)
		}
		if status := check.Wait(); status.Code != code%10 {
			t.Fatalf("check %d gave %v", code, status)
		}
	}
	if count := j.Activity().Count; count != 1 {
		t.Errorf("the job has %d processes", count)
	}
	j.stopCleanly()
	if !busy.Identity().Alive() || !grandchild.Alive() {
		t.Error("the check was stopped with the job")
	}
}
