package ready

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"evt/internal/text/line"
)

// A shell exits with these when it cannot run a program.
const (
	exitNotExecutable = 126
	exitNotFound      = 127
)

// maxQuoted is how many characters of a command's output an obstacle quotes.
const maxQuoted = 200

// A Runner runs a shell command, and returns nil if it exits 0. When ctx ends it gives
// up, and it leaves no process behind. RunLocal is the one for this machine.
type Runner func(ctx context.Context, shellCommand string) error

// An ExitError is a Runner's error for a command that exits with another code than 0.
type ExitError struct {
	Code int
	// Output is the end of its standard output and standard error.
	Output []byte
}

func (e *ExitError) Error() string {
	lines := strings.Split(strings.TrimSpace(string(e.Output)), "\n")
	last := strings.TrimSpace(string(line.Clean([]byte(strings.TrimSpace(lines[len(lines)-1])))))
	if last == "" {
		return fmt.Sprintf("exit %d", e.Code)
	}
	return fmt.Sprintf("exit %d: %.*s", e.Code, maxQuoted, last)
}

// Command checks that a shell command exits 0.
func Command(text string, run Runner) (Check, error) {
	words := strings.Fields(text)
	if len(words) == 0 {
		return Check{}, errors.New("give a shell command that exits 0 when the server is ready, as in 'pg_isready -p 5433'")
	}
	// Only the program is named, since arguments and variables may be passwords.
	name := "--ready " + words[0]
	if strings.ContainsAny(words[0], `='"$(){}!`) {
		name = "the --ready command"
	}
	try := func(ctx context.Context) result {
		err := run(ctx, text)
		exit, ok := errors.AsType[*ExitError](err)
		if ok && (exit.Code == exitNotExecutable || exit.Code == exitNotFound) {
			return result{err: refusal{err}}
		}
		return result{err: err}
	}
	return Check{Name: name, Sign: name + " succeeds", try: try}, nil
}
