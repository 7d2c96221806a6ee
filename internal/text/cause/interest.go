package cause

import (
	"cmp"
	"math"
	"slices"

	"evt/internal/text/kind"
)

const (
	// everyday is how many lines must be alike for one of them to be no news at all.
	everyday = 16
	// halfNear is the distance in lines from a failure at which a line is half as interesting.
	halfNear = 8
	// nearby is the nearness from which a line is shown as context, though others like it are too.
	nearby = 0.35
	// dull is the interest below which a line of a long log is not worth any room.
	dull = 0.08
	// maxSpare is more lines than an event has room for.
	maxSpare = 150
)

// byInterest returns the entries that deserve spare room, the most interesting first: those that are
// rare in this log, and near to a failure or to the end. Of a log that is only a little too long, it returns all.
func (p *page) byInterest(found candidates, causes []*report) []int {
	nearness := make([]float64, len(p.entries))
	mark := func(index int, worth float64) {
		if index >= 0 {
			index = min(index, len(nearness)-1)
			nearness[index] = max(nearness[index], worth)
		}
	}
	for n, r := range causes {
		worth := float64(r.weight) / crashWeight / float64(1+n)
		mark(r.start, min(worth, 1))
		mark(r.end-1, min(worth, 1))
	}
	mark(p.firstWrapper(found.step), 0.8)
	mark(found.step.over, 0.8)
	mark(found.step.to, 0.6)
	p.spread(nearness)

	nearlyFits := p.whole && p.size <= 2*wholeBytes && len(p.entries) <= 2*wholeLines
	interest := make([]float64, len(p.entries))
	var indexes []int
	for i := range p.entries {
		anywhere := 0.1
		if !found.step.has(i) {
			nearness[i] /= 10
			anywhere /= 4
		}
		interest[i] = p.newsworthiness(&p.entries[i]) * (nearness[i] + anywhere)
		if interest[i] >= dull || nearlyFits {
			indexes = append(indexes, i)
		}
	}
	slices.SortStableFunc(indexes, func(a, b int) int { return cmp.Compare(interest[b], interest[a]) })
	// Away from any failure, one line stands for those that are like it.
	seen := map[kind.Kind]bool{}
	indexes = slices.DeleteFunc(indexes, func(i int) bool {
		template := p.entries[i].template
		again := seen[template]
		seen[template] = true
		return again && nearness[i] < nearby && !nearlyFits
	})
	return head(indexes, maxSpare)
}

// spread passes the worth of each marked entry on to those around it, less with each line.
func (p *page) spread(nearness []float64) {
	for source, worth := range slices.Clone(nearness) {
		if worth == 0 {
			continue
		}
		for i := range nearness {
			distance := math.Abs(float64(i - source))
			nearness[i] = max(nearness[i], worth/(1+distance/halfNear))
		}
	}
}

// newsworthiness is how much a line may tell, wherever it stands.
func (p *page) newsworthiness(e *entry) float64 {
	rarity := max(0, 1-math.Log(float64(e.alike))/math.Log(everyday))
	worth := 0.15 + rarity
	switch {
	case e.repeat:
		return 0.05
	case !wordy(e.body), e.is(boilerplate), e.is(harmless):
		return worth / 8
	case e.softened, p.routine(e):
		return worth / 2
	case e.tells():
		return worth * 1.5
	case e.indent > 0 && p.formats.is(frame, e.body):
		return worth / 8
	}
	return worth
}

// rare keeps the entries that have hardly any like them, and have not been selected.
func (s *selection) rare(indexes []int) []int {
	return slices.DeleteFunc(slices.Clone(indexes), func(i int) bool {
		e := &s.entries[i]
		return s.taken[i] || e.alike > 2 || e.repeat || e.divides()
	})
}
