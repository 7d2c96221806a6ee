package proc

import (
	"errors"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// A keeper runs under KeeperName. That of a named job also has NamedKeeperArg among
// its arguments, which tells an outer job's keeper to leave it alone.
const (
	KeeperName     = "evt-keeper"
	NamedKeeperArg = "--named"
)

// A Tree finds a job's processes: the main one, those in its group, the orphans
// that this process adopted, those seen earlier, and all of their descendants.
type Tree struct {
	system System
	// main leads the job's process group.
	main Identity

	mu sync.Mutex
	// isOwnChild is set if this process's other children are the job's orphans.
	isOwnChild func(pid int) bool
	// seen keeps hold of a process that leaves the group and then loses its parent.
	seen map[Key]bool
	// groupGone is set for good, since the group's number may be used again.
	groupGone bool
	forgotten bool
}

// NewTree takes no orphans until Adopt.
func NewTree(main Identity, system System) *Tree {
	return &Tree{
		system: system,
		main:   main,
		seen:   map[Key]bool{{Pid: main.Pid, Started: main.Started}: true},
	}
}

// Adopt takes this process's children for the job's orphans, apart from those that it has started itself.
func (t *Tree) Adopt(isOwnChild func(pid int) bool) { t.isOwnChild = isOwnChild }

// Forget says that the job has no processes, so that none which comes later is taken for one.
func (t *Tree) Forget() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.forgotten = true
}

// Look lists the processes.
func (t *Tree) Look() Listing {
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

// Gone reports that no process is left.
func (t *Tree) Gone() bool { return t.Look().empty() }

// AwaitGone looks until no process is left.
func (t *Tree) AwaitGone() {
	for began := time.Now(); !t.Gone(); {
		time.Sleep(nextPause(began))
	}
}

// Signal gives all processes a signal.
func (t *Tree) Signal(signal unix.Signal) { _ = t.Send(t.Look().toAll(signal)) }

func (t *Tree) lookOnce() Listing {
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

func (t *Tree) groupHasEnded(table []Member) bool {
	hasTakenPid := func(m Member) bool { return m.Pid == t.main.Pid && !t.main.startedAs(m) }
	if slices.ContainsFunc(table, hasTakenPid) {
		return true
	}
	return t.main.Pid <= 1 || errors.Is(unix.Kill(-t.main.Pid, 0), unix.ESRCH)
}

func (t *Tree) membersIn(table []Member) []Member {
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
func (t *Tree) claims(m Member) bool {
	if t.seen[m.Key()] || !t.groupGone && m.Group == t.main.Pid {
		return true
	}
	isOurs := t.isOwnChild != nil && m.Parent == os.Getpid()
	return isOurs && !t.isOwnChild(m.Pid) && !t.isOwnChild(m.Group)
}

// List implements Family.
func (t *Tree) List() (Listing, error) { return t.Look(), nil }

// Describe implements Family.
func (t *Tree) Describe(members []Member) error {
	for i, m := range members {
		members[i].Name = programName(m.Pid)
	}
	if !t.system.ShowsFiles {
		GuessPipes(members)
		return nil
	}
	for i, m := range members {
		members[i].Input = inputPipe(m.Pid)
	}
	if !slices.ContainsFunc(members, func(m Member) bool { return m.Input != "" }) {
		return nil
	}
	for i, m := range members {
		members[i].Outputs = writtenFiles(m.Pid)
	}
	return nil
}

// Send implements Family.
func (t *Tree) Send(deliveries []Delivery) error {
	for _, d := range deliveries {
		Kill(d.Pid, d.Signal)
	}
	return nil
}

// Kill is the way of all signals. To the system, 0 is the caller's own group and -1
// is every process, so no slip may produce those.
func Kill(pid int, signal unix.Signal) {
	isOthersGroup := pid < -1 && -pid != unix.Getpgrp()
	if pid > 1 || isOthersGroup {
		_ = unix.Kill(pid, signal)
	}
}
