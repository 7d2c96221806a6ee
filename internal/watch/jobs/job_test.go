package jobs

import (
	"slices"
	"testing"
	"time"

	"evt/batch"
	"evt/emit"
	"evt/internal/record"
	"evt/internal/record/state"
	"evt/internal/sys/ready"
)

func TestPick(t *testing.T) {
	isReady := state.Verdict{Number: 1, Kind: state.Ready, Word: emit.Done}
	note := state.Verdict{Number: 1, Kind: state.Note}
	failure := state.Verdict{Number: 2, Kind: state.Failure, Word: emit.Failed}
	stall := state.Verdict{Number: 3, Kind: state.Stall, Word: emit.Stalled}
	ownSuccess := Own{Checks: make(ready.Checks, 1)}
	justNow := time.Now()
	for name, c := range map[string]struct {
		standing []state.Verdict
		position state.JobPosition
		own      Own
		want     emit.Word
	}{
		"what stands":                            {standing: []state.Verdict{isReady}, want: emit.Done},
		"not once it is reported":                {standing: []state.Verdict{isReady}, position: state.JobPosition{Verdict: 1}},
		"a note ends no watch":                   {standing: []state.Verdict{note}},
		"the oldest first":                       {standing: []state.Verdict{failure, stall}, want: emit.Failed},
		"then the next":                          {standing: []state.Verdict{failure, stall}, position: state.JobPosition{Verdict: 2}, want: emit.Stalled},
		"own signs of success replace the run's": {standing: []state.Verdict{isReady}, own: ownSuccess},
		"but not its signs of failure":           {standing: []state.Verdict{failure}, own: ownSuccess, want: emit.Failed},
		"--stall 0 turns the run's off":          {standing: []state.Verdict{stall}, own: Own{Stall: new(time.Duration)}},
		"a stall that was just reported":         {standing: []state.Verdict{stall}, position: state.JobPosition{Verdict: 3, VerdictAt: justNow}},
		"comes again after another spell": {
			standing: []state.Verdict{stall}, position: state.JobPosition{Verdict: 3, VerdictAt: justNow.Add(-2 * time.Hour)}, want: emit.Stalled,
		},
	} {
		j := &record.Job{Run: state.Run{Rules: state.Rules{Stall: time.Hour}}}
		var status record.Status
		status.Standing = c.standing
		var got emit.Word
		if verdict := newFollower(&Subject{Job: j, Position: c.position, Own: c.own}).pick(status); verdict != nil {
			got = verdict.Word
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestDecidingLinesRankAboveTheCauseAndKeepItsNumbers(t *testing.T) {
	deciding := []batch.Line{{Offset: 10, Detail: batch.Context}, {Offset: 20, Deciding: true}}
	cause := []batch.Line{{Offset: 0, Number: 1}, {Offset: 20, Number: 3}}
	var offsets []int64
	merged := mergeDeciding(deciding, cause)
	for _, l := range merged {
		offsets = append(offsets, l.Offset)
	}
	if !slices.Equal(offsets, []int64{20, 10, 0, 20}) || merged[0].Number != 3 {
		t.Errorf("got %+v", merged)
	}
}
