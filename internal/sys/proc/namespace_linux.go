package proc

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// A sandbox may give evt a pid namespace of its own and leave it the /proc of an
// outer one, where the same process has another number.

// namespace names the pid namespace of this process.
var namespace = sync.OnceValue(func() string {
	link, _ := os.Readlink("/proc/self/ns/pid")
	return link
})

// namespaceDepth is how many namespaces lie between that of /proc and evt's.
var namespaceDepth = sync.OnceValue(func() int {
	pids := readNumbers("/proc/self/status", "NSpid")
	return max(0, len(pids)-1)
})

// readNumbers returns the numbers on the line "KEY: 1 2 3" of a file in /proc.
func readNumbers(path, key string) []int {
	text, _ := os.ReadFile(path)
	_, rest, _ := strings.Cut(string(text), "\n"+key+":")
	row, _, _ := strings.Cut(rest, "\n")
	var numbers []int
	for field := range strings.FieldsSeq(row) {
		n, _ := strconv.Atoi(field)
		numbers = append(numbers, n)
	}
	return numbers
}

// outerPid returns the number under which /proc has a process, or 0.
func outerPid(pid int) int {
	if namespaceDepth() == 0 {
		return pid
	}
	handle, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return 0
	}
	defer unix.Close(handle)
	pids := readNumbers(fmt.Sprintf("/proc/self/fdinfo/%d", handle), "Pid")
	if len(pids) == 0 {
		return 0
	}
	return pids[0]
}

// innerPid returns evt's number for a process in /proc, or 0 if it has none.
func innerPid(outer int) int {
	depth := namespaceDepth()
	if depth == 0 {
		return outer
	}
	pids := readNumbers(fmt.Sprintf("/proc/%d/status", outer), "NSpid")
	// Another sandbox at the same depth has the same numbers for other processes.
	if len(pids) <= depth || outerPid(pids[depth]) != outer {
		return 0
	}
	return pids[depth]
}
