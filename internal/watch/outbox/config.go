package outbox

import (
	"io"
	"sync/atomic"
	"time"

	"evt/batch"
	"evt/emit"
	"evt/internal/record/state"
)

// Valves limit what a watch prints; 0 is off.
type Valves struct {
	batch.Limits
	Window      time.Duration
	Burst       int
	Refill      time.Duration
	FloodEvents int
	FloodPeriod time.Duration
	Heartbeat   time.Duration
	// Once stops the outbox at its first event, which then goes out with the verdict.
	Once bool
	// Mutes makes a flood mute the outbox instead of stopping it.
	Mutes bool
	// HoldsBursts makes events that follow each other closely wait for a pause, and mutes if none comes.
	HoldsBursts bool
	// Fold puts each event on one line, for a host that counts lines.
	Fold bool
}

// DefaultValves keep within the limits of every host that batches its input.
func DefaultValves() Valves {
	return Valves{
		Limits: batch.Limits{Lines: 50, Bytes: 2800, Width: 500},
		Window: 200 * time.Millisecond,
		Burst:  8, Refill: 2500 * time.Millisecond,
		FloodEvents: 20, FloodPeriod: time.Minute,
	}
}

// Config says what an Outbox prints, and where.
type Config struct {
	Valves
	Output io.Writer
	// Seq, if set, counts the JSON objects of several outboxes.
	Seq *atomic.Int64
	// Format takes its Width and Fold from the Valves.
	Format emit.Format
	// CountsEvents makes the verdict say how many events had matches.
	CountsEvents bool
	// Dedupe, if set, is where repeats are counted instead of being printed.
	Dedupe *state.Dedupe
	// DedupeOnly, unless it is empty, lists the sources to which that applies.
	DedupeOnly []string
	// Log is the user's file with the raw stream, and LogFailed says whether it is
	// incomplete. Without one, cut events are saved in a file that keeps SaveLimit bytes.
	Log       string
	LogFailed func() bool
	SaveLimit int64
}
