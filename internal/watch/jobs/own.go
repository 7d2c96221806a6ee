package jobs

import (
	"context"
	"slices"
	"strings"
	"time"

	"evt/emit"
	"evt/internal/keeper/judge"
	"evt/internal/record"
	"evt/internal/record/state"
	"evt/internal/sys/proc"
	"evt/internal/sys/ready"
	"evt/internal/sys/times"
	"evt/internal/text/kind"
	"evt/internal/text/rules"
	"evt/internal/text/scan"
	"evt/internal/watch/subject"
)

// outputAtGrain is how far behind a status's OutputAt may be.
const outputAtGrain = 2 * time.Second

// Own is the signs that a wait gives itself. They hold for that watch only, and
// change nothing that is stored. The run's signs of failure hold beside them.
type Own struct {
	// Select has its done lines and its failed lines.
	Select scan.Options
	Checks ready.Checks
	// CheckRounds is how many rounds in a row must hold.
	CheckRounds int
	// Stall is nil if the run's holds.
	Stall *time.Duration
	// Key hashes its signs of success.
	Key kind.Kind
}

// Given reports that there is anything to judge.
func (o Own) Given() bool { return o.Select.Decides() || len(o.Checks) > 0 || o.stall() > 0 }

func (o Own) hasSuccess() bool { return o.Select.Done.Given() || len(o.Checks) > 0 }

func (o Own) stall() time.Duration {
	if o.Stall == nil {
		return 0
	}
	return *o.Stall
}

// replaces reports that the watch goes by its own signs for a kind of verdict.
func (o Own) replaces(kind state.VerdictKind) bool {
	switch kind {
	case state.Ready, state.Unready:
		return o.hasSuccess()
	case state.Stall:
		return o.Stall != nil
	}
	return false
}

// An ownJudge judges a job by a wait's own signs. Its methods take a nil one for none.
type ownJudge struct {
	*Subject
	judge *judge.Judge
	// checked has the rounds of checks.
	checked chan ready.Round
	// oldSize is how much was in the log when the watch began.
	oldSize int64
	// resumed says that the silence has been dated back to the job's last output.
	resumed bool
	// noted is the last note that was passed on. The judge cannot know that, so its next one starts with it.
	noted string
	// What the judge has published.
	verdicts state.Verdicts
	evidence map[int]state.Evidence
}

// ownConfig is the run's, with the wait's signs in place of those that the keeper applies.
func (s *Subject) ownConfig(status record.Status) judge.Config {
	// The run has checked its rules.
	config, _ := judge.Configure(s.Job.Run)
	config.Select = s.Own.Select
	config.Checks = s.Own.Checks
	config.Rules.Stall = s.Own.stall()
	config.Rules.Kill = false
	// The keeper has the link; see FollowLink.
	config.Link = nil
	config.MayBuffer = status.MayBuffer
	config.Keeper = &status.Verdicts
	return config
}

func (s *Subject) newOwnJudge(ctx context.Context, j *judge.Judge) *ownJudge {
	o := &ownJudge{Subject: s, judge: j, evidence: map[int]state.Evidence{}}
	o.oldSize, _ = s.Job.LogEnd()
	if len(s.Own.Checks) > 0 {
		o.checked = make(chan ready.Round)
		go s.Own.Checks.Repeat(ctx, s.Own.CheckRounds, func(round ready.Round) bool {
			select {
			case o.checked <- round:
			case <-ctx.Done():
			}
			return true
		})
	}
	return o
}

// An onlooker is the World of a watch, which sees the job's processes from outside its keeper.
type onlooker struct {
	judge.Blind
	observer *proc.Observer
}

func (o onlooker) Activity() proc.Activity { return o.observer.Activity() }

// startOwnJudge goes on from the last watch of a running job.
func startOwnJudge(ctx context.Context, s *Subject, status record.Status) *ownJudge {
	config := s.ownConfig(status)
	config.World = onlooker{observer: proc.Observe(proc.Identity(status.Process))}
	o := s.newOwnJudge(ctx, judge.New(config, time.Now()))
	o.judge.ResumeDoneLines(s.earlierDoneLines(), time.Now())
	o.judge.ResumeSilence(s.Position.ActiveAt)
	return o
}

// earlierDoneLines counts those that the watch goes on from: an earlier wait's, or the run's if it asks for more of them.
func (s *Subject) earlierDoneLines() (count int) {
	if s.Position.DoneKey == s.Own.Key {
		return s.Position.DoneLines
	}
	run := s.Job.Rules
	if s.Own.Key != rules.SuccessKey(run) || s.Own.Select.Confirm <= max(run.Confirm, 1) {
		return 0
	}
	lines := scan.NewRules(s.Own.Select)
	// Lines that cannot be read do not count.
	_ = s.Job.ReadLines(0, s.Position.Reported.Offset, func(block []byte) { count += lines.CountDone(block) })
	return count
}

func (o *ownJudge) rounds() <-chan ready.Round {
	if o == nil {
		return nil
	}
	return o.checked
}

func (o *ownJudge) nextTick() time.Time {
	if o == nil {
		return time.Time{}
	}
	return o.judge.NextTick(time.Now())
}

func (o *ownJudge) isDeciding() bool { return o != nil && o.verdicts.Coming != "" }

// keep puts into a position what the next watch with the same signs goes on from.
func (o *ownJudge) keep(position *state.JobPosition) {
	position.DoneLines = 0
	position.DoneKey = 0
	position.ActiveAt = time.Time{}
	if o != nil {
		position.DoneLines = o.judge.DoneLines()
		position.DoneKey = o.Own.Key
		position.ActiveAt = o.judge.ActiveAt()
	}
}

func (o *ownJudge) publish(logSize int64) {
	verdicts, evidence := o.judge.Publish(logSize)
	o.verdicts = verdicts
	for _, e := range evidence {
		o.evidence[e.Number] = e
	}
	o.feed.WithLock(func(feed *subject.LockedFeed) {
		o.ownProblems = verdicts.ConditionProblems
		if note := verdicts.Find(state.Note); note != nil && note.OnConditions && note.Reason != o.noted {
			feed.Note(strings.TrimPrefix(note.Reason, o.noted+"; "), true)
			o.noted = note.Reason
		}
	})
}

func (o *ownJudge) finding(status record.Status, verdict *state.Verdict) *finding {
	return &finding{Verdict: *verdict, status: status, evidence: o.evidence[verdict.Number], hasEvidence: true, own: true}
}

// verdict returns what the own signs say of a running job, once r has caught up with its log.
func (o *ownJudge) verdict(status record.Status, r *reader) *finding {
	if o == nil {
		return nil
	}
	if !o.resumed {
		o.resumed = true
		// The log's time is exact, unless it was only refreshed.
		_, touchedAt := o.Job.LogEnd()
		outputAt := times.Earlier(touchedAt, status.OutputAt.Add(outputAtGrain))
		o.judge.ResumeSilence(times.Later(outputAt, o.Position.ActiveAt))
	}
	o.judge.FollowLink(status.Verdicts, time.Now())
	o.judge.Tick(time.Now())
	o.publish(r.log.Offset)
	o.feed.WithLock(func(feed *subject.LockedFeed) { feed.SetObstacles(o.verdicts.Obstacles) })

	verdict := record.Status{JobStatus: state.JobStatus{Verdicts: o.verdicts}}.Current()
	failure := status.Find(state.Failure)
	switch {
	case verdict != nil && verdict.Kind == state.Failure:
		return o.admitAge(o.finding(status, verdict))
	case status.Coming == state.Failure || o.verdicts.Coming == state.Failure:
		return nil
	case verdict != nil && verdict.Word == emit.Done && failure != nil && !status.WasReady:
		// That failed line has been reported, but it is the job's result whatever follows.
		return o.stored(status, failure)
	case r.missed != "" && o.needsMissingText(status, verdict):
		return missing(status, r.missed)
	case verdict != nil:
		return o.admitAge(o.finding(status, verdict))
	}
	return nil
}

// admitAge says so if the deciding line, and more after it, came before the watch.
// The job may be a watcher that evt does not know, and the line that of an old build.
func (o *ownJudge) admitAge(found *finding) *finding {
	if found.status.Role == state.Watcher {
		return found
	}
	// The smallest Back is that of the last line of the deciding one's trace.
	after := int64(-1)
	for _, l := range slices.Concat(found.evidence.Deciding, found.evidence.Lines) {
		if l.Deciding || slices.Contains(found.evidence.Deciding, l) {
			if rest := l.Back - int64(len(l.Text)) - 1; after < 0 || rest < after {
				after = rest
			}
		}
	}
	if after > found.LogSize-o.oldSize {
		found.Details = append(slices.Clone(found.Details), "that line is older than this wait, and output follows it; for a job that builds again, give evt run --begins RE")
	}
	return found
}

// needsMissingText says whether the answer could be in output that the log lacks.
func (o *ownJudge) needsMissingText(status record.Status, verdict *state.Verdict) bool {
	lacksDoneLine := o.Own.Select.Done.Given() && o.judge.DoneLines() < max(o.Own.Select.Confirm, 1)
	silenceIsGap := status.Gaps != nil && status.Gaps.Open && verdict != nil && verdict.Kind == state.Stall
	return o.Own.Select.Failed.Given() || lacksDoneLine || silenceIsGap
}

func missing(status record.Status, why string) *finding {
	verdict := state.Verdict{Word: emit.Unknown, Reason: "the answer may be in output that is missing", Details: []string{why}, At: time.Now(), Unsure: true}
	return &finding{Verdict: verdict, status: status, own: true}
}
