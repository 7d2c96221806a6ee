package jobs

import (
	"cmp"
	"context"
	"time"

	"evt/emit"
	"evt/internal/keeper"
	"evt/internal/record"
	"evt/internal/record/state"
	"evt/internal/text/spell"
	"evt/internal/watch/subject"
)

// inboxInterval is how often an Inbox is looked at.
const inboxInterval = 250 * time.Millisecond

// Outcome words news for a reader who is not waiting for that job in particular. A note is a Quiet outcome.
func Outcome(news record.News) subject.Outcome {
	s := &Subject{Job: news.Job, began: time.Now()}
	outcome := s.outcomeOf(s.stored(news.Status, &news.Verdict), 0)
	outcome.Reason = news.Job.Name + ": " + outcome.Reason
	outcome.Took = cmp.Or(outcome.Took, "after "+spell.Duration(news.Verdict.At.Sub(news.Job.Started)))
	if news.Verdict.Kind == state.Note {
		outcome.Word = emit.Pending
		outcome.Quiet = true
	}
	return outcome
}

// Unwatched is whichever job of an Inbox next has news while no other watch is on it.
type Unwatched struct {
	subject.Passive
	Inbox *record.Inbox
	// NotBefore keeps its verdict apart from the last watch's.
	NotBefore time.Time
	// release lets other watches at the job again.
	release func()
}

// Watch returns the first news. The job's lines are left to evt wait.
func (u *Unwatched) Watch(ctx context.Context, sink subject.Sink) subject.Outcome {
	for pause := time.Until(u.NotBefore); subject.Sleep(ctx, pause); pause = inboxInterval {
		for _, candidate := range u.Inbox.Look() {
			news := u.claim(candidate.Job)
			if news == nil {
				continue
			}
			outcome := Outcome(*news)
			sink.WithLock(func(sink subject.LockedSink) {
				sink.AddSource(marker{news})
				if outcome.Quiet {
					sink.Note(outcome.Reason, false)
				}
			})
			return outcome
		}
	}
	return subject.Outcome{}
}

// claim returns a job's news if no other watch is on it, and none has told that meanwhile.
func (u *Unwatched) claim(j *record.Job) *record.News {
	release, alone := j.LockExclusive()
	if !alone {
		return nil
	}
	_, _ = keeper.Status(j)
	news, _ := j.News()
	if news == nil {
		release()
		return nil
	}
	u.release = release
	return news
}

// Release is called once the watch is over.
func (u *Unwatched) Release() {
	if u.release != nil {
		u.release()
	}
}

// A marker marks news as reported once the verdict has been written.
type marker struct{ news *record.News }

func (marker) HoldUntil(time.Time) time.Time { return time.Time{} }

func (marker) Flush(subject.LockedSink) {}

func (m marker) Checkpoint(last *emit.Verdict) (store func() error) {
	if last == nil {
		return nil
	}
	return func() error { return m.news.Job.MarkReported(&m.news.Verdict) }
}
