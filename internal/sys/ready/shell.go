package ready

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"evt/internal/sys/local"
)

// wrapper runs the command $1, writes its exit code to descriptor 3, and kills what it left.
// The code cannot come from wait, since the wrapper dies with the rest of its group.
// When descriptor 4 closes, because time is up or evt has died, it kills them all at once.
const wrapper = `
{ read -r _ <&4; kill -KILL 0; } 3>&- &
guard=$!
(exec /bin/sh -c "$1" 2>&1 3>&- 4<&-)
code=$?
kill -KILL $guard
wait $guard
echo $code >&3
kill -KILL 0
`

const (
	// outputTime is how long a daemon that has left the session may hold the output open.
	outputTime = 200 * time.Millisecond
	// maxOutput is how much of the output's end is kept.
	maxOutput = 4096
)

// RunLocal is the Runner for this machine.
func RunLocal(ctx context.Context, shellCommand string) error {
	codeReader, codeWriter, err := os.Pipe()
	if err != nil {
		return err
	}
	defer codeReader.Close()
	defer codeWriter.Close()
	lifelineReader, lifelineWriter, err := os.Pipe()
	if err != nil {
		return err
	}
	defer lifelineReader.Close()
	defer lifelineWriter.Close()
	outputReader, outputWriter, err := os.Pipe()
	if err != nil {
		return err
	}
	defer outputReader.Close()
	defer outputWriter.Close()

	shell := exec.Command("/bin/sh", "-c", wrapper, "evt-check", shellCommand)
	shell.Stdout = outputWriter
	shell.ExtraFiles = []*os.File{codeWriter, lifelineReader}
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	// Started in this way, a keeper's check is not taken for one of its job's processes.
	child, err := local.StartChild(shell)
	if err != nil {
		return err
	}
	_ = codeWriter.Close()
	_ = outputWriter.Close()
	go func() {
		select {
		case <-child.Exited():
		case <-ctx.Done():
			_ = lifelineWriter.Close()
		}
		_ = outputReader.SetReadDeadline(time.Now().Add(outputTime))
	}()
	var output tail
	_, _ = io.Copy(&output, outputReader)
	child.Wait()

	var code int
	_, err = fmt.Fscan(codeReader, &code)
	switch {
	case err == nil && code == 0:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		return errors.New("it was killed")
	}
	return &ExitError{Code: code, Output: output}
}

// CheckSyntax returns the shell's complaint about a command that can never run. It is not for a keeper.
func CheckSyntax(shellCommand string) error {
	complaint, err := exec.Command("/bin/sh", "-n", "-c", shellCommand).CombinedOutput()
	if _, failed := errors.AsType[*exec.ExitError](err); !failed {
		return err
	}
	// bash goes on to quote the command, which may hold a password.
	first, _, _ := strings.Cut(string(complaint), "\n")
	return errors.New(first)
}

// A tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	*t = append(*t, p...)
	*t = (*t)[max(0, len(*t)-maxOutput):]
	return len(p), nil
}
