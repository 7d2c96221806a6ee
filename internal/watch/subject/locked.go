package subject

import (
	"math/bits"
	"slices"
	"time"

	"evt/batch"
	"evt/internal/text/line"
	"evt/internal/text/scan"
	"evt/valve"
)

const (
	// historyBudget is shared by the streams of a feed, which get minHistory at least.
	historyBudget = 16 << 20
	minHistory    = 2 << 10
)

// HistoryBytes returns how much each of so many streams remembers.
func HistoryBytes(streams int) int {
	share := historyBudget >> bits.Len(uint(max(streams, 1)-1))
	return min(max(share, minHistory), scan.HistoryBytes)
}

// A LockedFeed has the methods that change a Feed. Only Feed.WithLock hands one out.
// Streams are known by name, and exist from their first use.
type LockedFeed struct {
	Findings
	sink LockedSink
	// changed wakes Run when a deadline may have moved.
	changed chan struct{}
	closed  bool

	// holding lists the streams that may have lines to flush.
	holding []*stream
	// unfinished has the streams whose line without an end is yet to be judged.
	// None is due before unfinishedDue.
	unfinished    map[*stream]bool
	unfinishedDue time.Time
	// behind says that the reader has yet to catch up, so silence proves nothing.
	behind          bool
	eventsHeldUntil time.Time
	notedOnce       []string
	// conditionNoteDue is the Audit's last Due, of which Run has been told.
	conditionNoteDue time.Time
}

type stream struct {
	*scan.Stream
	// listed says that it is in LockedFeed.holding.
	listed bool
}

func newLockedFeed(config FeedConfig, now time.Time) *LockedFeed {
	f := &LockedFeed{changed: make(chan struct{}, 1), unfinished: map[*stream]bool{}}
	f.config = config
	f.rules = scan.NewRules(config.Select)
	f.byName = map[string]*stream{}
	f.clock = valve.NewStallClock(config.Stall, now)
	return f
}

// Take scans new text of a stream.
func (f *LockedFeed) Take(name string, text line.Text) {
	if f.config.OnBlock != nil {
		f.config.OnBlock(text.Block)
	}
	if text.Cut {
		f.NoteOnce(line.CutNote)
	}
	now := time.Now()
	s := f.stream(name)
	was := s.Decision()
	if progress, _ := s.Take(text, now); progress {
		f.clock.Progress(now)
	}
	f.trackUnfinished(s)
	if s.Holding() {
		f.trackHolding(s)
	}
	f.trackDecision(s, was)
	f.noteConditions(now)
}

// TakeDocument is Take for the lines of one JSON value. Patterns see the lines,
// and conditions see document, which is all of them on one line.
func (f *LockedFeed) TakeDocument(name string, lines line.Text, document []byte) {
	matches, done, failed := f.rules.TestDocument(document, time.Now())
	whole := line.Text{Block: append(document, '\n')}
	if failed {
		// It must beat a done pattern on one of its lines.
		f.Take(name, whole)
		return
	}
	f.rules.InDocument = true
	f.Take(name, lines)
	f.rules.InDocument = false
	if matches || done {
		f.Take(name, whole)
	}
}

// Remember takes text that is only history, such as a file's old lines.
func (f *LockedFeed) Remember(name string, text line.Text) {
	s := f.stream(name)
	s.Remember(text)
	f.trackUnfinished(s)
}

// Replay takes text that an earlier watch has reported, so that its last trace and context go on.
func (f *LockedFeed) Replay(name string, text line.Text) {
	s := f.stream(name)
	s.Replay(text, time.Now())
	f.trackUnfinished(s)
}

// Forget frees a stream that is gone for good, unless it has decided.
func (f *LockedFeed) Forget(name string) {
	s := f.byName[name]
	if s == nil || s.Decision() != scan.Undecided {
		return
	}
	f.streams = slices.DeleteFunc(f.streams, func(other *stream) bool { return other == s })
	delete(f.byName, name)
	delete(f.unfinished, s)
}

// Note adds a note to the next event; if urgent, it is worth an event of its own.
func (f *LockedFeed) Note(text string, urgent bool) { f.sink.Note(text, urgent) }

// NoteOnce adds a note that is no news the second time.
func (f *LockedFeed) NoteOnce(text string) {
	if !slices.Contains(f.notedOnce, text) {
		f.notedOnce = append(f.notedOnce, text)
		f.sink.Note(text, false)
	}
}

// RequestCheckpoint says that there is progress to store, even if no event follows.
func (f *LockedFeed) RequestCheckpoint() { f.sink.RequestCheckpoint() }

// HoldEventsUntil keeps the next event back because a verdict is about to come,
// so that the reader wakes once for both. The zero time lets it go.
func (f *LockedFeed) HoldEventsUntil(until time.Time) { f.eventsHeldUntil = until }

// SetBehind says whether there is text that is still to be read. While there is, nothing stalls.
func (f *LockedFeed) SetBehind(behind bool) {
	if f.behind != behind {
		f.behind = behind
		f.wake()
	}
}

// Reconnected says that output could not have been seen until now.
func (f *LockedFeed) Reconnected() {
	f.clock.Progress(time.Now())
	f.SetBehind(false)
}

// ResumeSilence makes the stall clock run on from an earlier watch's ActiveAt.
func (f *LockedFeed) ResumeSilence(activeAt time.Time) {
	f.clock.Resume(activeAt)
	f.wake()
}

// ResumeDoneLines goes on from an earlier watch's DoneLines.
func (f *LockedFeed) ResumeDoneLines(name string, count int) {
	s := f.stream(name)
	was := s.Decision()
	s.ResumeDoneLines(count, time.Now())
	f.trackDecision(s, was)
}

// SetObstacles says what stands in the way of success, such as "no connection yet".
func (f *LockedFeed) SetObstacles(obstacles []string) { f.obstacles = obstacles }

// SetNeed says how many streams must have their done line. It is one at first, and 0 means one.
func (f *LockedFeed) SetNeed(streams int) {
	if f.need != streams {
		f.need = streams
		f.wake()
	}
}

// HoldDone says whether something else stands between done lines and DONE, such
// as another file that may yet have a failed line.
func (f *LockedFeed) HoldDone(held bool) {
	if f.doneHeld != held {
		f.doneHeld = held
		f.wake()
	}
}

// DecideEarly judges the lines without an end now, as when their writer has gone.
func (f *LockedFeed) DecideEarly() { f.judgeUnfinished(time.Now().Add(scan.UnfinishedWait)) }

func (f *LockedFeed) stream(name string) *stream {
	if s := f.byName[name]; s != nil {
		return s
	}
	options := scan.StreamOptions{
		History:  f.config.NeedsHistory(),
		Progress: f.config.Stall > 0,
		Window:   f.config.Window,
		Selected: func(group []batch.Line) { f.sink.Add(group) },
	}
	if f.config.Labelled {
		options.Source = name
	}
	s := &stream{Stream: scan.NewStream(f.rules, options)}
	oldShare := HistoryBytes(len(f.streams))
	f.streams = append(f.streams, s)
	f.byName[name] = s
	share := HistoryBytes(len(f.streams))
	s.LimitHistory(share)
	if share < oldShare {
		for _, other := range f.streams {
			other.LimitHistory(share)
		}
	}
	return s
}

func (f *LockedFeed) trackHolding(s *stream) {
	f.sink.ExpectLines()
	if !s.listed {
		s.listed = true
		f.holding = append(f.holding, s)
	}
}

func (f *LockedFeed) flush() {
	for _, s := range f.holding {
		s.Flush()
		s.listed = false
	}
	f.holding = f.holding[:0]
}

func (f *LockedFeed) close() {
	f.flush()
	f.closed = true
	// The outcome takes a moment to work out. An event cut meanwhile would come again in its cause.
	f.eventsHeldUntil = time.Now().Add(scan.TraceWait)
}

func (f *LockedFeed) wake() {
	select {
	case f.changed <- struct{}{}:
	default:
	}
}
