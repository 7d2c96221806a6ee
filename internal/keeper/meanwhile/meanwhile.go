// Package meanwhile finds the error that another job of the project printed while a job
// ran. When an end-to-end test gets a 500, its cause is in the server's log.
package meanwhile

import (
	"cmp"
	"slices"

	"evt/batch"
	"evt/internal/record"
	"evt/internal/record/state"
	"evt/internal/text/cause"
	"evt/internal/text/match"
	"evt/internal/text/rules"
)

const (
	// maxJobs is how many other jobs are searched, and searchedBytes how much of each one's latest output.
	maxJobs       = 8
	searchedBytes = 256 << 10
	// shownBytes bounds all that is shown, and lineWidth one line of it.
	shownBytes = 600
	lineWidth  = 240
	// shownLines leaves out the frames of libraries, which rank last.
	shownLines = 6
	// firstOffset puts the lines after any of the job's own.
	firstOffset = 1 << 50
)

// Others knows where the other jobs' logs ended when a job began, since a log has no times.
type Others struct {
	job *record.Job
	// atStart is complete once marked has closed.
	atStart []other
	marked  chan struct{}
}

type other struct {
	*record.Job
	// from is where its output since the job's start begins.
	from int64
}

// Mark is called as a job starts, which it does not hold up.
func Mark(job *record.Job) *Others {
	o := &Others{job: job, marked: make(chan struct{})}
	go func() {
		defer close(o.marked)
		for _, j := range job.RunningBeside() {
			end, _ := j.LogEnd()
			o.atStart = append(o.atStart, other{Job: j, from: end})
		}
	}()
	return o
}

// Error returns the lines of one other job's error, under a note that names it. A server's comes first.
func (o *Others) Error() []batch.Line {
	formats := cause.New()
	for _, j := range o.candidates() {
		// Rules that no longer parse only exclude nothing.
		exclude, _ := rules.Patterns(j.Rules, "--exclude", j.Rules.Exclude)
		if lines := errorIn(formats, j.newOutput(), match.New(exclude...)); len(lines) > 0 {
			return labelled(j.Name, lines)
		}
	}
	return nil
}

// candidates returns the jobs that run now, and the servers that have ended since the start.
func (o *Others) candidates() []other {
	<-o.marked
	all := slices.Clone(o.atStart)
	for _, j := range o.job.RunningBeside() {
		if !slices.ContainsFunc(o.atStart, func(known other) bool { return known.ID == j.ID }) {
			all = append(all, other{Job: j})
		}
	}
	var servers, rest []other
	for _, j := range all {
		status, err := j.Status()
		switch {
		case err != nil || j.PassesVerdict:
			// A job that is evt only repeats what others have printed.
		case status.Role == state.Server:
			servers = append(servers, j)
		case status.End == nil:
			rest = append(rest, j)
		}
	}
	ranked := slices.Concat(servers, rest)
	return ranked[:min(len(ranked), maxJobs)]
}

func (j other) newOutput() (log []byte) {
	end, _ := j.LogEnd()
	if end == j.from {
		return nil
	}
	// ReadLines leaves out the line that it starts in, so it starts at the end of the one before.
	from := max(j.from-1, end-searchedBytes, 0)
	// A log that cannot be read has no error to show.
	_ = j.ReadLines(from, end, func(block []byte) { log = append(log, block...) })
	return log
}

// errorIn returns the lines of a log's errors, the most telling first.
func errorIn(formats *cause.Formats, log []byte, exclude *match.Matcher) []batch.Line {
	if len(log) == 0 {
		return nil
	}
	lines := formats.Errors(log, exclude).Lines
	if len(lines) == 0 {
		return nil
	}
	isError := map[int64]bool{}
	for _, l := range lines {
		isError[l.Offset] = true
	}
	ranked := slices.DeleteFunc(formats.Explain(log, exclude).Lines, func(l batch.Line) bool { return l.Note || !isError[l.Offset] })
	if len(ranked) == 0 {
		return lines
	}
	return ranked
}

// labelled returns as many of a job's lines as fit, in the order of its log.
func labelled(name string, ranked []batch.Line) []batch.Line {
	heading := batch.Line{Text: []byte("meanwhile the job " + name + " printed an error"), Note: true, Offset: firstOffset}
	lines := []batch.Line{heading}
	room := shownBytes - len(heading.Text) - len("(… )\n")
	// A cut must not leave half of a secret, which would no longer be known as one.
	for _, l := range batch.Masked(ranked[:min(len(ranked), shownLines)]) {
		text := append([]byte(name+": "), batch.Clip(l.Text, 0, 0, lineWidth)...)
		room -= len(text) + len("\n")
		if room < 0 {
			break
		}
		lines = append(lines, batch.Line{Text: text, Offset: firstOffset + 1 + l.Offset})
	}
	slices.SortFunc(lines, func(a, b batch.Line) int { return cmp.Compare(a.Offset, b.Offset) })
	return lines
}
