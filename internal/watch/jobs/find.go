package jobs

import (
	"errors"
	"slices"

	"evt/internal/keeper"
	"evt/internal/record"
	"evt/internal/record/state"
)

// Find returns each job once, by its name or its id. One on another machine gets a new keeper if it needs one.
func Find(names []string) (found []*record.Job, err error) {
	// In a folder that has been deleted, an id still works.
	project, _ := record.Here()
	for _, name := range names {
		j, err := project.Find(name)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(found, func(other *record.Job) bool { return other.Dir() == j.Dir() }) {
			found = append(found, j)
		}
	}
	keeper.Resume(found...)
	return found, nil
}

// Awaited returns the jobs that evt wait takes when it is given no name, oldest first.
func Awaited() (found []*record.Job, err error) {
	project, err := record.Here()
	if err != nil {
		return nil, err
	}
	entries, err := project.Scope().List()
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if entry.Err != nil {
			// Leaving it out could give DONE while it runs.
			return nil, entry.Err
		}
		if entry.Job.Named && IsOurs(entry.Job) {
			found = append(found, entry.Job)
		}
	}
	keeper.Resume(found...)
	found = slices.DeleteFunc(found, func(j *record.Job) bool {
		status, statusErr := j.Status()
		position, positionErr := j.Position()
		if statusErr != nil || positionErr != nil {
			// The watch says what is wrong.
			return j.Swept()
		}
		return !owesVerdict(j, status, position)
	})
	found = withoutCovered(found)
	if len(found) == 0 {
		return nil, errors.New("no job here has a verdict left to report; name one, or give --port, --http or --ready; evt jobs lists the jobs")
	}
	slices.SortFunc(found, func(a, b *record.Job) int { return a.Started.Compare(b.Started) })
	return found, nil
}

// withoutCovered leaves out the jobs that an evt wait -d among them reports on.
func withoutCovered(all []*record.Job) []*record.Job {
	var covered []string
	for _, j := range all {
		covered = append(covered, j.Covers...)
	}
	return slices.DeleteFunc(all, func(j *record.Job) bool { return slices.Contains(covered, j.ID) })
}

// IsOurs is false, inside an agent's conversation, for a job that another has started.
func IsOurs(j *record.Job) bool {
	current := record.CurrentConversation()
	return current == "" || record.Conversation(j.Conversation) == current
}

func owesVerdict(j *record.Job, status record.Status, position state.JobPosition) bool {
	if status.End != nil {
		return status.IsNews(position)
	}
	news := j.NewsAfter(status, position)
	return j.IsAwaited(status, position) || news != nil && news.Verdict.Kind != state.Note
}
