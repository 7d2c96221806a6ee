// Package stdin watches a stream that someone else produces.
package stdin

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"evt/emit"
	"evt/internal/text/line"
	"evt/internal/text/spell"
	"evt/internal/watch/subject"
)

// A Subject is standard input.
type Subject struct {
	subject.Passive
	subject.Options
	Input io.Reader
	// Regular says that Input is a regular file.
	Regular bool
	// StillOpen, if set, reports that someone may yet write to Input.
	StillOpen func() bool
	// Log, if set, gets the raw stream.
	Log      io.Writer
	QuietEOF bool
	// ConditionNote, if set, keeps the notes on conditions out of the output.
	ConditionNote func(text string)

	logFailed atomic.Bool
}

// LogFailed reports that the Log is incomplete.
func (s *Subject) LogFailed() bool { return s.logFailed.Load() }

// Watch reads the stream to its end.
func (s *Subject) Watch(ctx context.Context, sink subject.Sink) subject.Outcome {
	feed := subject.NewFeed(sink, subject.FeedConfig{Options: s.Options, ConditionNote: s.ConditionNote})
	var err error
	result := feed.Run(ctx, func(context.Context) { err = s.read(feed) })
	outcome, decided := result.Decided()
	if !decided && !result.ReadEnded {
		outcome = result.Undecided(ctx)
	}
	if !result.ReadEnded && s.StillOpen != nil && subject.Signal(ctx) == 0 && s.StillOpen() {
		outcome.Details = append(outcome.Details, "evt closed its input, which may end the producer")
	}
	switch {
	case decided || !result.ReadEnded:
		return outcome
	case !errors.Is(err, io.EOF):
		return subject.Says(emit.Unknown, "cannot read standard input: "+spell.Error(err)).Showing(result.Cause())
	}
	outcome = subject.Says(emit.Ended, "input ended", result.Obstacles()...)
	if s.AwaitsVerdict {
		outcome.Word = emit.Unknown
		outcome.Reason = "input ended without a verdict"
		outcome.Details = append(outcome.Details, "evt run would see the job's exit status")
	}
	if s.AwaitsVerdict && !s.QuietEOF {
		outcome.Evidence = result.Cause()
	}
	if s.ConditionNote != nil {
		for _, detail := range result.MissingFields() {
			s.ConditionNote(detail)
		}
	}
	outcome.Quiet = s.QuietEOF
	outcome.MayBeSignal = true
	return outcome
}

func (s *Subject) read(feed *subject.Feed) error {
	input := s.Input
	if s.Log != nil {
		input = io.TeeReader(input, logWriter{s, feed})
	}
	return line.DrainAll(input, s.Regular, func(text line.Text) bool {
		return feed.WithLock(func(feed *subject.LockedFeed) { feed.Take("", text) })
	})
}

// logWriter never fails: on a full disk the watch goes on without its Log.
type logWriter struct {
	*Subject
	feed *subject.Feed
}

func (l logWriter) Write(text []byte) (int, error) {
	if !l.LogFailed() {
		if _, err := l.Log.Write(text); err != nil {
			l.feed.WithLock(func(feed *subject.LockedFeed) {
				l.logFailed.Store(true)
				feed.Note("the log is incomplete: "+err.Error(), false)
			})
		}
	}
	return len(text), nil
}

// A File is the real standard input.
type File struct{ File *os.File }

// StillOpen reports a pipe or socket that has a writer, who gets a moment to finish.
func (r File) StillOpen() bool {
	info, err := r.File.Stat()
	raw, _ := r.File.SyscallConn()
	open := err == nil && info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) != 0
	if open {
		_ = raw.Control(func(fd uintptr) {
			const moment = 20 // ms
			watched := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLHUP}}
			_, _ = unix.Poll(watched, moment)
			open = watched[0].Revents&unix.POLLHUP == 0
		})
	}
	return open
}

// Read delays the end of the file until signals already received have been
// relayed. Ctrl-C ends a producer and evt together, and that is an interruption,
// not the end of input.
func (r File) Read(p []byte) (int, error) {
	n, err := r.File.Read(p)
	if err != nil {
		// Stop waits for the runtime's signal queue to empty.
		idle := make(chan os.Signal, 1)
		signal.Notify(idle, unix.SIGTERM)
		signal.Stop(idle)
	}
	return n, err
}
