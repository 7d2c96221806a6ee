// Package cli turns a command line into a watch, and wires it to the process.
package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-isatty"

	"evt/emit"
	"evt/internal/manual"
)

// version is replaced at link time in a release.
var version = "0.2.0"

// Main runs evt and returns its exit code.
func Main(args []string) int {
	exit, err := dispatch(args)
	if err == nil {
		return exit
	}
	// Some hosts never deliver standard error.
	if !sameFile(os.Stdout, os.Stderr) && !isatty.IsTerminal(os.Stderr.Fd()) {
		own := args
		if end := slices.Index(args, "--"); end >= 0 {
			own = args[:end]
		}
		format := emit.Format{JSON: slices.Contains(own, "--json")}
		verdict := &emit.Verdict{Word: emit.Usage, Exit: emit.Usage.Exit(), Reason: err.Error()}
		_, _ = os.Stdout.Write(format.Render(emit.Event{Seq: 1, Time: time.Now(), Verdict: verdict}))
	}
	if fmt.Fprintln(os.Stderr, "evt:", emit.Inert(err.Error())); errors.Is(err, errNoInput) {
		fmt.Fprintf(os.Stderr, "\n%s\n", manual.Usage(describe()))
	}
	return emit.Usage.Exit()
}

func dispatch(args []string) (exit int, err error) {
	if text, ok, err := document(args); ok {
		return show(text, err)
	}
	// Only the first argument can name a command, so a prefix tells what evt may do.
	index := 0
	if len(args) > 0 && commandIndex(args[0]) > 0 {
		index, args = commandIndex(args[0]), args[1:]
	}
	c := commands[index]
	g := c.newGrammar()
	argv, err := parse(newParser(g), args, c.Takes == manual.Program)
	if err != nil {
		return 0, advise(c, err)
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

// document answers the commands that only print a text.
func document(args []string) (text string, ok bool, err error) {
	if len(args) == 0 || args[0] != "help" && !slices.ContainsFunc(manual.Documents, func(d manual.Command) bool { return d.Name == args[0] }) {
		return "", false, nil
	}
	switch topic := strings.Join(args[1:], " "); {
	case args[0] == "help" || topic == "--help" || topic == "-h":
		return manual.Help(describe(), max(0, commandIndex(topic))), true, nil
	case args[0] == "completion":
		text, err = manual.Completion(describe(), topic)
		return text, true, err
	case topic != "":
		return "", true, fmt.Errorf("evt %s takes no arguments", args[0])
	case args[0] == "man":
		return manual.Man(describe()), true, nil
	}
	return manual.Skill, true, nil
}

func show(text string, err error) (int, error) {
	if err == nil {
		_, err = os.Stdout.WriteString(text)
	}
	return 0, err
}
