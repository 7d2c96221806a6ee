package judge

import (
	"slices"
	"testing"

	"evt/internal/record/state"
)

func TestNotesOnConditions(t *testing.T) {
	nan := state.Rules{FailedIf: list("loss == nan"), Kill: true}
	play(t, map[string]scenario{
		"a value gets one note, which output does not end": {
			rules: nan,
			steps: []step{repeats(5, prints("loss=NaN32\n"), passes(second))},
			want:  list(`1s NOTE: loss == nan cannot compare the value "NaN32"…`), standing: stands(state.Note),
		},
		"a similar name gets one, though nothing more is printed": {
			rules: nan,
			steps: []step{prints("train_loss=nan\n"), passes(60 * second)},
			want:  list("4s NOTE: no line has had the field loss so far; did you mean train_loss?"), standing: stands(state.Note),
		},
		"it is withdrawn when the field comes": {
			rules: nan,
			steps: []step{prints("loss_scale=2\n"), passes(5 * second), prints("loss=1\n")},
			want:  list("4s NOTE: …loss_scale?"),
		},
		"a note that nobody was told is kept in the next": {
			rules: state.Rules{FailedIf: list("a > 1 or b > 1 or c > 1")},
			steps: []step{prints("a=x\n"), passes(second), prints("b=y\n"), passes(second), isReported, prints("c=z\n"), passes(second)},
			want:  list("1s NOTE: a > 1…", "2s NOTE: a > 1…; b > 1…", "3s NOTE: c > 1…"), standing: stands(state.Note),
		},
		"a short job gets none": {
			rules: nan,
			steps: []step{prints("loss=high\n"), passes(100 * milli), exits(0)},
			want:  list("100ms DONE…"),
		},
	})
}

func TestProblemsOfConditionsAreStored(t *testing.T) {
	b := newBench(t, scenario{rules: state.Rules{FailedIf: list("los == nan or lr > 1")}})
	b.do([]step{prints("loss=nan\nlr=high"), exits(0)})
	want := list(`lr > 1 cannot compare the value "high": it is not a number`, "the field los never appeared, but loss did")
	if got := b.verdicts.ConditionProblems; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
