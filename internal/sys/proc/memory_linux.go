package proc

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// UnmapIdleCode lets go of the program's pages that start-up has touched. An idle
// keeper needs few of them, and the rest come back from the file if they are used.
func UnmapIdleCode() {
	// Where this cannot be read, the process is only larger.
	smaps, _ := os.ReadFile("/proc/self/smaps")
	var start, end uintptr
	readOnlyFile := false
	for row := range strings.Lines(string(smaps)) {
		fields := strings.Fields(row)
		switch {
		case !strings.HasSuffix(fields[0], ":"):
			_, err := fmt.Sscanf(fields[0], "%x-%x", &start, &end)
			readOnlyFile = err == nil && len(fields) > 5 && fields[5][0] == '/' && !strings.Contains(fields[1], "w")
		case readOnlyFile && fields[0] == "Anonymous:" && fields[1] == "0":
			// A mapping with pages of its own was changed by the loader, so the file could not bring it back.
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, end-start, unix.MADV_DONTNEED)
		}
	}
}
