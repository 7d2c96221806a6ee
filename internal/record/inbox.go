package record

import (
	"cmp"
	"os"
	"slices"
	"time"

	"evt/emit"
	"evt/internal/record/state"
)

// timeGrain is how coarse a folder's time may be. One that is fresher proves nothing.
const timeGrain = 2 * time.Second

// An Inbox finds the verdicts that nobody has reported, among the named jobs of
// a Scope, those to come included. Between looks it holds no file open.
type Inbox struct {
	Scope Scope
	// Wants, if set, picks the jobs.
	Wants func(*Job) bool

	// open has the jobs whose end is yet to be reported.
	open []*Job
	// known has the folders of the runs that were met, and listed the time that each project's had when it was read.
	known  map[string]bool
	listed map[string]time.Time
}

// News is a verdict, or a note, that has not been reported.
type News struct {
	Job     *Job
	Status  Status
	Verdict state.Verdict
}

// Look returns the oldest news of each job that has any, failures first.
func (b *Inbox) Look() []News {
	b.findNewJobs()
	var all []News
	b.open = slices.DeleteFunc(b.open, func(j *Job) bool {
		news, over := j.News()
		if news != nil {
			all = append(all, *news)
		}
		return over
	})
	rank := func(n News) int {
		if n.Verdict.Word == emit.Failed {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(all, func(a, b News) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), a.Verdict.At.Compare(b.Verdict.At))
	})
	return all
}

// Open returns the jobs whose end had not been reported at the last Look.
func (b *Inbox) Open() []*Job { return b.open }

// News returns the job's oldest news, or nil. over says that there will be no more.
func (j *Job) News() (news *News, over bool) {
	status, err := j.Status()
	if err != nil {
		// A record that cannot be read is for evt jobs and evt wait to show.
		return nil, !j.exists()
	}
	position, err := j.Position()
	if err != nil {
		return nil, false
	}
	news = j.NewsAfter(status, position)
	return news, news == nil && status.End != nil
}

// MarkReported stores that a verdict, or a note, has reached its reader.
func (j *Job) MarkReported(verdict *state.Verdict) error {
	position, err := j.Position()
	if err != nil {
		return err
	}
	position.Pass(verdict, time.Now())
	return j.Advance(position)
}

func (b *Inbox) findNewJobs() {
	if b.known == nil {
		b.known = map[string]bool{}
		b.listed = map[string]time.Time{}
	}
	folders, _ := b.Scope.folders()
	for _, folder := range folders {
		info, err := os.Stat(folder)
		if err != nil || info.ModTime().Equal(b.listed[folder]) {
			continue
		}
		if time.Since(info.ModTime()) > timeGrain {
			b.listed[folder] = info.ModTime()
		}
		names, _ := namesIn(folder)
		for _, name := range names {
			b.add(readEntry(folder, name))
		}
	}
}

func (b *Inbox) add(entry Entry) {
	if entry.Err != nil || b.known[entry.Job.dir] {
		return
	}
	b.known[entry.Job.dir] = true
	if entry.Job.Named && (b.Wants == nil || b.Wants(entry.Job)) {
		b.open = append(b.open, entry.Job)
	}
}
