// Package emit renders events as text or JSON within their limits, and owns
// standard output and the terminal. Nothing a source prints can pass for a
// line of evt's own.
package emit

import (
	"time"

	"evt/batch"
	"evt/internal/text/secret"
	"evt/internal/text/spell"
)

// A Word names a verdict.
type Word string

// The verdicts.
const (
	Done        Word = "DONE"
	Ended       Word = "ENDED"
	Started     Word = "STARTED"
	Usage       Word = "USAGE"
	Failed      Word = "FAILED"
	Unknown     Word = "UNKNOWN"
	Stalled     Word = "STALLED"
	Flooded     Word = "FLOODED"
	Pending     Word = "PENDING"
	Expired     Word = "EXPIRED"
	Interrupted Word = "INTERRUPTED"
)

// Meaning documents a verdict.
type Meaning struct {
	Word Word
	// Exit is the exit code; INTERRUPTED adds the signal's number to it.
	Exit int
	When string
}

// Meanings lists every verdict.
var Meanings = []Meaning{
	{Done, 0, "there is evidence of success"},
	{Ended, 0, "no verdict was awaited, and input ended or --once had its event"},
	{Started, 0, "run --detach has started its job"},
	{Failed, 1, "there is evidence of failure"},
	{Usage, 2, "the command is wrong, and nothing was done"},
	{Unknown, 3, "evt cannot tell, or could not look"},
	{Stalled, 4, "nothing new came within --stall"},
	{Flooded, 5, "there were too many events"},
	{Pending, 6, "there is no verdict yet: check found the job still at work, or --once had its event"},
	{Expired, 124, "--timeout passed"},
	{Interrupted, 128, "evt got a signal, or another watch took its --state"},
}

// Exit returns the word's exit code.
func (w Word) Exit() int {
	for _, m := range Meanings {
		if m.Word == w {
			return m.Exit
		}
	}
	panic("no such verdict: " + w)
}

// A Verdict is the last line of a watch.
type Verdict struct {
	Word   Word
	Exit   int
	Reason string
	// Took follows the reason in brackets, unless it is empty.
	Took string
	// Details follow the reason, the most important first.
	Details []string
	// Status is the job's exit status, and Log the file with all its output.
	Status *int
	Log    string
	// More says how to see all of a job's output, which has OutputLines that are not
	// blank. It becomes the last detail, unless the event shows them all or accounts for them.
	More        string
	OutputLines int
	// Job is its name, and Pid its process.
	Job string
	Pid int
}

// headline is the reason with what it took.
func (v *Verdict) headline() string {
	if v.Took == "" {
		return v.Reason
	}
	return v.Reason + " (" + v.Took + ")"
}

// An Event is what one write says.
type Event struct {
	// Seq numbers the event's first JSON object.
	Seq   int
	Time  time.Time
	Notes []string
	Lines []batch.Line

	// Omitted counts the selected lines that are not shown, and Cut says that
	// there are any or that one was shortened. They are whole in the file Saved,
	// unless there was a SaveError.
	Omitted   int
	Cut       bool
	Saved     string
	SaveError string

	Verdict *Verdict

	// width is the Format's, or less where the byte budget leaves less.
	width int
}

// masked hides the secrets in evt's own words, which may quote a check's output or a URL.
func (e Event) masked() Event {
	e.Notes = maskEach(e.Notes)
	if e.Verdict != nil {
		verdict := *e.Verdict
		verdict.Reason = secret.MaskOutput(verdict.Reason)
		verdict.Details = maskEach(verdict.Details)
		e.Verdict = &verdict
	}
	return e
}

func maskEach(texts []string) (masked []string) {
	for _, text := range texts {
		masked = append(masked, secret.MaskOutput(text))
	}
	return masked
}

// NextSeq returns the Seq of the event after this one.
func (e Event) NextSeq() int {
	if e.hasBody() {
		return e.Seq + len(e.Notes) + 1
	}
	return e.Seq + len(e.Notes)
}

// linesWithGaps yields the event's lines, with a note at each gap in its evidence.
func (e *Event) linesWithGaps(yield func(*batch.Line) bool) {
	source := ""
	number := 0
	// guessed says that the last line had no number, so it may be any line of a gap.
	guessed := false
	for i := range e.Lines {
		line := &e.Lines[i]
		if line.Source != source {
			source = line.Source
			number = 0
		}
		if gap := line.Number - number - 1; number > 0 && gap > 0 && !line.Note {
			note := batch.Line{Text: []byte(spell.Count(gap, "line")), Note: true}
			if gap == 1 && line.Above != nil && !guessed {
				note = batch.Line{Text: []byte(*line.Above), Source: source}
			}
			if !yield(&note) {
				return
			}
		}
		if line.Number > 0 {
			number = line.Number
			guessed = false
		} else if number > 0 && !line.Note {
			number++
			guessed = true
		}
		if !yield(line) {
			return
		}
	}
}

func (e Event) hasBody() bool { return len(e.Lines) > 0 || e.Cut || e.Verdict != nil }
