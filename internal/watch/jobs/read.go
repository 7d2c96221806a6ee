package jobs

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"time"

	"evt/internal/record"
	"evt/internal/record/state"
	"evt/internal/text/line"
	"evt/internal/text/scan"
	"evt/internal/text/spell"
	"evt/internal/watch/subject"
)

// A reader passes the log to the feed, to the watch's own judge, and to --tee.
type reader struct {
	*Subject
	own *ownJudge
	// log is nil until the first catchUp.
	log      *record.Log
	splitter *line.Splitter
	// skip is how much cleaned text has yet to be passed over, as reported already.
	skip int64
	// missed is why some of the output was never seen, if so.
	missed string
}

// open goes to the starting place, by way of the lines before it.
func (r *reader) open(size int64) {
	start := r.Position.Reported
	if !r.needsLines() && r.Tee == nil {
		start = state.Place{Offset: r.Job.LineStart(max(0, size-line.BlockSize))}
	}
	r.skip = start.Skip
	r.log, r.splitter = r.Job.OpenLines(start.Offset-scan.HistoryBytes, start.Offset)
	whole := line.WholeLines(r.log.Offset > 0)
	r.feed.WithLock(func(*subject.LockedFeed) { r.reading = true })
	for {
		space := r.splitter.Space()
		// What cannot be read of the old lines is only less context.
		n, _ := r.log.Read(space)
		if n == 0 {
			break
		}
		if r.own != nil {
			r.own.judge.Recall(space[:n], time.Now())
		}
		block := whole(r.splitter.Take(n))
		r.feed.WithLock(func(feed *subject.LockedFeed) { feed.Replay(r.Job.Name, line.Text{Block: block}) })
	}
	r.log.Offset = start.Offset
}

// catchUp reads the log up to limit.
func (r *reader) catchUp(status record.Status, limit int64) {
	if r.log == nil {
		r.open(limit)
	}
	switch gaps := status.Gaps; {
	case gaps == nil:
	case r.Started != nil:
		// The keeper sends the rest.
		limit = min(limit, gaps.First)
	case gaps.Last >= r.log.Offset && gaps.First <= limit:
		r.noteMissed("some output could not be saved: " + status.LogError)
	}
	r.log.Limit = limit
	for r.readBlock() {
	}
}

// readBlock reports whether there may be more to read.
func (r *reader) readBlock() bool {
	from := r.log.Offset
	space := r.splitter.Space()
	n, err := r.log.Read(space)
	if gap := r.log.Offset - int64(n) - from; gap > 0 {
		r.noteMissed(fmt.Sprintf("%d MiB of output were no longer kept", (gap+1<<20-1)>>20))
	}
	if n == 0 && !errors.Is(err, io.EOF) {
		r.noteMissed("cannot read the log: " + spell.Error(err))
	}
	return n > 0 && r.accept(space[:n], true)
}

func (r *reader) noteMissed(why string) {
	if r.missed != "" {
		return
	}
	r.missed = why
	if r.Select.Reports() {
		r.feed.WithLock(func(feed *subject.LockedFeed) { feed.Note(why+"; lines may be missed", false) })
	}
}

// takeUnlogged takes output that the log may lack.
func (r *reader) takeUnlogged(text []byte) {
	for len(text) > 0 {
		space := r.splitter.Space()
		n := copy(space, text)
		text = text[n:]
		r.accept(space[:n], false)
	}
}

// accept takes bytes that are in the splitter's space, and reports whether the feed is still open.
func (r *reader) accept(raw []byte, logged bool) bool {
	if r.Tee != nil {
		// A terminal that has gone is no reason to stop watching.
		_, _ = r.Tee.Write(raw)
	}
	if r.own != nil {
		r.own.judge.Output(raw, time.Now())
	}
	return r.take(line.TextOf(r.splitter, r.splitter.Take(len(raw))), logged)
}

// flush takes a last line that has no end, unless an earlier watch has.
func (r *reader) flush() {
	if r.log.Offset != r.Position.Reported.Offset || r.Started != nil {
		r.take(line.TextOf(r.splitter, r.splitter.Flush()), true)
	}
}

func (r *reader) take(text line.Text, logged bool) bool {
	return r.feed.WithLock(func(feed *subject.LockedFeed) {
		if size := int64(len(text.Block)); r.skip > 0 {
			// Should a line straddle the mark, it counts as new.
			old := bytes.LastIndexByte(text.Block[:min(r.skip, size)], '\n') + 1
			feed.Replay(r.Job.Name, line.Text{Block: text.Block[:old]})
			text.Block = text.Block[old:]
			r.skip = max(0, r.skip-size)
		}
		feed.Take(r.Job.Name, text)
		if r.needsLines() && logged && r.skip == 0 {
			r.reached.Reported = state.Place{Offset: max(0, r.log.Offset-int64(r.splitter.Held()))}
			r.own.keep(&r.reached)
			feed.RequestCheckpoint()
		}
	})
}

func (r *reader) close() {
	if r.log != nil {
		r.log.Close()
	}
}
