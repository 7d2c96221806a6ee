package jobs

import (
	"context"
	"slices"
	"sync"
	"time"

	"evt/batch"
	"evt/emit"
	"evt/internal/keeper/watcher"
	"evt/internal/record"
	"evt/internal/record/state"
	"evt/internal/sys/edits"
	"evt/internal/sys/ready"
	"evt/internal/sys/times"
	"evt/internal/text/match"
	"evt/internal/text/rules"
	"evt/internal/text/scan"
	"evt/internal/watch/devserver"
	"evt/internal/watch/subject"
)

const (
	// startupBytes is how much of a server's start is searched for the errors that it lives with.
	startupBytes = 256 << 10
	// listenerInterval spaces the looks at the listening process.
	listenerInterval = 250 * time.Millisecond
	// lastProbeTime is short, since a watch that has expired must answer within a second.
	lastProbeTime = 400 * time.Millisecond
)

// A serverLook feeds an inquiry from the job's log, its processes and its checks.
type serverLook struct {
	inquiry *devserver.Inquiry
	log     *record.TimedLog
	// builds are those that had passed when it began.
	builds []watcher.Build
	rounds chan ready.Round
	// probing ends with the look, so that a probe that hangs is given up.
	probing    context.Context
	stop       context.CancelFunc
	probes     sync.WaitGroup
	listenerAt time.Time
}

func (a *asker) newServerLook(ctx context.Context, status record.Status, builtAt time.Time) *serverLook {
	j := a.Job
	found := a.findEdits(ctx)
	question := devserver.Question{
		Asked:    a.began,
		Root:     found.root,
		Edits:    found.all,
		Blind:    found.blind != "",
		Last:     a.last,
		WasReady: status.WasReady,
		BuiltAt:  builtAt,
		Rules:    a.lineRules(),
	}
	question.Last.Asked = times.Later(a.last.Asked, j.Started)
	question.Last.Answered = times.Later(a.last.Answered, j.Started)
	// A watcher with done lines is ready anew after each build.
	readyOnce := status.Role != state.Watcher || !j.Rules.HasDoneLines()
	if first := status.Find(state.Ready); first != nil && readyOnce {
		question.Last.Answered = times.Later(question.Last.Answered, first.At)
		question.Startup = j.FirstLines(min(first.LogSize, startupBytes))
	}
	s := &serverLook{inquiry: devserver.New(question), builds: a.builds(status), rounds: make(chan ready.Round, 1)}
	s.log = j.OpenTimedLog(s.inquiry.ReadFrom(), devserver.MaxOutput)
	s.probing, s.stop = context.WithCancel(ctx)
	return s
}

func (a *asker) forgetServer() {
	if a.server != nil {
		a.server.stop()
		// A --ready command must not outlive evt.
		a.server.probes.Wait()
		a.server.log.Close()
		a.server = nil
	}
}

// answerByChecks takes one look. builtAt is when a builder within the job last passed, if there is one.
func (a *asker) answerByChecks(ctx context.Context, status record.Status, builtAt time.Time) (subject.Outcome, bool) {
	if a.server == nil {
		a.server = a.newServerLook(ctx, status, builtAt)
	}
	s, q := a.server, a.server.inquiry
	select {
	case round := <-s.rounds:
		if ctx.Err() == nil {
			q.Probed(a.withDoneLine(round, status), time.Now())
		}
		s.listenerAt = time.Time{}
	default:
	}
	if time.Since(s.listenerAt) >= listenerInterval {
		q.Listening(a.checks.Listener())
		s.listenerAt = time.Now()
	}
	q.Busy(a.cpu.busyAt(status))
	// All output up to now must be in before the time counts as quiet.
	now := time.Now()
	s.log.Read(q.Output)
	if s.log.Skipped {
		q.Missed()
	}
	if q.StartsProbe(now) {
		s.probes.Go(func() { s.rounds <- a.checks.Try(s.probing) })
	}
	answer, sure := q.Answer(now)
	if !sure {
		return subject.Outcome{}, false
	}
	if answer.Memory != nil {
		a.remember(*answer.Memory)
	}
	if unready := status.Find(state.Unready); unready != nil && answer.Word == emit.Pending && a.edits.allBefore(unready.At) {
		return a.tell(status, unready), true
	}
	// The reader now knows more than these say.
	for _, kind := range []state.VerdictKind{state.Ready, state.Unready, state.Failure} {
		if verdict := status.Find(kind); verdict != nil && (verdict.Word == answer.Word || kind == state.Unready) {
			a.markTold(verdict)
		}
	}
	return a.worded(answer, status), true
}

// causeSinceEdit explains a server's end without the errors that earlier edits have mended.
// It is nil if it has printed no crash report since the last edit before that end.
func (a *asker) causeSinceEdit(ctx context.Context, end time.Time) []batch.Line {
	all := a.findEdits(ctx).all
	last := slices.IndexFunc(all, func(edit edits.Edit) bool { return edit.At.Before(end) })
	if last < 0 {
		return nil
	}
	log := a.Job.OpenTimedLog(all[last].At, devserver.MaxOutput)
	defer log.Close()
	var text []byte
	log.Read(func(block []byte, _ time.Time) { text = append(text, block...) })
	lineRules := a.lineRules()
	if !lineRules.Formats.Errors(text, match.New(lineRules.Exclude...)).Crash {
		return nil
	}
	stream := scan.NewStream(lineRules, scan.StreamOptions{Source: a.label(), History: true})
	stream.Skip(text)
	return stream.Explain().Lines
}

func (a *asker) lineRules() *scan.Rules {
	// The keeper has parsed the same rules.
	options, _ := rules.Select(a.Job.Rules)
	return scan.NewRules(options)
}

// probeBriefly is for a check whose time is up.
func (a *asker) probeBriefly() ready.Round {
	ctx, cancel := context.WithTimeout(context.Background(), lastProbeTime)
	defer cancel()
	return a.checks.Try(ctx)
}

// withDoneLine keeps a round from holding before the run's done line has come.
func (a *asker) withDoneLine(round ready.Round, status record.Status) ready.Round {
	if round.Holds() && !status.WasReady && a.Job.Rules.HasDoneLines() {
		round.Obstacles = []string{"its checks hold, but no --done line has come"}
	}
	return round
}

func (a *asker) worded(answer devserver.Answer, status record.Status) subject.Outcome {
	outcome := subject.Says(answer.Word, answer.Reason, slices.Clone(answer.Details)...).Showing(answer.Evidence)
	for i := range outcome.Evidence {
		outcome.Evidence[i].Source = a.label()
	}
	outcome.Details = append(outcome.Details, a.portHolders(outcome)...)
	if a.edits.blind != "" {
		outcome.Details = append(outcome.Details, a.edits.blind)
	}
	if answer.Word == emit.Pending || a.edits.blind != "" {
		outcome.Details = slices.Concat(outcome.Details, progressOf(status), []string{a.silence(status)})
	}
	return a.signPart(outcome, status)
}
