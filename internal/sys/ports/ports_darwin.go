package ports

import (
	"context"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"time"

	"evt/internal/sys/proc"
)

// askSystem runs one of the system's own programs, which know the layouts of its kernel.
// What they cannot show is left out.
func askSystem(program string, args ...string) string {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	output, _ := exec.CommandContext(ctx, program, args...).Output()
	return string(output)
}

const lsof = "/usr/sbin/lsof"

// newFinder returns a function that lists the ports on which a process listens.
func newFinder() func(proc.Member) []int {
	ports := sync.OnceValue(func() map[int][]int {
		return portsInLsof(askSystem(lsof, lsofListening...))
	})
	return func(m proc.Member) []int { return ports()[m.Pid] }
}

func commandLine(m proc.Member) []string {
	return strings.Fields(askSystem("/bin/ps", "-ww", "-o", "command=", "-p", strconv.Itoa(m.Pid)))
}

func workingFolder(m proc.Member) string {
	_, folder, _ := strings.Cut(askSystem(lsof, "-a", "-d", "cwd", "-p", strconv.Itoa(m.Pid), "-Fn"), "\nn")
	return strings.TrimSuffix(folder, "\n")
}
