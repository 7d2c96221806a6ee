package watch

import (
	"encoding/json"
	"errors"
	"time"

	"evt/emit"
	"evt/internal/kind"
	"evt/internal/scan"
	"evt/internal/source"
)

// Memory is the progress that one watch leaves to the next.
type Memory struct {
	// Spent is set once the awaited verdict has been delivered.
	Spent *Spent `json:"spent,omitempty"`
	// ActiveAt is when there was last new output, or a changed answer.
	ActiveAt time.Time        `json:"active_at"`
	Follow   *source.Bookmark `json:"follow,omitempty"`
	Poll     PollMemory       `json:"poll,omitzero"`
	Dedupe   scan.Dedupe      `json:"dedupe,omitzero"`
}

// Spent quotes a DONE or FAILED.
type Spent struct {
	Word   emit.Word `json:"word"`
	Reason string    `json:"reason"`
	At     time.Time `json:"at"`
}

// PollMemory is what earlier probes said.
type PollMemory struct {
	// Answer hashes the last answer, and Lines the selected lines of the last
	// one that was not empty.
	Answer     kind.Kind   `json:"answer"`
	Lines      []kind.Kind `json:"lines,omitempty"`
	DoneInARow int         `json:"done_in_a_row,omitempty"`
	// FailingSince is when the probes that gave no answer began.
	FailingSince time.Time `json:"failing_since,omitzero"`
}

// Polling is the number of files of a watch that polls.
const Polling = -1

// LoadMemory reads the progress of a watch that follows so many files, or that
// polls if files is Polling.
func LoadMemory(progress []byte, files int) (m Memory, err error) {
	if err := json.Unmarshal(progress, &m); err != nil {
		return m, err
	}
	if m.ActiveAt.IsZero() || files != Polling && (m.Follow == nil || !m.Follow.Valid(files)) {
		return m, errors.New("parts are missing")
	}
	return m, nil
}

// snapshot returns the progress to store once all that is pending has been
// written, or nil if there is none to store.
func (w *watch) snapshot() []byte {
	if w.world.Store == nil || !w.began {
		return nil
	}
	w.unstored = false
	// Memory holds nothing that cannot be marshalled.
	progress, _ := json.Marshal(&w.memory)
	return progress
}

// checkpoint stores progress that brought no event. Nothing may be pending.
func (w *watch) checkpoint() {
	if w.world.Store != nil && w.began && w.unstored && w.due(w.storedAt.Add(checkpointInterval)) {
		w.send(nil, w.snapshot())
	}
}
