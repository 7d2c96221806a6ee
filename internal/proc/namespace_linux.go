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

// A sandbox may give evt a pid namespace of its own and leave it the /proc of an
// outer one, where the same process has another number.

var namespace = sync.OnceValue(func() string {
	link, _ := os.Readlink("/proc/self/ns/pid")
	return link
})

// depth is how many namespaces lie between that of /proc and evt's.
var depth = sync.OnceValue(func() int { return max(0, len(numbersIn("/proc/self/status", "NSpid"))-1) })

func numbersIn(path, key string) (numbers []int) {
	text, _ := os.ReadFile(path)
	_, rest, _ := bytes.Cut(text, []byte("\n"+key+":"))
	row, _, _ := bytes.Cut(rest, []byte{'\n'})
	for field := range strings.FieldsSeq(string(row)) {
		n, _ := strconv.Atoi(field)
		numbers = append(numbers, n)
	}
	return numbers
}

// outerPid returns the number under which /proc has a process, or 0.
func outerPid(pid int) int {
	if depth() == 0 {
		return pid
	}
	handle, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return 0
	}
	defer unix.Close(handle)
	return append(numbersIn(fmt.Sprintf("/proc/self/fdinfo/%d", handle), "Pid"), 0)[0]
}

// innerPid returns evt's number for a process in /proc, or 0 if it has none.
func innerPid(outer int) int {
	if depth() == 0 {
		return outer
	}
	// Another sandbox at the same depth has the same numbers for other processes.
	if pids := numbersIn(fmt.Sprintf("/proc/%d/status", outer), "NSpid"); len(pids) > depth() && outerPid(pids[depth()]) == outer {
		return pids[depth()]
	}
	return 0
}
