package subject

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"evt/batch"
	"evt/internal/text/cause"
	"evt/internal/text/scan"
	"evt/valve"
)

// The streams of a feed share causeBudget lines of evidence, and each gets minCause at least.
const (
	causeBudget = 4000
	minCause    = 40
)

// Progress is how far a Feed has come, which is all that a checkpoint may ask.
// Offsets count the bytes of all blocks that a stream was given, old text included.
type Progress struct {
	byName map[string]*stream
	clock  valve.StallClock
}

// ActiveAt returns when there was last progress, for a later watch's ResumeSilence.
func (p *Progress) ActiveAt() time.Time { return p.clock.ActiveAt() }

// DoneLines returns how many done lines a stream has had.
func (p *Progress) DoneLines(name string) int {
	if s := p.byName[name]; s != nil {
		return s.DoneLines()
	}
	return 0
}

// Offset returns where a stream's next block starts.
func (p *Progress) Offset(name string) int64 { return p.offset(name, (*stream).Offset) }

// Scanned returns where the lines of a stream end that have been dealt with. It is
// Offset, unless a deciding line has stopped the reading.
func (p *Progress) Scanned(name string) int64 { return p.offset(name, (*stream).Scanned) }

// Delivered returns the offset before which a stream's selected lines start that
// were replayed, or went into an event before Run returned.
func (p *Progress) Delivered(name string) int64 { return p.offset(name, (*stream).Delivered) }

func (p *Progress) offset(name string, get func(*stream) int64) int64 {
	if s := p.byName[name]; s != nil {
		return get(s)
	}
	return 0
}

// Findings are what a Feed's lines have shown so far. They can be asked through a
// LockedFeed, and through the Result of Run.
type Findings struct {
	Progress
	config  FeedConfig
	rules   *scan.Rules
	streams []*stream

	// done has the streams that have their done line, of which need are needed.
	done []*stream
	need int
	// doneHeld says that done lines alone are not enough.
	doneHeld bool
	// failed is the first stream that had a failed line.
	failed    *stream
	stalled   bool
	obstacles []string
}

// Rules returns the Feed's own rules.
func (f *Findings) Rules() *scan.Rules { return f.rules }

// HasDoneLines reports that as many streams as are needed have their done line.
func (f *Findings) HasDoneLines() bool { return len(f.done) >= max(f.need, 1) }

// DoneHeld returns what HoldDone last said.
func (f *Findings) DoneHeld() bool { return f.doneHeld }

// EndsInCrash reports that a stream's last lines are a crash report.
func (f *Findings) EndsInCrash() bool { return slices.ContainsFunc(f.streams, (*stream).EndsInCrash) }

// Obstacles says what stands in the way of a verdict.
func (f *Findings) Obstacles() []string {
	obstacles := slices.Clone(f.obstacles)
	if f.HasDoneLines() && len(obstacles) == 0 {
		obstacles = append(obstacles, "the done line came, but there was no time to see that it holds")
	} else if f.need > 1 {
		obstacles = append(obstacles, fmt.Sprintf("%d of %d files have their done line", len(f.done), f.need))
	}
	for _, s := range f.streams {
		for _, obstacle := range s.Obstacles() {
			if s.Source() != "" {
				obstacle = s.Source() + ": " + obstacle
			}
			obstacles = append(obstacles, obstacle)
		}
	}
	return append(obstacles, f.MissingFields()...)
}

// MissingFields names the fields of conditions that never came. Every verdict says so, and Obstacles includes it.
func (f *Findings) MissingFields() []string { return f.rules.Audit.Missing() }

// Cause returns the lines that explain a failure, the most telling first.
func (f *Findings) Cause() []batch.Line {
	share := max(causeBudget/max(len(f.streams), 1), minCause)
	var explanations []cause.Explanation
	for _, s := range f.streams {
		whole := s.Explain()
		// Only copies are kept, or the history of every stream would be in memory twice.
		lines := slices.Clone(whole.Lines[:min(len(whole.Lines), share)])
		explanations = append(explanations, cause.Explanation{Lines: lines, Score: whole.Score})
	}
	return Merge(explanations...)
}

// Last returns the last lines of each stream, last first, back to those that the reader has.
func (f *Findings) Last() []batch.Line {
	var lists []cause.Explanation
	for _, s := range f.streams {
		unseen := slices.DeleteFunc(s.Last(), func(l batch.Line) bool { return l.Offset < s.Delivered() })
		lists = append(lists, cause.Explanation{Lines: unseen})
	}
	return Merge(lists...)
}

// Merge takes the first line of each explanation, the best first, then the second, and so on.
func Merge(explanations ...cause.Explanation) (lines []batch.Line) {
	slices.SortStableFunc(explanations, func(a, b cause.Explanation) int { return cmp.Compare(b.Score, a.Score) })
	for i := 0; len(explanations) > 0; i++ {
		explanations = slices.DeleteFunc(explanations, func(e cause.Explanation) bool { return i >= len(e.Lines) })
		for _, e := range explanations {
			lines = append(lines, e.Lines[i])
		}
	}
	return lines
}
