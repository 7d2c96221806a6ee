package proc

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// terminalSize is wide enough that few lines are wrapped or cut to fit it.
var terminalSize = pty.Winsize{Rows: 50, Cols: 250}

// plainTerminal tells a program that nobody will turn its pages or see it draw.
var plainTerminal = []string{
	"TERM=dumb", "COLUMNS=250", "PAGER=cat", "GIT_PAGER=cat", "GH_PAGER=cat", "MANPAGER=cat", "SYSTEMD_PAGER=cat", "AWS_PAGER=", "PSQL_PAGER=cat",
}

func (k *keeper) launch() error {
	job := exec.Command(k.Argv[0], k.Argv[1:]...)
	if errors.Is(job.Err, exec.ErrDot) {
		job.Err = nil
	}
	job.Stdin, job.SysProcAttr = os.Stdin, &syscall.SysProcAttr{Setpgid: true}
	job.Env = append(os.Environ(), "PYTHONUNBUFFERED=1")
	kinds := []FrameKind{Output}
	if k.Probe {
		kinds = append(kinds, ErrorOutput)
	}
	for _, kind := range kinds {
		var ours, theirs *os.File
		if k.Terminal {
			ours, theirs = openTerminal()
		}
		if ours != nil {
			job.Env = append(job.Env, plainTerminal...)
		} else {
			// Unlike a file or a socket, a pipe lets `echo x >/dev/stderr` neither fail nor truncate.
			var err error
			if ours, theirs, err = os.Pipe(); err != nil {
				return err
			}
			if !k.Probe {
				Widen(ours)
			}
		}
		defer theirs.Close()
		k.pumps = append(k.pumps, newPump(kind, ours))
		if job.Stderr = theirs; kind == Output {
			job.Stdout = theirs
		}
	}
	if err := job.Start(); err != nil {
		return startError(k.Argv[0], err)
	}
	k.pid = job.Process.Pid
	// Whoever feeds the job must learn when it stops reading.
	return os.Stdin.Close()
}

// openTerminal returns the two ends of a raw pseudo-terminal, or nil.
func openTerminal() (ours, theirs *os.File) {
	master, theirs, err := pty.Open()
	if err != nil {
		return nil, nil
	}
	defer master.Close()
	modes, err := unix.IoctlGetTermios(int(theirs.Fd()), getTermios)
	if err != nil {
		return nil, nil
	}
	// With no least size and no time, a prompt that reads it gets the end of input.
	modes.Iflag, modes.Oflag, modes.Lflag, modes.Cc[unix.VMIN], modes.Cc[unix.VTIME] = 0, 0, 0, 0, 0
	// Only a descriptor that is non-blocking from the start takes deadlines.
	fd, err := unix.FcntlInt(master.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if errors.Join(err, unix.IoctlSetTermios(int(theirs.Fd()), setTermios, modes), pty.Setsize(master, &terminalSize), unix.SetNonblock(fd, true)) != nil {
		return nil, nil
	}
	return os.NewFile(uintptr(fd), "terminal"), theirs
}

func startError(name string, err error) error {
	missing := errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist)
	_, statErr := os.Stat(name)
	switch {
	case missing && strings.ContainsAny(name, " |;&<>="):
		return errors.New("no such program; evt runs no shell, so write -- sh -c '…'")
	case missing && statErr == nil && strings.Contains(name, "/"):
		return fmt.Errorf("%s: the interpreter on its #! line is missing, or that line ends in CR", name)
	case errors.Is(err, unix.ENOEXEC):
		return fmt.Errorf("%s: not a program for this machine, nor a script with a #! line", name)
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return fmt.Errorf("%s: %w", name, err)
}
