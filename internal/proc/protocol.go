package proc

import (
	"encoding/binary"
	"io"
	"sync"
)

// A job runs under a keeper: evt itself, started under another name and in a
// session of its own. The keeper owns the job's pipes and log, so they can
// outlive evt. Its standard output carries frames to evt, its standard error is
// the log, and its standard input is the lifeline, on which evt sends orders.
// A lifeline that closes before orderRelease means that evt was killed, and the
// keeper kills everything.
const keeperName = "evt-keeper"

const (
	probeMode = "probe"
	jobMode   = "job"
)

// Orders are one byte each; any other value is a signal to pass on.
const (
	orderRelease byte = 0xff
	orderStop    byte = 0xfe
)

// pipeBytes is the most that a job's pipe is taken to hold.
const pipeBytes = 1 << 20

// A FrameKind says what a frame carries.
type FrameKind byte

// The frames, which come in the order of what happened.
const (
	// started has the pid, and cannotStart the reason.
	started FrameKind = iota
	cannotStart
	// Output is a piece of a job's output, or of a probe's standard output.
	Output
	// ErrorOutput is a piece of a probe's standard error.
	ErrorOutput
	// LogFailed has the reason. Nothing more is logged.
	LogFailed
	// Exited is the last frame.
	Exited
)

const headerBytes = 5

type frameWriter struct {
	mu  sync.Mutex
	out io.Writer
}

// send ignores errors: they mean that evt has left, and the job goes on.
func (w *frameWriter) send(kind FrameKind, payload []byte) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if _, err := w.out.Write(binary.BigEndian.AppendUint32([]byte{byte(kind)}, uint32(len(payload)))); err == nil {
		_, _ = w.out.Write(payload)
	}
}

func (w *frameWriter) sendNumber(kind FrameKind, n uint32) {
	w.send(kind, binary.BigEndian.AppendUint32(nil, n))
}
