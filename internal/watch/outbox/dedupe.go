package outbox

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"evt/batch"
	"evt/internal/record/state"
	"evt/internal/text/kind"
	"evt/internal/text/spell"
)

const (
	// firstInterval is how long the first repeats wait to be counted aloud.
	firstInterval = time.Minute
	// maxKinds bounds the memory; past it, the older half is forgotten.
	maxKinds = 10_000
	// maxTallies is how many kinds have a count of their own.
	maxTallies = 100
	// namedTallies is how many kinds are named along the way, and namedTotals how many at the end.
	namedTallies = 3
	namedTotals  = 8
	sampleWidth  = 120
)

// dedupe remembers what was reported and counts its repeats. A nil one has no counts.
type dedupe struct {
	*state.Dedupe
	known map[kind.Kind]bool
	// repeating is the answer for the last group, and so for more of its trace.
	repeating bool
	// samples has a line of each kind whose repeats this watch has told. A state keeps no such text.
	samples map[kind.Kind]string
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
		for _, old := range d.Reported[:maxKinds/2] {
			delete(d.Repeats, old)
			delete(d.samples, old)
		}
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
		d.addRepeats(key, 1)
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

// takeCounts returns the counts since the last as notes, and starts counting anew.
func (d *dedupe) takeCounts() (notes []string) {
	if d == nil || d.Since.IsZero() {
		return nil
	}
	slices.SortStableFunc(d.Tallies, mostFirst)
	others := d.Others
	for i, t := range d.Tallies {
		if i < namedTallies {
			notes = append(notes, fmt.Sprintf("%d more like: %s", t.Count, t.Sample))
		} else {
			others += t.Count
		}
	}
	if others > 0 {
		notes = append(notes, fmt.Sprintf("%d more like other lines reported before", others))
	}
	d.closeTallies()
	return notes
}

// takeTotals returns notes with the total of each kind that has repeated in this watch.
// A total has the line that was reported, and the repeats in earlier watches of the same state.
func (d *dedupe) takeTotals(named int) (notes []string) {
	if d == nil {
		return nil
	}
	repeated := !d.Since.IsZero() || len(d.samples) > 0
	if !repeated {
		return nil
	}
	d.closeTallies()
	var totals []state.Tally
	for key, sample := range d.samples {
		totals = append(totals, state.Tally{Kind: key, Count: 1 + d.Repeats[key], Sample: sample})
	}
	slices.SortFunc(totals, func(a, b state.Tally) int { return cmp.Or(mostFirst(a, b), cmp.Compare(a.Sample, b.Sample)) })
	others := maps.Clone(d.Repeats)
	for _, t := range totals[:min(len(totals), named)] {
		notes = append(notes, fmt.Sprintf("%d in all like: %s", t.Count, t.Sample))
		delete(others, t.Kind)
	}
	lines := 0
	for _, repeats := range others {
		lines += 1 + repeats
	}
	if lines > 0 {
		notes = append(notes, fmt.Sprintf("%d in all of %s that repeated", lines, spell.Count(len(others), "other kind")))
	}
	return notes
}

func mostFirst(a, b state.Tally) int { return cmp.Compare(b.Count, a.Count) }

// closeTallies moves the untold counts into the totals.
func (d *dedupe) closeTallies() {
	if d.Since.IsZero() {
		return
	}
	if d.samples == nil {
		d.samples = map[kind.Kind]string{}
	}
	for _, t := range d.Tallies {
		d.addRepeats(t.Kind, t.Count)
		d.samples[t.Kind] = cmp.Or(d.samples[t.Kind], t.Sample)
	}
	d.Tallies = nil
	d.Others = 0
	d.Since = time.Time{}
	d.Told++
}

func (d *dedupe) addRepeats(key kind.Kind, count int) {
	if d.Repeats == nil {
		d.Repeats = map[kind.Kind]int{}
	}
	d.Repeats[key] += count
}
