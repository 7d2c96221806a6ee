package ci

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"evt/batch"
	"evt/emit"
	"evt/internal/text/cause"
	"evt/internal/text/line"
	"evt/internal/text/match"
	"evt/internal/watch/subject"
)

// A job's log is written a little after its end.
const (
	logTries = 6
	logPause = 3 * time.Second
)

// explain returns FAILED with its cause. Whatever cannot be read is said, and the verdict stands.
func (w *watcher) explain(ctx context.Context, failures []item) subject.Outcome {
	first := firstFailure(failures)
	outcome := subject.Says(emit.Failed, clip(first.name)+" failed", first.link)
	if first.run != nil {
		first, outcome = w.explainRun(ctx, first)
	} else {
		outcome.Evidence = linesOf(first.text)
	}
	rest := slices.DeleteFunc(slices.Clone(failures), func(i item) bool {
		return i.name == first.name && i.link == first.link || i.isRun() && i.run == first.run
	})
	if len(rest) > 0 {
		outcome.Details = append(outcome.Details, "also failed: "+names(rest))
	}
	// A commit status need not have a link.
	outcome.Details = slices.DeleteFunc(outcome.Details, func(detail string) bool { return detail == "" })
	return outcome
}

// firstFailure puts a cause before its victims, and a workflow, which has a log, before an app.
func firstFailure(failures []item) item {
	ofWorkflows := slices.DeleteFunc(slices.Clone(failures), func(i item) bool { return i.run == nil })
	if len(ofWorkflows) > 0 {
		failures = ofWorkflows
	}
	return slices.MinFunc(failures, func(a, b item) int { return a.changed.Compare(b.changed) })
}

// explainRun explains a failed run or one of its checks, and returns the job that it has settled on.
func (w *watcher) explainRun(ctx context.Context, failure item) (item, subject.Outcome) {
	var jobs []job
	err := w.retry(ctx, isOutage, func() (err error) {
		jobs, err = w.client.jobs(ctx, w.commit.repo.Name, failure.run.ID)
		return err
	})
	j, found := failedJob(jobs, failure)
	if !found {
		outcome := subject.Says(emit.Failed, clip(failure.name)+" failed", failure.link).Showing(linesOf(failure.text))
		if err != nil {
			outcome.Details = append(outcome.Details, "cannot read its jobs: "+err.Error())
		} else if len(jobs) == 0 {
			outcome.Reason += " before any job began"
			outcome.Details = append(outcome.Details, "its workflow file may be broken, and only that page says how")
		}
		return failure, outcome
	}
	if j.ID != failure.check {
		failure = itemOfCheck(j.checkRun, failure.run)
	}

	outcome := subject.Says(emit.Failed, clip(failure.name)+" failed", failure.link)
	if failure.state() == timedOut {
		outcome = subject.Says(emit.Failed, clip(failure.name)+" timed out", failure.link, failure.text)
	}
	if step := failedStep(j); step != "" {
		outcome.Reason += ` at step "` + clip(step) + `"`
	}
	log, command, err := w.readLog(ctx, j)
	if err != nil {
		outcome.Details = append(outcome.Details, "no log: "+whyNoLog(err))
		return failure, outcome.Showing(w.readAnnotations(ctx, j))
	}
	outcome.More = "the log: " + command
	outcome.OutputLines = log.length
	log.SetCommand(command + " | evt why --no-limits")
	return failure, outcome.Showing(log.Lines)
}

// failedJob returns the job that a failure is, or else the one that failed first. A check that a test reporter adds is no job.
func failedJob(jobs []job, failure item) (j job, found bool) {
	if i := slices.IndexFunc(jobs, func(j job) bool { return j.ID == failure.check }); i >= 0 {
		return jobs[i], true
	}
	failures := slices.DeleteFunc(slices.Clone(jobs), func(j job) bool { return j.result() != failed })
	if len(failures) == 0 {
		return j, false
	}
	return slices.MinFunc(failures, func(a, b job) int { return a.Ended.Compare(b.Ended) }), true
}

func failedStep(j job) string {
	for _, step := range j.Steps {
		if step.result() == failed || step.state() == cancelled {
			return step.Name
		}
	}
	return ""
}

func (w *watcher) readLog(ctx context.Context, j job) (log digest, command string, err error) {
	path := fmt.Sprintf("repos/%s/actions/jobs/%d/logs", w.commit.repo.Name, j.ID)
	mayCome := func(err error) bool {
		// A job with no steps never began, as when a bill is unpaid.
		return isOutage(err) || isRefused(err, http.StatusNotFound) && len(j.Steps) > 0
	}
	read := func(body io.Reader) (err error) {
		log, err = digestOf(body)
		return err
	}
	err = w.retry(ctx, mayCome, func() (err error) {
		command, err = w.client.stream(ctx, path, read)
		return err
	})
	return log, command, err
}

func whyNoLog(err error) string {
	switch {
	case isRefused(err, http.StatusGone):
		return "it has expired"
	case isRefused(err, http.StatusNotFound):
		return "GitHub has none"
	}
	return err.Error()
}

// retry goes on for a short while only, since a verdict is waiting.
func (w *watcher) retry(ctx context.Context, mayPass func(error) bool, try func() error) error {
	err := try()
	for tries := 1; err != nil && tries < logTries && mayPass(err) && w.sleep(ctx, logPause); tries++ {
		err = try()
	}
	return err
}

func (w *watcher) readAnnotations(ctx context.Context, j job) []batch.Line {
	// The verdict already says that there is no log.
	annotations, _ := w.client.annotations(ctx, w.commit.repo.Name, j.ID)
	var text strings.Builder
	for _, a := range annotations {
		if a.Level != "failure" {
			continue
		}
		// That is the path of an annotation which is about no file.
		if a.Path != ".github" {
			fmt.Fprintf(&text, "%s:%d: ", a.Path, a.Line)
		}
		fmt.Fprintln(&text, a.Message)
	}
	return linesOf(text.String())
}

// A digest is what is kept of a log. Its length is in lines.
type digest struct {
	cause.Explanation
	length int
}

// digestOf reads a log as evt why does.
func digestOf(log io.Reader) (d digest, err error) {
	sample := cause.New().NewLogSample(match.New())
	err = line.DrainAll(log, true, func(text line.Text) bool {
		sample.Add(text.Block)
		d.length += bytes.Count(text.Block, []byte("\n"))
		return true
	})
	if !errors.Is(err, io.EOF) {
		return d, err
	}
	d.Explanation = sample.Explain()
	return d, nil
}

// linesOf takes a text from GitHub as a small log, so that it is cleaned and cut like one.
func linesOf(text string) []batch.Line {
	d, _ := digestOf(strings.NewReader(text))
	return d.Lines
}
