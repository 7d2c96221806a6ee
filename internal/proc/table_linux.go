package proc

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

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
	groupColumn   = 2
	threadsColumn = 17
	startColumn   = 19
	ignoredColumn = 30
)

func statColumns(pid int) []string {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	// The name may hold spaces and parentheses.
	if columns := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:])); len(columns) > ignoredColumn {
		return columns
	}
	return nil
}

func lookUp(pid int) (process, bool) {
	columns := statColumns(pid)
	if columns == nil {
		return process{}, false
	}
	number := func(column int) int { n, _ := strconv.Atoi(columns[column]); return n }
	return process{
		pid: pid, parent: number(parentColumn), group: number(groupColumn),
		started: bootID() + "/" + columns[startColumn],
		// A process whose first thread has ended shows as Z while others work on.
		zombie: strings.ContainsAny(columns[stateColumn], "ZX") && number(threadsColumn) <= 1,
	}, true
}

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
			if p, ok := lookUp(pid); ok {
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
