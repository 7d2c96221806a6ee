// Package announce tells the verdict of each named job that reaches one while no
// other watch is on it. It has no outcome of its own.
package announce

import (
	"cmp"
	"context"
	"sync"
	"time"

	"evt/emit"
	"evt/internal/job"
	"evt/internal/outbox"
	"evt/internal/scan"
	"evt/internal/state"
	"evt/internal/subject"
	watched "evt/internal/subject/job"
	"evt/valve"
)

const (
	lookInterval = 500 * time.Millisecond
	// spacing keeps two verdicts out of one batch of a host's, which has room for one.
	spacing = 600 * time.Millisecond
)

// A Subject is the named jobs of some projects, those to come included.
type Subject struct {
	subject.Passive
	Projects func() []job.Project
	// Judge returns the watch for a job, which has yet to be given it.
	Judge func(*job.Job, state.JobProgress) (*watched.Subject, error)
	// Outbox is how each verdict is told.
	Outbox outbox.Config

	// telling lets one verdict out at a time, as the bucket allows.
	telling sync.Mutex
	bucket  valve.Bucket
	toldAt  time.Time
}

// Watch runs until ctx ends.
func (s *Subject) Watch(ctx context.Context, _ subject.Sink) subject.Outcome {
	s.bucket = valve.NewBucket(s.Outbox.Burst, s.Outbox.Refill)
	met, versions := map[string]bool{}, map[string]time.Time{}
	for live := true; live; live = subject.Sleep(ctx, lookInterval) {
		for _, project := range s.Projects() {
			// A folder's time is coarse, so a fresh one proves nothing.
			changed := project.Changed()
			if changed.Equal(versions[project.Dir()]) && time.Since(changed) > 4*lookInterval {
				continue
			}
			versions[project.Dir()] = changed
			// A record that cannot be read is for evt jobs and evt wait to show.
			names, _ := project.Names()
			for _, name := range names {
				if j, err := project.Read(name); err == nil && j.Named && !met[j.LogPath()] {
					met[j.LogPath()] = true
					go s.attend(ctx, j)
				}
			}
		}
	}
	// A verdict that is on its way is not cut off.
	s.telling.Lock()
	return subject.Outcome{}
}

// attend judges a job again and again, until its end has been told.
func (s *Subject) attend(ctx context.Context, j *job.Job) {
	for live := true; live; live = subject.Sleep(ctx, lookInterval) {
		progress, err := j.Progress()
		if err != nil || progress.Told || !j.Exists() {
			return
		}
		if j.Watched() {
			continue
		}
		judge, err := s.Judge(j, progress)
		if err != nil {
			return
		}
		judge.Job, judge.Progress, judge.Standing = j, progress, true
		config := s.Outbox
		config.Format.Locate = scan.Locator(judge.Select)
		box := outbox.Open(config)
		outcome := judge.Watch(ctx, box)
		box.Close()
		if outcome.Word == "" || !j.Exists() {
			return
		}
		if !s.tell(ctx, j, progress, box, outcome) || outcome.Word != emit.Stalled {
			continue
		}
		// One stall is told once.
		for size, _ := j.LogEnd(); j.Running() && subject.Sleep(ctx, lookInterval); {
			if now, _ := j.LogEnd(); now > size && judge.Stall > 0 {
				break
			}
		}
	}
}

// tell prints a verdict, unless another watch has one to tell, or has told one since it was judged.
func (s *Subject) tell(ctx context.Context, j *job.Job, judged state.JobProgress, box *outbox.Outbox, outcome subject.Outcome) bool {
	s.telling.Lock()
	defer s.telling.Unlock()
	if !subject.Sleep(ctx, time.Until(valve.Later(s.toldAt.Add(spacing), s.bucket.ReadyAt(time.Now())))) {
		return false
	}
	release, alone := j.Monopolise()
	defer release()
	if now, err := j.Progress(); !alone || err != nil || now.Told || now.Verdicts != judged.Verdicts {
		return false
	}
	outcome.Exit, outcome.Took = outcome.Word.Exit(), cmp.Or(outcome.Took, "after "+emit.Duration(time.Since(j.Started)))
	err := box.Finish(ctx, outbox.Last{Outcome: outcome})
	s.toldAt = time.Now()
	s.bucket.Take(s.toldAt)
	return err == nil
}
