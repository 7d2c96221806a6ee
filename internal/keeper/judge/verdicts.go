package judge

import (
	"fmt"
	"slices"
	"time"

	"evt/batch"
	"evt/emit"
	"evt/internal/record/state"
	"evt/internal/text/cause"
	"evt/internal/text/scan"
)

// lineWidth bounds the line that is stored with a verdict itself.
const lineWidth = 300

// A finding is a verdict with its lines.
type finding struct {
	state.Verdict
	// deciding is the line that decided, with its trace. evidence explains it, the most telling first.
	deciding, evidence []batch.Line
	failedTests        []string
}

func says(kind state.VerdictKind, word emit.Word, reason string, details ...string) finding {
	return finding{Verdict: state.Verdict{Kind: kind, Word: word, Reason: reason, Details: details}}
}

func (f finding) showing(evidence []batch.Line) finding {
	f.evidence = evidence
	return f
}

// bestLine returns the line that decided, or else the most telling one.
func (f finding) bestLine() string {
	lines := slices.Concat(f.deciding, f.evidence)
	if len(lines) == 0 {
		return ""
	}
	best := max(0, slices.IndexFunc(lines, func(l batch.Line) bool { return l.Deciding }))
	return string(batch.Clip(lines[best].Text, 0, 0, lineWidth))
}

// record gives a finding its number, and keeps its lines for Publish.
func (j *Judge) record(f finding, at time.Time) finding {
	j.verdicts.Count++
	f.Number = j.verdicts.Count
	f.At = at
	// Only the keeper has the job's environment, and so knows all its secrets.
	f.deciding = batch.Masked(f.deciding)
	f.evidence = batch.Masked(f.evidence)
	cause.DropCountAfterEarlyStop(f.evidence, j.config.Command)
	f.Line = f.bestLine()
	f.evidence = j.withOthersError(f)
	j.fresh = append(j.fresh, f)
	j.changed = true
	return f
}

// stand gives a verdict on a job that runs on. It replaces any of its kind.
func (j *Judge) stand(f finding, now time.Time) {
	f.Kills = j.config.Rules.Kill && f.Kind != state.Note && !f.Unsure && !j.Stopping()
	f = j.record(f, now)
	j.drop(f.Kind)
	j.verdicts.Standing = append(j.verdicts.Standing, f.Verdict)
	if f.Kills {
		j.ending.killedFor = &f
	}
}

// drop ends the verdict of a kind, if one stands.
func (j *Judge) drop(kind state.VerdictKind) {
	if j.verdicts.Find(kind) == nil {
		return
	}
	j.verdicts.Standing = slices.DeleteFunc(j.verdicts.Standing, func(v state.Verdict) bool { return v.Kind == kind })
	j.changed = true
}

// summarize brings up to date what readers need to know between verdicts.
func (j *Judge) summarize() {
	j.summarizeConditions()
	coming := j.coming()
	var obstacles []string
	if j.awaitsSuccess() && !j.Ended() {
		obstacles = j.successObstacles()
	}
	if coming != j.verdicts.Coming || !slices.Equal(obstacles, j.verdicts.Obstacles) {
		j.verdicts.Coming = coming
		j.verdicts.Obstacles = obstacles
		j.changed = true
	}
}

func (j *Judge) coming() state.VerdictKind {
	switch {
	case j.Ended():
		return ""
	case j.failureIsComing():
		return state.Failure
	case j.awaitsSuccess() && j.hasSignsOfSuccess():
		return state.Ready
	}
	return ""
}

// successObstacles names the checks that fail, and the done lines that are still needed.
func (j *Judge) successObstacles() []string {
	obstacles := slices.Clone(j.success.round.Obstacles)
	if j.buildHoldsBack() {
		obstacles = append(obstacles, fmt.Sprint(j.latestBuild(), " has not passed"))
	}
	if count := j.stream.DoneLines(); count > 0 && j.stream.Decision() == scan.Undecided {
		obstacles = append(obstacles, fmt.Sprintf("%d of %d done lines came", count, j.config.Select.Confirm))
	}
	return obstacles
}

// obstacles says all that stands in the way of a verdict.
func (j *Judge) obstacles() []string {
	return slices.Concat(j.success.round.Obstacles, j.stream.Obstacles())
}

// Changed reports that Publish has news that a watch should get at once.
func (j *Judge) Changed() bool { return j.changed }

// Publish returns the verdicts as they stand, and the evidence of those that are
// new since the last call. logSize is where the log ends: a reader that has read
// as far has had all the lines that the Judge has.
func (j *Judge) Publish(logSize int64) (state.Verdicts, []state.Evidence) {
	j.summarizeOutput()
	var evidence []state.Evidence
	for _, f := range j.fresh {
		for _, verdict := range []*state.Verdict{j.verdicts.End, j.verdicts.Find(f.Kind)} {
			if verdict != nil && verdict.Number == f.Number {
				verdict.LogSize = logSize
			}
		}
		evidence = append(evidence, state.Evidence{
			Number:      f.Number,
			Deciding:    state.StoreLines(f.deciding, j.stream.Offset()),
			Lines:       state.StoreLines(f.evidence, j.stream.Offset()),
			FailedTests: f.failedTests,
		})
	}
	j.fresh = nil
	j.changed = false
	verdicts := j.verdicts
	verdicts.Standing = slices.Clone(verdicts.Standing)
	return verdicts, evidence
}
