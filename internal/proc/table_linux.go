package proc

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

const getTermios, setTermios = unix.TCGETS, unix.TCSETS

// self stays valid when an upgrade replaces the binary in mid-watch.
func self() (string, error) { return "/proc/self/exe", nil }

// adoptOrphans keeps descendants in this process's tree when their parents exit.
func adoptOrphans() { _ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

var bootID = sync.OnceValue(func() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return string(bytes.TrimSpace(id))
})

// Columns of /proc/PID/stat, counted from the one after the command's name.
const (
	stateColumn   = 0
	parentColumn  = 1
	threadsColumn = 17
	startColumn   = 19
	ignoredColumn = 30
	// exitSignalColumn is -1 for a thread.
	exitSignalColumn = 35
)

func statColumns(pid int) []string {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", outerPid(pid)))
	// The name may hold spaces and parentheses.
	if columns := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:])); len(columns) > exitSignalColumn {
		return columns
	}
	return nil
}

func lookUp(pid int) (process, bool) {
	columns := statColumns(pid)
	if columns == nil || columns[exitSignalColumn] == "-1" {
		return process{}, false
	}
	number := func(column int) int { n, _ := strconv.Atoi(columns[column]); return n }
	group, _ := unix.Getpgid(pid)
	return process{
		pid: pid, parent: innerPid(number(parentColumn)), group: group,
		started: bootID() + "/" + columns[startColumn],
		// A process whose first thread has ended shows as Z while others work on.
		zombie: strings.ContainsAny(columns[stateColumn], "ZX") && number(threadsColumn) <= 1,
	}, true
}

// isThread reports an id that takes signals, though it is not a process's.
func isThread(pid int) bool { return errors.Is(unix.Tgkill(pid, pid, 0), unix.ESRCH) }

func ignores(pid int, signal unix.Signal) bool {
	columns := statColumns(pid)
	if columns == nil {
		return false
	}
	mask, _ := strconv.ParseUint(columns[ignoredColumn], 10, 64)
	return mask>>(signal-1)&1 == 1
}

func allProcesses() (all []process) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if p, ok := lookUp(innerPid(pid)); ok {
				all = append(all, p)
			}
		}
	}
	return all
}

// Widen gives a pipe a larger buffer, so that a busy writer and its reader take
// turns less often. Other files are left as they are.
func Widen(pipe *os.File) {
	if raw, err := pipe.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, pipeBytes) })
	}
}
