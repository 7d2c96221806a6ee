package state

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"time"
)

// A job's record is a few documents, which docs/records.md describes. Each has one
// writer at a time: Run the run that starts it, JobStatus and Evidence its
// keeper, and JobPosition its watches.

// Version 2 of a Run only added keys.
var jobFormat = format{name: "evt-job", migrations: []func([]byte) ([]byte, error){unchanged}}

func unchanged(text []byte) ([]byte, error) { return text, nil }

// A Run is what was started.
type Run struct {
	Header
	Name string `json:"name"`
	// Named says that the job belongs to its name, not to the run that started it.
	Named bool `json:"named,omitempty"`
	// Detached says that it was started with -d, so that nobody was waiting for its result.
	Detached bool `json:"detached,omitempty"`
	// ID names this run, and the folder that has the rest of the record.
	ID      string    `json:"run"`
	Project string    `json:"project"`
	Folder  string    `json:"folder"`
	Command []string  `json:"command"`
	Started time.Time `json:"started"`
	// Machine is the name of the machine on which the keeper was started.
	Machine string `json:"machine,omitempty"`
	// Conversation is the agent's conversation that started it.
	Conversation string `json:"conversation,omitempty"`
	// Link is set for a job on another machine. Cwd is the value of --cwd.
	Link *Link  `json:"link,omitempty"`
	Cwd  string `json:"cwd,omitempty"`
	// Log is the user's own copy of the output.
	Log string `json:"log,omitempty"`
	// Sandboxed says that it dies with the call that started it.
	Sandboxed bool `json:"sandboxed,omitempty"`
	// InSandbox says that it was started in a sandbox of any kind, so its --ready commands are never run outside one.
	InSandbox bool `json:"in_sandbox,omitempty"`
	// PassesVerdict says that the program is evt, whose verdict is the job's.
	PassesVerdict bool `json:"passes_verdict,omitempty"`
	// Endless says that the program is a watch of evt's that awaits no verdict.
	Endless bool `json:"endless,omitempty"`
	// Covers has the ids of the jobs that the program, a wait of evt's, reports on.
	Covers []string `json:"covers,omitempty"`
	// ReaderHomes are the folders in which the keeper looks for what a reader could not write to the record.
	ReaderHomes []string `json:"reader_homes,omitempty"`
	Rules       Rules    `json:"rules,omitzero"`
}

// WorkFolder returns the folder in which a local job runs.
func (r Run) WorkFolder() string {
	if filepath.IsAbs(r.Cwd) {
		return r.Cwd
	}
	return filepath.Join(r.Folder, r.Cwd)
}

// ReadRun fails with fs.ErrNotExist if there is no such job.
func ReadRun(path string) (Run, error) {
	r, err := read[Run](jobFormat, path)
	if err == nil && (r.Name == "" || len(r.Command) == 0 || !isFileName(r.ID)) {
		err = errDamaged
	}
	return r, inRecord(path, err)
}

func isFileName(name string) bool {
	return fs.ValidPath(name) && name != "." && !strings.Contains(name, "/")
}

// Write replaces the file at path.
func (r Run) Write(path string) error {
	r.Header = jobFormat.header()
	return replace(path, encode(r), false)
}

// inRecord makes an error name its file. In a record, a file that is not evt's is a damaged one.
func inRecord(path string, err error) error {
	if _, named := errors.AsType[*fs.PathError](err); err == nil || named {
		return err
	}
	if errors.Is(err, errForeign) || errors.Is(err, errEmpty) {
		err = errDamaged
	}
	return fmt.Errorf("%s: %w", path, err)
}
