package state

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"evt/internal/kind"
)

// A job's record is three documents, which docs/json.md describes. Each has one
// writer at a time: the run that starts it, its keeper, and its watches.
var (
	jobFormat      = format{name: "evt-job"}
	statusFormat   = format{name: "evt-job-status"}
	progressFormat = format{name: "evt-job-progress"}
)

// A Job is what was started.
type Job struct {
	Header
	Name string `json:"name"`
	// Named says that the job belongs to its name, not to the run that started it.
	Named bool `json:"named,omitempty"`
	// Run is the folder beside this file that has the rest of the record.
	Run     string    `json:"run"`
	Project string    `json:"project"`
	Folder  string    `json:"folder"`
	Command []string  `json:"command"`
	Started time.Time `json:"started"`
	// Log is the user's own copy of the output.
	Log string `json:"log,omitempty"`
	// Sandboxed says that it dies with the call that started it.
	Sandboxed bool  `json:"sandboxed,omitempty"`
	Rules     Rules `json:"rules,omitzero"`
}

// Rules are the flags by which a job is judged.
type Rules struct {
	Match    []string `json:"match,omitempty"`
	Done     []string `json:"done,omitempty"`
	Failed   []string `json:"failed,omitempty"`
	Exclude  []string `json:"exclude,omitempty"`
	MatchIf  []string `json:"match_if,omitempty"`
	DoneIf   []string `json:"done_if,omitempty"`
	FailedIf []string `json:"failed_if,omitempty"`
	Ports    []string `json:"ports,omitempty"`
	URLs     []string `json:"urls,omitempty"`

	IgnoreCase   bool          `json:"ignore_case,omitempty"`
	FixedStrings bool          `json:"fixed_strings,omitempty"`
	WordRegexp   bool          `json:"word_regexp,omitempty"`
	Crashes      bool          `json:"crashes,omitempty"`
	NoTraces     bool          `json:"no_traces,omitempty"`
	Dedupe       bool          `json:"dedupe,omitempty"`
	Before       int           `json:"before,omitempty"`
	After        int           `json:"after,omitempty"`
	Confirm      int           `json:"confirm,omitempty"`
	Stall        time.Duration `json:"stall,omitempty"`
}

// A JobStatus is what the keeper knows.
type JobStatus struct {
	Header
	Process Process `json:"process"`
	// Ended is zero until there is a result. Code is the exit code, or 128 plus the Signal.
	Ended   time.Time `json:"ended,omitzero"`
	Code    int       `json:"code"`
	Signal  int       `json:"signal,omitempty"`
	Stopped bool      `json:"stopped,omitempty"`
	// Size is how much output had been logged at the end.
	Size int64 `json:"size,omitempty"`
	// LogError is why the log is incomplete, and CopyError why the user's copy is.
	LogError  string `json:"log_error,omitempty"`
	CopyError string `json:"copy_error,omitempty"`
}

// JobProgress is how far a job has been reported.
type JobProgress struct {
	Header
	Reported Place `json:"reported,omitzero"`
	// Judged is how far evt jobs --watch has looked, which reports no lines.
	Judged Place `json:"judged,omitzero"`
	// DoneLines came before Reported, by the rules that DoneKey hashes.
	DoneLines int       `json:"done_lines,omitempty"`
	DoneKey   kind.Kind `json:"done_key,omitempty"`
	ActiveAt  time.Time `json:"active_at,omitzero"`
	Dedupe    Dedupe    `json:"dedupe,omitzero"`
	// Met says that the record's signs of success have brought DONE, and Told that the job's end was told.
	Met  bool `json:"met,omitempty"`
	Told bool `json:"told,omitempty"`
	// Verdicts counts those that were told.
	Verdicts int `json:"verdicts,omitempty"`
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

// ReadJob fails with fs.ErrNotExist if there is no such job.
func ReadJob(path string) (Job, error) {
	j, err := read[Job](jobFormat, path)
	if err == nil && (j.Name == "" || len(j.Command) == 0 || !fs.ValidPath(j.Run) || j.Run == "." || strings.Contains(j.Run, "/")) {
		err = errDamaged
	}
	return j, inRecord(path, err)
}

// ReadJobStatus returns the zero status before the keeper has written one.
func ReadJobStatus(path string) (JobStatus, error) {
	status, err := read[JobStatus](statusFormat, path)
	if errors.Is(err, errEmpty) {
		return JobStatus{}, nil
	}
	return status, inRecord(path, err)
}

// ReadJobProgress returns the zero progress before any was stored.
func ReadJobProgress(path string) (JobProgress, error) {
	p, err := read[JobProgress](progressFormat, path)
	if errors.Is(err, fs.ErrNotExist) {
		return JobProgress{}, nil
	}
	if err == nil && min(p.Reported.Offset, p.Reported.Skip, p.Judged.Offset, p.Judged.Skip) < 0 {
		err = errDamaged
	}
	return p, inRecord(path, err)
}

func inRecord(path string, err error) error {
	if _, named := errors.AsType[*fs.PathError](err); err == nil || named {
		return err
	}
	if errors.Is(err, errForeign) || errors.Is(err, errEmpty) {
		err = errDamaged
	}
	return fmt.Errorf("%s: %w", path, err)
}

// Write replaces the file at path.
func (j Job) Write(path string) error {
	j.Header = jobFormat.header()
	return replace(path, encode(j), false)
}

// Write replaces the file at path.
func (p JobProgress) Write(path string) error {
	p.Header = progressFormat.header()
	return replace(path, encode(p), false)
}

// statusBytes is the size of a status file.
const statusBytes = 2048

// Encode returns the status as it is stored.
func (s JobStatus) Encode() []byte {
	s.Header = statusFormat.header()
	text := encode(s)
	return append(text, bytes.Repeat([]byte{' '}, max(0, statusBytes-len(text)))...)
}

// Overwrite writes in place and at a fixed size, so that a full disk still takes the result.
func (s JobStatus) Overwrite(file *os.File) error {
	_, err := file.WriteAt(s.Encode(), 0)
	return err
}
