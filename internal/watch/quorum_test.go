package watch

import (
	"slices"
	"testing"

	"evt/emit"
	"evt/internal/watch/subject"
)

// outcomesOf has a letter for each subject: done, failed, unknown, stalled or running.
func outcomesOf(letters string) (outcomes []*subject.Outcome) {
	words := map[rune]emit.Word{'d': emit.Done, 'f': emit.Failed, 'u': emit.Unknown, 's': emit.Stalled}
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
