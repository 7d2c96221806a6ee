package proc

import (
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// File returns the path of one of the process's files in /proc.
func (m Member) File(name string) string { return procPath(m.Pid, name) }

// Arguments returns its command line.
func (m Member) Arguments() []string { return arguments(m.Pid) }

// bootTime is worked out once, so that a process has one start time. /proc/stat has only whole seconds.
var bootTime = sync.OnceValue(func() time.Time {
	var up unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &up)
	return time.Now().Round(0).Add(-time.Duration(up.Nano()))
})

// StartTime is the end of the clock tick in which the process started.
func (m Member) StartTime() time.Time {
	const tick = 10 * time.Millisecond
	_, column, _ := strings.Cut(m.Started, "/")
	ticks, _ := strconv.Atoi(column)
	return bootTime().Add(time.Duration(ticks+1) * tick)
}
