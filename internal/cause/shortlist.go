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
type step struct{ from, to int }

func (s step) has(index int) bool { return s.from <= index && index < s.to }

// failedSteps returns the steps that a CI system says failed, or else the whole page as one.
func (p *page) failedSteps() (steps []step, declared bool) {
	from := 0
	for i := range p.entries {
		switch e := &p.entries[i]; {
		case e.is(stepFailed):
			steps = append(steps, step{from, i})
			from = i + 1
		case e.is(stepPassed), e.is(stepStart) && p.startsStep(i):
			from = i + 1
		}
	}
	if len(steps) == 0 {
		return []step{{0, len(p.entries)}}, false
	}
	return steps, true
}

// startsStep tells a CI system's prompt from one that a tool prints within a step.
func (p *page) startsStep(index int) bool {
	return p.entries[index].body[0] != '$' || index == 0 || p.entries[index-1].divides()
}

// shortlist is the reports worth showing.
type shortlist struct {
	// likely is best first.
	likely []*report
	// recent are the last signs of trouble, in case the job survived the graver ones.
	recent []*report
	// step is the one that failed, and end the entry in it at which the failure was over.
	step step
	end  int
	// later are the steps that failed after it.
	later []step
	// sure says that something grave happened just before that.
	sure bool
}

// over returns the entry at which a step's failure was over: what follows its last
// wrapper or count of failures is clean-up.
func (p *page) over(s step, all []*report) int {
	end := -1
	for i := s.from; i < s.to; i++ {
		if e := &p.entries[i]; e.is(wrapper) || p.fails(e) {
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

func (p *page) shortlist(all []*report) (list shortlist) {
	steps, declared := p.failedSteps()
	list.step, list.later = steps[0], steps[1:]
	ends := make([]int, len(steps))
	for i, s := range steps {
		ends[i] = p.over(s, all)
	}
	list.end = ends[0]
	causes := slices.DeleteFunc(slices.Clone(all), func(r *report) bool { return r.shape == wrapper })
	lastTest := -1
	for _, r := range causes {
		if r.shape == failedTest && list.step.has(r.last) {
			lastTest = max(lastTest, r.last)
		}
	}
	var listed []*report
	for _, r := range slices.Backward(causes) {
		if (r.shape == failedTest || r.shape == diagnosis) && list.step.has(r.last) && !slices.ContainsFunc(listed, func(l *report) bool { return l.shape == r.shape }) {
			listed = append(listed, r)
		}
	}
	for _, r := range causes {
		in := slices.IndexFunc(steps, func(s step) bool { return s.has(r.last) || s.has(r.first) })
		if r.score = float64(r.weight); in < 0 {
			r.score -= elsewherePenalty
			continue
		}
		last := r.last
		if !steps[in].has(last) {
			last = r.first
		}
		distance := p.distance(last+r.end-r.parts[0].index, ends[in])
		// Of a runner's or a compiler's list, the first is as near as the last.
		if i := slices.IndexFunc(listed, func(l *report) bool { return l.shape == r.shape }); i >= 0 && in == 0 {
			distance = min(distance, p.distance(listed[i].last+listed[i].end-listed[i].parts[0].index, ends[in]))
		}
		if last > ends[in] {
			distance = p.distance(last, steps[in].to)
		}
		r.score += nearEndBonus*max(0, 1-math.Log1p(float64(distance))/math.Log(farAway)) - float64(min(in, 1)*routinePenalty)
		switch {
		case r.weight < strong && r.repeats > 3:
			r.score -= routinePenalty
		case last < lastTest && r.shape != failedTest && r.shape != failureHeading && r.shape != diagnosis && (r.shape != death || lastTest-last > cascadeGap/3):
			r.score -= survivedPenalty
		case !r.softened && in == 0:
			list.recent = append(list.recent, r)
		}
		if len(r.parts) > 1 {
			r.score += detailBonus
		}
		list.sure = list.sure || in == 0 && r.weight >= strong && (distance <= justBefore || r.shape == failedTest && ends[0] < list.step.to)
	}
	if len(causes) == 0 {
		return list
	}
	if origin := p.cascadeStart(causes, list.step, lastTest); origin != nil {
		origin.score += originBonus
	}
	if list.recent = list.recent[max(0, len(list.recent)-maxRecent):]; declared && list.sure {
		list.recent = nil
	}
	slices.SortStableFunc(causes, func(a, b *report) int { return cmp.Compare(b.score, a.score) })
	best := causes[0]
	list.likely = slices.DeleteFunc(causes, func(r *report) bool {
		outclassed := r.weight < strong && best.weight >= crashWeight
		return r.score < best.score-spread || outclassed || declared && r.score < 20
	})
	return list
}

// distance counts the lines of the log between two entries.
func (p *page) distance(from, to int) int {
	number := func(index int) int { return p.entries[min(index, len(p.entries)-1)].number }
	return max(0, number(to)-number(from))
}

// cascadeStart returns the first strong report of the last run of them. If tests
// failed, that is the first of them that says why.
func (p *page) cascadeStart(inOrder []*report, s step, lastTest int) (start *report) {
	reach := math.MinInt
	for _, r := range inOrder {
		if r.weight < strong || !s.has(r.first) && !s.has(r.last) {
			continue
		}
		if lastTest >= 0 && r.shape == failedTest && slices.ContainsFunc(r.parts[1:], func(p part) bool { return p.detail == 0 }) {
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
