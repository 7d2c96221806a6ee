// Package keeper runs a program under a keeper: evt itself, started under another
// name and in a session of its own. The keeper owns the program's output, so that
// can outlive evt. For a job it feeds the judge, and writes the log and the verdicts.
package keeper

import (
	"encoding/binary"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// evt sends a spec and then at most one order on the lifeline, and gets frames
// back. A lifeline that closes before orderRelease means that evt was killed, and
// the keeper kills everything, unless it is detached.

// relayName starts a keeper and exits, which takes that out of evt's descendants.
const relayName = "evt-relay"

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
	// started is empty, and cannotStart has the reason.
	started FrameKind = iota
	cannotStart
	// Output is a piece of a probe's standard output, or of a job's output after the first gap in its log.
	Output
	// ErrorOutput is a piece of a probe's standard error.
	ErrorOutput
	// savedStatus is empty, and says that the record has news.
	savedStatus
	// unsavedStatus has an update, in JSON, that the record may lack.
	unsavedStatus
	// caughtUp says that a keeper which has taken a job over has its news, or has no link.
	caughtUp
	// Exited is the last frame. A probe's has its proc.Status, in JSON.
	Exited
)

const headerBytes = 5

type frameWriter struct {
	mu  sync.Mutex
	out *os.File
}

// send ignores errors: they mean that evt has left, and the job goes on.
func (w *frameWriter) send(kind FrameKind, payload []byte) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.sendLocked(kind, payload)
}

// sendLocked is send for a caller that holds mu.
func (w *frameWriter) sendLocked(kind FrameKind, payload []byte) {
	header := binary.BigEndian.AppendUint32([]byte{byte(kind)}, uint32(len(payload)))
	if _, err := w.out.Write(header); err == nil {
		_, _ = w.out.Write(payload)
	}
}

// nudge sends savedStatus, unless the pipe is nearly full. An evt that is suspended must not
// hold up the job, and the frames that it has yet to read will make it look at the record.
func (w *frameWriter) nudge() {
	pipe := []unix.PollFd{{Fd: int32(w.out.Fd()), Events: unix.POLLOUT}}
	if ready, _ := unix.Poll(pipe, 0); ready != 0 {
		w.send(savedStatus, nil)
	}
}

// errorFrames sends what is written to it as ErrorOutput.
type errorFrames struct{ *frameWriter }

func (w errorFrames) Write(text []byte) (int, error) {
	w.send(ErrorOutput, text)
	return len(text), nil
}
