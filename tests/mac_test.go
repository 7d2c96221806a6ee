package tests

import (
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// usePlainTemporaryFolder is for a Mac. Its usual one is behind a symbolic link, so evt would
// spell paths otherwise than the tests, and it is too long to have sockets below it.
func usePlainTemporaryFolder() {
	if runtime.GOOS == "darwin" {
		_ = os.Setenv("TMPDIR", "/private/tmp")
	}
}

// leftoversByPS is leftovers with no /proc. A Mac hides the environment of Apple's own programs, but not evt's.
func (b *box) leftoversByPS() (pids []int) {
	table, err := exec.Command("ps", "axeww", "-o", "pid=", "-o", "command=").Output()
	b.must(err)
	for row := range strings.Lines(string(table)) {
		if words := strings.Fields(row); slices.Contains(words, "TMPDIR="+b.dir) {
			pid, _ := strconv.Atoi(words[0])
			pids = append(pids, pid)
		}
	}
	return pids
}
