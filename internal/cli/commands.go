package cli

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"

	"evt/internal/cli/manual"
	"evt/internal/watch/outbox"
)

// commands lists what evt can do. The first, which has no name, is bare evt.
var commands = []command{
	filterCommand,
	runCommand,
	waitCommand,
	checkCommand,
	logsCommand,
	jobsCommand,
	stopCommand,
	followCommand,
	pollCommand,
	ciCommand,
	wsCommand,
	whyCommand,
	setupCommand,
	hookCommand,
}

type command struct {
	manual.Command
	newGrammar func() grammar
}

// A grammar is the flags of one command.
type grammar interface {
	output() *outputFlags
	// execute takes the program and its arguments, for a command that starts one.
	execute(argv []string) (exit int, err error)
}

// newParser builds the model of one command only, which keeps start-up short.
func newParser(g grammar) *kong.Kong {
	defaults := outbox.DefaultValves()
	return kong.Must(g, kong.Name("evt"), kong.NoDefaultHelp(), kong.Vars{
		"window": defaults.Window.String(),
		"lines":  strconv.Itoa(defaults.Lines),
		"bytes":  strconv.Itoa(defaults.Bytes),
		"width":  strconv.Itoa(defaults.Width),
		"burst":  strconv.Itoa(defaults.Burst),
		"refill": defaults.Refill.String(),
		"flood":  fmt.Sprintf("%d/%.0fs", defaults.FloodEvents, defaults.FloodPeriod.Seconds()),
	})
}

// describe returns the commands with their flags, as the manual needs them.
func describe() (described []manual.Command) {
	for _, c := range commands {
		for _, flag := range newParser(c.newGrammar()).Model.Flags {
			f := manual.Flag{Name: flag.Name, Short: flag.Short, Value: flag.PlaceHolder, Help: flag.Help, Group: flag.Group.Title, Tuning: flag.Hidden}
			if strings.Contains(f.Value, "|") {
				f.Choices = strings.Split(strings.TrimSuffix(f.Value, "|N"), "|")
			}
			c.Flags = append(c.Flags, f)
		}
		described = append(described, c.Command)
	}
	return described
}
