package source

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"os/signal"

	"golang.org/x/sys/unix"

	"evt/internal/line"
)

// Stdin is a stream that someone else produces.
type Stdin struct {
	Passive
	Input io.Reader
	// Log, if set, gets the raw stream.
	Log io.Writer
}

// Watch reads the stream to its end.
func (s Stdin) Watch(report Report) {
	splitter := line.NewSplitter()
	for {
		space := splitter.Space()
		n, err := s.Input.Read(space)
		if n > 0 && s.Log != nil {
			if _, err := s.Log.Write(space[:n]); err != nil {
				s.Log = nil
				report(LogFailed{err.Error()})
			}
		}
		if n > 0 && !report(textOf(splitter, splitter.Take(n))) {
			return
		}
		if err == nil {
			continue
		}
		if !flush(splitter, report) {
			return
		}
		if errors.Is(err, io.EOF) {
			report(InputEnded{})
		} else {
			report(Unreadable{"cannot read standard input: " + plainError(err)})
		}
		return
	}
}

// SettledReader delays the end of a file until signals already received have
// been relayed. Ctrl-C ends a producer and evt together, and that is an
// interruption, not the end of input.
type SettledReader struct{ File *os.File }

func (r SettledReader) Read(p []byte) (int, error) {
	n, err := r.File.Read(p)
	if err != nil {
		// Stop waits for the runtime's signal queue to empty.
		idle := make(chan os.Signal, 1)
		signal.Notify(idle, unix.SIGTERM)
		signal.Stop(idle)
	}
	return n, err
}

func textOf(splitter *line.Splitter, block []byte) Text {
	return Text{Block: block, Unfinished: splitter.Unfinished(), Cut: splitter.Cut()}
}

// flush reports the unfinished line of a stream that has ended.
func flush(splitter *line.Splitter, report Report) bool {
	block := splitter.Flush()
	return len(block) == 0 || report(textOf(splitter, block))
}

// plainError leaves out the operation and path, which the caller says better.
func plainError(err error) string {
	if pathError := (*fs.PathError)(nil); errors.As(err, &pathError) {
		return pathError.Err.Error()
	}
	return err.Error()
}
