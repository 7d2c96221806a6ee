package cause

import (
	"cmp"
	"math"
	"slices"
)

const (
	// cascadeGap is how many calm lines separate one failure from the next.
	cascadeGap = 300
	// A report's score is its weight, and these on top.
	nearEndBonus = 30
	originBonus  = 20
	detailBonus  = 5
	// routinePenalty is for what a job says again and again, survivedPenalty for
	// what stands beside a runner's own account, and elsewherePenalty for what is
	// outside the step that failed.
	routinePenalty   = 15
	survivedPenalty  = 30
	elsewherePenalty = 60
	// farAway is the distance in lines at which nearEndBonus has worn off.
	farAway = 5000
	// spread is how far below the best score a report is still worth showing.
	spread = 45
	// justBefore is how near to the end, in lines, a failure leaves no doubt.
	justBefore = 20
	maxRecent  = 3
)

// A step is the entries of one command in a CI log, or of the whole log.
type step struct {
	from, to int
	// over is the entry at which its failure was over. What follows is clean-up.
	over int
}

func (s step) has(index int) bool { return s.from <= index && index < s.to }

func (s step) holds(r *report) bool { return s.has(r.first) || s.has(r.last) }

// failedSteps returns the steps that a CI system says failed.
func (p *page) failedSteps() (steps []step) {
	from := 0
	for i := range p.entries {
		e := &p.entries[i]
		switch {
		case e.is(stepFailed):
			steps = append(steps, step{from: from, to: i})
			from = i + 1
		case e.is(stepPassed), e.is(stepStart) && p.startsStep(i):
			from = i + 1
		case e.ciJob == i:
			from = i
		}
	}
	return steps
}

// startsStep tells a CI system's prompt from one that a tool prints within a step.
func (p *page) startsStep(index int) bool {
	return p.entries[index].body[0] != '$' || index == 0 || p.entries[index-1].divides()
}

// failureEnd returns a step's last wrapper or count of failures, or else its end.
func (p *page) failureEnd(s step, all []*report) int {
	end := -1
	for i := s.from; i < s.to; i++ {
		if e := &p.entries[i]; e.is(wrapper) || p.countsFailures(e) {
			end = i
		}
	}
	for _, r := range all {
		if r.shape == wrapper && s.has(r.last) {
			end = max(end, r.last)
		}
	}
	if end < 0 {
		return s.to
	}
	return end
}

// candidates are the reports worth showing.
type candidates struct {
	// likely is best first.
	likely []*report
	// recent are the last signs of trouble, in case the job survived the graver ones.
	recent []*report
	// step is the one that failed first, and later are those that failed after it.
	step  step
	later []step
	// inCI says that a CI system marked those steps.
	inCI bool
	// sure says that something grave happened just before the step's failure was over.
	sure bool
}

func (p *page) candidates(all []*report) candidates {
	steps := p.failedSteps()
	inCI := len(steps) > 0
	if !inCI {
		steps = []step{{from: 0, to: len(p.entries)}}
	}
	for i := range steps {
		steps[i].over = p.failureEnd(steps[i], all)
	}
	c := candidates{step: steps[0], later: steps[1:], inCI: inCI}
	causes := slices.DeleteFunc(slices.Clone(all), func(r *report) bool { return r.shape == wrapper })
	if len(causes) == 0 {
		return c
	}
	p.score(&c, causes, steps)
	slices.SortStableFunc(causes, func(a, b *report) int { return cmp.Compare(b.score, a.score) })
	best := causes[0]
	c.likely = slices.DeleteFunc(causes, func(r *report) bool {
		outclassed := r.weight < strong && best.weight >= crashWeight
		return r.score < best.score-spread || outclassed || inCI && r.score < 20
	})
	return c
}

// score scores each report, and sets c.recent and c.sure.
func (p *page) score(c *candidates, causes []*report, steps []step) {
	// lastOf holds the last failed test and the last diagnosis of the step that failed.
	lastOf := map[shape]*report{}
	lastTest := -1
	for _, r := range causes {
		if (r.shape == failedTest || r.shape == diagnosis) && c.step.has(r.last) {
			lastOf[r.shape] = r
		}
		if r.shape == failedTest && c.step.has(r.last) {
			lastTest = max(lastTest, r.last)
		}
	}
	for _, r := range causes {
		r.score = float64(r.weight)
		in := slices.IndexFunc(steps, func(s step) bool { return s.holds(r) })
		if in < 0 {
			r.score -= elsewherePenalty
			continue
		}
		at := r.last
		if !steps[in].has(at) {
			at = r.first
		}
		distance := p.distanceToEnd(r, at, steps[in])
		if last := lastOf[r.shape]; last != nil && in == 0 && at <= c.step.over {
			// Of a runner's or a compiler's list, the first is as near as the last.
			distance = min(distance, p.distance(last.last+last.end-last.start, c.step.over))
		}
		r.score += nearEndBonus * max(0, 1-math.Log1p(float64(distance))/math.Log(farAway))
		if in > 0 {
			r.score -= routinePenalty
		}
		if len(r.parts) > 1 {
			r.score += detailBonus
		}
		switch {
		case r.weight < strong && max(r.repeats, p.entries[r.start].alike) > 3:
			r.score -= routinePenalty
		case wasSurvived(r, at, lastTest):
			r.score -= survivedPenalty
		case !r.softened && in == 0:
			c.recent = append(c.recent, r)
		}
		counted := r.shape == failedTest && c.step.over < c.step.to
		if in == 0 && r.weight >= strong && (distance <= justBefore || counted) {
			c.sure = true
		}
	}
	c.recent = tail(c.recent, maxRecent)
	if origin := p.cascadeStart(causes, c.step, lastTest); origin != nil {
		origin.score += originBonus
	}
}

// distanceToEnd counts the lines from the repeat of a report that starts at an entry to the end of its step's failure.
func (p *page) distanceToEnd(r *report, at int, s step) int {
	if at > s.over {
		return p.distance(at, s.to)
	}
	return p.distance(at+r.end-r.start, s.over)
}

// wasSurvived reports an error after which the runner went on to list its failed tests.
func wasSurvived(r *report, at, lastTest int) bool {
	if at >= lastTest || r.isTest() || r.shape == diagnosis {
		return false
	}
	// A test whose process was killed is listed soon after.
	return r.shape != death || lastTest-at > cascadeGap/3
}

// cascadeStart returns the first strong report of the last run of them. If tests
// failed, that is the first of them that says why.
func (p *page) cascadeStart(inOrder []*report, s step, lastTest int) (start *report) {
	reach := math.MinInt
	for _, r := range inOrder {
		if r.weight < strong || !s.holds(r) {
			continue
		}
		if lastTest >= 0 && r.shape == failedTest && len(r.headlines()) > 1 {
			return r
		}
		if p.entries[r.first].number > reach {
			start = r
		}
		reach = max(reach, p.entries[r.last].number+len(r.parts)+cascadeGap)
	}
	if lastTest >= 0 {
		return nil
	}
	return start
}
