package state

import "golang.org/x/sys/unix"

// These locks are lost when the process closes any descriptor of the file, so nothing else may open it.
const (
	setLock = unix.F_SETLK
	getLock = unix.F_GETLK
)
