package job

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"evt/emit"
	"evt/internal/job"
	"evt/internal/line"
	"evt/internal/ready"
	"evt/internal/scan"
	"evt/internal/state"
	"evt/internal/subject"
	"evt/valve"
)

const (
	// lookInterval is how often the log is looked at without a notification.
	lookInterval = time.Second
	// launcherTime is how long checks go on after exit 0, for a program that only starts a server.
	launcherTime = 2 * time.Second
	// crashTime is how long the output may end in a crash while the checks fail.
	crashTime = 15 * time.Second
)

// An ending is why the reading stopped.
type ending uint8

const (
	// cutShort is by a line, by silence, or by the watch.
	cutShort ending = iota
	exited
	// serving means that the checks hold, and no line is awaited.
	serving
	crashed
)

// reader passes the log to the feed.
type reader struct {
	*Subject
	from     state.Place
	log      *job.Log
	splitter *line.Splitter
	// skip is how much cleaned text has yet to be passed over, as reported already.
	skip int64
	// stuck says that a deciding line has left text unread, so the place stays.
	stuck bool
	// These change only within a turn. partial says that the reading began after the
	// log's start, missed that some output was never seen, and spilled that some is in no log.
	opened, partial, missed, spilled bool
}

// read runs beside the feed, and shares nothing with what follows it but through turns.
func (s *Subject) read(ctx context.Context) ending {
	r := &s.reader
	defer r.close()
	var changed <-chan struct{}
	var tick <-chan time.Time
	live := s.needsLines() || len(s.Checks) > 0 || s.Tee != nil || s.Saw != nil
	if live {
		notifier := subject.NewNotifier()
		defer notifier.Close()
		notifier.Watch(s.Job.LogPath())
		changed, tick = notifier.Changed, time.Tick(lookInterval)
	}
	rounds := s.check(ctx)
	holding, inCrash, healthyAt := len(s.Checks) == 0, false, time.Now()
	for first := true; ; first = false {
		if s.hasEnded() {
			return s.readToEnd(ctx, live, holding, rounds)
		}
		if live && !r.catchUp(-1) {
			return cutShort
		}
		if first {
			_, at := s.Job.LogEnd()
			s.feed.WithLock(func(feed *subject.LockedFeed) { feed.ResumeSilence(valve.Later(at, s.Progress.ActiveAt)) })
		}
		s.feed.WithLock(func(feed *subject.LockedFeed) {
			feed.SetBehind(false)
			feed.HoldDone(!holding)
		})
		switch {
		case len(s.Checks) > 0 && holding && !s.Select.Done.Given():
			return serving
		case inCrash && time.Since(healthyAt) > crashTime:
			return crashed
		}
		select {
		case <-changed:
		case <-tick:
		case <-s.ended:
		case obstacles := <-rounds:
			holding = len(obstacles) == 0
			s.feed.WithLock(func(feed *subject.LockedFeed) {
				feed.SetObstacles(obstacles)
				inCrash = !holding && s.GivesUp && feed.EndsInCrash()
			})
			if !inCrash {
				healthyAt = time.Now()
			}
		case text := <-s.Job.Spill():
			if live = true; !r.catchUp(-1) || !r.spill(text) {
				return cutShort
			}
		case <-ctx.Done():
			return cutShort
		}
	}
}

func (s *Subject) hasEnded() bool {
	select {
	case <-s.ended:
		return true
	default:
		return false
	}
}

// check returns a channel that says after each round what keeps the checks from holding.
func (s *Subject) check(ctx context.Context) <-chan []string {
	if len(s.Checks) == 0 {
		return nil
	}
	rounds, confirm := make(chan []string), s.Select.Confirm
	if s.Select.Done.Given() {
		confirm = 1
	}
	go s.Checks.Repeat(ctx, confirm, func(round ready.Round) bool {
		select {
		case rounds <- round.Obstacles:
		case <-ctx.Done():
		}
		return true
	})
	return rounds
}

func (s *Subject) readToEnd(ctx context.Context, live, holding bool, rounds <-chan []string) ending {
	status, _ := s.Job.Status()
	size := s.logSize(status)
	s.feed.WithLock(func(feed *subject.LockedFeed) { feed.HoldDone(true) })
	if r := &s.reader; live && (!r.catchUp(size) || !r.take(line.TextOf(r.splitter, r.splitter.Flush()), r.log.Offset)) {
		return cutShort
	}
	for patience := time.After(launcherTime); !holding && status.Code == 0 && !status.Ended.IsZero(); {
		select {
		case obstacles := <-rounds:
			holding = len(obstacles) == 0
			s.feed.WithLock(func(feed *subject.LockedFeed) { feed.SetObstacles(obstacles) })
		case <-patience:
			return exited
		case <-ctx.Done():
			return cutShort
		}
	}
	if holding && len(s.Checks) > 0 {
		return serving
	}
	return exited
}

// logSize leaves out what a job's descendants have written since its end.
func (s *Subject) logSize(status state.JobStatus) int64 {
	if !status.Ended.IsZero() {
		return status.Size
	}
	size, _ := s.Job.LogEnd()
	return size
}

// open goes to the starting place, by way of the lines before it.
func (r *reader) open() bool {
	start := r.from
	if !r.needsLines() && r.Tee == nil {
		end, _ := r.Job.LogEnd()
		start = state.Place{Offset: max(0, end-line.BlockSize) &^ 1}
	}
	r.splitter, r.skip = line.NewSplitter(), start.Skip
	r.log = r.openAt(max(0, start.Offset-scan.HistoryBytes), start.Offset, r.splitter)
	partial := r.log.Offset > 0
	r.feed.WithLock(func(feed *subject.LockedFeed) { r.opened, r.partial = true, partial })
	whole := line.WholeLines(partial)
	err := line.Drain(r.log, r.splitter, func(text line.Text) bool {
		return r.feed.WithLock(func(feed *subject.LockedFeed) { feed.Replay(r.Job.Name, line.Text{Block: whole(text.Block)}) })
	})
	r.log.Offset = start.Offset
	return !errors.Is(err, io.ErrClosedPipe)
}

// openAt returns the log from about offset on, and prepares a splitter for it.
func (s *Subject) openAt(offset, limit int64, splitter *line.Splitter) *job.Log {
	// An even offset keeps UTF-16 in step.
	if offset &^= 1; offset > 0 {
		head := s.Job.OpenLog(0, 4)
		defer head.Close()
		mark, _ := io.ReadAll(head)
		splitter.Resume(append(mark, "    "...))
	}
	return s.Job.OpenLog(offset, limit)
}

// catchUp reads to limit, or if that is negative, to where the log ends now. It reports whether to go on.
func (r *reader) catchUp(limit int64) bool {
	if r.log == nil && !r.open() {
		return false
	}
	if r.log.Limit = limit; limit < 0 {
		r.log.Limit, _ = r.Job.LogEnd()
	}
	for {
		from := r.log.Offset
		space := r.splitter.Space()
		n, err := r.log.Read(space)
		if gap := r.log.Offset - int64(n) - from; gap > 0 {
			r.noteMissed(fmt.Sprintf("%d MiB of output were no longer kept", (gap+1<<20-1)>>20))
		}
		if n == 0 {
			if !errors.Is(err, io.EOF) {
				r.noteMissed("cannot read the log: " + emit.PlainError(err))
			}
			return true
		}
		if !r.accept(space[:n], from-int64(r.splitter.Held())) {
			return false
		}
	}
}

func (r *reader) noteMissed(why string) {
	r.feed.WithLock(func(feed *subject.LockedFeed) {
		if !r.missed {
			feed.Note(why+"; lines may be missed", false)
		}
		r.missed = true
	})
}

// spill takes output that is in no log.
func (r *reader) spill(text []byte) bool {
	for len(text) > 0 {
		space := r.splitter.Space()
		n := copy(space, text)
		if text = text[n:]; !r.accept(space[:n], r.log.Offset) {
			return false
		}
	}
	return r.feed.WithLock(func(feed *subject.LockedFeed) { r.spilled = true })
}

// accept takes bytes that are in the splitter's space. Their first line starts at from.
func (r *reader) accept(raw []byte, from int64) bool {
	if r.Tee != nil {
		// A terminal that has gone is no reason to stop watching.
		_, _ = r.Tee.Write(raw)
	}
	return r.take(line.TextOf(r.splitter, r.splitter.Take(len(raw))), from)
}

func (r *reader) take(text line.Text, from int64) bool {
	name := r.Job.Name
	return r.feed.WithLock(func(feed *subject.LockedFeed) {
		before, size := feed.Scanned(name), int64(len(text.Block))
		if r.skip > 0 {
			// Should a line straddle the mark, it counts as new.
			old := int64(bytes.LastIndexByte(text.Block[:min(r.skip, size)], '\n') + 1)
			feed.Replay(name, line.Text{Block: text.Block[:old]})
			text.Block, r.skip = text.Block[old:], max(0, r.skip-size)
		}
		feed.Take(name, text)
		switch scanned := feed.Scanned(name) - before; {
		case r.stuck, r.skip > 0:
		case scanned < size:
			r.place, r.stuck = state.Place{Offset: from, Skip: scanned}, true
		default:
			r.place = state.Place{Offset: max(0, r.log.Offset-int64(r.splitter.Held()))}
		}
		if r.needsLines() {
			feed.RequestCheckpoint()
		}
	})
}

func (r *reader) close() {
	if r.log != nil {
		r.log.Close()
	}
}

// reread passes on the whole lines of a part of the log.
func (s *Subject) reread(from, to int64, take func(block []byte)) error {
	splitter := line.NewSplitter()
	log := s.openAt(from, to, splitter)
	defer log.Close()
	err := line.Drain(log, splitter, func(text line.Text) bool { take(text.Block); return true })
	if take(splitter.Flush()); errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
