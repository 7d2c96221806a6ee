package state

import "time"

var lastCheckFormat = format{name: "evt-job-check"}

// A LastCheck is what one evt check leaves for the next.
type LastCheck struct {
	Header
	// Asked is when it looked for edits, and Answered when it stopped reading the output.
	Asked    time.Time    `json:"asked"`
	Answered time.Time    `json:"answered"`
	Census   Census       `json:"census,omitzero"`
	Server   ServerMemory `json:"server,omitzero"`
}

// A Census is an edits.Census.
type Census struct {
	Counts   map[string]int       `json:"counts,omitempty"`
	Vanished map[string]time.Time `json:"vanished,omitempty"`
}

// A ServerMemory is what checks have learned of a server.
type ServerMemory struct {
	// Reloads says that it has reacted to an edit.
	Reloads bool `json:"reloads,omitempty"`
	// Restarts has the files whose edit has replaced the listening process, and Announces those whose edit has brought a line.
	Restarts  []string `json:"restarts,omitempty"`
	Announces []string `json:"announces,omitempty"`
	// Changed has the files that an error may be blamed on.
	Changed []string `json:"changed,omitempty"`
	// Trouble is set if the answer was an error that came after an edit.
	Trouble *Trouble `json:"trouble,omitempty"`
}

// A Trouble is an error that stands.
type Trouble struct {
	// Since is where the output that has it begins.
	Since time.Time `json:"since"`
	// Failed tells FAILED from UNKNOWN, and Held says that the checks held all the same.
	Failed bool `json:"failed,omitempty"`
	Held   bool `json:"held,omitempty"`
	// InBuild says that an announced build failed, which only the next can mend.
	InBuild bool `json:"in_build,omitempty"`
}

// ReadLastCheck fails with fs.ErrNotExist before the first check.
func ReadLastCheck(path string) (LastCheck, error) { return read[LastCheck](lastCheckFormat, path) }

// Write replaces the file at path.
func (c LastCheck) Write(path string) error {
	c.Header = lastCheckFormat.header()
	return replace(path, encode(c), false)
}
