package local

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// A Command says what to run.
type Command struct {
	Argv []string
	// Dir is the current folder if empty.
	Dir string
	// Input is /dev/null if nil. Start closes it, so that whoever feeds
	// the program learns when it stops reading.
	Input *os.File
	// Terminal makes the output a pseudo-terminal, where one can be had.
	Terminal bool
	// TerminfoDir is a folder in which to describe that terminal. It must last as long as the job.
	TerminfoDir string
	// Inherited gives the program further descriptors, by number. Start
	// closes them, so that a lock lasts no longer than the program holds it.
	Inherited map[int]*os.File
	// ErrorOutput keeps standard error apart, if it is not nil. It has all of it before ProgramExited.
	ErrorOutput io.Writer
}

// firstExtraFd is the descriptor after standard error.
const firstExtraFd = 3

// InheritedFiles returns the descriptors above standard error that evt's caller
// left open for it, such as a lock or make's jobserver. From then on, a child gets
// them only if they are passed to it.
var InheritedFiles = sync.OnceValue(func() map[int]*os.File {
	// A sandbox may have no /dev/fd. These are the ones that any shell can open.
	candidates := []int{3, 4, 5, 6, 7, 8, 9}
	entries, _ := os.ReadDir("/dev/fd")
	for _, entry := range entries {
		if fd, _ := strconv.Atoi(entry.Name()); fd > 9 {
			candidates = append(candidates, fd)
		}
	}
	files := map[int]*os.File{}
	for _, fd := range candidates {
		// All that Go opens is closed on exec.
		flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
		if err == nil && flags&unix.FD_CLOEXEC == 0 {
			unix.CloseOnExec(fd)
			files[fd] = os.NewFile(uintptr(fd), "descriptor "+strconv.Itoa(fd))
		}
	}
	return files
})

// plainTerminal tells a program that nobody will turn its pages or see it draw.
var plainTerminal = []string{
	"TERM=dumb", "COLUMNS=250",
	"PAGER=cat", "GIT_PAGER=cat", "GH_PAGER=cat", "MANPAGER=cat", "SYSTEMD_PAGER=cat", "AWS_PAGER=", "PSQL_PAGER=cat",
}

// prepare returns the command, to be run in a process group of its own.
func (c Command) prepare(stdout, stderr *output) *exec.Cmd {
	cmd := exec.Command(c.Argv[0], c.Argv[1:]...)
	if errors.Is(cmd.Err, exec.ErrDot) {
		// A shell would run a program that PATH finds in the current folder.
		cmd.Err = nil
	}
	cmd.Dir = c.Dir
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if c.Input != nil {
		cmd.Stdin = c.Input
	}
	cmd.Stdout = stdout.theirs
	cmd.Stderr = stderr.theirs
	for fd, file := range c.Inherited {
		for len(cmd.ExtraFiles) <= fd-firstExtraFd {
			cmd.ExtraFiles = append(cmd.ExtraFiles, nil)
		}
		cmd.ExtraFiles[fd-firstExtraFd] = file
	}
	cmd.Env = append(cmd.Environ(), "PYTHONUNBUFFERED=1")
	if stdout.terminal {
		cmd.Env = append(cmd.Env, plainTerminal...)
		cmd.Env = append(cmd.Env, terminfoVariable(c.TerminfoDir))
	}
	return cmd
}

func (c Command) closeFiles() {
	_ = c.Input.Close()
	for _, file := range c.Inherited {
		_ = file.Close()
	}
}

// checkDir comes before the start, whose error would blame the program for a missing folder.
func (c Command) checkDir() error {
	if c.Dir == "" {
		return nil
	}
	if _, err := os.Stat(c.Dir + "/."); err != nil {
		return fmt.Errorf("folder %s: %w", c.Dir, errors.Unwrap(err))
	}
	return nil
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
