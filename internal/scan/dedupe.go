package scan

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"evt/batch"
	"evt/internal/kind"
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

// Dedupe remembers what was reported and counts its repeats. Its exported
// fields are what a state file keeps.
type Dedupe struct {
	// Reported is oldest first.
	Reported []kind.Kind `json:"reported,omitempty"`
	Tallies  []Tally     `json:"tallies,omitempty"`
	// Others counts the repeats that have no Tally.
	Others int `json:"others,omitempty"`
	// Since is when the first repeat not yet told came, and Told how often counts were.
	Since time.Time `json:"since,omitzero"`
	Told  int       `json:"told,omitempty"`

	known map[kind.Kind]bool
	// repeating is the answer for the last group, and so for more of its trace.
	repeating bool
}

// A Tally counts the repeats of one kind.
type Tally struct {
	Kind   kind.Kind `json:"kind"`
	Count  int       `json:"count"`
	Sample string    `json:"sample"`
}

// Key sums up a group by its matches and messages, each hashed with of. ok is
// false for a group that only goes on with the trace or context of the last.
func Key(group []batch.Line, of func([]byte) kind.Kind) (key kind.Kind, ok bool) {
	for _, line := range group {
		if line.Detail == 0 {
			key, ok = key.Then(kind.Exact([]byte(line.Source))).Then(of(line.Text)), true
		}
	}
	return key, ok
}

// Repeats reports whether a group is like one already reported, and counts it if so.
func (d *Dedupe) Repeats(group []batch.Line, now time.Time) bool {
	key, ok := Key(group, func(text []byte) kind.Kind { k, _ := kind.Of(text); return k })
	if !ok {
		return d.repeating
	}
	if len(d.Reported) >= maxKinds {
		d.Reported, d.known = slices.Delete(d.Reported, 0, maxKinds/2), nil
	}
	if d.known == nil {
		d.known = map[kind.Kind]bool{}
		for _, k := range d.Reported {
			d.known[k] = true
		}
	}
	if d.repeating = d.known[key]; d.repeating {
		d.count(key, group, now)
	} else {
		d.Reported, d.known[key] = append(d.Reported, key), true
	}
	return d.repeating
}

func (d *Dedupe) count(key kind.Kind, group []batch.Line, now time.Time) {
	if d.Since.IsZero() {
		d.Since = now
	}
	switch i := slices.IndexFunc(d.Tallies, func(t Tally) bool { return t.Kind == key }); {
	case i >= 0:
		d.Tallies[i].Count++
	case len(d.Tallies) < maxTallies:
		var sample []byte
		for _, line := range group {
			if line.Detail == 0 {
				sample = line.Text
			}
		}
		d.Tallies = append(d.Tallies, Tally{key, 1, string(batch.Clip(sample, 0, 0, sampleWidth))})
	default:
		d.Others++
	}
}

// Due returns when the counts should be told, if there are any.
func (d *Dedupe) Due() (at time.Time, ok bool) {
	const maxDoublings = 20
	return d.Since.Add(firstInterval << min(max(d.Told, 0), maxDoublings)), !d.Since.IsZero()
}

// Tell returns the counts as notes, and starts counting anew.
func (d *Dedupe) Tell() (notes []string) {
	if d.Since.IsZero() {
		return nil
	}
	slices.SortStableFunc(d.Tallies, func(a, b Tally) int { return cmp.Compare(b.Count, a.Count) })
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
	d.Tallies, d.Others, d.Since, d.Told = nil, 0, time.Time{}, d.Told+1
	return notes
}
