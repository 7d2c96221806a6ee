package proc

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// openFile describes what a process has open as the descriptor fd, or returns nil.
func openFile(pid, fd int) fs.FileInfo {
	info, _ := os.Stat(procPath(pid, fmt.Sprintf("fd/%d", fd)))
	return info
}

// inputPipe names the pipe that is a process's standard input, or returns "".
func inputPipe(pid int) string {
	input := openFile(pid, 0)
	if input == nil || input.Mode()&fs.ModeNamedPipe == 0 {
		return ""
	}
	name, _ := os.Readlink(procPath(pid, "fd/0"))
	return name
}

// writtenFiles names the files and pipes that a process has open for writing.
func writtenFiles(pid int) []string {
	dir := procPath(pid, "fd")
	entries, _ := os.ReadDir(dir)
	var names []string
	for _, entry := range entries {
		// The link's own permissions say how the file was opened.
		link, err := entry.Info()
		if err != nil || link.Mode()&0o200 == 0 {
			continue
		}
		if name, err := os.Readlink(filepath.Join(dir, entry.Name())); err == nil {
			names = append(names, name)
		}
	}
	return names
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
