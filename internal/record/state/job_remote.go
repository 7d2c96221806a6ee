package state

import (
	"strings"
	"time"
	"unicode"
)

// A Link is how a job on another machine is reached.
type Link struct {
	// On is the value of --on.
	On string `json:"on"`
	// Grace is how long the link may be lost before that is a verdict. 0 is for ever.
	Grace time.Duration `json:"grace,omitempty"`
	// InSandbox says that the link was first run in a sandbox, and so is never run outside one.
	InSandbox bool `json:"in_sandbox,omitempty"`
}

// Where returns " on HOST" for a message, or "" for a local job. A link of several words may hold a password, and is left out.
func (l *Link) Where() string {
	switch {
	case l == nil:
		return ""
	case strings.ContainsFunc(l.On, unicode.IsSpace):
		return " through the link"
	}
	return " on " + l.On
}

// Remote is where a job on another machine is. It is stored before the job starts.
type Remote struct {
	Machine string `json:"machine"`
	Folder  string `json:"folder"`
	// Pid is 0 until the job is known to have started.
	Pid int `json:"pid,omitempty"`
	// Skew is how much further the copy has come in the job's output than the log is long. It is 0 unless the log has gaps.
	Skew int64 `json:"skew,omitempty"`
	// Cleared says that the folder is removed, and that all the job's processes were seen to be gone.
	Cleared bool `json:"cleared,omitempty"`
}
