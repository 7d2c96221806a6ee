package local

import (
	"evt/internal/agent/host"
	"evt/internal/sys/proc"
)

// DiesWithSandbox reports that all processes here die with the call that started evt: a host's
// sandbox has given them a pid namespace of their own. A container has one too, but lives on.
func DiesWithSandbox() bool {
	first, ok := proc.FirstProgram()
	return ok && (host.InSandbox() || host.IsSandboxProgram(first))
}
