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

// maxrssUnit is in bytes.
const maxrssUnit = 1

func memoryKills() (count int, known bool) { return 0, false }

func setSubreaper(bool) error { return errors.ErrUnsupported }

// Widen does nothing on macOS, where a pipe's buffer cannot be set.
func Widen(*os.File) {}
