package state

import (
	"encoding/json"
	"errors"
	"io/fs"
	"time"

	"evt/internal/text/kind"
)

var positionFormat = format{name: "evt-job-progress", migrations: []func([]byte) ([]byte, error){numberVerdicts}}

// A JobPosition is how far a job has been reported.
type JobPosition struct {
	Header
	// Verdict is the Number of the last verdict that was reported, at VerdictAt, and Note that of the last note.
	Verdict   int       `json:"verdict,omitempty"`
	VerdictAt time.Time `json:"verdict_at,omitzero"`
	Note      int       `json:"note,omitempty"`
	// Delivered is the Number of the last verdict that a hook knows to have reached the model.
	Delivered int `json:"delivered,omitempty"`
	// LetGo says that the job was idle, so neither a hook nor a wait for all jobs waits for it any longer.
	LetGo bool `json:"let_go,omitempty"`
	// StalledAt is how much output there was at the last STALLED that was reported.
	StalledAt int64 `json:"stalled_at,omitempty"`
	// Met is from version 1, and says that the job was ready, which its status does not.
	Met bool `json:"met,omitempty"`

	// Reported is how far lines were. The rest holds at that place.
	Reported Place  `json:"reported,omitzero"`
	Dedupe   Dedupe `json:"dedupe,omitzero"`
	// MatchedAt is when a hook last woke the model for matches.
	MatchedAt time.Time `json:"matched_at,omitzero"`
	// DoneLines and ActiveAt are for the signs that a wait gave itself, which DoneKey hashes.
	DoneLines int       `json:"done_lines,omitempty"`
	DoneKey   kind.Kind `json:"done_key,omitempty"`
	ActiveAt  time.Time `json:"active_at,omitzero"`
}

// A Place is Skip bytes of cleaned text after a line that starts at Offset in the output.
type Place struct {
	Offset int64 `json:"offset"`
	Skip   int64 `json:"skip,omitempty"`
}

// Before reports that p comes earlier than other.
func (p Place) Before(other Place) bool {
	return p.Offset < other.Offset || p.Offset == other.Offset && p.Skip < other.Skip
}

// Merge returns whichever is further on of each part of two positions. Of equal places, other's wins.
func (p JobPosition) Merge(other JobPosition) JobPosition {
	merged := other
	if other.Reported.Before(p.Reported) {
		merged = p
	}
	merged.Verdict = max(p.Verdict, other.Verdict)
	merged.Note = max(p.Note, other.Note)
	merged.Delivered = max(p.Delivered, other.Delivered)
	merged.LetGo = p.LetGo || other.LetGo
	merged.StalledAt = max(p.StalledAt, other.StalledAt)
	merged.Met = p.Met || other.Met
	merged.VerdictAt = p.VerdictAt
	if other.VerdictAt.After(p.VerdictAt) {
		merged.VerdictAt = other.VerdictAt
	}
	return merged
}

// The verdicts of an Unjudged status have fixed numbers.
const (
	UnjudgedReady = 2
	UnjudgedEnd   = 4
)

// numberVerdicts migrates version 1, which said only whether the job's being ready and its end were reported.
func numberVerdicts(text []byte) ([]byte, error) {
	var old struct {
		JobPosition
		Told bool `json:"told"`
	}
	if err := json.Unmarshal(text, &old); err != nil {
		return nil, err
	}
	switch {
	case old.Told:
		old.Verdict = UnjudgedEnd
	case old.Met:
		old.Verdict = UnjudgedReady
	}
	return json.Marshal(old.JobPosition)
}

// ReadJobPosition returns the zero position before any was stored.
func ReadJobPosition(path string) (JobPosition, error) {
	p, err := read[JobPosition](positionFormat, path)
	if errors.Is(err, fs.ErrNotExist) {
		return JobPosition{}, nil
	}
	if err == nil && min(p.Reported.Offset, p.Reported.Skip) < 0 {
		err = errDamaged
	}
	return p, inRecord(path, err)
}

// Write replaces the file at path.
func (p JobPosition) Write(path string) error {
	p.Header = positionFormat.header()
	return replace(path, encode(p), false)
}

// Pass moves the position past a verdict, or a note, that was reported now.
func (p *JobPosition) Pass(verdict *Verdict, now time.Time) {
	if verdict.Kind == Note {
		p.Note = max(p.Note, verdict.Number)
		return
	}
	p.Verdict = max(p.Verdict, verdict.Number)
	p.VerdictAt = now
}
