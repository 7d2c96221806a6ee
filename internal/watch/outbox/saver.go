package outbox

import (
	"errors"
	"fmt"
	"io/fs"

	"evt/internal/record/spool"
	"evt/internal/text/line"
)

// saver keeps the whole lines of events that were cut.
type saver struct {
	// log has every line already, until logFailed.
	log       string
	logFailed func() bool
	limit     int64
	file      *spool.File
	// err is the first failure since the last event.
	err           error
	notedOverflow bool
}

func (s *saver) logged() bool { return s.log != "" && !s.logFailed() }

func (s *saver) save(text []byte) {
	if s.logged() || s.err != nil {
		return
	}
	if s.file == nil {
		file, err := spool.Create("lines-*.log")
		if err != nil {
			s.err = err
			return
		}
		s.file = spool.Bound(file, s.limit)
	}
	_, s.err = s.file.Write(line.ValidUTF8(text))
}

// where returns the file that has the saved lines, or why none does.
func (s *saver) where() (path, failure string) {
	var pathError *fs.PathError
	switch {
	case s.logged():
		return s.log, ""
	case errors.As(s.err, &pathError):
		return "", pathError.Path + ": " + pathError.Err.Error()
	case s.err != nil:
		return "", s.err.Error()
	case s.file != nil:
		return s.file.Name(), ""
	}
	return "", ""
}

// forgetError lets the next event try again: the disk may have room by then.
func (s *saver) forgetError() { s.err = nil }

// overflowNotice says, once, that saved lines have begun to move aside.
func (s *saver) overflowNotice() string {
	if s.file == nil || s.notedOverflow {
		return ""
	}
	older := spool.Older(s.file.Name())
	if older == "" {
		return ""
	}
	s.notedOverflow = true
	return fmt.Sprintf("earlier saved lines move to %s, and at most %d MiB are kept", older, s.limit>>20)
}
