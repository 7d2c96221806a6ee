package ports

import (
	"strconv"
	"strings"
)

// lsofListening has lsof print "p123" for each process that listens, and then "n127.0.0.1:80" for each of its ports.
var lsofListening = []string{"-nP", "-iTCP", "-sTCP:LISTEN", "-Fpn"}

// portsInLsof returns the ports by pid. Only macOS needs it, but Linux has an lsof to test it with.
func portsInLsof(output string) map[int][]int {
	ports := map[int][]int{}
	pid := 0
	for row := range strings.FieldsSeq(output) {
		switch row[0] {
		case 'p':
			pid, _ = strconv.Atoi(row[1:])
		case 'n':
			if port, err := strconv.Atoi(row[strings.LastIndexByte(row, ':')+1:]); err == nil {
				ports[pid] = append(ports[pid], port)
			}
		}
	}
	return ports
}
