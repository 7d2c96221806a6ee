package state

import "golang.org/x/sys/unix"

// These locks belong to one descriptor. Plain POSIX locks, with which they conflict,
// are lost when the process closes any descriptor of the file.
const (
	setLock = unix.F_OFD_SETLK
	getLock = unix.F_OFD_GETLK
)
