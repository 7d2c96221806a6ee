// Package source reads standard input, a job, a probe or followed files, and
// reports what it sees. Sources report facts, never verdicts, and all in one
// stream, so that an exit cannot overtake its output.
package source

import (
	"time"

	"golang.org/x/sys/unix"

	"evt/internal/proc"
)

// A Source is something to watch.
type Source interface {
	// Watch reports facts until there are no more, or report returns false.
	Watch(report Report)
	// Stop is called once, from another goroutine, when the watch has ended.
	// signal is the one that ended it, or 0.
	Stop(signal unix.Signal)
	// Wait returns when the processes that Stop ends have ended, which Kill hastens.
	Wait()
	Kill()
}

// Report takes a fact, whose bytes are borrowed, and says whether to go on.
type Report func(Fact) bool

// A Fact is one of the types below.
type Fact interface{ fact() }

// Text is new output. Block has its whole lines, if any.
type Text struct {
	// Stream is a followed file's name, else empty.
	Stream string
	Block  []byte
	// Unfinished is the line that awaits its end, not cleaned.
	Unfinished []byte
	// Cut says that an overlong line was cut into pieces.
	Cut bool
	// At is where a followed file stands after this.
	At *Position
}

// Old is text that a followed file held before the watch began.
type Old struct {
	Text
	// Ambiguous says that nothing tells whether a verdict in it still counts.
	Ambiguous bool
	Written   time.Time
}

// Notice is something the reader should know; if Urgent, without waiting for an event.
type Notice struct {
	Text   string
	Urgent bool
}

// LogFailed says that the raw output is no longer being saved.
type LogFailed struct{ Reason string }

// Unreadable says that the source cannot be read or started. It is the last fact.
type Unreadable struct{ Reason string }

// InputEnded is the end of standard input.
type InputEnded struct{}

// Exited is the end of a job.
type Exited struct{ Status proc.Status }

// ProbeStarted comes before a probe's Text and ProbeError.
type ProbeStarted struct{}

// ProbeError is whole lines of a probe's standard error.
type ProbeError struct{ Block []byte }

// ProbeEnded is the end of a probe. It has a Status only if it has no Problem.
type ProbeEnded struct {
	Status  proc.Status
	Problem string
	// NotStarted says that the Problem kept it from running at all.
	NotStarted bool
}

// Began says where following begins.
type Began struct{ Bookmark Bookmark }

// Moved says that a followed name has other files behind it now.
type Moved struct{ At Position }

// CaughtUp says that all that happened before the watch began has been reported.
type CaughtUp struct{}

// DoneFile says that the done file is complete, or if Ambiguous, that it was
// there before the watch began.
type DoneFile struct {
	Path      string
	Ambiguous bool
	Written   time.Time
}

// PidsGone comes after the last text of the followed files.
type PidsGone struct {
	Pids []proc.Identity
	// Findings say what is missing or wrong with the files.
	Findings []string
}

func (Text) fact()         {}
func (Notice) fact()       {}
func (LogFailed) fact()    {}
func (Unreadable) fact()   {}
func (InputEnded) fact()   {}
func (Exited) fact()       {}
func (ProbeStarted) fact() {}
func (ProbeError) fact()   {}
func (ProbeEnded) fact()   {}
func (Began) fact()        {}
func (Moved) fact()        {}
func (CaughtUp) fact()     {}
func (DoneFile) fact()     {}
func (PidsGone) fact()     {}

// Passive completes a Source that starts no process.
type Passive struct{}

// Stop does nothing.
func (Passive) Stop(unix.Signal) {}

// Wait does nothing.
func (Passive) Wait() {}

// Kill does nothing.
func (Passive) Kill() {}
