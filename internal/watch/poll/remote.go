package poll

import (
	"bytes"
	"context"
	"errors"
	"time"

	"evt/internal/sys/proc"
	"evt/internal/sys/remote"
	"evt/internal/text/line"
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
	outputWriter := lineWriter{line.NewSplitter(), output}
	errorWriter := lineWriter{line.NewSplitter(), errorOutput}
	code, err := c.Runner.Run(ctx, c.Command, outputWriter, errorWriter)
	outputWriter.flush()
	errorWriter.flush()
	if err != nil {
		return End{Problem: err.Error(), NotStarted: remote.IsLasting(err)}
	}
	return End{Status: proc.Status{Code: code}, OwnCode: true}
}

// A lineWriter passes the lines that are written to it on to take.
type lineWriter struct {
	splitter *line.Splitter
	take     func(line.Text)
}

func (w lineWriter) Write(text []byte) (int, error) {
	// Its only error is the end of text.
	_ = line.Drain(bytes.NewReader(text), w.splitter, func(lines line.Text) bool {
		w.take(lines)
		return true
	})
	return len(text), nil
}

// flush passes on a last line that has no newline.
func (w lineWriter) flush() { w.take(line.TextOf(w.splitter, w.splitter.Flush())) }

// Close implements Probe.
func (c *RemoteCommand) Close(context.Context) { c.Runner.Close() }
