package watch

import (
	"slices"
	"testing"

	"evt/batch"
	"evt/emit"
	"evt/internal/watch/subject"
	"evt/internal/watch/subject/subjecttest"
)

// outcomesOf has a letter for each subject: done, failed, unknown, stalled, pending, expired or running.
func outcomesOf(letters string) (outcomes []*subject.Outcome) {
	words := map[rune]emit.Word{'d': emit.Done, 'f': emit.Failed, 'u': emit.Unknown, 's': emit.Stalled, 'p': emit.Pending, 'e': emit.Expired}
	for _, letter := range letters {
		outcomes = append(outcomes, new(subject.Says(words[letter], "why")))
	}
	return outcomes
}

func TestQuorumInAnyOrder(t *testing.T) {
	for _, c := range []struct {
		letters string
		need    int
		want    emit.Word
	}{
		{"ddd", 3, emit.Done}, {"ddr", 3, ""}, {"frr", 3, emit.Failed}, {"urr", 3, emit.Unknown}, {"ufd", 3, emit.Failed},
		{"dff", 1, emit.Done}, {"ffr", 1, ""}, {"fff", 1, emit.Failed}, {"ffu", 1, emit.Unknown},
		{"pr", 2, ""}, {"dp", 2, emit.Pending}, {"pfr", 3, emit.Failed}, {"psr", 3, emit.Stalled}, {"pdd", 2, emit.Done},
		{"de", 2, emit.Expired}, {"re", 2, emit.Expired}, {"pe", 2, emit.Expired}, {"fe", 1, emit.Expired}, {"re", 1, ""},
		{"dfr", 2, ""}, {"dfd", 2, emit.Done}, {"ffr", 2, emit.Failed}, {"dfu", 2, emit.Unknown}, {"dsr", 2, ""}, {"dsf", 2, emit.Stalled},
	} {
		outcomes := outcomesOf(c.letters)
		for range outcomes {
			if got, _ := combine(outcomes, c.need); got.Word != c.want {
				t.Errorf("%d of %s: got %q, want %q", c.need, c.letters, got.Word, c.want)
			}
			outcomes = slices.Concat(outcomes[1:], outcomes[:1])
		}
	}
}

func TestTallySaysEachNumberOnce(t *testing.T) {
	for _, c := range []struct {
		letters string
		need    int
		want    string
	}{
		{"dddd", 4, "all 4 are done"}, {"ddr", 2, "2 of 3 are done"}, {"drr", 3, "1 of 3 are done"}, {"drr", 2, "1 of 3 are done, and 2 needed"},
	} {
		if got, _ := combine(outcomesOf(c.letters), c.need); got.Reason != c.want {
			t.Errorf("%d of %s: got %q", c.need, c.letters, got.Reason)
		}
	}
}

func TestFailuresShareTheEvidenceAndStatesALine(t *testing.T) {
	outcomes := outcomesOf("fdrf")
	for i, o := range outcomes {
		o.Name = string(rune('a' + i))
		o.Evidence = []batch.Line{{Text: []byte(o.Name + "1")}, {Text: []byte(o.Name + "2")}}
	}
	outcomes[2].Details = []string{"at 45%"}
	outcomes[2].Stopping = true
	all, states := combine(outcomes, len(outcomes))
	if got := subjecttest.Texts(all.Evidence); !slices.Equal(got, []string{"a1", "d1", "a2", "d2"}) {
		t.Errorf("the evidence is %q", got)
	}
	if want := "a: failed, why; d: failed, why; b: done, why; c: running, being stopped by --kill, at 45%"; !slices.Equal(states, []string{want}) {
		t.Errorf("the states are %q", states)
	}
}
