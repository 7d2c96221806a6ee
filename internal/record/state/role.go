package state

import "evt/internal/keeper/watcher"

// A Role says whether a job will end, and what of it is news.
type Role string

// The roles.
const (
	// Task runs to its end.
	Task Role = "task"
	// Server has a sign of success, and runs on once it is ready.
	Server Role = "server"
	// Watcher builds again after each edit.
	Watcher Role = "watcher"
	// Endless is a watch of evt's own that awaits no verdict.
	Endless Role = "endless"
)

// FirstRole returns the role that the run's rules and command give it. A package
// manager becomes a Watcher later, once it has shown that its script is one.
func (r Run) FirstRole() Role {
	switch {
	case r.Endless:
		return Endless
	case len(r.Rules.Begins) > 0 || watcher.IsCommand(r.Command):
		return Watcher
	case r.Rules.HasDoneLines() || r.Rules.HasChecks():
		return Server
	}
	return Task
}
