package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/mattn/go-isatty"
	"golang.org/x/sys/unix"

	"evt/emit"
	"evt/internal/cli/manual"
)

// ioError marks an error for which the command line is not to blame, though no
// system call failed: a compressed log that is cut short, for one.
type ioError struct{ error }

func (e ioError) Unwrap() error { return e.error }

// wrongPathErrors are the system's ways to say that the user named the wrong file.
var wrongPathErrors = []unix.Errno{
	unix.ENOENT, unix.ENOTDIR, unix.EISDIR, unix.EEXIST, unix.ELOOP, unix.ENAMETOOLONG,
	unix.EACCES, unix.EPERM, unix.EROFS, unix.ENOEXEC, unix.ENXIO, unix.E2BIG,
}

// errorWord returns USAGE for an error that a better command line would avoid,
// and UNKNOWN for one such as a full disk, after which the same command may work.
func errorWord(err error) emit.Word {
	if _, marked := errors.AsType[ioError](err); marked {
		return emit.Unknown
	}
	if errno, ok := errors.AsType[unix.Errno](err); ok && !slices.Contains(wrongPathErrors, errno) {
		return emit.Unknown
	}
	return emit.Usage
}

// reportError prints why a command could not do its work, and returns the exit code.
func reportError(err error, args []string) int {
	word := errorWord(err)
	// Some hosts never deliver standard error, so the error is a verdict line too.
	if !sameFile(os.Stdout, os.Stderr) && !isatty.IsTerminal(os.Stderr.Fd()) {
		format := emit.Format{JSON: asksForJSON(args)}
		verdict := &emit.Verdict{Word: word, Exit: word.Exit(), Reason: err.Error()}
		_, _ = os.Stdout.Write(format.Render(emit.Event{Seq: 1, Time: time.Now(), Verdict: verdict}))
	}
	fmt.Fprintln(os.Stderr, "evt:", emit.Inert(err.Error()))
	if errors.Is(err, errNoInput) {
		fmt.Fprintf(os.Stderr, "\n%s\n", manual.Usage(describe()))
	}
	return word.Exit()
}

// asksForJSON finds --json in arguments that may not parse.
func asksForJSON(args []string) bool {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	return slices.Contains(args, "--json")
}
