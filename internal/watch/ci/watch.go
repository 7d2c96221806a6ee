package ci

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"evt/emit"
	"evt/internal/text/spell"
	"evt/internal/watch/subject"
)

const (
	roundPause = 15 * time.Second
	// outageLimit is how long GitHub may give no answer.
	outageLimit = 2 * time.Minute
	// firstLimitWait is for a rate limit that names no time. It doubles.
	firstLimitWait = time.Minute
)

// A watcher is the subject for one commit.
type watcher struct {
	subject.Passive
	*Request
	target target

	// client and commit are nil until the commit is pinned.
	client *client
	commit *pinned
	memory memory
	// latest is the last whole round, and finding what was made of it.
	latest  *snapshot
	finding finding

	setback setback
	// toldLimit says that there has been a note about the rate limit.
	toldLimit bool
}

// A setback is why the latest rounds have failed.
type setback struct {
	err error
	// outageBegan is zero during a rate limit, which is no outage.
	outageBegan time.Time
	limitWait   time.Duration
}

// Watch implements subject.Subject.
func (w *watcher) Watch(ctx context.Context, sink subject.Sink) subject.Outcome {
	outcome := w.watch(ctx, sink)
	outcome.Name = w.target.name
	return outcome
}

func (w *watcher) watch(ctx context.Context, sink subject.Sink) subject.Outcome {
	for {
		err := w.round(ctx)
		pause := roundPause
		switch {
		case err == nil && w.finding.word != "":
			return w.conclude(ctx)
		case ctx.Err() != nil:
			return w.standing()
		case err != nil:
			var end *subject.Outcome
			if pause, end = w.takeSetback(err, sink); end != nil {
				end.Reason = w.about(end.Reason)
				return *end
			}
		}
		if w.OnState != nil {
			w.OnState([]byte(emit.Inert(strings.Join(w.standing().Details, "; ")) + "\n"))
		}
		if !w.sleep(ctx, pause) {
			return w.standing()
		}
	}
}

func (w *watcher) round(ctx context.Context) error {
	justPinned := w.commit == nil
	if justPinned {
		if err := w.pin(ctx); err != nil {
			return err
		}
	}
	s, err := w.client.snapshot(ctx, w.commit)
	if err == nil && !justPinned {
		// A pull request is often opened just after the push.
		err = w.client.findPull(ctx, w.commit)
	}
	if err != nil {
		return err
	}
	if s.pull != w.commit.pull {
		return w.round(ctx)
	}
	w.setback = setback{}
	w.latest = s
	w.finding, w.memory = judge(w.memory, s, w.Stall, w.now())
	return nil
}

func (w *watcher) pin(ctx context.Context) error {
	t, err := w.locate(ctx, w.target)
	if err != nil {
		return err
	}
	w.client = newClient(w.gh, t.host)
	commit, err := w.client.pin(ctx, t)
	if err == nil {
		w.commit = commit
	}
	return err
}

// takeSetback returns how long to wait after a round that failed, or else the outcome.
func (w *watcher) takeSetback(err error, sink subject.Sink) (pause time.Duration, end *subject.Outcome) {
	// What was not watched was not quiet.
	w.memory = memory{}
	w.setback.err = err
	if final, ok := errors.AsType[finalError](err); ok {
		return 0, new(subject.Says(final.word, final.reason, final.fix))
	}
	if errors.As(err, new(refusal)) {
		return 0, new(subject.Says(emit.Unknown, "GitHub refused: "+err.Error(), accessFix))
	}
	if limit, ok := errors.AsType[rateLimit](err); ok {
		return w.takeRateLimit(limit, sink), nil
	}
	if w.setback.outageBegan.IsZero() {
		w.setback.outageBegan = w.now()
	}
	lasted := w.now().Sub(w.setback.outageBegan)
	if lasted < outageLimit {
		return roundPause, nil
	}
	reason := fmt.Sprintf("GitHub gave no answer for %s: %v", spell.Duration(lasted), err)
	return 0, new(subject.Says(emit.Unknown, reason, "check the network and GitHub's status page, and ask again"))
}

func (w *watcher) takeRateLimit(limit rateLimit, sink subject.Sink) (pause time.Duration) {
	w.setback.outageBegan = time.Time{}
	pause = limit.wait
	if pause <= 0 {
		w.setback.limitWait = max(firstLimitWait, 2*w.setback.limitWait)
		pause = w.setback.limitWait
	}
	w.setback.err = fmt.Errorf("%w, so the next look is at %s", limit, w.now().Add(pause).Format(time.TimeOnly))
	if !w.toldLimit {
		w.toldLimit = true
		note := fmt.Sprintf("%v; waiting %s", limit, spell.Duration(pause))
		// A short delay is not worth a wake-up.
		sink.WithLock(func(sink subject.LockedSink) { sink.Note(note, pause > outageLimit) })
	}
	return pause
}

// about names the repository and the commit, once they are known.
func (w *watcher) about(reason string) string {
	if w.commit == nil {
		return reason
	}
	return w.commit.String() + ": " + reason
}

// standing says how things are, for a watch that ends with no verdict.
func (w *watcher) standing() (outcome subject.Outcome) {
	if w.latest != nil {
		outcome.Details = append([]string{w.about(w.finding.reason)}, w.finding.details...)
	}
	switch {
	case w.setback.err != nil:
		outcome.Details = append(outcome.Details, "the last look failed: "+w.setback.err.Error())
	case w.latest == nil:
		outcome.Details = []string{w.about("GitHub has not answered yet")}
	}
	return outcome
}

func (w *watcher) conclude(ctx context.Context) subject.Outcome {
	f := w.finding
	outcome := subject.Says(f.word, f.reason)
	if len(f.failures) > 0 {
		outcome = w.explain(ctx, f.failures)
	}
	outcome.Reason = w.about(outcome.Reason)
	outcome.Details = append(outcome.Details, f.details...)
	outcome.Details = append(outcome.Details, w.cautions(ctx)...)
	return outcome
}

// cautions say where the commit may not be the one that the user has in mind.
func (w *watcher) cautions(ctx context.Context) (cautions []string) {
	repo, branch := w.commit.repo.Name, w.target.branch
	if pull := w.latest.pullRequest; pull != nil {
		repo, branch = pull.Head.Repo.Name, pull.Head.Ref
		if pull.Draft {
			cautions = append(cautions, "it is a draft, for which some workflows do not run")
		}
	} else if branch != "" {
		// A caution is not worth holding up the verdict for an error.
		if tip, err := w.client.commit(ctx, repo, "heads/"+branch); err == nil && tip.SHA != w.commit.sha {
			cautions = append(cautions, fmt.Sprintf("%s is now at %s on GitHub", branch, short(tip.SHA)))
		}
	}
	local, isLocal := w.clone.branches[branch]
	isSameBranch := isLocal && strings.EqualFold(w.clone.repositoryOf(w.clone.placeOfBranch(branch).remote), repo)
	if isSameBranch && w.target.sha == "" && local.sha != w.commit.sha {
		cautions = append(cautions, fmt.Sprintf("your own %s is at %s", branch, short(local.sha)))
	}
	return cautions
}
