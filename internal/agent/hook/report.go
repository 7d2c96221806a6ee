package hook

import (
	"cmp"
	"context"
	"strings"
	"time"

	"evt/batch"
	"evt/emit"
	"evt/internal/record"
	"evt/internal/record/state"
	"evt/internal/watch/jobs"
	"evt/internal/watch/outbox"
)

const (
	// wakeUpBytes is the room for all the reports of one wake-up. Hosts cut a hook's text at 10,000 characters.
	wakeUpBytes = 9000
	// leastBytes is the room that each report is sure of.
	leastBytes = 200
	// The rest waits for the end of the next turn.
	maxReports = wakeUpBytes / leastBytes
)

// A report is what the model is to be told of one job, with the job's position before and after that.
type report struct {
	record.News
	matches matches
	// onlyMatches says that it has no stored verdict.
	onlyMatches   bool
	before, after state.JobPosition
}

func newReport(news record.News, position state.JobPosition) *report {
	r := &report{News: news, before: position, after: position}
	r.after.Pass(&news.Verdict, time.Now())
	if news.Verdict.Kind != state.Note {
		r.after.Delivered = news.Verdict.Number
	}
	return r
}

// compareReports puts failures first, and successes last.
func compareReports(a, b report) int {
	rank := func(r report) int { return map[emit.Word]int{emit.Failed: -1, emit.Done: 1}[r.Verdict.Word] }
	return cmp.Or(cmp.Compare(rank(a), rank(b)), a.Verdict.At.Compare(b.Verdict.At))
}

// render prints each report as a watch would. The first get the most room.
func render(reports []report) string {
	var text strings.Builder
	for i, r := range reports {
		config := outbox.Config{Valves: outbox.DefaultValves(), Output: &text, Format: emit.Format{Locate: batch.LocateNothing}}
		room := wakeUpBytes - text.Len() - leastBytes*(len(reports)-i-1)
		config.Bytes = min(config.Bytes, max(room, leastBytes))
		last := outbox.Last{Outcome: jobs.Outcome(r.News)}
		if r.onlyMatches {
			last.Evidence = nil
		}
		if handle := r.Job.Handle(); handle != r.Job.Name {
			last.Reason = handle + " in " + r.Job.Project + strings.TrimPrefix(last.Reason, r.Job.Name)
		}
		// A note, too, needs a line that names its job.
		last.Quiet = false
		box := outbox.Open(config)
		box.Close()
		box.WithLock(r.matches.addTo)
		// A Builder takes any text.
		_ = box.Finish(context.Background(), last)
	}
	return text.String()
}
