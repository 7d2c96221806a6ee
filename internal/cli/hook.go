package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"

	"github.com/mattn/go-isatty"

	"evt/emit"
	"evt/internal/agent/hook"
	"evt/internal/agent/host"
	"evt/internal/agent/inner"
	"evt/internal/cli/manual"
)

var hookCommand = command{manual.Command{
	Name:    "hook",
	Usage:   "evt hook HOST",
	Summary: "what a coding agent runs; see setup",
	About: "Reads an event from a host, as JSON. At the end of a turn it waits for the jobs of that conversation, and gives the model their verdicts. " +
		"It also adds the cause of a failed command whose output was cut, and puts what evt would run under the user's rules. " +
		"After an error it exits 1, with which every host lets the turn end.",
	Examples: []manual.Example{{Does: "Install it", Line: "evt setup"}},
}, func() grammar { return new(hookFlags) }}

type hookFlags struct {
	Host string `arg:"" optional:""`
	Wait bool   `hidden:"" group:"Output" help:"Only wait for verdicts, whatever the event."`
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
	grammar := inner.Grammar{Programs: []string{"evt", filepath.Base(os.Args[0])}, Command: flagsOf}
	return hook.Run(h, hook.Options{Grammar: grammar, OnlyWait: f.Wait})
}

func flagsOf(name string) (flags inner.Flags, isCommand bool) {
	index := commandIndex(name)
	if index <= 0 {
		return flags, false
	}
	parser := newParser(commands[index].newGrammar())
	flags.TakesProgram = commands[index].Takes == manual.Program
	flags.TakesValue = func(flag string) bool { return valueFlag(parser, flag) != nil }
	return flags, true
}

// reportHookError is reportError for evt hook. To a host, exit 2 and standard output mean "go on with this text".
func reportHookError(err error) int {
	fmt.Fprintln(os.Stderr, "evt hook:", emit.Inert(err.Error()))
	return 1
}
