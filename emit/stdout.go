package emit

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// ReaderGone returns a channel that closes when nobody reads the pipe or socket
// any more. Waiting for that costs no wake-up.
func ReaderGone(out *os.File) <-chan struct{} {
	gone := make(chan struct{})
	if info, err := out.Stat(); err != nil || info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0 {
		return gone
	}
	raw, err := out.SyscallConn()
	if err != nil {
		return gone
	}
	// Fd would make a non-blocking descriptor blocking, for its other users too.
	go raw.Control(func(fd uintptr) { //nolint:errcheck // It fails only on a closed file.
		watched := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLHUP}}
		_, err := unix.Poll(watched, -1)
		for errors.Is(err, unix.EINTR) {
			_, err = unix.Poll(watched, -1)
		}
		if watched[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0 {
			close(gone)
		}
	})
	return gone
}
