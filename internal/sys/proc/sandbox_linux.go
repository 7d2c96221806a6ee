package proc

import (
	"os"
	"slices"

	"evt/internal/agent/host"
)

// initialNamespace is the pid namespace that Linux starts with.
const initialNamespace = "pid:[4026531836]"

// wrappers run one command, and end with it.
var wrappers = []string{"timeout", "env", "nice", "nohup"}

// DiesWithSandbox reports that all processes here die with the call that started evt:
// they have a pid namespace of their own, whose first process is just that call.
func DiesWithSandbox() bool {
	if namespace() == initialNamespace || namespace() == "" {
		return false
	}
	if host.InSandbox() {
		return true
	}
	pid := os.Getpid()
	for pid != 1 {
		p, _ := lookUp(pid)
		pid = p.Parent
		if pid == 0 || !runsOneCommand(pid) {
			return false
		}
	}
	return true
}

func runsOneCommand(pid int) bool {
	name := programName(pid)
	if slices.Contains(shells, name) {
		// A shell with no arguments is a person's.
		return len(arguments(pid)) > 1
	}
	return slices.Contains(wrappers, name) || host.IsSandboxProgram(name)
}
