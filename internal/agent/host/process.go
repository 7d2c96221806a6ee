package host

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Process is a host's own, or one between it and evt.
type Process struct {
	Pid     int
	Program string
	Args    []string

	parent      int
	environment []string
}

// findAncestor returns the nearest process above evt that fits, or the zero Process.
func findAncestor(fits func(Process) bool) Process {
	for pid := os.Getppid(); pid > 0; {
		p, err := inspect(pid)
		if err != nil {
			break
		}
		if fits(p) {
			return p
		}
		pid = p.parent
	}
	return Process{}
}

var shells = []string{"sh", "bash", "dash", "ash", "zsh", "fish", "ksh"}

// Caller returns the process that runs this hook, which it may do through a shell.
func Caller() Process {
	return findAncestor(func(p Process) bool { return !p.runsOneCommand() })
}

// runsOneCommand reports a shell that was given -c or -lc.
func (p Process) runsOneCommand() bool {
	if len(p.Args) < 2 || !slices.Contains(shells, filepath.Base(p.Args[0])) {
		return false
	}
	return slices.Contains(p.Args, "-c") || slices.Contains(p.Args, "-lc")
}

// startedWithout reports a variable that is missing from the environment that the process began with.
// It is false if the system shows none, as macOS does for its own /bin/bash.
func (p Process) startedWithout(variable string) bool {
	shown := false
	for _, entry := range p.environment {
		name, _, isVariable := strings.Cut(entry, "=")
		if name == variable {
			return false
		}
		shown = shown || isVariable
	}
	return shown
}

func splitAtNuls(text []byte) []string {
	return strings.Split(strings.TrimSuffix(string(text), "\x00"), "\x00")
}
