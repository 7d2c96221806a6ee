package outbox

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"evt/batch"
	"evt/internal/record/state"
	"evt/internal/text/kind"
)

const (
	// firstInterval is how long the first repeats wait to be counted aloud.
	firstInterval = time.Minute
	// maxKinds bounds the memory; past it, the older half is forgotten.
	maxKinds = 10_000
	// maxTallies is how many kinds have a count of their own.
	maxTallies   = 100
	namedTallies = 3
	sampleWidth  = 120
)

// dedupe remembers what was reported and counts its repeats. A nil one has no counts.
type dedupe struct {
	*state.Dedupe
	known map[kind.Kind]bool
	// repeating is the answer for the last group, and so for more of its trace.
	repeating bool
}

// repeats reports whether a group is like one already reported, and counts it if so.
func (d *dedupe) repeats(group []batch.Line, now time.Time) bool {
	key, ok := batch.Key(group, func(text []byte) kind.Kind {
		k, _ := kind.Of(text)
		return k
	})
	if !ok {
		return d.repeating
	}
	if len(d.Reported) >= maxKinds {
		d.Reported = slices.Delete(d.Reported, 0, maxKinds/2)
		d.known = nil
	}
	if d.known == nil {
		d.known = map[kind.Kind]bool{}
		for _, k := range d.Reported {
			d.known[k] = true
		}
	}
	d.repeating = d.known[key]
	if d.repeating {
		d.count(key, group, now)
	} else {
		d.Reported = append(d.Reported, key)
		d.known[key] = true
	}
	return d.repeating
}

func (d *dedupe) count(key kind.Kind, group []batch.Line, now time.Time) {
	if d.Since.IsZero() {
		d.Since = now
	}
	switch i := slices.IndexFunc(d.Tallies, func(t state.Tally) bool { return t.Kind == key }); {
	case i >= 0:
		d.Tallies[i].Count++
	case len(d.Tallies) < maxTallies:
		var sample []byte
		for _, line := range group {
			if line.Detail == 0 {
				sample = line.Text
			}
		}
		sample = batch.Clip(sample, 0, 0, sampleWidth)
		d.Tallies = append(d.Tallies, state.Tally{Kind: key, Count: 1, Sample: string(sample)})
	default:
		d.Others++
	}
}

// due returns when the counts should be told, if there are any.
func (d *dedupe) due() (at time.Time, ok bool) {
	if d == nil {
		return at, false
	}
	// Each time that counts were told doubles the wait: 1, 2, 4 minutes and so on.
	const maxDoublings = 20
	return d.Since.Add(firstInterval << min(max(d.Told, 0), maxDoublings)), !d.Since.IsZero()
}

// takeCounts returns the counts as notes, and starts counting anew.
func (d *dedupe) takeCounts() (notes []string) {
	if d == nil || d.Since.IsZero() {
		return nil
	}
	slices.SortStableFunc(d.Tallies, func(a, b state.Tally) int { return cmp.Compare(b.Count, a.Count) })
	for i, t := range d.Tallies {
		if i < namedTallies {
			notes = append(notes, fmt.Sprintf("%d more like: %s", t.Count, t.Sample))
		} else {
			d.Others += t.Count
		}
	}
	if d.Others > 0 {
		notes = append(notes, fmt.Sprintf("%d more like other lines reported before", d.Others))
	}
	d.Tallies = nil
	d.Others = 0
	d.Since = time.Time{}
	d.Told++
	return notes
}
