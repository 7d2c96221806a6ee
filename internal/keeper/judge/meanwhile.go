package judge

import (
	"slices"

	"evt/batch"
	"evt/emit"
	"evt/internal/record/state"
)

// ownLinesFirst is how many lines of a job's own cause rank above another job's error.
const ownLinesFirst = 10

// withOthersError returns a finding's evidence, with what another job printed meanwhile if that may explain it.
func (j *Judge) withOthersError(f finding) []batch.Line {
	isNewFailure := f.Word == emit.Failed && f.Repeats == 0 && !j.ending.stopAsked
	// For a server that has been up for hours, "meanwhile" says nothing.
	isLongLived := j.verdicts.WasReady || f.Kind == state.Build
	if !isNewFailure || isLongLived || j.config.OthersError == nil {
		return f.evidence
	}
	return slices.Insert(f.evidence, min(len(f.evidence), ownLinesFirst), j.config.OthersError()...)
}
