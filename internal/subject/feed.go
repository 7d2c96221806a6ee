package subject

import (
	"context"
	"math/bits"
	"slices"
	"time"

	"evt/emit"
	"evt/internal/kind"
	"evt/internal/line"
	"evt/internal/scan"
	"evt/valve"
)

const (
	// historyBudget is shared by the streams of a feed, which get minHistory at least.
	historyBudget = 16 << 20
	minHistory    = 2 << 10
)

// Options say what a subject looks for in its lines.
type Options struct {
	Select scan.Options
	// AwaitsVerdict means that only DONE exits 0, and AwaitsSuccess that there
	// is a sign of success to wait for.
	AwaitsVerdict, AwaitsSuccess bool
	Stall                        time.Duration
	// Window is the pause after which a trace is taken to have ended.
	Window time.Duration
	// DoneKey tells one set of done patterns and conditions from another.
	DoneKey kind.Kind
	// Saw, if set, is shown each block of new lines.
	Saw func(block []byte)
}

// NeedsHistory reports whether an outcome can call for evidence.
func (o *Options) NeedsHistory() bool { return o.AwaitsVerdict || o.Stall > 0 }

// A Feed scans the streams of one subject, and keeps the time for what its
// lines, or their absence, decide. Its exported fields are set before Run.
type Feed struct {
	Options
	// Labelled puts a stream's name before its lines.
	Labelled bool
	// Need is how many streams must have their done line; 0 is one.
	Need int
	// Settles makes a done line wait for the output to go quiet.
	Settles bool
	// Keep, if set, is the Holder's Seal.
	Keep func(*emit.Verdict) func() error

	sink  Sink
	rules *scan.Rules
	// news wakes Run.
	news chan struct{}

	// The rest belongs to whoever has the turn, and once closed, to Run's caller.
	closed  bool
	streams []*stream
	byName  map[string]*stream
	// holding lists the streams that may have lines to flush, and done those that have their done line.
	holding, done []*stream
	failed        *stream
	// paused has the streams whose unfinished line is yet to be judged, the first of them at pauseEnds.
	paused    map[*stream]bool
	pauseEnds time.Time
	clock     valve.StallClock
	// behind says that the reader has yet to catch up, so silence proves nothing.
	behind, stalled bool
	// doneHeld says that done lines alone are not enough.
	doneHeld         bool
	obstacles, noted []string
}

type stream struct {
	*scan.Stream
	// listed says that it is among the Feed's holding.
	listed bool
}

// NewFeed returns a Feed whose lines go to sink.
func NewFeed(sink Sink, options Options) *Feed {
	return &Feed{
		Options: options, sink: sink, rules: scan.NewRules(options.Select), news: make(chan struct{}, 1),
		byName: map[string]*stream{}, paused: map[*stream]bool{}, clock: valve.NewStallClock(options.Stall, time.Now()),
	}
}

// Run calls read on a goroutine of its own, since that may block for good. It
// returns when read has, which it reports, when a line or silence has decided,
// or when ctx has ended. The Feed then takes no more.
func (f *Feed) Run(ctx context.Context, read func(ctx context.Context)) (ended bool) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	f.sink.Turn(func() { f.sink.Attach(f) })
	finished := make(chan struct{})
	go func() {
		if read(ctx); ctx.Err() == nil {
			close(finished)
		}
	}()
	for {
		var duty valve.Duty
		var now time.Time
		f.sink.Turn(func() {
			now = time.Now()
			if ended || ctx.Err() != nil {
				f.close()
			}
			for duty = f.nextDuty(now); duty.Due(now) && !f.closed; duty = f.nextDuty(now) {
				duty.Do()
			}
		})
		if f.closed {
			return ended
		}
		select {
		case <-duty.Alarm(now):
		case <-f.news:
		case <-finished:
			ended = true
		case <-ctx.Done():
		}
	}
}

func (f *Feed) close() {
	f.Flush()
	f.closed = true
}

func (f *Feed) wake() {
	select {
	case f.news <- struct{}{}:
	default:
	}
}

// Turn runs work in a turn of the sink, unless the Feed has closed. It reports
// whether to go on. The methods that take news are called from within it.
func (f *Feed) Turn(work func()) (open bool) {
	heldUp := f.sink.Turn(func() {
		if open = !f.closed; open {
			work()
		}
	})
	if heldUp > 0 {
		// A subject that is held up by the reader is not silent.
		return f.Turn(func() { f.clock.Progress(time.Now()) })
	}
	return open
}

// Take scans new text of a stream.
func (f *Feed) Take(name string, text line.Text) {
	s, now := f.stream(name), time.Now()
	if f.Saw != nil {
		f.Saw(text.Block)
	}
	if text.Cut {
		f.NoteOnce(line.CutNote)
	}
	was := s.Decision()
	if progress, _ := s.Take(text, now); progress {
		f.clock.Progress(now)
	}
	f.awaitPause(s)
	if s.Holding() {
		f.hold(s)
	}
	f.record(s, was)
}

// awaitPause sees to it that a stream's line without an end is judged in time.
func (f *Feed) awaitPause(s *stream) {
	due, waiting := s.UnfinishedDue()
	if !waiting {
		delete(f.paused, s)
		return
	}
	f.paused[s] = true
	if f.pauseEnds.IsZero() {
		f.pauseEnds = due
		f.wake()
	}
}

func (f *Feed) hold(s *stream) {
	if f.sink.Expect(); !s.listed {
		f.holding, s.listed = append(f.holding, s), true
	}
}

// Remember takes text that is only history, such as a file's old lines.
func (f *Feed) Remember(name string, text line.Text) {
	s := f.stream(name)
	s.Remember(text)
	f.awaitPause(s)
}

// Replay takes text that an earlier watch has reported.
func (f *Feed) Replay(name string, text line.Text) {
	s := f.stream(name)
	s.Replay(text, time.Now())
	f.awaitPause(s)
}

// Forget frees a stream that is gone for good, unless it has decided.
func (f *Feed) Forget(name string) {
	if s := f.byName[name]; s != nil && s.Decision() == scan.Undecided {
		f.streams = slices.DeleteFunc(f.streams, func(other *stream) bool { return other == s })
		delete(f.byName, name)
		delete(f.paused, s)
	}
}

// Note passes a note to the sink.
func (f *Feed) Note(text string, urgent bool) { f.sink.Note(text, urgent) }

// NoteOnce passes on a note that is no news the second time.
func (f *Feed) NoteOnce(text string) {
	if !slices.Contains(f.noted, text) {
		f.noted = append(f.noted, text)
		f.sink.Note(text, false)
	}
}

// Reconnected says that output could not have been seen until now.
func (f *Feed) Reconnected() {
	f.clock.Progress(time.Now())
	f.SetBehind(false)
}

// Advanced tells the sink that there is progress to store.
func (f *Feed) Advanced() { f.sink.Advanced() }

// SetBehind says whether there is text that is still to be read.
func (f *Feed) SetBehind(behind bool) {
	if f.behind != behind {
		f.behind = behind
		f.wake()
	}
}

// SetObstacles says what stands in the way of success.
func (f *Feed) SetObstacles(obstacles []string) { f.obstacles = obstacles }

// ActiveAt returns when there was last progress.
func (f *Feed) ActiveAt() time.Time { return f.clock.ActiveAt() }

// ResumeSilence makes the stall's clock run on from an earlier watch's ActiveAt.
func (f *Feed) ResumeSilence(activeAt time.Time) {
	f.clock.Resume(activeAt)
	f.wake()
}

// Scanned returns how many bytes of a stream's blocks have been dealt with. A
// deciding line leaves the rest of its block.
func (f *Feed) Scanned(name string) int64 { return f.stream(name).Scanned() }

// Rules returns the Feed's own rules, for use within a turn or after Run.
func (f *Feed) Rules() *scan.Rules { return f.rules }

// HistoryBytes returns how much each of so many streams remembers.
func HistoryBytes(streams int) int {
	return min(max(historyBudget>>bits.Len(uint(max(streams, 1)-1)), minHistory), scan.HistoryBytes)
}

func (f *Feed) stream(name string) *stream {
	if s := f.byName[name]; s != nil {
		return s
	}
	options := scan.StreamOptions{History: f.NeedsHistory(), Progress: f.Stall > 0, Window: f.Window, Selected: f.sink.Add}
	if f.Labelled {
		options.Source = name
	}
	s := &stream{Stream: scan.NewStream(f.rules, options)}
	f.streams, f.byName[name] = append(f.streams, s), s
	share := HistoryBytes(len(f.streams))
	if s.LimitHistory(share); share < HistoryBytes(len(f.streams)-1) {
		for _, other := range f.streams {
			other.LimitHistory(share)
		}
	}
	return s
}

// HoldUntil implements Holder: an event waits a little for a trace that is
// still arriving, and for a verdict that is about to come.
func (f *Feed) HoldUntil(ready time.Time) (until time.Time) {
	if f.closed {
		return until
	}
	if at, ok := f.decidesAt(); ok {
		return at.Add(scan.TraceWait)
	}
	for _, s := range f.holding {
		until = valve.Later(until, s.HoldUntil(ready))
	}
	return until
}

// Flush implements Holder.
func (f *Feed) Flush() {
	for _, s := range f.holding {
		s.Flush()
		s.listed = false
	}
	f.holding = f.holding[:0]
}

// Seal implements Holder.
func (f *Feed) Seal(verdict *emit.Verdict) func() error {
	// After Run the streams belong to the subject, which judges them outside any turn.
	if !f.closed {
		for _, s := range f.streams {
			s.Delivered()
		}
	}
	if f.Keep == nil {
		return nil
	}
	return f.Keep(verdict)
}
