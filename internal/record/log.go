package record

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"evt/internal/record/spool"
	"evt/internal/text/line"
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

func (j *Job) olderPath(segment int64) string { return j.path(fmt.Sprintf(olderFormat, segment)) }

// segments returns the numbers of the oldest that is kept, and of logFile.
func (j *Job) segments() (oldest, newest int64) {
	entries, _ := os.ReadDir(j.dir)
	for _, entry := range entries {
		n, ok := segmentOf(entry.Name())
		if !ok {
			continue
		}
		if newest == 0 || n < oldest {
			oldest = n
		}
		newest = max(newest, n+1)
	}
	return oldest, newest
}

// segmentOf returns the N of output.N.log.
func segmentOf(name string) (segment int64, ok bool) {
	rest, ok := strings.CutPrefix(name, "output.")
	if !ok {
		return 0, false
	}
	segment, err := strconv.ParseInt(strings.TrimSuffix(rest, ".log"), 10, 64)
	return segment, err == nil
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

// LogEnd returns how much output has been logged, and when the log was last touched.
func (j *Job) LogEnd() (size int64, at time.Time) {
	if j.dir == "" {
		return 0, at
	}
	for {
		_, newest := j.segments()
		info, err := os.Stat(j.LogPath())
		if _, still := j.segments(); still != newest {
			// The keeper moved the log aside between the two looks.
			continue
		}
		if err != nil {
			return newest * segmentBytes, at
		}
		return newest*segmentBytes + info.Size(), info.ModTime()
	}
}

// LineStart returns where the line starts that the log is in at offset, as far as a short look back shows.
func (j *Job) LineStart(offset int64) int64 {
	from := max(0, offset-line.BlockSize)
	log, splitter := j.OpenLines(from, offset)
	defer log.Close()
	// What cannot be read holds no line back.
	_ = line.Drain(log, splitter, func(line.Text) bool { return true })
	return offset - int64(splitter.Held())
}

// HasLog is false for a job with no record, and once its log has been deleted to save room.
func (j *Job) HasLog() bool {
	_, err := os.Stat(j.LogPath())
	return err == nil
}

// OpenLines returns the log from offset on, with a splitter for it.
func (j *Job) OpenLines(offset, limit int64) (*Log, *line.Splitter) {
	return j.OpenLog(max(0, offset), limit), line.NewJobSplitter()
}

// ReadLines passes on the lines of a part of the log, in cleaned blocks. It leaves out a line that began before from.
func (j *Job) ReadLines(from, to int64, take func(block []byte)) error {
	log, splitter := j.OpenLines(from, to)
	defer log.Close()
	whole := line.WholeLines(from > 0)
	err := line.Drain(log, splitter, func(text line.Text) bool {
		take(whole(text.Block))
		return true
	})
	take(whole(splitter.Flush()))
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// Read returns io.EOF at the end of what there is so far.
func (l *Log) Read(space []byte) (int, error) {
	if l.job.dir == "" || l.reachedLimit() {
		return 0, io.EOF
	}
	if l.file == nil || l.Offset/segmentBytes != l.segment {
		if err := l.open(); err != nil {
			return 0, err
		}
	}
	if l.Limit >= 0 {
		room := max(0, l.Limit-l.Offset)
		space = space[:min(int64(len(space)), room)]
	}
	n, err := l.file.ReadAt(space, l.Offset%segmentBytes)
	l.Offset += int64(n)
	if n > 0 {
		return n, nil
	}
	return 0, cmp.Or(err, io.EOF)
}

func (l *Log) reachedLimit() bool { return l.Limit >= 0 && l.Offset >= l.Limit }

func (l *Log) open() error {
	for {
		oldest, newest := l.job.segments()
		segment := max(l.Offset/segmentBytes, oldest)
		if segment > newest {
			return io.EOF
		}
		path := l.job.LogPath()
		if segment < newest {
			path = l.job.olderPath(segment)
		}
		file, err := os.Open(path)
		if _, still := l.job.segments(); still != newest {
			// The keeper moved the log aside meanwhile, so this may be another segment.
			_ = file.Close()
			continue
		}
		if errors.Is(err, fs.ErrNotExist) && newest > 0 {
			// The keeper is between two segments.
			return io.EOF
		}
		if err != nil {
			return err
		}
		// The keeper waits for this lock before it deletes the segment.
		_ = flock(file, unix.LOCK_SH|unix.LOCK_NB)
		l.Close()
		l.file = file
		l.segment = segment
		l.Offset = max(l.Offset, segment*segmentBytes)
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

// Replay passes on a part of the log as it is, and reports whether it had all of that part.
func (j *Job) Replay(from, to int64, take func(raw []byte)) (whole bool) {
	log := j.OpenLog(from, to)
	defer log.Close()
	buffer := make([]byte, line.BlockSize)
	for {
		n, err := log.Read(buffer)
		if n == 0 {
			return errors.Is(err, io.EOF) && from == log.Offset
		}
		from += int64(n)
		take(buffer[:n])
	}
}
