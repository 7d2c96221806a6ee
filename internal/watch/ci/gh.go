package ci

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// silenceLimit is how long gh may print nothing. A large log may take longer as a whole.
const silenceLimit = time.Minute

var errSilent = errors.New("gh gave no answer in a minute")

// A runner runs gh, and passes its standard output to read. If gh fails, the error is an exitError.
type runner func(ctx context.Context, args []string, read func(io.Reader)) error

// An exitError has gh's own words.
type exitError struct {
	code   int
	stderr string
}

func (e exitError) Error() string {
	words := strings.Join(strings.Fields(e.stderr), " ")
	return cmp.Or(words, fmt.Sprint("gh gave exit ", e.code))
}

// decorating lists the variables that make gh colour its JSON, or bury its error under a trace.
var decorating = []string{"GH_FORCE_TTY", "CLICOLOR_FORCE", "GH_DEBUG", "DEBUG"}

// runnerOf returns the runner for a gh program.
func runnerOf(program string, environment []string) runner {
	environment = slices.DeleteFunc(slices.Clone(environment), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(decorating, name)
	})
	environment = append(environment, "GH_NO_UPDATE_NOTIFIER=1", "GH_PROMPT_DISABLED=1")

	return func(ctx context.Context, args []string, read func(io.Reader)) error {
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		var stderr bytes.Buffer
		cmd := exec.CommandContext(ctx, program, args...)
		cmd.Env = environment
		cmd.Stderr = &stderr
		// If gh is a wrapper script, its child keeps the pipes open after a kill.
		cmd.WaitDelay = time.Second
		stdout, err := cmd.StdoutPipe()
		if err != nil {
			return err
		}
		if err := cmd.Start(); err != nil {
			return err
		}
		context.AfterFunc(ctx, func() { _ = stdout.Close() })
		silence := time.AfterFunc(silenceLimit, func() { cancel(errSilent) })
		defer silence.Stop()

		output := timedReader{stdout, silence}
		read(output)
		_, _ = io.Copy(io.Discard, output)
		err = cmd.Wait()
		switch exit, failed := errors.AsType[*exec.ExitError](err); {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case failed:
			return exitError{code: exit.ExitCode(), stderr: stderr.String()}
		case errors.Is(err, exec.ErrWaitDelay):
			return nil
		}
		return err
	}
}

// A timedReader puts off a timer each time that it is read.
type timedReader struct {
	io.Reader
	silence *time.Timer
}

func (r timedReader) Read(p []byte) (int, error) {
	r.silence.Reset(silenceLimit)
	return r.Reader.Read(p)
}
