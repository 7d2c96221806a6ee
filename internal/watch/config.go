package watch

import (
	"io"
	"os"
	"time"

	"evt/batch"
	"evt/internal/scan"
)

const (
	// bytePeriod is the time within which --max-bytes applies: longer than any
	// host takes to gather one batch.
	bytePeriod = 500 * time.Millisecond
	// verdictReserve is the most of the byte budget that other events leave
	// free, for the verdict that a signal calls for at once.
	verdictReserve = 320
	// traceWait is the longest that an event waits for the rest of a trace.
	traceWait = time.Second
	// muteQuiet is how long a muted watch must see no match to speak again.
	muteQuiet = time.Minute
	// checkpointInterval spaces the saving of progress that brought no event.
	checkpointInterval = time.Second
	// A reader that has stopped gets this long after the timeout, or a signal.
	timeoutPatience = time.Second
	signalPatience  = 500 * time.Millisecond
	// echoTime is how soon after a signal another is the same one: timeout(1)
	// sends its signal to the process and then to the group.
	echoTime = 25 * time.Millisecond
	// maxNotes bounds the notes that wait for an event.
	maxNotes = 16
)

// Valves limit what a watch prints and how long it lasts; 0 is off.
type Valves struct {
	batch.Limits
	Window      time.Duration
	Burst       int
	Refill      time.Duration
	FloodEvents int
	FloodPeriod time.Duration
	Timeout     time.Duration
	Stall       time.Duration
	Heartbeat   time.Duration
	Once        bool
}

// DefaultValves keep within the limits of every host that batches its input.
// The default Timeout depends on the command.
func DefaultValves() Valves {
	return Valves{
		Limits: batch.Limits{Lines: 50, Bytes: 2800, Width: 500},
		Window: 200 * time.Millisecond,
		Burst:  8, Refill: 2500 * time.Millisecond,
		FloodEvents: 20, FloodPeriod: time.Minute,
	}
}

// Config says what a watch looks for and how it tells.
type Config struct {
	Select scan.Options
	Dedupe bool
	Valves Valves
	// AwaitsVerdict means that only DONE exits 0, and AwaitsSuccess that there
	// is a sign of success to wait for.
	AwaitsVerdict, AwaitsSuccess bool

	JSON, Colour bool
	QuietEOF     bool
	// NameStreams puts a file's name before its lines.
	NameStreams bool
	// Log is the user's file with the raw stream. Without one, cut events are
	// saved in a file that keeps SaveLimit bytes.
	Log       string
	SaveLimit int64

	// Job is set for run, and Probe for poll.
	Job   *Job
	Probe *Probe
}

// Job describes what run started.
type Job struct {
	Pid  int
	Kill bool
	// Log has all its output, unless there is a LogError.
	Log, LogError string
}

// Probe says how poll judges its answers.
type Probe struct {
	DoneExit, FailedExit, WaitingExit []int
	Grace                             time.Duration
	Confirm                           int
}

// NeedsHistory reports whether a verdict of this watch can call for evidence.
func (c *Config) NeedsHistory() bool {
	return c.AwaitsVerdict || c.Valves.Stall > 0 || c.Probe != nil
}

// World is what a watch needs from outside. Only Output is required.
type World struct {
	Output     io.Writer
	Signals    <-chan os.Signal
	ReaderGone <-chan struct{}
	// Saw is shown each block of new lines.
	Saw func(block []byte)
	// Ended is called after the last write, before any wait for a job.
	Ended func()

	// Store saves progress for a later watch, which is given it as Memory.
	// Wanted closes when that watch is waiting.
	Store  func(progress []byte) error
	Memory Memory
	Wanted <-chan struct{}
}
