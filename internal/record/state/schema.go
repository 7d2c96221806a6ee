package state

import (
	"maps"
	"slices"
	"time"

	"evt/internal/text/kind"
)

// These structs are the stored format, and docs/follow.md describes them. A key
// that older files lack must mean, when absent, what those files meant.

// Progress is what one watch leaves to the next.
type Progress struct {
	// Spent is set once the awaited verdict has been delivered.
	Spent *Spent `json:"spent,omitempty"`
	// ActiveAt is when there was last new output, or a changed answer.
	ActiveAt time.Time `json:"active_at"`
	Follow   *Follow   `json:"follow,omitempty"`
	Poll     Poll      `json:"poll,omitzero"`
	Dedupe   Dedupe    `json:"dedupe,omitzero"`
}

// Spent quotes a DONE or FAILED.
type Spent struct {
	Word   string    `json:"word"`
	Reason string    `json:"reason"`
	At     time.Time `json:"at"`
}

// Poll is what earlier probes said.
type Poll struct {
	// Answer hashes the last answer, and Lines the selected lines of the last
	// one that was not empty.
	Answer     kind.Kind   `json:"answer"`
	Lines      []kind.Kind `json:"lines,omitempty"`
	DoneInARow int         `json:"done_in_a_row,omitempty"`
	// FailingSince is when the probes that gave no answer began.
	FailingSince time.Time `json:"failing_since,omitzero"`
}

// Dedupe is the kinds of line that were reported, and their repeats.
type Dedupe struct {
	// Reported is oldest first.
	Reported []kind.Kind `json:"reported,omitempty"`
	Tallies  []Tally     `json:"tallies,omitempty"`
	// Others counts the repeats that have no Tally.
	Others int `json:"others,omitempty"`
	// Since is when the first repeat not yet told came, and Told how often counts were.
	Since time.Time `json:"since,omitzero"`
	Told  int       `json:"told,omitempty"`
	// Repeats counts all those of each kind, apart from the ones in Tallies.
	Repeats map[kind.Kind]int `json:"repeats,omitempty"`
}

// Clone returns a copy that shares nothing.
func (d Dedupe) Clone() Dedupe {
	d.Reported = slices.Clone(d.Reported)
	d.Tallies = slices.Clone(d.Tallies)
	d.Repeats = maps.Clone(d.Repeats)
	return d
}

// A Tally counts the repeats of one kind.
type Tally struct {
	Kind   kind.Kind `json:"kind"`
	Count  int       `json:"count"`
	Sample string    `json:"sample"`
}

// A Process is one use of a pid.
type Process struct {
	Pid     int    `json:"pid"`
	Started string `json:"started,omitempty"`
	Seen    bool   `json:"seen"`
	// Space is the pid namespace in which Pid means it.
	Space string `json:"space,omitempty"`
	// Machine tells apart machines that share a home folder. Absent, it is this one.
	Machine string `json:"machine,omitempty"`
}
