package proc

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// machineSpace is the pid namespace that Linux starts with.
const machineSpace = "pid:[4026531836]"

var (
	// sandboxMarks are set by Codex and Claude Code for the commands that they confine.
	sandboxMarks = []string{"CODEX_SANDBOX_NETWORK_DISABLED", "SANDBOX_RUNTIME"}
	wrappers     = []string{"bwrap", "codex-linux-sandbox", "apply-seccomp", "timeout", "env", "nice", "nohup"}
)

// Sandboxed reports that all processes here die with the call that started evt:
// they have a pid namespace of their own, whose first process is just that call.
func Sandboxed() bool {
	if namespace() == machineSpace || namespace() == "" {
		return false
	}
	if slices.ContainsFunc(sandboxMarks, func(name string) bool { return os.Getenv(name) != "" }) {
		return true
	}
	for pid := os.Getpid(); pid != 1; {
		p, _ := lookUp(pid)
		if pid = p.parent; pid == 0 {
			return false
		}
		text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", outerPid(pid)))
		words := strings.Split(strings.TrimSuffix(string(text), "\x00"), "\x00")
		// A shell with no arguments is a person's.
		if name := filepath.Base(words[0]); !slices.Contains(wrappers, name) && (!slices.Contains(shells, name) || len(words) == 1) {
			return false
		}
	}
	return true
}
