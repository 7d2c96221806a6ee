// Package cli turns a command line into a watch, and wires it to the process.
package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"evt/internal/cli/manual"
)

// version is replaced at link time in a release.
var version = "0.4.0"

// Main runs evt and returns its exit code.
func Main(args []string) int {
	exit, err := dispatch(args)
	switch {
	case err == nil:
		return exit
	case len(args) > 0 && args[0] == hookCommand.Name:
		return reportHookError(err)
	}
	return reportError(err, args)
}

func dispatch(args []string) (exit int, err error) {
	if len(args) > 0 && isDocument(args[0]) {
		return show(document(args[0], strings.Join(args[1:], " ")))
	}
	// Only the first argument can name a command, so a host's rule that allows
	// "evt wait ..." can never let "run" in.
	index := 0
	if len(args) > 0 && commandIndex(args[0]) > 0 {
		index = commandIndex(args[0])
		args = args[1:]
	}
	c := commands[index]
	g := c.newGrammar()
	argv, err := parse(newParser(g), args, c.Takes == manual.Program)
	if err != nil {
		return 0, advise(c, args, err)
	}
	switch {
	case g.output().Help:
		return show(manual.Help(describe(), index), nil)
	case g.output().Version:
		return show("evt "+version+"\n", nil)
	case c.Takes == manual.Program && len(argv) == 0:
		return 0, errors.New("name the program: " + c.Usage)
	}
	return g.execute(argv)
}

func commandIndex(name string) int {
	return slices.IndexFunc(commands, func(c command) bool { return c.Name == name })
}

// isDocument reports a command that only prints a text.
func isDocument(name string) bool {
	return name == "help" || slices.ContainsFunc(manual.Documents, func(d manual.Command) bool { return d.Name == name })
}

func document(name, topic string) (string, error) {
	switch {
	case name == "help" || topic == "--help" || topic == "-h":
		return manual.Help(describe(), max(0, commandIndex(topic))), nil
	case name == "completion":
		return manual.Completion(describe(), topic)
	case topic != "":
		return "", fmt.Errorf("evt %s takes no arguments", name)
	case name == "man":
		return manual.Man(describe()), nil
	}
	return manual.Skill, nil
}

func show(text string, err error) (int, error) {
	if err == nil {
		_, err = os.Stdout.WriteString(text)
	}
	return 0, err
}
