package ports

import (
	"bufio"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"evt/internal/sys/proc"
)

// newFinder returns a function that lists the ports on which a process listens.
func newFinder() func(proc.Member) []int {
	listening := sync.OnceValue(listeningSockets)
	return func(m proc.Member) (ports []int) {
		dir := m.File("fd")
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			link, _ := os.Readlink(filepath.Join(dir, entry.Name()))
			inode, isSocket := strings.CutPrefix(strings.TrimSuffix(link, "]"), "socket:[")
			if isSocket && listening()[inode] != 0 {
				ports = append(ports, listening()[inode])
			}
		}
		return ports
	}
}

// Columns of /proc/net/tcp.
const (
	localAddressColumn = 1
	socketStateColumn  = 3
	inodeColumn        = 9
	listenState        = "0A"
)

// listeningSockets returns the port of each, by its inode.
func listeningSockets() map[string]int {
	ports := map[string]int{}
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		file, err := os.Open(table)
		if err != nil {
			continue
		}
		for rows := bufio.NewScanner(file); rows.Scan(); {
			columns := strings.Fields(rows.Text())
			if len(columns) <= inodeColumn || columns[socketStateColumn] != listenState {
				continue
			}
			_, hex, _ := strings.Cut(columns[localAddressColumn], ":")
			port, _ := strconv.ParseUint(hex, 16, 16)
			ports[columns[inodeColumn]] = int(port)
		}
		_ = file.Close()
	}
	return ports
}

func commandLine(m proc.Member) []string { return m.Arguments() }

func workingFolder(m proc.Member) string {
	folder, _ := os.Readlink(m.File("cwd"))
	return folder
}
