package proc

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// Native returns what this machine lets evt do.
func Native() System {
	return System{Subreaper: true, ListsAll: true, ShowsFiles: true, Terminals: true}
}

// Self returns the path of evt. It stays valid when an upgrade replaces the binary in mid-watch.
func Self() (string, error) { return "/proc/self/exe", nil }

// Rename sets the name by which ps and top show this process. One that was started through Self is called exe.
func Rename(name string) {
	// A sandbox may refuse, which does no harm.
	_ = os.WriteFile("/proc/self/comm", []byte(name), 0)
}

// machineID includes the host's name, since a cluster's nodes may boot one image with one id.
func machineID() string {
	id, _ := os.ReadFile("/etc/machine-id")
	name, _ := os.Hostname()
	return string(id) + name
}

var bootID = sync.OnceValue(func() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return string(bytes.TrimSpace(id))
})

// procPath returns the path of one of a process's files in /proc.
func procPath(pid int, name string) string {
	return fmt.Sprintf("/proc/%d/%s", outerPid(pid), name)
}

func lookUp(pid int) (Member, bool) {
	stat, _ := os.ReadFile(procPath(pid, "stat"))
	m, ok := ParseStat(string(stat))
	if !ok {
		return Member{}, false
	}
	// /proc may be that of an outer namespace, with other numbers.
	m.Pid = pid
	m.Parent = innerPid(m.Parent)
	m.Group, _ = unix.Getpgid(pid)
	m.Started = bootID() + "/" + m.Started
	return m, true
}

func cpuTime(m Member) (time.Duration, bool) { return m.CPU, true }

// isThread reports an id that takes signals, though it is not a process's.
func isThread(pid int) bool { return errors.Is(unix.Tgkill(pid, pid, 0), unix.ESRCH) }

func allProcesses() ([]Member, error) {
	entries, err := os.ReadDir("/proc")
	if err != nil {
		return nil, err
	}
	var all []Member
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if p, ok := lookUp(innerPid(pid)); ok {
			all = append(all, p)
		}
	}
	if len(all) == 0 {
		return nil, errors.New("/proc is not mounted")
	}
	return all, nil
}

func groupProcesses(group int) ([]Member, error) {
	all, err := allProcesses()
	return slices.DeleteFunc(all, func(p Member) bool { return p.Group != group }), err
}

// arguments returns a process's command line, which has at least one word.
func arguments(pid int) []string {
	text, _ := os.ReadFile(procPath(pid, "cmdline"))
	return strings.Split(strings.TrimSuffix(string(text), "\x00"), "\x00")
}

// programName gives a script's interpreter.
func programName(pid int) string { return ProgramOf(arguments(pid)[0]) }

func isNamedKeeper(pid int) bool {
	words := arguments(pid)
	return words[0] == KeeperName && slices.Contains(words, NamedKeeperArg)
}

// FirstProgram names the first process of this pid namespace, with which all others die.
// ok is false in the namespace that Linux starts with.
func FirstProgram() (name string, ok bool) {
	const initial = "pid:[4026531836]"
	if namespace() == initial || namespace() == "" {
		return "", false
	}
	return programName(1), true
}
