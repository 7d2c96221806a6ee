package farfollow

import (
	"bytes"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"evt/batch"
	"evt/emit"
	"evt/internal/record/state"
	"evt/internal/sys/remote"
	"evt/internal/text/line"
	"evt/internal/watch/subject"
)

const (
	// failingTime is how long a file may be missing or unreadable before the watch ends: a rotation passes through both.
	failingTime = 10 * time.Second
	// historyBytes is how much old text is fetched, for a cause and for the line that is being written.
	historyBytes = 256 << 10
)

// A log is one followed file.
type log struct {
	name     string
	file     remote.File
	splitter *line.Splitter
	// whole drops a first line whose start was not read.
	whole func(block []byte) []byte
	// past reads the text before the starting point. It is nil once that is done.
	past *remote.File
	// origin is where --from end said that the text of interest starts.
	origin int64
	// trouble says why the file could not be read at the last look.
	trouble      error
	troubleSince time.Time
}

func newLog(name, path string) *log {
	return &log{name: name, file: remote.File{Path: path}, splitter: line.NewSplitter(), whole: line.WholeLines(false)}
}

func (l *log) position() state.Position {
	mark := state.Mark{FileID: state.FileID{Inode: l.file.Inode}, Offset: l.file.Offset, Tail: l.file.Tail, Origin: l.origin}
	return state.Position{Open: []state.Mark{mark}}
}

// resume goes to a position, with span bytes before it to recall.
func (l *log) resume(position state.Position, span int64) {
	for _, mark := range position.Open {
		l.file.Cursor = remote.Cursor{Inode: mark.Inode, Offset: mark.Offset, Tail: mark.Tail}
		l.origin = mark.Origin
	}
	start := max(0, l.file.Offset-span)
	l.past = &remote.File{Path: l.file.Path, Cursor: remote.Cursor{Inode: l.file.Inode, Offset: start}, Size: l.file.Offset}
	l.whole = line.WholeLines(start > 0)
}

func (l *log) restart() {
	l.splitter.Restart()
	l.whole = line.WholeLines(false)
	l.past = nil
}

// split passes on the lines that some bytes complete.
func (l *log) split(raw []byte, take func(line.Text)) {
	// Its only error is the end of the bytes.
	_ = line.Drain(bytes.NewReader(raw), l.splitter, func(text line.Text) bool {
		text.Block = l.whole(text.Block)
		take(text)
		return true
	})
}

func isFileError(err error) bool { return errors.As(err, new(*remote.FileError)) }

// pastBytes is all of a file that has yet to be searched for a line that would decide.
func (w *watcher) pastBytes(stored *state.Follow) int64 {
	if stored.Unchecked {
		return math.MaxInt64
	}
	return historyBytes
}

// recall takes in the text before the starting point. It returns an outcome if a first watch finds a line there that would have decided.
func (w *watcher) recall(ctx context.Context) (*subject.Outcome, error) {
	for _, l := range w.logs {
		if l.past == nil {
			continue
		}
		deciding, err := w.recallLog(ctx, l)
		switch {
		case deciding != nil:
			reason := "the line above was in " + l.name + " before the watch began"
			return new(subject.Says(emit.Unknown, reason, "--from start accepts it, --from end ignores it").Showing([]batch.Line{*deciding})), nil
		case errors.Is(err, remote.ErrRewritten), isFileError(err):
			// The reading meets that too, and tells of it.
			l.restart()
		case err != nil:
			return nil, err
		}
		l.past = nil
	}
	w.withLock(func(feed *subject.LockedFeed) {
		if w.stored.Unchecked {
			w.stored.Unchecked = false
			feed.RequestCheckpoint()
		}
	})
	return nil, nil
}

func (w *watcher) recallLog(ctx context.Context, l *log) (deciding *batch.Line, err error) {
	end := l.file.Offset
	// Another file's text is no history of this one.
	if _, err := w.runner.Read(ctx, &l.file); err != nil {
		return nil, err
	}
	// Tail is set once some of the past is read.
	if l.past.Offset > 0 && l.past.Tail == 0 {
		head, err := w.runner.Read(ctx, &remote.File{Path: l.file.Path})
		if err != nil {
			return nil, err
		}
		l.splitter.Resume(head.Text)
	}
	for l.past.Offset < end && deciding == nil && !w.closed {
		piece, err := w.runner.Read(ctx, l.past)
		if err != nil {
			return nil, err
		}
		ignored := l.past.Offset < l.origin
		limit := end
		if ignored {
			limit = min(l.origin, end)
		}
		size := int(min(int64(len(piece.Text)), limit-l.past.Offset))
		if size == 0 {
			return nil, remote.ErrRewritten
		}
		l.past.Cursor = piece.After(size)
		w.withLock(func(feed *subject.LockedFeed) {
			l.split(piece.Text[:size], func(text line.Text) {
				if !ignored && deciding == nil {
					deciding = w.remember(feed, l, text)
				}
			})
		})
	}
	return deciding, nil
}

// remember returns a line that would have decided, if old lines are still to be checked for one.
func (w *watcher) remember(feed *subject.LockedFeed, l *log, text line.Text) *batch.Line {
	if w.resumed && !w.stored.Unchecked {
		feed.Replay(l.name, text)
		return nil
	}
	feed.Remember(l.name, text)
	if !w.stored.Unchecked {
		return nil
	}
	if l.past.Offset == l.file.Offset {
		text.Block = slices.Concat(text.Block, line.Clean(text.Unfinished), []byte{'\n'})
	}
	return feed.Rules().FirstVerdict(bytes.Clone(text.Block))
}

// read takes in a log as far as it goes now. The error is the link's.
func (w *watcher) read(ctx context.Context, l *log) error {
	for size := int64(math.MaxInt64); l.file.Offset < size && !w.closed; {
		piece, err := w.runner.Read(ctx, &l.file)
		switch {
		case errors.Is(err, remote.ErrRewritten):
			w.noteGap(l)
			size = l.file.Size
			continue
		case isFileError(err):
			if l.trouble == nil {
				l.troubleSince = time.Now()
			}
			l.trouble = err
			return nil
		case err != nil:
			return err
		}
		l.trouble = nil
		size = min(size, l.file.Size)
		if len(piece.Text) == 0 {
			return nil
		}
		// The text and its position change in one step, so that both are stored together.
		w.withLock(func(feed *subject.LockedFeed) {
			l.split(piece.Text, func(text line.Text) { w.take(feed, l, text) })
			l.file.Cursor = piece.End()
			w.storePosition(feed, l)
		})
	}
	return nil
}

func (w *watcher) take(feed *subject.LockedFeed, l *log, text line.Text) {
	feed.Take(l.name, text)
	w.reading.Count(text.Block)
	if w.backlog != nil {
		w.backlog.Take(feed, l.name, text)
	}
}

// flush reports the line that has no end. Unless its writer has ended, it decides nothing.
func (w *watcher) flush(feed *subject.LockedFeed, l *log, writerEnded bool) {
	text := line.TextOf(l.splitter, l.splitter.Flush())
	text.Block = l.whole(text.Block)
	text.Unproven = !writerEnded
	w.take(feed, l, text)
}

func (w *watcher) noteGap(l *log) {
	w.withLock(func(feed *subject.LockedFeed) {
		w.flush(feed, l, false)
		l.restart()
		l.file.Cursor = remote.Cursor{}
		l.origin = 0
		feed.Note(l.name+" was rotated or truncated, and is read from its start; lines may be missed", false)
		w.stored.Missed = true
		w.reading.Rotations++
		// The missed lines may have been progress.
		feed.Reconnected()
		feed.SetBehind(true)
		w.storePosition(feed, l)
	})
}

func (w *watcher) storePosition(feed *subject.LockedFeed, l *log) {
	// If this watch ends before the backlog does, the next one must find that failed line again.
	if w.backlog != nil && w.backlog.HasFailed(l.name) {
		return
	}
	position := l.position()
	position.DoneLines = feed.DoneLines(l.name)
	w.stored.Positions[slices.Index(w.logs, l)] = position
	feed.RequestCheckpoint()
}
