package state

import (
	"bytes"
	"cmp"
	"os"
	"slices"
	"time"

	"evt/emit"
	"evt/internal/keeper/watcher"
	"evt/internal/text/progress"
	"evt/internal/text/secret"
)

// A status of version 1 has no verdicts. Its log is judged once the job has exited; see Unjudged.
var statusFormat = format{name: "evt-job-status", migrations: []func([]byte) ([]byte, error){unchanged}}

// statusBytes is the room that a status file takes from the start.
const statusBytes = 8 << 10

// A JobStatus is what the keeper knows.
type JobStatus struct {
	Header
	Process Process `json:"process"`
	// Remote is set instead of Process for a job on another machine.
	Remote *Remote `json:"remote,omitempty"`
	Verdicts
	// OutputAt is when there was last output, to within a second.
	OutputAt time.Time `json:"output_at,omitzero"`

	// Ended is zero until the program has exited. Code is its exit code, or 128 plus the Signal.
	Ended  time.Time `json:"ended,omitzero"`
	Code   int       `json:"code"`
	Signal int       `json:"signal,omitempty"`
	// Stopped says that a stop was asked for before it exited.
	Stopped bool `json:"stopped,omitempty"`
	// StopFound says that a stop found processes to end.
	StopFound bool `json:"stop_found,omitempty"`
	// StopKilled says that a stop needed KILL, and StopError why it did not see everything gone.
	StopKilled bool   `json:"stop_killed,omitempty"`
	StopError  string `json:"stop_error,omitempty"`
	// Size is how much output had been logged at the end.
	Size int64 `json:"size,omitempty"`

	// Secrets says where the log first has each secret of the job's environment.
	Secrets []secret.Span `json:"secrets,omitempty"`
	// Gaps is set once some output could not be logged.
	Gaps *Gaps `json:"gaps,omitempty"`
	// LogError is why the log was last refused, and CopyError why the user's copy is incomplete.
	LogError  string `json:"log_error,omitempty"`
	CopyError string `json:"copy_error,omitempty"`
}

// Gaps says where in the log output is missing.
type Gaps struct {
	// First and Last are the offsets of the first gap and the last.
	First int64 `json:"first"`
	Last  int64 `json:"last"`
	// Open says that the log is still refused.
	Open bool `json:"open,omitempty"`
}

// Verdicts is what a job's judge has found.
type Verdicts struct {
	// Role is missing from the status of an older keeper.
	Role Role `json:"role,omitempty"`
	// Standing has those that hold while the job runs, oldest first, and at most one of each kind.
	Standing []Verdict `json:"standing,omitempty"`
	// End is the job's result, which never changes.
	End *Verdict `json:"end,omitempty"`
	// Count is the highest Number so far.
	Count int `json:"verdicts,omitempty"`
	// Coming is the kind of a verdict whose deciding line has come, and which waits for the lines after it.
	Coming VerdictKind `json:"coming,omitempty"`
	// Builds has the latest one of each watcher that the job runs, and BusyAt is when it was last seen at work.
	Builds []watcher.Build `json:"builds,omitempty"`
	BusyAt time.Time       `json:"busy_at,omitzero"`
	// Progress and LastLine are from the end of the output. No verdict depends on them.
	Progress progress.Progress `json:"progress,omitzero"`
	LastLine string            `json:"last_line,omitempty"`
	// WasReady says that the signs of success have brought DONE.
	WasReady bool `json:"was_ready,omitempty"`
	// MayBuffer says that the job has no terminal, and has yet to show that it flushes its lines.
	MayBuffer bool `json:"may_buffer,omitempty"`
	// ConditionProblems names the fields that have not come, and the values that could not be compared.
	ConditionProblems []string `json:"condition_problems,omitempty"`
	// LinkError is set while the link to a remote job is lost, and OutputError once its disk has refused some output.
	LinkError   string `json:"link_error,omitempty"`
	OutputError string `json:"output_error,omitempty"`
	// Queued says why a Slurm job does not run now, and DequeuedAt when it last left the queue.
	Queued     string    `json:"queued,omitempty"`
	DequeuedAt time.Time `json:"dequeued_at,omitzero"`
	// Obstacles is what stands in the way of success.
	Obstacles []string `json:"obstacles,omitempty"`
}

// Find returns the verdict of a kind that stands, or nil.
func (v Verdicts) Find(kind VerdictKind) *Verdict {
	i := slices.IndexFunc(v.Standing, func(standing Verdict) bool { return standing.Kind == kind })
	if i < 0 {
		return nil
	}
	return &v.Standing[i]
}

// A VerdictKind says what brought a verdict, and so how long it stands.
type VerdictKind string

// The kinds of verdict.
const (
	// Ready is DONE for a job that runs on. It stands until a failure.
	Ready VerdictKind = "ready"
	// Failure is FAILED for a failed line.
	Failure VerdictKind = "failure"
	// Stall is STALLED, and stands until there is progress.
	Stall VerdictKind = "stall"
	// Expired is EXPIRED for a job that is stopped at its Timeout.
	Expired VerdictKind = "expired"
	// Unready is STALLED or UNKNOWN for checks that look as if they will never hold. It stands until they do.
	Unready VerdictKind = "unready"
	// Unreachable is UNKNOWN for a link that has been lost for --grace. It stands until the link is back.
	Unreachable VerdictKind = "unreachable"
	// Incomplete is UNKNOWN for a remote disk that has refused some output.
	Incomplete VerdictKind = "incomplete"
	// Vanished is UNKNOWN for the end of a remote job that has left no exit status.
	Vanished VerdictKind = "vanished"
	// Build is how a watcher's latest build stands, until the next begins.
	Build VerdictKind = "build"
	// Note is worth telling, but ends no watch. It has no Word.
	Note VerdictKind = "note"
	// Exit comes from how the program ended.
	Exit VerdictKind = "exit"
)

// A Verdict is one finding about a job. Its lines are its Evidence.
type Verdict struct {
	// Number counts a job's verdicts from 1.
	Number  int         `json:"number"`
	Kind    VerdictKind `json:"kind"`
	Word    emit.Word   `json:"word,omitempty"`
	Reason  string      `json:"reason"`
	Details []string    `json:"details,omitempty"`
	At      time.Time   `json:"at"`
	// Line is the most telling line, for when the disk has refused the Evidence.
	Line string `json:"line,omitempty"`
	// LogSize is how much output had been logged by then.
	LogSize int64 `json:"log_size"`
	// Later counts the failed lines that came after the one that decided.
	Later int `json:"later,omitempty"`
	// Repeats is, for the end of a job that was stopped after a verdict, the Number of that verdict.
	Repeats int `json:"repeats,omitempty"`
	// Kills says that the keeper stops the job for it, by the run's --kill.
	Kills bool `json:"kills,omitempty"`
	// OnConditions says, of a note, that it tells of ConditionProblems, and so outlasts new output.
	OnConditions bool `json:"on_conditions,omitempty"`
	// NoStatus says, of an end, that the exit status is not known.
	NoStatus bool `json:"no_status,omitempty"`
	// StateOnly says that it is no news to a watch: it is only for evt check and evt jobs.
	StateOnly bool `json:"state_only,omitempty"`
	// Unsure says that the job may well be healthy, so no --kill applies.
	Unsure bool `json:"unsure,omitempty"`
}

// IsReported says whether a position is past the verdict, or past the one that it repeats.
func (v *Verdict) IsReported(position JobPosition) bool {
	if v.Kind == Note && v.Number <= position.Note {
		return true
	}
	return cmp.Or(v.Repeats, v.Number) <= position.Verdict
}

func (v *Verdict) valid() bool {
	return v.Kind == Note || slices.ContainsFunc(emit.Meanings, func(m emit.Meaning) bool { return m.Word == v.Word })
}

// The reasons of an exit 0 whose only fault is that the signs of success never came.
const (
	NoDoneLine = "exit 0 without a --done line"
	NeverReady = "exit 0 before it was ready"
)

// PrintedAnError is in the reason of a DONE that shows a crash report or a compiler's error.
const PrintedAnError = "but it printed an error"

// Unjudged reports a status from a keeper of evt 0.2.0, which stores no verdicts.
func (s JobStatus) Unjudged() bool { return s.Version == 1 }

// ReadJobStatus may find a file damaged while the keeper is overwriting it.
func ReadJobStatus(path string) (JobStatus, error) {
	status, err := read[JobStatus](statusFormat, path)
	if err == nil && !status.valid() {
		err = errDamaged
	}
	return status, inRecord(path, err)
}

func (v Verdicts) valid() bool {
	if v.End != nil && (v.End.Kind == Note || !v.End.valid()) {
		return false
	}
	return !slices.ContainsFunc(v.Standing, func(standing Verdict) bool { return !standing.valid() })
}

// Overwrite writes in place and into room that is taken already, so that a full disk still takes a verdict.
func (s JobStatus) Overwrite(file *os.File) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	s.Header = statusFormat.header()
	text := encode(s)
	size := max(len(text), int(info.Size()))
	if s.End == nil {
		size = max(size, statusBytes)
	}
	padded := slices.Concat(text, bytes.Repeat([]byte{' '}, size-len(text)))
	if _, err := file.WriteAt(padded, 0); err != nil || s.End == nil {
		return err
	}
	// With no more verdicts to come, the padding would only slow a listing of many jobs.
	return file.Truncate(int64(len(text)))
}

// IsTrimmed reports a status file that has lost its padding, as only that of an ended job does.
func IsTrimmed(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Size() < statusBytes
}

// Write replaces the file at path, for a job whose keeper is gone.
func (s JobStatus) Write(path string) error {
	s.Header = statusFormat.header()
	return replace(path, encode(s), false)
}
