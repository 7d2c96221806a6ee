package proc

import (
	"errors"
	"os"
	"slices"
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
	seen map[Key]bool
	// groupGone is set for good, since the group's number may be used again.
	groupGone bool
	forgotten bool
}

func newTree(main Identity, system System) *tree {
	return &tree{
		system: system,
		main:   main,
		seen:   map[Key]bool{{Pid: main.Pid, Started: main.Started}: true},
	}
}

// forget says that the job has no processes, so that none which comes later is taken for one.
func (t *tree) forget() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.forgotten = true
}

func (t *tree) look() Listing {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.forgotten {
		return Listing{}
	}
	now := t.lookOnce()
	if now.empty() {
		// The table is not read in one instant: a process may fork and exit behind the reader.
		now = t.lookOnce()
	}
	return now
}

func (t *tree) gone() bool { return t.look().empty() }

func (t *tree) lookOnce() Listing {
	table, err := t.system.list(t.main.Pid)
	listed := map[int]bool{}
	for _, m := range table {
		listed[m.Pid] = true
	}
	for key := range t.seen {
		if listed[key.Pid] {
			continue
		}
		if m, ok := lookUp(key.Pid); ok {
			table = append(table, m)
		}
	}
	if !t.groupGone {
		t.groupGone = t.groupHasEnded(table)
	}

	now := Listing{Members: t.membersIn(table), Partial: err != nil}
	clear(t.seen)
	inGroup := false
	for _, m := range now.Members {
		t.seen[m.Key()] = true
		inGroup = inGroup || m.Group == t.main.Pid
	}
	if !t.groupGone && (inGroup || now.Partial) {
		now.Group = t.main.Pid
	}
	return now
}

func (t *tree) groupHasEnded(table []Member) bool {
	hasTakenPid := func(m Member) bool { return m.Pid == t.main.Pid && m.Started != t.main.Started }
	if t.main.Started != "" && slices.ContainsFunc(table, hasTakenPid) {
		return true
	}
	return t.main.Pid <= 1 || errors.Is(unix.Kill(-t.main.Pid, 0), unix.ESRCH)
}

func (t *tree) membersIn(table []Member) []Member {
	// The job may run evt stop on itself, and may start a named job.
	members := WithDescendants(table, t.claims)
	others := map[int]bool{}
	isOther := func(m Member) bool { return m.Pid == os.Getpid() || m.Pid == m.Group && isNamedKeeper(m.Pid) }
	for _, m := range WithDescendants(members, isOther) {
		others[m.Pid] = true
	}
	return slices.DeleteFunc(members, func(m Member) bool { return others[m.Pid] })
}

// claims reports a process that is the job's whoever its parent is.
func (t *tree) claims(m Member) bool {
	if t.seen[m.Key()] || !t.groupGone && m.Group == t.main.Pid {
		return true
	}
	return t.adopts && m.Parent == os.Getpid() && !isOwnChild(m.Pid) && !isOwnChild(m.Group)
}

// List implements Family.
func (t *tree) List() (Listing, error) { return t.look(), nil }

// Describe implements Family.
func (t *tree) Describe(members []Member) error {
	for i, m := range members {
		members[i].Name = programName(m.Pid)
	}
	if !t.system.ShowsFiles {
		GuessPipes(members)
		return nil
	}
	for i, m := range members {
		members[i].Input = inputPipe(m.Pid)
		members[i].Outputs = writtenFiles(m.Pid)
	}
	return nil
}

// Send implements Family.
func (t *tree) Send(deliveries []Delivery) error {
	for _, d := range deliveries {
		send(d.Pid, d.Signal)
	}
	return nil
}

// send is the way of all signals. To kill, 0 is the caller's own group and -1
// is every process, so no slip may produce those.
func send(pid int, signal unix.Signal) {
	isOthersGroup := pid < -1 && -pid != unix.Getpgrp()
	if pid > 1 || isOthersGroup {
		_ = unix.Kill(pid, signal)
	}
}
