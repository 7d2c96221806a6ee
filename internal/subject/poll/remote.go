package poll

import (
	"context"
	"errors"
	"io"
	"time"

	"evt/internal/line"
	"evt/internal/proc"
	"evt/internal/remote"
)

// A RemoteCommand is a probe that is a program on another machine.
type RemoteCommand struct {
	Runner  remote.Runner
	Command remote.Command
	// A Timeout of 0 is none.
	Timeout time.Duration
}

// Run implements Probe.
func (c *RemoteCommand) Run(ctx context.Context, output, errorOutput func(line.Text)) End {
	if c.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, c.Timeout, errors.New("timed out after "+c.Timeout.String()))
		defer cancel()
	}
	outputWriter, finishOutput := splitInto(output)
	errorWriter, finishErrors := splitInto(errorOutput)
	code, err := c.Runner.Run(ctx, c.Command, outputWriter, errorWriter)
	finishOutput()
	finishErrors()
	if err != nil {
		return End{Problem: err.Error(), NotStarted: remote.IsLasting(err)}
	}
	return End{Status: proc.Status{Code: code}, OwnCode: true}
}

// splitInto returns a writer whose lines go to take. finish waits for the last of them.
func splitInto(take func(line.Text)) (w io.Writer, finish func()) {
	reader, writer := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		_ = line.DrainAll(reader, false, func(text line.Text) bool {
			take(text)
			return true
		})
	}()
	return writer, func() {
		_ = writer.Close()
		<-done
	}
}

// Close implements Probe.
func (c *RemoteCommand) Close(context.Context) { c.Runner.Close() }
