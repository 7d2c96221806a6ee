package ci

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

// A snapshot is what GitHub says of a commit in one round.
type snapshot struct {
	pinned
	// date is GitHub's clock, which the times of checks are by.
	date     time.Time
	runs     []workflowRun
	checks   []checkRun
	statuses []commitStatus
	// hidden names the lists that this login may not read.
	hidden []string

	pullRequest *pullRequest
	// newest is the pull request's latest commit.
	newest string
}

// snapshot reads one round. If a part fails, all of it does.
func (c *client) snapshot(ctx context.Context, p *pinned) (*snapshot, error) {
	s := &snapshot{pinned: *p}
	read := c.readCommit
	if p.run != 0 {
		read = c.readRun
	}
	if err := read(ctx, s); err != nil {
		return nil, err
	}
	if err := c.readPull(ctx, s); err != nil {
		return nil, err
	}
	s.date = c.date
	return s, c.markTimeouts(ctx, s)
}

// readCommit leaves out the check suites, which idle apps keep queued for ever, and the
// combined state, which is pending where there is no status at all.
func (c *client) readCommit(ctx context.Context, s *snapshot) (err error) {
	type lists struct {
		Runs     []workflowRun `json:"workflow_runs"`
		Checks   []checkRun    `json:"check_runs"`
		Statuses []commitStatus
	}
	unlessHidden := func(list string, err error) error {
		if !isHidden(err) {
			return err
		}
		s.hidden = append(s.hidden, list)
		return nil
	}
	repo := "repos/" + s.repo.Name
	s.runs, err = getAll(ctx, c, repo+"/actions/runs?exclude_pull_requests=true&head_sha="+s.sha, func(l lists) []workflowRun { return l.Runs })
	if err := unlessHidden("workflow runs", err); err != nil {
		return err
	}
	s.checks, err = getAll(ctx, c, repo+"/commits/"+s.sha+"/check-runs", func(l lists) []checkRun { return l.Checks })
	if err := unlessHidden("check runs", err); err != nil {
		return err
	}
	s.statuses, err = getAll(ctx, c, repo+"/commits/"+s.sha+"/status", func(l lists) []commitStatus { return l.Statuses })
	return unlessHidden("commit statuses", err)
}

func (c *client) readRun(ctx context.Context, s *snapshot) error {
	run, err := c.run(ctx, s.repo.Name, s.run)
	if err != nil {
		return err
	}
	s.runs = []workflowRun{run}
	jobs, err := c.jobs(ctx, s.repo.Name, run.ID)
	for _, j := range jobs {
		j.Suite.ID = run.Suite
		s.checks = append(s.checks, j.checkRun)
	}
	return err
}

func (c *client) readPull(ctx context.Context, s *snapshot) (err error) {
	if s.pull == 0 {
		return nil
	}
	s.pullRequest, err = c.pull(ctx, s.repo.Name, s.pull)
	if err != nil {
		return err
	}
	s.newest = s.pullRequest.Head.SHA
	if s.newest == s.sha {
		return nil
	}
	head, err := c.headOf(ctx, s.pullRequest)
	s.newest = head.SHA
	return err
}

// markTimeouts finds the jobs that ran out of time. GitHub calls them cancelled, and says why only in an annotation.
// Those that ended after a failure in their run are its victims, and may be hundreds, so they are not looked up.
func (c *client) markTimeouts(ctx context.Context, s *snapshot) error {
	slices.SortStableFunc(s.checks, func(a, b checkRun) int { return a.Ended.Compare(b.Ended) })
	for r := range s.runs {
		run := &s.runs[r]
		if s.isUnrelated(*run) {
			continue
		}
		for i := range s.checks {
			check := &s.checks[i]
			if check.Suite.ID != run.Suite || isLeftOver(*check, *run) {
				continue
			}
			if err := c.markTimeout(ctx, s.repo.Name, check); err != nil {
				return err
			}
			if check.state() == timedOut && run.state() == cancelled {
				run.Conclusion = timedOut
			}
			if check.result() == failed {
				break
			}
		}
	}
	return nil
}

func (c *client) markTimeout(ctx context.Context, repo string, check *checkRun) error {
	if check.state() != cancelled {
		return nil
	}
	annotations, err := c.annotations(ctx, repo, check.ID)
	for _, a := range annotations {
		if strings.Contains(a.Message, "exceeded the maximum execution time") {
			check.Conclusion = timedOut
			check.Output.Title = a.Message
		}
	}
	return err
}

// annotations are read once, since their job has ended.
func (c *client) annotations(ctx context.Context, repo string, check int64) ([]annotation, error) {
	if known, ok := c.annotationsOf[check]; ok {
		return known, nil
	}
	annotations, err := getList[annotation](ctx, c, fmt.Sprintf("repos/%s/check-runs/%d/annotations", repo, check))
	if err != nil && !isHidden(err) {
		return nil, err
	}
	c.annotationsOf[check] = annotations
	return annotations, nil
}

func (c *client) jobs(ctx context.Context, repo string, run int64) ([]job, error) {
	type list struct{ Jobs []job }
	return getAll(ctx, c, fmt.Sprintf("repos/%s/actions/runs/%d/jobs", repo, run), func(l list) []job { return l.Jobs })
}
