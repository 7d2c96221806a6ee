package cli

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/mattn/go-isatty"

	"evt/emit"
	"evt/internal/agent/hook"
	"evt/internal/agent/host"
	"evt/internal/cli/manual"
)

var hookCommand = command{manual.Command{
	Name:    "hook",
	Usage:   "evt hook HOST",
	Summary: "what a coding agent runs; see setup",
	About: "Reads an event from a host, as JSON. At the end of a turn it waits for the jobs of that conversation, and gives the model their verdicts. " +
		"After an error it exits 1, with which every host lets the turn end.",
	Examples: []manual.Example{{Does: "Install it", Line: "evt setup"}},
}, func() grammar { return new(hookFlags) }}

type hookFlags struct {
	Host string `arg:"" optional:""`
	outputFlags
}

func (f *hookFlags) execute([]string) (int, error) {
	// A crash would otherwise exit 2.
	debug.SetTraceback("crash")
	h, err := host.Find(f.Host)
	switch {
	case err != nil:
		return 0, err
	case h.Hook == nil:
		return 0, fmt.Errorf("%s has no hook that can wake the model", h.Title)
	case isatty.IsTerminal(os.Stdin.Fd()):
		return 0, errors.New("this is for a host to run; evt setup installs it")
	}
	return hook.Run(h)
}

// reportHookError is reportError for evt hook. To a host, exit 2 and standard output mean "go on with this text".
func reportHookError(err error) int {
	fmt.Fprintln(os.Stderr, "evt hook:", emit.Inert(err.Error()))
	return 1
}
