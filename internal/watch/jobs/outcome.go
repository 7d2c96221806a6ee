package jobs

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"evt/batch"
	"evt/emit"
	"evt/internal/record"
	"evt/internal/record/state"
	"evt/internal/text/line"
	"evt/internal/text/match"
	"evt/internal/text/scan"
	"evt/internal/text/spell"
	"evt/internal/watch/subject"
)

// leadingLines is how many lines of a deciding line's trace and context rank above its cause.
const leadingLines = 20

// A finding is the verdict that ends a watch, with the status that it was found in.
type finding struct {
	state.Verdict
	status      record.Status
	evidence    state.Evidence
	hasEvidence bool
	// own says that it comes from the watch's own signs, and over that the job has ended.
	own, over bool
	// readAt is the feed's offset at the verdict's LogSize, if the watch has read further.
	readAt int64
}

func (s *Subject) stored(status record.Status, verdict *state.Verdict) *finding {
	found := &finding{Verdict: *verdict, status: status, over: status.End != nil}
	if !status.Lost {
		found.evidence, found.hasEvidence = s.source().Evidence(verdict)
	}
	if age := time.Since(verdict.At); verdict.Kind == state.Stall && !found.over && age > outputAtGrain {
		found.Reason = "no progress for " + spell.Duration(s.Job.Rules.Stall+age)
	}
	return found
}

func (f *finding) markReported(position *state.JobPosition) {
	if f.Kind == state.Stall {
		position.StalledAt = f.LogSize
	}
	switch now := time.Now(); {
	case f.over:
		position.Pass(f.status.End, now)
	case !f.own && f.Number > 0:
		position.Pass(&f.Verdict, now)
	case f.Word == emit.Pending:
		position.LetGo = true
	case f.Word == emit.Done:
		position.DoneLines = 0
	case f.Word == emit.Stalled:
		// Whoever waits on after STALLED has chosen to wait for another spell.
		position.ActiveAt = now
	}
}

func (s *Subject) label() string {
	if s.Labelled {
		return s.Job.Name
	}
	return ""
}

func (s *Subject) decided(found *finding, result subject.Result) subject.Outcome {
	var end, delivered int64
	if s.reading {
		end = cmp.Or(found.readAt, result.Offset(s.Job.Name))
		delivered = result.Delivered(s.Job.Name)
	}
	found.Details = slices.Concat(found.Details, result.MissingFields())
	if !found.own {
		s.applyContext(found)
	}
	if found.Kind == state.Stall && !found.over && s.Position.StalledAt > 0 {
		// The last STALLED has shown what came before it.
		fresh := found.LogSize - s.Position.StalledAt
		found.evidence.Lines = slices.DeleteFunc(slices.Clone(found.evidence.Lines), func(l state.EvidenceLine) bool { return l.Back > fresh })
	}
	outcome := s.outcomeOf(found, end)
	switch {
	case !found.hasEvidence && s.reading && found.Line == "":
		outcome.Evidence = result.Cause()
	case found.Word == emit.Done && s.reading:
		outcome.Evidence = slices.DeleteFunc(outcome.Evidence, func(l batch.Line) bool { return l.Offset < delivered && !l.Deciding })
	}
	if s.Select.Reports() {
		// Some of these may be among the matches, which only evidence is merged with.
		outcome.Evidence = mergeDeciding(outcome.Deciding, outcome.Evidence)
		outcome.Deciding = nil
	}
	return outcome
}

// outcomeOf words a verdict. Its lines are placed as if the cleaned text up to its LogSize ended at end.
func (s *Subject) outcomeOf(found *finding, end int64) subject.Outcome {
	outcome := subject.Says(found.Word, found.Reason, slices.Clone(found.Details)...)
	outcome.At = found.At
	outcome.Deciding = s.restore(found.evidence.Deciding, end)
	outcome.Evidence = s.restore(found.evidence.Lines, end)
	switch {
	case found.hasEvidence:
	case found.Line != "":
		outcome.Evidence = []batch.Line{{Text: []byte(found.Line), Source: s.label(), Offset: end}}
	default:
		outcome.Evidence = s.tail(scan.HistoryBytes).Explain().Lines
	}
	if found.Later > 0 {
		outcome.Details = slices.Insert(outcome.Details, 0, spell.Count(found.Later, "more failed line")+" since")
	}
	if age := time.Since(found.At); found.Kind == state.Build && age > outputAtGrain {
		outcome.Took = spell.Duration(age) + " ago"
	}
	status := found.status
	outcome.Details = append(s.withConditionProblems(outcome.Details, status), s.portHolders(outcome)...)
	// The reason of this verdict tells of the stop.
	expired := found.Kind == state.Expired
	if !found.over {
		outcome.Stopping = s.kills(0) || found.Kills
		if !expired {
			outcome.Details = append(outcome.Details, s.fate(status, outcome.Stopping)...)
		}
	} else if !status.Lost && !status.End.NoStatus {
		outcome.Status = &status.Code
		if status.Ended.Before(s.began) && s.Started == nil {
			ran := spell.Duration(status.Ended.Sub(s.Job.Started))
			outcome.Took = fmt.Sprintf("ran %s, ended %s ago", ran, spell.Duration(time.Since(status.Ended)))
		}
	}
	if found.over && found.Kills && !found.NoStatus && !expired {
		outcome.Details = append(outcome.Details, "the job was stopped by --kill")
	}
	if expired && status.StopError != "" {
		outcome.Details = append(outcome.Details, "but "+status.StopError)
	}
	if found.over && status.StopKilled {
		outcome.Details = append(outcome.Details, "KILL was needed")
	}
	return s.sign(outcome, status)
}

// withConditionProblems adds what keeps the run's conditions, and the watch's own, from working.
func (s *Subject) withConditionProblems(details []string, status record.Status) []string {
	for _, problem := range slices.Concat(status.ConditionProblems, s.ownProblems) {
		if !slices.Contains(details, problem) {
			details = append(details, problem)
		}
	}
	return details
}

// restore returns stored lines, less those that a wait's own --exclude hides. The line that decided stays.
func (s *Subject) restore(stored []state.EvidenceLine, end int64) []batch.Line {
	exclude := match.New(s.Select.Exclude...)
	lines := state.RestoreLines(stored, s.label(), end)
	return slices.DeleteFunc(lines, func(l batch.Line) bool { return !l.Deciding && !l.Note && exclude.Match(l.Text) })
}

// mergeDeciding ranks a deciding line's group among the evidence.
func mergeDeciding(deciding, evidence []batch.Line) []batch.Line {
	numbers := map[int64]int{}
	for _, l := range evidence {
		numbers[l.Offset] = l.Number
	}
	for i := range deciding {
		deciding[i].Number = numbers[deciding[i].Offset]
	}
	slices.SortStableFunc(deciding, func(a, b batch.Line) int { return cmp.Compare(a.Detail, b.Detail) })
	leading := min(len(deciding), leadingLines)
	return slices.Concat(deciding[:leading], evidence, deciding[leading:])
}

// undecided says how things stand for a watch that has ended first.
func (s *Subject) undecided(ctx context.Context, result subject.Result) (outcome subject.Outcome) {
	// A status that cannot be read only leaves less to say.
	status, _ := s.source().Status()
	outcome.At = time.Now()
	if subject.Expired(ctx) {
		outcome.Details, outcome.Evidence = s.obstacles(status, result)
	}
	if subject.Expired(ctx) || s.Labelled {
		outcome.Details = append(progressOf(status), outcome.Details...)
	}
	switch signal := subject.Signal(ctx); {
	case status.End != nil && s.Job.Unrecorded == nil:
		outcome.Details = append(outcome.Details, "the job has ended, but its output was still being read", "evt wait "+s.Job.Name)
	case signal != 0 && s.tied():
		outcome.Details = append(outcome.Details, "waiting for the signalled job"+asPid(", ", status))
	default:
		outcome.Stopping = s.kills(signal)
		outcome.Details = append(outcome.Details, s.fate(status, outcome.Stopping)...)
	}
	return s.sign(outcome, status)
}

// obstacles says what stands in the way of a verdict, with the last lines, or the cause for a server that does not answer.
func (s *Subject) obstacles(status record.Status, result subject.Result) (obstacles []string, evidence []batch.Line) {
	obstacles = s.withConditionProblems(result.Obstacles(), status)
	if stall := status.Find(state.Stall); stall != nil && !s.Own.replaces(state.Stall) {
		obstacles = append(obstacles, "it is still stalled, with "+s.stored(status, stall).Reason)
	}
	if status.Queued != "" {
		obstacles = append(obstacles, "it is queued: "+status.Queued)
	}
	if status.LinkError != "" {
		obstacles = append(obstacles, "the link to the job is lost: "+status.LinkError)
	}
	if !s.Own.hasSuccess() {
		obstacles = append(obstacles, status.Obstacles...)
	}
	failingChecks := len(s.Own.Checks) > 0 || len(status.Obstacles) > 0 && !s.Select.Done.Given()
	if status.Coming == state.Ready && !s.Own.hasSuccess() {
		obstacles = append(obstacles, "the done line came, but there was no time to see that it holds")
	}
	tail := s.tail(scan.HistoryBytes)
	for _, obstacle := range tail.Obstacles() {
		if status.Gaps == nil && !slices.Contains(obstacles, obstacle) {
			obstacles = append(obstacles, obstacle)
		}
	}
	switch {
	case s.reading && failingChecks:
		return obstacles, result.Cause()
	case s.reading:
		return obstacles, result.Last()
	case failingChecks:
		return obstacles, tail.Explain().Lines
	}
	return obstacles, tail.Last()
}

// tail returns a stream that remembers the end of the log.
func (s *Subject) tail(size int64) *scan.Stream {
	stream := scan.NewStream(scan.NewRules(s.Select), scan.StreamOptions{Source: s.label(), History: true})
	end, _ := s.Job.LogEnd()
	log, splitter := s.Job.OpenLines(end-size, end)
	defer log.Close()
	whole := line.WholeLines(end > size)
	// With no log there is just no evidence.
	_ = line.Drain(log, splitter, func(text line.Text) bool {
		text.Block = whole(text.Block)
		stream.Remember(text)
		return true
	})
	return stream
}

// JustStarted returns the outcome of a run that does not watch its job.
func (s *Subject) JustStarted() subject.Outcome {
	j := s.Job
	status, _ := j.Status()
	if reason := status.Remote.Unconfirmed(); reason != "" {
		return s.sign(subject.Says(emit.Unknown, reason, "evt wait "+j.Handle()+" finds out"), status)
	}
	return s.sign(subject.Says(emit.Started, j.Name, s.fate(status, false)...), status)
}

// fate says what becomes of a job that has not ended.
func (s *Subject) fate(status record.Status, killed bool) []string {
	switch {
	case killed && s.Labelled:
		// The line with all the jobs' states says so.
		return nil
	case killed:
		return []string{"stopping the job"}
	case s.Job.DiesWithThisCall():
		return []string{
			"this sandbox ends the job with this call",
			"to keep a job, leave evt run --name NAME open in one call, with nothing that ends its watch, and use evt wait NAME or evt stop NAME from another",
		}
	case s.Labelled:
		return nil
	case status.LinkError != "":
		return []string{"the job may well be fine, and the link is still being tried", "evt wait " + s.Job.Handle()}
	case s.Job.Unrecorded != nil:
		return []string{"the job goes on" + asPid(" as ", status)}
	case answersCheck(s.Job, status):
		return []string{"the job goes on" + asPid(" as ", status), "after an edit: evt check " + s.Job.Handle()}
	case status.WasReady:
		return []string{"the job goes on" + asPid(" as ", status), "evt check " + s.Job.Handle()}
	}
	return []string{"the job goes on" + asPid(" as ", status), "evt wait " + s.Job.Handle()}
}

func asPid(lead string, status record.Status) string {
	if title := status.Remote.Title(); title != "" {
		return lead + title
	}
	if status.Pid() == 0 {
		return ""
	}
	return fmt.Sprint(lead, "pid ", status.Pid())
}

// sign adds which job it is, and where its output is.
func (s *Subject) sign(outcome subject.Outcome, status record.Status) subject.Outcome {
	j := s.Job
	outcome.Name = j.Name
	outcome.Job = j.Name
	outcome.Pid = status.Pid()
	outcome.Details = append(outcome.Details, s.Remarks...)
	if s.Labelled && (outcome.Word == "" || outcome.Word == emit.Done) {
		return outcome
	}
	add := func(detail string) { outcome.Details = append(outcome.Details, detail) }
	if status.Remote != nil && status.Remote.LoginError != "" {
		add(status.Remote.LoginError)
	}
	if status.CopyError != "" {
		add("output not saved in " + j.Log + ": " + status.CopyError)
	}
	switch {
	case j.Unrecorded != nil && j.Log != "" && status.CopyError == "":
		add("output in " + j.Log)
	case j.Unrecorded != nil:
		add("output not saved: " + j.Unrecorded.Error())
	case status.End != nil && !j.HasLog():
		add("its log has been deleted")
	default:
		if status.LogError != "" {
			add("some output was not saved: " + status.LogError)
		}
		outcome.Log = j.LogPath()
		if outcome.Word != emit.Started {
			outcome.More = "evt logs " + j.Handle()
			outcome.OutputLines = s.outputLines()
		}
	}
	if j.Log != "" && status.CopyError == "" {
		outcome.Log = j.Log
	}
	return outcome
}

// outputLines counts the lines of a log that is short enough for a verdict to show them all.
func (s *Subject) outputLines() (count int) {
	const (
		mostBytes = 16 << 10
		// A wider line may have been cut before it was stored.
		widestEvidence = 300
	)
	size, _ := s.Job.LogEnd()
	if size > mostBytes {
		return math.MaxInt
	}
	wide := false
	// A log that cannot be read has nothing more to show.
	_ = s.Job.ReadLines(0, size, func(block []byte) {
		for _, text := range line.Forward(block) {
			if !line.Blank(text) {
				count++
			}
			wide = wide || len(text) > widestEvidence
		}
	})
	if wide {
		return math.MaxInt
	}
	if s.Job.PassesVerdict {
		// Its last line is the verdict itself.
		return count - 1
	}
	return count
}
