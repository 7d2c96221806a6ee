package job

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"evt/internal/spool"
)

// The output is cut into segments of exactly segmentBytes, so that an offset
// says which one has it. The newest is logFile, and only one older is kept.
const (
	logFile      = "output.log"
	olderFormat  = "output.%d.log"
	segmentBytes = spool.Limit / 2
)

// LogPath returns the file that has the newest output, or "" if there is none.
func (j *Job) LogPath() string {
	if j.dir == "" {
		return ""
	}
	return j.path(logFile)
}

// OlderLog returns the file that has the output before that, or "".
func (j *Job) OlderLog() string {
	if _, newest := j.segments(); newest > 0 {
		return j.olderPath(newest - 1)
	}
	return ""
}

func (j *Job) olderPath(segment int64) string { return j.path(fmt.Sprintf(olderFormat, segment)) }

// segments returns the numbers of the oldest that is kept, and of logFile.
func (j *Job) segments() (oldest, newest int64) {
	entries, _ := os.ReadDir(j.dir)
	for _, entry := range entries {
		var n int64
		if _, err := fmt.Sscanf(entry.Name(), olderFormat, &n); err == nil {
			if newest == 0 || n < oldest {
				oldest = n
			}
			newest = max(newest, n+1)
		}
	}
	return oldest, newest
}

type logWriter struct {
	*Job
	file          *os.File
	segment, size int64
	// patient holds the job up for a watch that is behind, however long.
	patient bool
}

func (w *logWriter) write(output []byte) (written int, err error) {
	for written < len(output) && err == nil {
		if w.size == segmentBytes {
			if err = w.moveAside(); err != nil {
				break
			}
		}
		var n int
		n, err = w.file.Write(output[written:min(int64(len(output)), int64(written)+segmentBytes-w.size)])
		written, w.size = written+n, w.size+int64(n)
	}
	return written, err
}

func (w *logWriter) moveAside() error {
	doomed := w.olderPath(w.segment - 1)
	// A watch has a lock on the segment that it reads.
	for w.segment > 0 {
		held, err := lock(doomed, unix.LOCK_EX, lockPatience)
		if _ = held.Close(); !w.patient || !errors.Is(err, unix.EWOULDBLOCK) {
			break
		}
	}
	if err := os.Rename(w.LogPath(), w.olderPath(w.segment)); err != nil {
		return err
	}
	_, _ = os.Remove(doomed), w.file.Close()
	var err error
	w.file, err = spool.Append(w.LogPath())
	w.segment, w.size = w.segment+1, 0
	return err
}

// A Log reads a job's output from any offset, across its segments.
type Log struct {
	job     *Job
	file    *os.File
	segment int64
	// Offset is where the next Read starts. It jumps over output that is no longer kept.
	Offset int64
	// Limit, unless negative, is where the reading ends.
	Limit int64
}

// OpenLog returns a reader of the output from offset on.
func (j *Job) OpenLog(offset, limit int64) *Log { return &Log{job: j, Offset: offset, Limit: limit} }

// LogEnd returns how much output has been logged, and when the last of it was.
func (j *Job) LogEnd() (size int64, at time.Time) {
	for j.dir != "" {
		_, newest := j.segments()
		info, err := os.Stat(j.LogPath())
		if _, still := j.segments(); still != newest {
			continue
		}
		if size = newest * segmentBytes; err == nil {
			size, at = size+info.Size(), info.ModTime()
		}
		break
	}
	return size, at
}

// Read returns io.EOF at the end of what there is so far.
func (l *Log) Read(space []byte) (int, error) {
	if l.job.dir == "" || l.Limit >= 0 && l.Offset >= l.Limit {
		return 0, io.EOF
	}
	if l.file == nil || l.Offset/segmentBytes != l.segment {
		if err := l.open(); err != nil {
			return 0, err
		}
	}
	if l.Limit >= 0 {
		space = space[:max(0, min(int64(len(space)), l.Limit-l.Offset))]
	}
	n, err := l.file.ReadAt(space, l.Offset%segmentBytes)
	if l.Offset += int64(n); n > 0 {
		return n, nil
	}
	return 0, cmp.Or(err, io.EOF)
}

func (l *Log) open() error {
	for {
		oldest, newest := l.job.segments()
		segment, path := max(l.Offset/segmentBytes, oldest), l.job.LogPath()
		if segment > newest {
			return io.EOF
		} else if segment < newest {
			path = l.job.olderPath(segment)
		}
		file, err := os.Open(path)
		if _, still := l.job.segments(); still != newest {
			_ = file.Close()
			continue
		}
		if errors.Is(err, fs.ErrNotExist) && newest > 0 {
			// The keeper is between two segments.
			return io.EOF
		} else if err != nil {
			return err
		}
		_ = flock(file, unix.LOCK_SH|unix.LOCK_NB)
		l.Close()
		l.file, l.segment, l.Offset = file, segment, max(l.Offset, segment*segmentBytes)
		return nil
	}
}

// Close lets the keeper delete the segment that was being read.
func (l *Log) Close() {
	if l.file != nil {
		_ = l.file.Close()
		l.file = nil
	}
}
