package stop

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"evt/internal/record"
	"evt/internal/text/spell"
)

// A target is a job, followed by the earlier runs of its name that have left processes.
type target []*record.Job

// add takes each run once, and keeps the runs of one name together.
func (s *Subject) add(run *record.Job) {
	isRun := func(other *record.Job) bool { return other.ID == run.ID && other.Dir() == run.Dir() }
	if slices.ContainsFunc(slices.Concat(s.targets...), isRun) {
		return
	}
	for i, t := range s.targets {
		job := t[0]
		sameName := job.Name == run.Name && job.Project == run.Project
		if sameName && run.Started.Before(job.Started) {
			s.targets[i] = append(t, run)
			return
		}
	}
	s.targets = append(s.targets, target{run})
}

// AddNamed adds the jobs that it can find, and returns why it cannot find the others.
func (s *Subject) AddNamed(names []string) error {
	// In a folder that has been deleted, an id still works.
	project, _ := record.Here()
	var missing error
	for _, name := range names {
		j, err := project.Find(name)
		switch {
		case err == nil:
			s.add(j)
		case missing == nil:
			missing = err
		default:
			missing = fmt.Errorf("%w; %s was not found either", missing, name)
		}
		if err != nil && !errors.As(err, new(record.NotFoundError)) {
			// A record that cannot be read may be a newer evt's, so its runs are left alone.
			continue
		}
		for _, run := range project.Runs(name) {
			if run.HasProcesses() {
				s.add(run)
			}
		}
	}
	return missing
}

// AddAll adds the project's jobs. In an agent's conversation it adds only that one's.
func (s *Subject) AddAll(conversation string) error {
	project, err := record.Here()
	if err != nil {
		return err
	}
	runs, err := project.RunsWithProcesses()
	slices.SortFunc(runs, func(a, b *record.Job) int { return b.Started.Compare(a.Started) })
	others := 0
	var leftBehind []string
	for _, run := range runs {
		// If the status cannot be read, Stop says so.
		status, _ := run.Status()
		switch {
		case conversation != "" && run.Conversation != conversation:
			others++
		case hasLeftBehind(run, status):
			leftBehind = append(leftBehind, run.ID)
		default:
			s.add(run)
		}
	}
	if others > 0 {
		s.spared = append(s.spared, fmt.Sprintf("left alone: %s that this conversation did not start", spell.Count(others, "job")))
	}
	if len(leftBehind) > 0 {
		s.spared = append(s.spared, fmt.Sprintf("left alone: what %s left running; to end it: evt stop %s",
			spell.Count(len(leftBehind), "ended, unnamed job"), strings.Join(leftBehind, " ")))
	}
	return err
}

// hasLeftBehind reports a job with no name that has ended by itself. What still
// runs of it may serve others by now, as the server of `tmux new -d` does.
func hasLeftBehind(run *record.Job, status record.Status) bool {
	endedByItself := status.End != nil && !status.Lost && status.StopError == "" && !status.Stopped
	return run.Name == run.ID && endedByItself
}
