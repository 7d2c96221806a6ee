package watch

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"evt/batch"
	"evt/emit"
	"evt/internal/record/state"
	"evt/internal/text/cause"
	"evt/internal/watch/subject"
)

const (
	// maxStates is how many subjects have their own state told with the verdict.
	maxStates = 12
	// statesWidth is the most bytes of states in one note, which is cut if it is much longer.
	statesWidth = 450
)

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
	case count(emit.Done, emit.Pending, "") >= need && count("") > 0:
		return ""
	case count(emit.Done, emit.Pending) >= need:
		// Only jobs that were let go stand in the way.
		return emit.Pending
	}
	// Success is out of reach, but failures alone do not make it so.
	for _, word := range []emit.Word{emit.Stalled, emit.Unknown} {
		if count(word) > 0 {
			return word
		}
	}
	// What is left is a job's own EXPIRED or FLOODED, or the like.
	others := slices.DeleteFunc(slices.Clone(outcomes), func(o *subject.Outcome) bool {
		return slices.Contains([]emit.Word{"", emit.Done, emit.Pending, emit.Failed}, wordOf(o))
	})
	return others[0].Word
}

func wordOf(o *subject.Outcome) emit.Word {
	if o == nil {
		return ""
	}
	return o.Word
}

// combine returns what the outcomes say together, and with several, notes with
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
	// failed and the unknown, since only the first maxStates are told one by one.
	rank := func(o *subject.Outcome) int {
		switch o.Word {
		case word:
			return 2
		case "":
			return -2
		}
		return slices.Index([]emit.Word{emit.Unknown, emit.Failed}, o.Word)
	}
	slices.SortStableFunc(known, func(a, b *subject.Outcome) int {
		if a.Word == "" && b.Word == "" {
			return cmp.Compare(a.Name, b.Name)
		}
		return cmp.Or(cmp.Compare(rank(b), rank(a)), a.At.Compare(b.At), cmp.Compare(a.Name, b.Name))
	})
	tally := tallyOf(known, len(outcomes), need)
	switch word {
	case emit.Done:
		all = subject.Says(word, tally).Showing(survivedErrors(known))
	case "":
		all = subject.Says(word, tally, tally)
	default:
		all = withEachFailure(known)
		all.Reason = all.Name + ": " + all.Reason
		all.Took = ""
		all.Details = append([]string{tally}, all.Details...)
	}
	return all, packed(describe(known))
}

func tallyOf(known []*subject.Outcome, count, need int) string {
	done := 0
	for _, o := range known {
		if o.Word == emit.Done {
			done++
		}
	}
	switch {
	case done == count:
		return fmt.Sprintf("all %d are done", count)
	case done >= need || need == count:
		return fmt.Sprintf("%d of %d are done", done, count)
	}
	return fmt.Sprintf("%d of %d are done, and %d needed", done, count, need)
}

// withEachFailure returns the first outcome, with the lines of all that ended without success. They share the room evenly.
func withEachFailure(known []*subject.Outcome) subject.Outcome {
	all := *known[0]
	causes := []cause.Explanation{{Lines: all.Evidence}}
	for _, o := range known[1:] {
		if o.Word == "" || o.Word == emit.Done {
			continue
		}
		all.Deciding = slices.Concat(all.Deciding, o.Deciding)
		causes = append(causes, cause.Explanation{Lines: o.Evidence})
		if all.More != "" || o.More != "" {
			all.More = "evt why NAME has more on each"
			// A long log counts as the largest int.
			all.OutputLines += min(o.OutputLines, math.MaxInt-all.OutputLines)
		}
	}
	all.Evidence = subject.Merge(causes...)
	return all
}

// survivedErrors returns the lines of those that are done, but printed an error.
func survivedErrors(known []*subject.Outcome) []batch.Line {
	var errors []cause.Explanation
	for _, o := range known {
		if o.Word == emit.Done && strings.Contains(o.Reason, state.PrintedAnError) {
			errors = append(errors, cause.Explanation{Lines: o.Evidence})
		}
	}
	return subject.Merge(errors...)
}

func describe(outcomes []*subject.Outcome) (states []string) {
	// The names past maxStates are listed by their state alone, in the order in which those come.
	var shared []string
	names := map[string][]string{}
	for i, o := range outcomes {
		state := cmp.Or(strings.ToLower(string(o.Word)), "running")
		if o.Stopping && o.Word != emit.Expired {
			state += ", being stopped by --kill"
		}
		switch {
		case i >= maxStates:
			if names[state] == nil {
				shared = append(shared, state)
			}
			names[state] = append(names[state], o.Name)
		case o.Word == "":
			states = append(states, strings.Join(append([]string{o.Name + ": " + state}, o.Details...), ", "))
		default:
			states = append(states, o.Name+": "+state+", "+o.Reason)
		}
	}
	for _, state := range shared {
		states = append(states, fmt.Sprintf("%d more %s: %s", len(names[state]), state, strings.Join(names[state], " ")))
	}
	return states
}

// packed joins states into as few notes as hold them, which is mostly one.
func packed(states []string) (notes []string) {
	for _, state := range states {
		if last := len(notes) - 1; last >= 0 && len(notes[last])+len(state) <= statesWidth {
			notes[last] += "; " + state
		} else {
			notes = append(notes, state)
		}
	}
	return notes
}
