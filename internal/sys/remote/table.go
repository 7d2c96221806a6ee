package remote

import (
	"path"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// A process is one row of the far side's process table.
type process struct {
	pid, parent, group, session int
	name                        string
	// started tells it from a later process with its pid. ps does not give it.
	started         string
	stopped, zombie bool
	// ignored has bit n-1 set if signal n is ignored.
	ignored          int
	cpu              time.Duration
	hasMarkOfThisJob bool
}

func (p process) ignores(signal syscall.Signal) bool { return p.ignored>>(signal-1)&1 == 1 }

// parseTable reads the answer of evt_processes.
func parseTable(answer string) (state, []process) {
	stateLine, rest, _ := strings.Cut(answer, "\n")
	format, rows, _ := strings.Cut(rest, "\n")
	parseRow := parseStat
	if format == "ps" {
		parseRow = parsePS
	}
	marked := map[string]bool{}
	var table []process
	for row := range strings.SplitSeq(rows, "\n") {
		if strings.HasPrefix(row, "/proc/") {
			marked[path.Base(path.Dir(row))] = true
		} else if p, ok := parseRow(row); ok {
			p.hasMarkOfThisJob = marked[strconv.Itoa(p.pid)]
			table = append(table, p)
		}
	}
	return parseState(stateLine), table
}

// parseStat reads a /proc/PID/stat.
func parseStat(row string) (process, bool) {
	// These count from the column after the name, which may hold spaces and parentheses.
	const (
		stateColumn   = 0
		parentColumn  = 1
		groupColumn   = 2
		sessionColumn = 3
		// Four columns have its own time and that of the children that it has waited for.
		firstTimeColumn = 11
		threadsColumn   = 17
		startColumn     = 19
		ignoredColumn   = 30
		tick            = 10 * time.Millisecond
	)
	pid, rest, _ := strings.Cut(row, " (")
	nameEnd := strings.LastIndexByte(rest, ')')
	columns := strings.Fields(rest[nameEnd+1:])
	if nameEnd < 0 || len(columns) <= ignoredColumn {
		return process{}, false
	}
	p := process{
		pid: number(pid), parent: number(columns[parentColumn]),
		group: number(columns[groupColumn]), session: number(columns[sessionColumn]),
		name: rest[:nameEnd], started: columns[startColumn], stopped: columns[stateColumn] == "T",
		// A process whose first thread has ended shows as Z while others work on.
		zombie: strings.ContainsAny(columns[stateColumn], "ZX") && number(columns[threadsColumn]) <= 1,
	}
	p.ignored = number(columns[ignoredColumn])
	for _, ticks := range columns[firstTimeColumn:][:4] {
		p.cpu += time.Duration(number(ticks)) * tick
	}
	return p, p.pid > 0
}

// parsePS reads a row of ps, with pid, parent, group, state, time and command.
func parsePS(row string) (process, bool) {
	columns := strings.Fields(row)
	if len(columns) < 6 {
		return process{}, false
	}
	p := process{
		pid: number(columns[0]), parent: number(columns[1]), group: number(columns[2]),
		stopped: columns[3][0] == 'T', zombie: columns[3][0] == 'Z',
		cpu: parseCPU(columns[4]), name: path.Base(strings.Join(columns[5:], " ")),
	}
	return p, p.pid > 0
}

// parseCPU reads ps's time, which is [DAYS-][HOURS:]MINUTES:SECONDS[.FRACTION].
func parseCPU(text string) time.Duration {
	days, clock, found := strings.Cut(text, "-")
	if !found {
		days, clock = "0", text
	}
	var seconds float64
	for part := range strings.SplitSeq(clock, ":") {
		value, _ := strconv.ParseFloat(part, 64)
		seconds = 60*seconds + value
	}
	return time.Duration(number(days))*24*time.Hour + time.Duration(seconds*float64(time.Second))
}

// number returns 0 for text that is not a number.
func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

// withDescendants returns the living processes that are roots or descend from one.
func withDescendants(table []process, isRoot func(process) bool) []process {
	children := map[int][]process{}
	var queue, living []process
	for _, p := range table {
		if isRoot(p) {
			queue = append(queue, p)
		} else {
			children[p.parent] = append(children[p.parent], p)
		}
	}
	for i := 0; i < len(queue); i++ {
		p := queue[i]
		queue = append(queue, children[p.pid]...)
		if !p.zombie {
			living = append(living, p)
		}
	}
	return living
}
