package watcher

import (
	"regexp"
	"slices"
	"strings"

	"evt/internal/text/argv"
)

// echoPrefixes stand before the script that a package manager shows. The first two are
// npm's, which names the script on the line above. yarn and newer pnpm show no name.
var echoPrefixes = []string{"> ", "npm notice run ", unnamedEcho}

const unnamedEcho = "$ "

// IsCommand reports a command that is one known watcher and nothing else.
func IsCommand(command []string) bool {
	whole := argv.Whole(command)
	return slices.ContainsFunc(tools, func(t tool) bool { return t.isRunBy(whole) })
}

// isRunBy reports a simple command that starts the tool in watch mode.
func (t tool) isRunBy(command []string) bool {
	program := argv.Program(command)
	if !slices.Contains(t.programs, program) {
		return program != "" && program == t.always
	}
	var arguments strings.Builder
	for _, word := range command[1:] {
		// A flag inside a quoted argument is none of the tool's.
		arguments.WriteString(" " + strings.ReplaceAll(word, " ", "_"))
	}
	return regexp.MustCompile(t.watches).MatchString(arguments.String())
}

// commandsIn returns the simple commands, with those that concurrently takes as its arguments.
func commandsIn(commands [][]string) [][]string {
	for _, command := range commands {
		if argv.Program(command) == "concurrently" {
			commands = append(commands, argv.AllInScript(strings.Join(command[1:], "\n"))...)
		}
	}
	return commands
}

// A scriptFinder picks, from what a package manager shows, the script that its command line names.
type scriptFinder struct {
	// arguments are the package manager's. They are nil once the script has been shown.
	arguments []string
	// named says that the last line shown was the name of that script.
	named bool
}

// IsPackageManager reports a program that shows a script before it runs it.
func IsPackageManager(command []string) bool {
	return slices.Contains([]string{"npm", "pnpm", "yarn"}, argv.Program(command))
}

func newScriptFinder(command []string) scriptFinder {
	if !IsPackageManager(command) {
		return scriptFinder{}
	}
	return scriptFinder{arguments: command[1:]}
}

// take is given each line that may be shown by a package manager. It returns the script, if this is it and is one simple command.
func (f *scriptFinder) take(prefix, text string) (command []string) {
	if f.arguments == nil {
		return nil
	}
	if !f.named && prefix != unnamedEcho {
		f.named = slices.Contains(f.arguments, scriptName(text))
		return nil
	}
	command = argv.WholeScript(text)
	// The script may be "npm run watch" in its turn.
	*f = newScriptFinder(command)
	return command
}

// scriptName returns NAME for a line such as "app@1.0.0 NAME", or "NAME" in a package with no version.
func scriptName(header string) string {
	words := strings.Fields(header)
	if len(words) > 1 && strings.Contains(words[0], "@") {
		return words[1]
	}
	return header
}
