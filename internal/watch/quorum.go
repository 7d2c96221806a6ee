package watch

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"evt/emit"
	"evt/internal/watch/subject"
)

// maxStates is how many subjects get a line of their own with the verdict.
const maxStates = 12

// quorum returns the word that the outcomes come to when need of them must be
// done, or "" while that depends on subjects that have none.
func quorum(outcomes []*subject.Outcome, need int) emit.Word {
	count := func(words ...emit.Word) (n int) {
		for _, o := range outcomes {
			if slices.Contains(words, wordOf(o)) {
				n++
			}
		}
		return n
	}
	switch {
	case count(emit.Done) >= need:
		return emit.Done
	case len(outcomes)-count(emit.Failed) < need:
		return emit.Failed
	case count(emit.Done, "") >= need:
		return ""
	}
	// Success is out of reach, but failures alone do not make it so.
	for _, word := range []emit.Word{emit.Stalled, emit.Unknown} {
		if count(word) > 0 {
			return word
		}
	}
	return wordOf(outcomes[0])
}

func wordOf(o *subject.Outcome) emit.Word {
	if o == nil {
		return ""
	}
	return o.Word
}

// combine returns what the outcomes say together, and with several, a line for
// each one's state. Its Word is that of quorum.
func combine(outcomes []*subject.Outcome, need int) (all subject.Outcome, states []string) {
	word := quorum(outcomes, need)
	known := slices.DeleteFunc(slices.Clone(outcomes), func(o *subject.Outcome) bool { return o == nil })
	switch {
	case len(known) == 0:
		return all, nil
	case len(outcomes) == 1:
		return *known[0], nil
	}
	// The earliest of those that brought the word speaks for all. After them come the
	// failed and the unknown, since only the first maxStates get a line of their own.
	rank := func(o *subject.Outcome) int {
		if o.Word == word {
			return 2
		}
		return slices.Index([]emit.Word{emit.Unknown, emit.Failed}, o.Word)
	}
	slices.SortStableFunc(known, func(a, b *subject.Outcome) int {
		return cmp.Or(cmp.Compare(rank(b), rank(a)), a.At.Compare(b.At), cmp.Compare(a.Name, b.Name))
	})
	done := 0
	for _, o := range known {
		if o.Word == emit.Done {
			done++
		}
	}
	tally := fmt.Sprintf("%d of %d are done, and %d needed", done, len(outcomes), need)
	switch word {
	case emit.Done:
		all = subject.Says(word, tally)
	case "":
		all = subject.Says(word, tally, tally)
	default:
		all = *known[0]
		all.Reason = all.Name + ": " + all.Reason
		all.Took = ""
		all.Details = append([]string{tally}, all.Details...)
	}
	return all, describe(known)
}

func describe(outcomes []*subject.Outcome) (states []string) {
	rest := map[emit.Word][]string{}
	for i, o := range outcomes {
		switch {
		case i >= maxStates:
			rest[o.Word] = append(rest[o.Word], o.Name)
		case o.Word == "":
			states = append(states, strings.TrimSuffix(o.Name+": running; "+strings.Join(o.Details, "; "), "; "))
		default:
			states = append(states, fmt.Sprintf("%s: %s, %s", o.Name, strings.ToLower(string(o.Word)), o.Reason))
		}
	}
	for _, word := range []emit.Word{emit.Failed, emit.Unknown, emit.Stalled, "", emit.Done} {
		if names := rest[word]; len(names) > 0 {
			states = append(states, fmt.Sprintf("%d more %s: %s", len(names), cmp.Or(strings.ToLower(string(word)), "running"), strings.Join(names, " ")))
		}
	}
	return states
}
