package launch

import (
	"fmt"
	"slices"

	"evt/emit"
	"evt/internal/keeper"
	"evt/internal/record"
	"evt/internal/record/state"
)

// unreadResult returns the result of a name's last run, if there is one that nobody has been told.
func unreadResult(last *record.Job) *record.News {
	if last == nil {
		return nil
	}
	status, statusErr := keeper.Status(last)
	position, positionErr := last.Position()
	if statusErr != nil || positionErr != nil || !status.IsNews(position) {
		return nil
	}
	return &record.News{Job: last, Status: status, Verdict: *status.End}
}

// isRepeat reports what a model types after its host has cut a run's call short.
func isRepeat(last, next state.Run) bool {
	return !last.Detached && slices.Equal(last.Command, next.Command)
}

// refuseRepeat does so once.
func refuseRepeat(last *record.News) error {
	if err := last.Job.MarkReported(&last.Verdict); err != nil {
		return err
	}
	return fmt.Errorf("%s has run already, and nobody was told that it was %s: %s. Nothing was started; see its verdict with evt wait %[1]s, or repeat this command to run it anew",
		last.Job.Name, last.Verdict.Word, last.Verdict.Reason)
}

// mention stands for the report of a result, which would otherwise pass for the new run's.
func mention(last *record.News) []string {
	// At worst, a hook tells it as well.
	_ = last.Job.MarkReported(&last.Verdict)
	if last.Verdict.Word == emit.Done {
		return nil
	}
	return []string{fmt.Sprintf("its last run was %s (%s), which evt wait %s shows", last.Verdict.Word, last.Verdict.Reason, last.Job.ID)}
}
