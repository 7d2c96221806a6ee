package cli

import (
	"errors"
	"slices"

	"evt/internal/keeper"
	"evt/internal/record"
	"evt/internal/record/state"
)

// awaitedJobs returns the jobs that evt wait takes when it is given none.
func awaitedJobs() (jobs []*record.Job, err error) {
	project, err := record.Here()
	if err != nil {
		return nil, err
	}
	entries, err := project.Scope().List()
	if err != nil {
		return nil, err
	}
	inConversation := record.CurrentConversation() != ""
	for _, entry := range entries {
		if entry.Err != nil {
			// Leaving it out could give DONE while it runs.
			return nil, entry.Err
		}
		j := entry.Job
		if !j.Named || j.Endless || inConversation && record.Conversation(j.Conversation) != record.CurrentConversation() {
			continue
		}
		jobs = append(jobs, j)
	}
	keeper.Resume(jobs...)
	jobs = slices.DeleteFunc(jobs, func(j *record.Job) bool { return !owesVerdict(j) })
	if len(jobs) == 0 {
		return nil, errors.New("no job here has a verdict left to report; name one, or give --port, --http or --ready; evt jobs lists the jobs")
	}
	slices.SortFunc(jobs, func(a, b *record.Job) int { return a.Started.Compare(b.Started) })
	return jobs, nil
}

// owesVerdict is false for a ready server and a watcher, which would be waited for without end.
func owesVerdict(j *record.Job) bool {
	status, statusErr := j.Status()
	position, positionErr := j.Position()
	switch {
	case statusErr != nil || positionErr != nil:
		// The watch says what is wrong.
		return true
	case status.End != nil:
		return status.IsNews(position)
	case len(status.Builds) > 0:
		return false
	case status.WasReady:
		failure := status.Find(state.Failure)
		return failure != nil && !failure.IsReported(position)
	}
	return true
}
