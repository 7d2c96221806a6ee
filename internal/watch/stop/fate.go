package stop

import (
	"fmt"
	"slices"

	"evt/internal/record"
	"evt/internal/text/spell"
)

// A fate is what became of a target.
type fate struct {
	name   string
	before record.Status
	// runs has the job's attempt, and then those of its earlier runs.
	runs []attempt
	// killAsked says that KILL is no news.
	killAsked bool
}

type attempt struct {
	record.StopReport
	err error
}

func (f fate) describe() (text string, gone bool) {
	job, earlier := f.runs[0], f.runs[1:]
	if job.err != nil {
		return fmt.Sprintf("cannot stop %s: %v", f.name, job.err), false
	}
	text = f.describeJob(job.Found)
	for _, run := range earlier {
		if run.err != nil {
			return fmt.Sprintf("%s, but not what an earlier run left: %v", text, run.err), false
		}
	}
	if len(earlier) > 0 {
		text += fmt.Sprintf(", and what %s left running is stopped", spell.Count(len(earlier), "earlier run"))
	}
	killed := slices.ContainsFunc(f.runs, func(run attempt) bool { return run.Killed })
	if killed && !f.killAsked {
		text += ", but KILL was needed, so work may be unsaved"
	}
	return text, true
}

func (f fate) describeJob(found bool) string {
	before := f.before
	switch {
	case before.End == nil, before.Lost && found:
		return f.name + " is stopped"
	case before.Lost:
		return f.name + " was gone already"
	}
	result := before.State()
	if !before.End.NoStatus {
		result += ", " + before.Exit().String()
	}
	if found {
		return fmt.Sprintf("%s had ended (%s), and what it left running is stopped", f.name, result)
	}
	return fmt.Sprintf("%s had ended already (%s)", f.name, result)
}
