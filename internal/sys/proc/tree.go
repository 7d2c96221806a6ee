package proc

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// A keeper runs under KeeperName. That of a named job also has NamedKeeperArg among
// its arguments, which tells an outer job's keeper to leave it alone.
const (
	KeeperName     = "evt-keeper"
	NamedKeeperArg = "--named"
)

// A tree finds a job's processes: the main one, those in its group, the orphans
// that this process adopted, those seen earlier, and all of their descendants.
type tree struct {
	system System
	// main leads the job's process group.
	main Identity

	mu sync.Mutex
	// adopts says that this process's orphans are the job's.
	adopts bool
	// seen keeps hold of a process that leaves the group and then loses its parent.
	seen map[processKey]bool
	// groupGone is set for good, since the group's number may be used again.
	groupGone bool
	forgotten bool
}

func newTree(main Identity, system System) *tree {
	return &tree{
		system: system,
		main:   main,
		seen:   map[processKey]bool{{pid: main.Pid, started: main.Started}: true},
	}
}

// A snapshot is a job's processes at one moment.
type snapshot struct {
	// members are alive, and in the order of their pids.
	members []process
	// listed is false if the members are only those that could be looked up by pid.
	listed bool
	// group is the job's process group, or 0 if nothing is left in it.
	group int
}

func (s snapshot) empty() bool { return len(s.members) == 0 && s.group == 0 }

// String names the first few members.
func (s snapshot) String() string {
	const most = 5
	if len(s.members) == 0 {
		return fmt.Sprintf("process group %d", s.group)
	}
	var pids []string
	for _, p := range s.members[:min(most, len(s.members))] {
		pids = append(pids, strconv.Itoa(p.pid))
	}
	text := "pid " + strings.Join(pids, ", ")
	if len(s.members) > most {
		text += fmt.Sprintf(" and %d more", len(s.members)-most)
	}
	return text
}

// forget says that the job has no processes, so that none which comes later is taken for one.
func (t *tree) forget() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.forgotten = true
}

func (t *tree) look() snapshot {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.forgotten {
		return snapshot{listed: true}
	}
	now := t.lookOnce()
	if now.empty() {
		// The table is not read in one instant: a process may fork and exit behind the reader.
		now = t.lookOnce()
	}
	return now
}

func (t *tree) lookOnce() snapshot {
	rows, err := t.system.list(t.main.Pid)
	table := map[int]process{}
	for _, p := range rows {
		table[p.pid] = p
	}
	for key := range t.seen {
		if _, listed := table[key.pid]; listed {
			continue
		}
		if p, ok := lookUp(key.pid); ok {
			table[p.pid] = p
		}
	}
	if !t.groupGone {
		t.groupGone = t.groupHasEnded(table)
	}

	now := snapshot{members: t.membersIn(table), listed: err == nil}
	clear(t.seen)
	inGroup := false
	for _, p := range now.members {
		t.seen[p.key()] = true
		inGroup = inGroup || p.group == t.main.Pid
	}
	if !t.groupGone && (inGroup || !now.listed) {
		now.group = t.main.Pid
	}
	return now
}

func (t *tree) groupHasEnded(table map[int]process) bool {
	leader, found := table[t.main.Pid]
	if found && t.main.Started != "" && leader.started != t.main.Started {
		return true
	}
	return t.main.Pid <= 1 || errors.Is(unix.Kill(-t.main.Pid, 0), unix.ESRCH)
}

func (t *tree) membersIn(table map[int]process) []process {
	byParent := map[int][]process{}
	var queue []process
	for _, p := range table {
		byParent[p.parent] = append(byParent[p.parent], p)
		if t.claims(p) {
			queue = append(queue, p)
		}
	}
	var members []process
	visited := map[int]bool{}
	for i := 0; i < len(queue); i++ {
		p := queue[i]
		// The job may run evt stop on itself, and may start a named job.
		if visited[p.pid] || p.pid == os.Getpid() || p.pid == p.group && isNamedKeeper(p.pid) {
			continue
		}
		visited[p.pid] = true
		queue = append(queue, byParent[p.pid]...)
		if !p.zombie {
			members = append(members, p)
		}
	}
	slices.SortFunc(members, func(a, b process) int { return a.pid - b.pid })
	return members
}

// claims reports a process that is the job's whoever its parent is.
func (t *tree) claims(p process) bool {
	if t.seen[p.key()] || !t.groupGone && p.group == t.main.Pid {
		return true
	}
	return t.adopts && p.parent == os.Getpid() && !isOwnChild(p.pid) && !isOwnChild(p.group)
}

// signal signals each process once, and wakes any that is stopped.
func (s snapshot) signal(signal unix.Signal) {
	if s.group != 0 {
		signalGroup(s.group, signal)
		signalGroup(s.group, unix.SIGCONT)
	}
	for _, p := range s.members {
		if p.group != s.group {
			signalProcess(p.pid, signal)
			signalProcess(p.pid, unix.SIGCONT)
		}
	}
}

// All signals go through these two functions. To kill, 0 is the caller's own
// group and -1 is every process, so no slip may produce those.

func signalProcess(pid int, signal unix.Signal) {
	if pid > 1 {
		_ = unix.Kill(pid, signal)
	}
}

func signalGroup(group int, signal unix.Signal) {
	if group > 1 && group != unix.Getpgrp() {
		_ = unix.Kill(-group, signal)
	}
}
