package local

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

const (
	getTermios = unix.TIOCGETA
	setTermios = unix.TIOCSETA
)

func setSubreaper(bool) error { return errors.ErrUnsupported }

// Widen does nothing on macOS, where a pipe's buffer cannot be set.
func Widen(*os.File) {}
