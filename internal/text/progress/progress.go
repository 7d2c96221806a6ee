// Package progress finds how far a job has come in the end of its output, and how
// long it has left where that can be told. It is pure, and no verdict depends on it.
package progress

import (
	"cmp"
	"math"
	"time"

	"evt/internal/text/line"
	"evt/internal/text/spell"
)

const (
	// TailSize is how much of the end of the output is worth passing to Observe.
	TailSize = 8 << 10
	// tailLines is how many lines may follow a count before it is out of date.
	tailLines = 50

	// A rate is steady if the counts span steadyTime, and each third of them has
	// a rate within steadyWithin of the whole's.
	steadyTime    = 10 * time.Second
	steadySamples = 7
	steadyWithin  = 0.2

	maxSamples = 256
	maxBars    = 64
)

// Progress is the newest count of a job.
type Progress struct {
	// Text is as the job printed it: 45% or 3/10. For a bar within a round it is that round, as in epoch 1/30.
	Text string `json:"text"`
	// Due is when the count should be complete. That holds until Stale, unless the count moves.
	Due   time.Time `json:"due,omitzero"`
	Stale time.Time `json:"stale,omitzero"`
}

// Left returns the time that is left, if it is known.
func (p Progress) Left(now time.Time) (time.Duration, bool) {
	left := p.Due.Sub(now).Round(time.Second)
	return left, left > 0 && now.Before(p.Stale)
}

// Describe returns words such as "45%, 2m left", or "" if there is no progress.
func (p Progress) Describe(now time.Time) string {
	if left, known := p.Left(now); known {
		return p.Text + ", " + spell.Duration(left) + " left"
	}
	return p.Text
}

// A Tracker follows one job. Its zero value is ready for use.
type Tracker struct {
	bars map[string]*bar
}

// A bar is the history of one kind of count.
type bar struct {
	// samples has each value when it was first seen.
	samples []sample
	// restarted says that it has gone back, as at each epoch. Its end is then not the job's.
	restarted bool
	// round is the one that this pass of the bar belongs to. Its line may have left the tail since.
	round round
}

type sample struct {
	at       time.Time
	fraction float64
}

// Observe takes the last clean lines of the output, with an unfinished one as
// a line of its own, and the time at which the last of them came.
func (t *Tracker) Observe(tail []byte, now time.Time) Progress {
	counts := newestCounts(tail)
	if len(counts) == 0 {
		return Progress{}
	}
	newest := counts[0]
	b := t.barOf(newest)
	b.add(sample{now, newest.fraction})
	nested := newest.nested
	for _, earlier := range counts[1:] {
		if earlier.kind == newest.kind {
			b.restarted = b.restarted || earlier.fraction > newest.fraction
		} else if earlier.total > 0 && !completed(counts, earlier.kind) {
			// "Epoch 1/10" stands above the bar of that epoch.
			nested = true
		}
	}
	b.round = cmp.Or(roundOf(counts, b.restarted), b.round)
	p := Progress{Text: b.round.progress(newest.text)}
	inRound := b.round != newest.round
	if b.restarted || nested || inRound || newest.fraction >= 1 {
		return p
	}
	last := b.samples[len(b.samples)-1]
	left := newest.left
	if left == 0 {
		left = b.steadyLeft()
	}
	if left > 0 {
		p.Due = last.at.Add(left)
		p.Stale = last.at.Add(b.patience())
	}
	return p
}

// newestCounts returns the counts of the last lines, the newest first.
func newestCounts(tail []byte) (counts []count) {
	lines := 0
	for _, text := range line.Backward(tail) {
		if line.Blank(text) {
			continue
		}
		c, found := parse(text)
		if found {
			counts = append(counts, c)
		}
		lines++
		if lines == tailLines && len(counts) == 0 {
			break
		}
	}
	return counts
}

// roundOf returns the round that the newest count is in. One that is complete is over,
// unless the bar has come before, and so is that of the last round.
func roundOf(counts []count, restarted bool) round {
	newest := counts[0]
	if newest.round.text != "" {
		return newest.round
	}
	for _, earlier := range counts[1:] {
		isOuterBar := earlier.steps != "" && earlier.kind != newest.kind
		switch {
		case earlier.round.isWhole && (earlier.fraction < 1 || restarted):
			return earlier.round
		case earlier.round.isWhole:
			return round{}
		case isOuterBar && !completed(counts, earlier.kind):
			// It may also be a bar that was left unfinished, so both counts are shown.
			return round{text: earlier.steps}
		}
	}
	return round{}
}

// completed reports whether the newest count of a kind has reached its end.
func completed(counts []count, kind string) bool {
	for _, c := range counts {
		if c.kind == kind {
			return c.fraction >= 1
		}
	}
	return false
}

func (t *Tracker) barOf(c count) *bar {
	if t.bars == nil || len(t.bars) >= maxBars && t.bars[c.kind] == nil {
		t.bars = map[string]*bar{}
	}
	if t.bars[c.kind] == nil {
		t.bars[c.kind] = new(bar)
	}
	return t.bars[c.kind]
}

func (b *bar) add(s sample) {
	if len(b.samples) > 0 {
		last := b.samples[len(b.samples)-1]
		if s.fraction == last.fraction {
			return
		}
		if s.fraction < last.fraction {
			b.restarted = true
			b.round = round{}
		}
	}
	if len(b.samples) == maxSamples {
		// Every second one goes, so that the rest still span the whole run.
		for i := range maxSamples / 2 {
			b.samples[i] = b.samples[2*i]
		}
		b.samples = b.samples[:maxSamples/2]
	}
	b.samples = append(b.samples, s)
}

// patience is how long the count may stand still before its estimate is dropped.
func (b *bar) patience() time.Duration {
	n := len(b.samples)
	if n < 2 {
		return steadyTime
	}
	return max(steadyTime, 3*b.samples[n-1].at.Sub(b.samples[n-2].at))
}

// steadyLeft returns the time left at the rate so far, or 0 if that is not steady.
func (b *bar) steadyLeft() time.Duration {
	// The first value may have stood for any time before it was seen.
	samples := b.samples[1:]
	n := len(samples) - 1
	if len(samples) < steadySamples || samples[n].at.Sub(samples[0].at) < steadyTime {
		return 0
	}
	rate := func(from, to int) float64 {
		return (samples[to].fraction - samples[from].fraction) / samples[to].at.Sub(samples[from].at).Seconds()
	}
	whole := rate(0, n)
	for third := range 3 {
		if math.Abs(rate(third*n/3, (third+1)*n/3)/whole-1) > steadyWithin {
			return 0
		}
	}
	// A few early steps say little about thousands.
	covered := samples[n].fraction - samples[0].fraction
	remaining := 1 - samples[n].fraction
	if remaining > 20*covered {
		return 0
	}
	return time.Duration(remaining / whole * float64(time.Second))
}
