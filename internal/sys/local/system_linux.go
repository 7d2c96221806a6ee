package local

import (
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	getTermios = unix.TCGETS
	setTermios = unix.TCSETS
)

// maxrssUnit is in bytes.
const maxrssUnit = 1024

// memoryKills counts the kills for memory since the boot, also those for a container's limit.
func memoryKills() (count int, known bool) {
	text, _ := os.ReadFile("/proc/vmstat")
	_, rest, _ := strings.Cut(string(text), "\noom_kill ")
	digits, _, _ := strings.Cut(rest, "\n")
	count, err := strconv.Atoi(digits)
	return count, err == nil
}

// setSubreaper keeps descendants in this process's tree when their parents exit.
func setSubreaper(on bool) error {
	var value uintptr
	if on {
		value = 1
	}
	return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, value, 0, 0, 0)
}

// Widen gives a pipe a larger buffer, so that a busy writer and its reader take
// turns less often. Other files are left as they are.
func Widen(pipe *os.File) {
	raw, err := pipe.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Control(func(fd uintptr) {
		_, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, pipeBytes)
	})
}
