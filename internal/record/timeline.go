package record

import (
	"cmp"
	"encoding/binary"
	"os"
	"slices"
	"time"

	"evt/internal/text/line"
)

// The timeline says when a server printed what, so that a check can read the output since an edit.
// It is a ring of marks. Each is a time in nanoseconds and an offset in the log, as big-endian int64s.
const (
	timelineFile = "times"
	markBytes    = 16
	maxMarks     = 8192
	// markSpan is how long output counts as one piece.
	markSpan = 20 * time.Millisecond
)

type mark struct{ Nanos, Offset int64 }

type timelineWriter struct {
	file     *os.File
	count    int64
	markedAt time.Time
}

// markTime notes that the next output comes now. A mark that the disk refuses makes that output look older.
func (w *Writer) markTime(now time.Time) {
	t := &w.timeline
	if !w.Job.Rules.HasChecks() || w.log == nil || now.Sub(t.markedAt) < markSpan {
		return
	}
	if t.file == nil {
		t.file, _ = os.OpenFile(w.Job.path(timelineFile), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	}
	text, _ := binary.Append(nil, binary.BigEndian, mark{now.UnixNano(), w.LogSize()})
	_, _ = t.file.WriteAt(text, t.count%maxMarks*markBytes)
	t.count++
	t.markedAt = now
}

func (j *Job) marks() []mark {
	text, _ := os.ReadFile(j.path(timelineFile))
	marks := make([]mark, len(text)/markBytes)
	_, _ = binary.Decode(text, binary.BigEndian, marks)
	slices.SortStableFunc(marks, func(a, b mark) int { return cmp.Compare(a.Offset, b.Offset) })
	return marks
}

// A TimedLog reads a server's output with the time of each piece.
type TimedLog struct {
	job      *Job
	log      *Log
	splitter *line.Splitter
	// most is how far the reading may be behind the log's end.
	most int64
	// Skipped says that some output was passed over for that reason, or since its time is no longer known.
	Skipped bool
}

// OpenTimedLog starts at the output that came after a time. It never reads more than most bytes at once.
func (j *Job) OpenTimedLog(since time.Time, most int64) *TimedLog {
	end, _ := j.LogEnd()
	from := end
	skipped := false
	marks := j.marks()
	if i := slices.IndexFunc(marks, func(m mark) bool { return !m.latest().Before(since) }); i >= 0 {
		from = marks[i].Offset
		skipped = i == 0 && len(marks) == maxMarks
	}
	log, splitter := j.OpenLines(j.LineStart(min(from, end)), end)
	return &TimedLog{job: j, log: log, splitter: splitter, most: most, Skipped: skipped}
}

// latest is when the last of a mark's output may have come.
func (m mark) latest() time.Time { return time.Unix(0, m.Nanos).Add(markSpan) }

// Read passes on the lines that have come since the last call, in cleaned blocks.
func (l *TimedLog) Read(take func(block []byte, at time.Time)) {
	end, _ := l.job.LogEnd()
	if end <= l.log.Offset {
		return
	}
	if end-l.log.Offset > l.most {
		l.log.Close()
		l.log, l.splitter = l.job.OpenLines(l.job.LineStart(end-l.most), end)
		l.Skipped = true
	}
	marks := l.job.marks()
	if len(marks) == 0 {
		marks = []mark{{Nanos: time.Now().UnixNano()}}
	}
	for i, m := range marks {
		l.log.Limit = end
		if i+1 < len(marks) {
			l.log.Limit = min(end, marks[i+1].Offset)
		}
		if l.log.reachedLimit() {
			continue
		}
		// What cannot be read now is tried again by the next call.
		_ = line.Drain(l.log, l.splitter, func(text line.Text) bool {
			take(text.Block, m.latest())
			return true
		})
	}
}

// Close lets the keeper delete what was being read.
func (l *TimedLog) Close() { l.log.Close() }

// FirstLines returns the clean lines within the first size bytes of the output, as far as they are kept.
func (j *Job) FirstLines(size int64) (text []byte) {
	_ = j.ReadLines(0, size, func(block []byte) { text = append(text, block...) })
	return text
}
