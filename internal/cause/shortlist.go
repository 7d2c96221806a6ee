package cause

import (
	"cmp"
	"math"
	"slices"

	"evt/internal/kind"
)

const (
	// cascadeGap is how many calm lines separate one failure from the next.
	cascadeGap = 300
	// A candidate's score is its weight, and these on top.
	nearEndBonus = 30
	originBonus  = 30
	// routinePenalty is for what a job says again and again, and survives.
	routinePenalty = 15
	// farAway is the distance in lines at which nearEndBonus has worn off.
	farAway = 5000
	// spread is how far below the best score a candidate is still worth showing.
	spread = 55
	// perSort keeps many errors of one sort from hiding all others.
	perSort = 5
	// These are how many candidates share the byte budget.
	maxLikely, maxOthers, maxRecent = 10, 10, 4
	// justBefore is how near to the end, in lines, a failure leaves no doubt.
	justBefore = 20
)

// shortlist is the candidates worth showing.
type shortlist struct {
	// likely is best first; others are shown if there is room.
	likely, others []*candidate
	// recent are the last signs of trouble, in case the job survived the graver ones.
	recent []*candidate
	// sure says that something grave happened just before the end.
	sure bool
	// wrapper is the last line that says that a step failed, if any.
	wrapper *candidate
}

func (r *reader) shortlist(all []*candidate) (list shortlist) {
	// The failure was over at its last wrapper or summary; what follows is clean-up.
	end := -1
	var causes []*candidate
	for _, c := range all {
		switch c.role {
		case wraps:
			causes, list.wrapper = append(causes, r.suspect(c, causes)...), c
			end = max(end, c.last)
		case sums:
			end = max(end, c.last)
		case names, heads:
			causes = append(causes, c)
		}
	}
	if len(causes) == 0 {
		return list
	}
	for _, c := range causes {
		distance := end - c.last
		if distance < 0 {
			distance = r.lines - c.last
		}
		c.score = float64(c.weight) + nearEndBonus*max(0, 1-math.Log1p(float64(distance))/math.Log(farAway))
		if c.weight < strong && c.repeats > 3 {
			c.score -= routinePenalty
		} else if !c.softened {
			list.recent = append(list.recent, c)
		}
		list.sure = list.sure || c.weight >= strong && distance <= justBefore+len(c.parts)
	}
	if origin := cascadeStart(causes); origin != nil {
		origin.score += originBonus
	}
	list.recent = list.recent[max(0, len(list.recent)-maxRecent):]
	slices.SortStableFunc(causes, func(a, b *candidate) int { return cmp.Compare(b.score, a.score) })
	perWeight := map[int]int{}
	for _, c := range causes {
		perWeight[c.weight]++
		near := c.score >= causes[0].score-spread
		outclassed := c.weight < strong && causes[0].weight >= crashWeight
		switch {
		case near && !outclassed && len(list.likely) < maxLikely && perWeight[c.weight] <= perSort:
			list.likely = append(list.likely, c)
		case (near && !c.softened || c.weight >= strong) && len(list.others) < maxOthers:
			list.others = append(list.others, c)
		}
	}
	return list
}

// unlike returns the first n candidates whose last headlines start differently.
func unlike(candidates []*candidate, n int) (chosen []*candidate) {
	seen := map[kind.Kind]bool{}
	for _, c := range candidates {
		var family kind.Kind
		for _, p := range c.headlines() {
			_, family = kind.Of(bodyOf(p.Text))
		}
		if !seen[family] && len(chosen) < n {
			chosen, seen[family] = append(chosen, c), true
		}
	}
	return chosen
}

// suspect blames the lines just above a wrapper when no signal stands there:
// a tool that evt does not know has had its say.
func (r *reader) suspect(wrapper *candidate, earlier []*candidate) []*candidate {
	const reach, weight = 40, 65
	explained := slices.ContainsFunc(earlier, func(c *candidate) bool {
		return c.weight >= weight && wrapper.first-c.last <= reach+len(c.parts)
	})
	if explained {
		return nil
	}
	parts := r.before(wrapper, lastLines+1)
	if len(parts) == 0 {
		return nil
	}
	for i := range parts {
		parts[i].Detail = max(0, i-1)
	}
	return []*candidate{{signal: signal{weight: weight}, parts: parts, first: wrapper.first, last: wrapper.first}}
}

// before returns those of the n lines above a wrapper that say something of their own.
func (r *reader) before(wrapper *candidate, n int) []part {
	above := reader{log: r.log[:wrapper.parts[0].offset], exclude: r.exclude}
	return slices.DeleteFunc(above.last(n), func(p part) bool {
		body := bodyOf(p.Text)
		s, ok := r.k.signalOf(body)
		return !wordy(body) || r.k.is(&harmless, body) || ok && (s.role == wraps || s.role == sums)
	})
}

// cascadeStart returns the first strong candidate of the last run of them.
func cascadeStart(inOrder []*candidate) (start *candidate) {
	reach := math.MinInt
	for _, c := range inOrder {
		if c.weight < strong {
			continue
		}
		if c.first > reach {
			start = c
		}
		reach = max(reach, c.last+len(c.parts)+cascadeGap)
	}
	return start
}
