package remote

import (
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"evt/internal/sys/proc"
)

// A table is the answer of evt_processes.
type table struct {
	state state
	rows  []proc.Member
	// marked has the pids with the job's mark in their environment.
	marked map[int]bool
}

func parseTable(answer string) table {
	stateLine, rest, _ := strings.Cut(answer, "\n")
	format, rows, _ := strings.Cut(rest, "\n")
	parseRow := proc.ParseStat
	if format == "ps" {
		parseRow = parsePS
	}
	t := table{state: parseState(stateLine), marked: map[int]bool{}}
	for row := range strings.SplitSeq(rows, "\n") {
		if strings.HasPrefix(row, "/proc/") {
			t.marked[number(path.Base(path.Dir(row)))] = true
		} else if m, ok := parseRow(row); ok {
			t.rows = append(t.rows, m)
		}
	}
	return t
}

// claims reports a process that is the job's whoever its parent is.
func (t table) claims(m proc.Member) bool {
	// Once the job is over, its pid may be another's.
	hasPid := t.state.alive && t.state.pid != 0
	inGroup := m.Pid == t.state.pid || m.Session == t.state.pid || m.Group == t.state.pid
	return hasPid && inGroup || t.marked[m.Pid]
}

// addPipes gives the members their pipes from the answer of evt_files. It fails if that lists no process.
func addPipes(members []proc.Member, answer string) (ok bool) {
	readers, listing, _ := strings.Cut(answer, "\n")
	inputs := map[int]string{}
	outputs := map[int][]string{}
	pid := 0
	for row := range strings.SplitSeq(listing, "\n") {
		if strings.HasPrefix(row, "/proc/") {
			pid = number(path.Base(path.Dir(row)))
		}
		// A row is like: l-wx------ 1 0 0 64 Jan 2 09:50 1 -> pipe:[29296]
		link, target, isLink := strings.Cut(row, " -> ")
		if isLink && strings.HasSuffix(link, " 0") {
			inputs[pid] = target
		}
		if isLink && (strings.HasPrefix(link, "l-w") || strings.HasPrefix(link, "lrw")) {
			outputs[pid] = append(outputs[pid], target)
		}
	}
	readsPipe := strings.Fields(readers)
	for i, m := range members {
		members[i].Outputs = outputs[m.Pid]
		if slices.Contains(readsPipe, strconv.Itoa(m.Pid)) {
			members[i].Input = inputs[m.Pid]
		}
	}
	return pid != 0
}

// parsePS reads a row of ps, with pid, parent, group, state, time and command.
func parsePS(row string) (proc.Member, bool) {
	columns := strings.Fields(row)
	if len(columns) < 6 {
		return proc.Member{}, false
	}
	p := proc.Member{
		Pid: number(columns[0]), Parent: number(columns[1]), Group: number(columns[2]),
		Stopped: columns[3][0] == 'T', Zombie: columns[3][0] == 'Z',
		CPU: parseCPU(columns[4]), Name: path.Base(strings.Join(columns[5:], " ")),
	}
	return p, p.Pid > 0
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
