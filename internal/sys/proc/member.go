package proc

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// A Member is a row of a machine's table of processes.
type Member struct {
	Pid, Parent, Group, Session int
	// Started tells it from a later process with its pid. It is empty if ps has listed it.
	Started string
	// Name is that of the program. Once it is described, a script has that of its interpreter.
	Name            string
	Zombie, Stopped bool
	// Ignored and Caught have bit n-1 set for signal n.
	Ignored, Caught uint64
	// CPU includes the time of the children that it has reaped.
	CPU time.Duration

	// Input names the pipe that is its standard input, and Outputs what it has open
	// for writing. They are empty until it is described.
	Input   string
	Outputs []string
}

// A Key names one use of a pid.
type Key struct {
	Pid     int
	Started string
}

// Key tells the member from every other process of its machine.
func (m Member) Key() Key { return Key{Pid: m.Pid, Started: m.Started} }

func (m Member) ignores(signal unix.Signal) bool { return m.Ignored>>(signal-1)&1 == 1 }

func (m Member) catches(signal unix.Signal) bool { return m.Caught>>(signal-1)&1 == 1 }

// feeds reports whether m can write to a pipe that is reader's standard input.
func (m Member) feeds(reader Member) bool {
	return reader.Input != "" && slices.Contains(m.Outputs, reader.Input)
}

// ProgramOf names a program by the first word of its command. A login shell's starts with a dash.
func ProgramOf(word string) string {
	_, name := path.Split(word)
	return strings.TrimPrefix(name, "-")
}

// GuessPipes is for a system that does not show pipes. It takes every tee to log for all others.
func GuessPipes(members []Member) {
	const pipe = "to tee"
	for i, m := range members {
		if m.Name == "tee" {
			members[i].Input = pipe
		} else {
			members[i].Outputs = []string{pipe}
		}
	}
}

// ParseStat reads a /proc/PID/stat. It refuses that of a thread.
func ParseStat(text string) (Member, bool) {
	// These count from the column after the name, which may hold spaces and parentheses.
	const (
		stateColumn   = 0
		parentColumn  = 1
		groupColumn   = 2
		sessionColumn = 3
		// Four columns have user and system time, and the same of the children that were reaped.
		firstTimeColumn = 11
		threadsColumn   = 17
		startColumn     = 19
		ignoredColumn   = 30
		caughtColumn    = 31
		// exitSignalColumn is -1 for a thread.
		exitSignalColumn = 35
		tick             = 10 * time.Millisecond
	)
	pidText, rest, _ := strings.Cut(text, " (")
	pid, err := strconv.Atoi(pidText)
	nameEnd := strings.LastIndexByte(rest, ')')
	columns := strings.Fields(rest[nameEnd+1:])
	if err != nil || nameEnd < 0 || len(columns) <= exitSignalColumn {
		return Member{}, false
	}
	number := func(column int) int {
		n, _ := strconv.Atoi(columns[column])
		return n
	}
	m := Member{
		Pid:     pid,
		Parent:  number(parentColumn),
		Group:   number(groupColumn),
		Session: number(sessionColumn),
		Started: columns[startColumn],
		Name:    rest[:nameEnd],
		// A process whose first thread has ended shows as Z while others work on.
		Zombie:  strings.ContainsAny(columns[stateColumn], "ZX") && number(threadsColumn) <= 1,
		Stopped: columns[stateColumn] == "T",
		Ignored: uint64(number(ignoredColumn)),
		Caught:  uint64(number(caughtColumn)),
	}
	for i := range 4 {
		m.CPU += time.Duration(number(firstTimeColumn+i)) * tick
	}
	return m, number(exitSignalColumn) != -1
}

// WithDescendants returns the living processes that are roots or descend from one, in the order of their pids.
func WithDescendants(table []Member, isRoot func(Member) bool) []Member {
	children := map[int][]Member{}
	var queue []Member
	for _, m := range table {
		if isRoot(m) {
			queue = append(queue, m)
		} else {
			children[m.Parent] = append(children[m.Parent], m)
		}
	}
	for i := 0; i < len(queue); i++ {
		queue = append(queue, children[queue[i].Pid]...)
	}
	living := slices.DeleteFunc(queue, func(m Member) bool { return m.Zombie })
	slices.SortFunc(living, func(a, b Member) int { return a.Pid - b.Pid })
	return living
}

// A Listing is a job's processes at one moment.
type Listing struct {
	// Members are alive.
	Members []Member
	// Group is the job's process group, or 0 if that is not to be signalled as a whole.
	Group int
	// Partial says that the system lists no processes, so the group may have others.
	Partial bool
}

func (l Listing) empty() bool { return len(l.Members) == 0 && l.Group == 0 }

// String names the first few members.
func (l Listing) String() string {
	const most = 5
	if len(l.Members) == 0 {
		return fmt.Sprintf("process group %d", l.Group)
	}
	var pids []string
	for _, m := range l.Members[:min(most, len(l.Members))] {
		pids = append(pids, strconv.Itoa(m.Pid))
	}
	text := "pid " + strings.Join(pids, ", ")
	if len(l.Members) > most {
		text += fmt.Sprintf(" and %d more", len(l.Members)-most)
	}
	return text
}

// toAll gives each process a signal once, and wakes any that is suspended.
func (l Listing) toAll(signal unix.Signal) (deliveries []Delivery) {
	if l.Group != 0 {
		deliveries = waking(-l.Group, signal)
	}
	for _, m := range l.Members {
		if l.Group == 0 || m.Group != l.Group {
			deliveries = append(deliveries, waking(m.Pid, signal)...)
		}
	}
	return deliveries
}
