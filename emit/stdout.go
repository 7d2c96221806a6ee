package emit

import (
	"errors"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// halfClosedInterval is how often a socket that can no longer be waited on is looked at.
const halfClosedInterval = time.Second

// ReaderGone returns a channel that closes when nobody reads the pipe or socket
// any more. Waiting for that costs no wake-up.
func ReaderGone(out *os.File) <-chan struct{} {
	gone := make(chan struct{})
	info, err := out.Stat()
	if err != nil || info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0 {
		return gone
	}
	raw, err := out.SyscallConn()
	if err != nil {
		return gone
	}
	// Fd would make a non-blocking descriptor blocking, for its other users too.
	go raw.Control(func(fd uintptr) { //nolint:errcheck // It fails only on a closed file.
		poll := func(events int16, timeout int) bool { return hungUp(int32(fd), events, timeout) }
		if awaitNoReader(poll, info.Mode()&fs.ModeSocket != 0) {
			close(gone)
		}
	})
	return gone
}

// awaitNoReader blocks until the reader has left, and returns false if that cannot be seen.
func awaitNoReader(hungUp func(events int16, timeout int) bool, socket bool) bool {
	const forever = -1
	if !hungUp(unix.POLLHUP, forever) {
		return false
	}
	// macOS reports a hang-up also for a peer that has only shut down its own
	// writing, and still reads. Asked about writing alone, it reports the real one.
	for socket && !hungUp(unix.POLLOUT, 0) {
		time.Sleep(halfClosedInterval)
	}
	return true
}

// hungUp polls for events, for timeout milliseconds, and reports a hang-up or an error.
func hungUp(fd int32, events int16, timeout int) bool {
	watched := []unix.PollFd{{Fd: fd, Events: events}}
	_, err := unix.Poll(watched, timeout)
	for errors.Is(err, unix.EINTR) {
		_, err = unix.Poll(watched, timeout)
	}
	return watched[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0
}
