package proc

import (
	"encoding/binary"
	"io"
	"sync"
)

// A program runs under a keeper: evt itself, started under another name and in a
// session of its own. The keeper owns the program's output, so that can outlive
// evt. evt sends the Spec and then orders on the lifeline, and gets frames back.
// A lifeline that closes before orderRelease means that evt was killed, and the
// keeper kills everything, unless it is detached.
const (
	keeperName = "evt-keeper"
	// relayName starts a keeper and exits, which takes that out of evt's descendants.
	relayName = "evt-relay"
)

// The keeper's descriptors. Its standard input is the program's.
const (
	lifelineFd = 3 + iota
	framesFd
	firstFileFd
)

// Orders are one byte each; any other value is a signal to pass on.
const (
	orderRelease byte = 0xff
	orderStop    byte = 0xfe
)

// A FrameKind says what a frame carries.
type FrameKind byte

// The frames, which come in the order of what happened.
const (
	// started has the pid, and cannotStart the reason.
	started FrameKind = iota
	cannotStart
	// Output is a piece of a probe's standard output, or of a job's output that was not logged.
	Output
	// ErrorOutput is a piece of a probe's standard error.
	ErrorOutput
	// Exited is the last frame. It has a wait status, and then a clerk's report.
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

func (w *frameWriter) sendNumber(kind FrameKind, n uint32, more ...byte) {
	w.send(kind, append(binary.BigEndian.AppendUint32(nil, n), more...))
}
