package ci

import (
	"slices"
	"strings"
	"time"
)

// A result sorts GitHub's many statuses and conclusions.
type result uint8

const (
	running result = iota
	// held waits for someone to approve an environment.
	held
	passed
	skipped
	failed
	// undecided has ended with no word on the code: cancelled, stale, or not approved to run.
	undecided
)

const (
	cancelled = "cancelled"
	timedOut  = "timed_out"
)

func (p progress) result() result {
	switch {
	case p.Status == "waiting":
		return held
	case p.Status != "completed":
		return running
	}
	switch p.Conclusion {
	case "success":
		return passed
	case "skipped", "neutral":
		return skipped
	case "failure", "error", timedOut, "startup_failure":
		return failed
	}
	return undecided
}

// An item is a workflow run, a check run or a commit status that counts.
type item struct {
	progress
	name string
	link string
	// changed is when it ended, if it has.
	changed time.Time
	// run is the workflow run that it is or belongs to, if any.
	run *workflowRun
	// check is the ID of a check run.
	check int64
	// text is what an app says of it.
	text string
}

func (i item) isRun() bool { return i.run != nil && i.check == 0 }

// isPass leaves out pull_request_target, which runs the base branch's code, as a labeller does.
func (i item) isPass() bool {
	return i.result() == passed && (i.run == nil || i.run.Event != "pull_request_target")
}

// counted is what counts of a snapshot. Checks are never merged by name: a push and its pull request each have a "test".
type counted struct {
	items []item
	// dropped is how many workflow runs do not count.
	dropped int
}

func (s *snapshot) count() (c counted) {
	related := slices.DeleteFunc(slices.Clone(s.runs), s.isUnrelated)
	// A dropped run's suite is there as nil.
	suites := map[int64]*workflowRun{}
	for _, run := range s.runs {
		if s.isUnrelated(run) || isSuperseded(run, related) {
			suites[run.Suite] = nil
			c.dropped++
			continue
		}
		suites[run.Suite] = &run
		c.items = append(c.items, item{progress: run.progress, name: run.Name, link: run.Link, changed: run.Updated, run: &run})
	}
	for _, check := range s.checks {
		run, hasRun := suites[check.Suite.ID]
		if !hasRun || run != nil && !isLeftOver(check, *run) {
			c.items = append(c.items, itemOfCheck(check, run))
		}
	}
	for _, status := range s.statuses {
		p := progress{Status: "completed", Conclusion: status.State}
		if status.State == "pending" {
			p = progress{Status: status.State}
		}
		c.items = append(c.items, item{progress: p, name: status.Context, link: status.Link, changed: status.Updated, text: status.Description})
	}
	return c
}

func itemOfCheck(check checkRun, run *workflowRun) item {
	i := item{progress: check.progress, name: check.Name, link: check.Link, changed: check.Ended, run: run, check: check.ID}
	i.text = strings.TrimSpace(check.Output.Title + "\n" + check.Output.Summary)
	if run != nil {
		i.name = run.Name + " / " + check.Name
	}
	return i
}

// isUnrelated reports a run such as a nightly one, which lands on whatever the default branch's tip is.
func (s *snapshot) isUnrelated(run workflowRun) bool {
	forCommit := strings.HasPrefix(run.Event, "pull_request") || slices.Contains([]string{"push", "merge_group", "workflow_dispatch"}, run.Event)
	return !forCommit && run.Branch == s.repo.DefaultBranch && run.ID != s.run
}

// isSuperseded reports a run whose place another has taken. Of two twins, concurrency may cancel either.
func isSuperseded(run workflowRun, all []workflowRun) bool {
	return run.Status == "completed" && slices.ContainsFunc(all, func(other workflowRun) bool {
		isReal := other.state() != cancelled && other.state() != "skipped"
		repeats := other.ID > run.ID && other.Event == run.Event && other.Branch == run.Branch
		return other.Workflow == run.Workflow && isReal && (repeats || run.state() == cancelled)
	})
}

// isLeftOver reports a job of the attempt before a re-run that has yet to be replaced.
func isLeftOver(check checkRun, run workflowRun) bool {
	return check.Status == "completed" && check.result() != passed && check.Ended.Before(run.Started)
}

// where returns the items that fit. A run is left out if one of its own jobs is among them.
func (c counted) where(fits func(item) bool) []item {
	var found []item
	hasJob := map[*workflowRun]bool{}
	for _, i := range c.items {
		if fits(i) {
			found = append(found, i)
			hasJob[i.run] = hasJob[i.run] || !i.isRun()
		}
	}
	return slices.DeleteFunc(found, func(i item) bool { return i.isRun() && hasJob[i.run] })
}

func (c counted) with(r result) []item {
	return c.where(func(i item) bool { return i.result() == r })
}

// hasOwnPass reports a passed workflow of a kind that tests the commit. A bot's check passes long before those begin.
func (c counted) hasOwnPass() bool {
	return slices.ContainsFunc(c.items, func(i item) bool {
		return i.isRun() && i.result() == passed && slices.Contains([]string{"push", "pull_request", "merge_group"}, i.run.Event)
	})
}

// missing returns the required checks that have not been heard of.
func (s *snapshot) missing() []string {
	if !s.pullRequest.isOpen() {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(s.required), func(name string) bool {
		return slices.ContainsFunc(s.checks, func(c checkRun) bool { return c.Name == name }) ||
			slices.ContainsFunc(s.statuses, func(c commitStatus) bool { return c.Context == name })
	})
}
