package local

import (
	"os"
	"path/filepath"
	"testing"

	"evt/internal/sys/proc"
)

func runOnTerminal(t *testing.T, script string) (output, terminfoDir string) {
	t.Helper()
	terminfoDir = filepath.Join(t.TempDir(), "terminfo")
	j := startCommand(t, proc.Native(), Command{Argv: []string{"sh", "-c", script}, Terminal: true, TerminfoDir: terminfoDir})
	return j.finish(), terminfoDir
}

func TestEntryIsWhereMacOSLooks(t *testing.T) {
	_, dir := runOnTerminal(t, "true")
	if entry, _ := os.ReadFile(filepath.Join(dir, "64", "dumb")); string(entry) != string(terminfoEntry()) {
		t.Errorf("got %q", entry)
	}
}

func TestAPipeLeavesTheCallersTerminalTypeAlone(t *testing.T) {
	t.Setenv("TERM", "xterm")
	t.Setenv("TERMINFO", "theirs")
	j := startCommand(t, macOSSandbox, Command{Argv: []string{"sh", "-c", "echo $TERM $TERMINFO"}, Terminal: true, TerminfoDir: t.TempDir()})
	if output := j.finish(); output != "xterm theirs\n" {
		t.Errorf("got %q", output)
	}
}
