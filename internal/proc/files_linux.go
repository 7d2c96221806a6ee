package proc

import (
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// openFile describes what a process has open as the descriptor fd, or returns nil.
func openFile(pid, fd int) fs.FileInfo {
	info, _ := os.Stat(procPath(pid, fmt.Sprintf("fd/%d", fd)))
	return info
}

// writesTo reports whether a process has the file open for writing.
func writesTo(pid int, file fs.FileInfo) bool {
	entries, _ := os.ReadDir(procPath(pid, "fd"))
	for _, entry := range entries {
		// The link's own permissions say how the file was opened.
		link, err := entry.Info()
		if err != nil || link.Mode()&0o200 == 0 {
			continue
		}
		fd, _ := strconv.Atoi(entry.Name())
		if os.SameFile(openFile(pid, fd), file) {
			return true
		}
	}
	return false
}

// fileBeingRead describes the file on which a process is blocked in read, or returns nil.
func fileBeingRead(pid int) fs.FileInfo {
	text, _ := os.ReadFile(procPath(pid, "syscall"))
	words := strings.Fields(string(text))
	if len(words) < 2 || words[0] != strconv.Itoa(unix.SYS_READ) {
		return nil
	}
	fd, err := strconv.ParseInt(words[1], 0, 32)
	if err != nil {
		return nil
	}
	return openFile(pid, int(fd))
}
