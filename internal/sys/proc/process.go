package proc

import "time"

// A Process is what a keeper keeps: a program on this machine, or one behind a
// link. One goroutine calls Next, while others call the rest.
type Process interface {
	// Next waits for what happens next. Output goes into buffer. All that the
	// program wrote before it exited comes before ProgramExited.
	Next(buffer []byte) Event
	// Stop ends the program and its descendants, and waits until they are gone. Closing
	// hurry kills them at once. A second Stop may overtake the first.
	Stop(plan StopPlan, hurry <-chan struct{}) StopResult
	// Activity says what the program and its descendants are doing now.
	Activity() Activity
}

// An EventKind says what happened to a Process.
type EventKind uint8

// The kinds of event. Next is not called again once it has given ProgramExited
// and OutputClosed, in either order, or ProgramVanished.
const (
	// WroteOutput has N bytes in the buffer.
	WroteOutput EventKind = iota
	// ProgramExited has the Status of the main process.
	ProgramExited
	// OutputClosed says that no process can write more output.
	OutputClosed
	// LinkLost has the link's Err. It is repeated for each try that fails, until LinkRestored.
	LinkLost
	LinkRestored
	// ProgramVanished says, with Err, that the program is gone and left no status.
	ProgramVanished
	// OutputLost says, with Err, that some output will never come, as when a remote disk is full.
	OutputLost
	// CaughtUp says that all output up to the time At has come through the link.
	CaughtUp
)

// An Event is one thing that happened to a Process.
type Event struct {
	Kind   EventKind
	N      int
	Status Status
	Err    error
	At     time.Time
}

// A StopResult is what a stop has achieved.
type StopResult struct {
	// Killed says that something had to get KILL.
	Killed bool
	// Err is nil only if everything was seen to be gone.
	Err error
}

// Activity is one look at a job's processes.
type Activity struct {
	// Known is false where processes cannot be listed.
	Known bool
	// Count is how many are alive.
	Count int
	// CPU is the time that they have used so far. It grows between two looks at a busy job.
	CPU time.Duration
	// Stopped says that one is suspended, as by SIGSTOP, and ReadsInput that one waits for input.
	Stopped, ReadsInput bool
}
