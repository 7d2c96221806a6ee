// Package inner finds the calls of evt in a line of shell, and the commands that they would run.
// A host's deny and ask rules see only the word evt, so the hook has to show them the rest.
package inner

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A Grammar is what has to be known of evt's command line.
type Grammar struct {
	// Programs are the names that evt goes by.
	Programs []string
	// Command returns false for a word that names no command.
	Command func(name string) (Flags, bool)
}

// Flags describes one of evt's commands.
type Flags struct {
	TakesProgram bool
	// TakesValue reports a flag whose value is the next word.
	TakesValue func(flag string) bool
}

// A Call is one use of evt.
type Call struct {
	// Command is a word such as run.
	Command string
	// Names has the value of --name, and the words that may name a job.
	Names []string
	// Runs has the program, the link of --on and the commands of --ready.
	Runs []Command
}

// Calls returns none for a line that does not parse.
func (g Grammar) Calls(line string) (calls []Call) {
	commands, _ := parseScript(line)
	for _, command := range commands {
		calls = append(calls, g.callsIn(command.words)...)
	}
	return calls
}

// Commands returns, once each, all that the line's calls would run.
func (g Grammar) Commands(line string) (commands []Command) {
	seen := map[string]bool{}
	for _, call := range g.Calls(line) {
		for _, command := range call.Runs {
			if text := command.String(); !seen[text] {
				seen[text] = true
				commands = append(commands, command)
			}
		}
	}
	return commands
}

// callsIn looks past the first word too, since hosts look past timeout, env and the like.
func (g Grammar) callsIn(words []word) []Call {
	for i := 0; i+1 < len(words); i++ {
		if !slices.Contains(g.Programs, filepath.Base(words[i].text)) {
			continue
		}
		name := words[i+1].text
		flags, isCommand := g.Command(name)
		if !isCommand {
			continue
		}
		call := readCall(name, flags, words[i+2:])
		calls := []Call{call}
		for _, command := range call.Runs {
			calls = append(calls, g.callsIn(command.words)...)
		}
		return calls
	}
	return nil
}

func readCall(name string, flags Flags, args []word) Call {
	call := Call{Command: name}
	options, operands := splitOptions(flags, args)
	var program []word
	if flags.TakesProgram {
		program = operands
		operands = nil
	}
	if len(program) > 0 {
		call.Runs = append(call.Runs, Command{words: program})
	}
	for _, script := range options["--ready"] {
		call.Runs = append(call.Runs, scriptCommands(script)...)
	}
	for _, link := range options["--on"] {
		call.Runs = append(call.Runs, Command{words: slices.Concat(linkWords(link), program)})
	}
	for _, name := range slices.Concat(options["--name"], operands) {
		call.Names = append(call.Names, name.text)
	}
	return call
}

// splitOptions returns the values of the flags, and the other words. Flags end at --, and at a program.
func splitOptions(flags Flags, args []word) (options map[string][]word, operands []word) {
	options = map[string][]word{}
	for i := 0; i < len(args); i++ {
		arg := args[i]
		isFlag := strings.HasPrefix(arg.text, "-") && arg.text != "-"
		name, value, hasValue := arg.cut()
		switch {
		case arg.text == "--":
			return options, append(operands, args[i+1:]...)
		case !isFlag && flags.TakesProgram:
			return options, args[i:]
		case !isFlag:
			operands = append(operands, arg)
		case hasValue:
			options[name] = append(options[name], value)
		case flags.TakesValue(arg.text) && i+1 < len(args):
			i++
			options[arg.text] = append(options[arg.text], args[i])
		}
	}
	return options, operands
}

// scriptCommands adds the shell itself unless the script's simple commands say all that it does.
func scriptCommands(script word) []Command {
	shell := Command{words: []word{literal("sh"), literal("-c"), script}}
	if !script.known {
		return []Command{shell}
	}
	commands, isPlain := parseScript(script.text)
	if !isPlain {
		commands = append(commands, shell)
	}
	return commands
}

// linkWords returns what the user would type to reach that place.
func linkWords(link word) []word {
	commands, _ := parseScript(link.text)
	if link.known && len(commands) == 1 && len(commands[0].words) > 1 {
		return commands[0].words
	}
	return []word{literal("ssh"), link}
}

// parseScript returns a script's simple commands. isPlain says that it has no other kind, such as a loop.
func parseScript(script string) (commands []Command, isPlain bool) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil, false
	}
	isPlain = true
	for node := range syntax.Preorder(file) {
		statement, ok := node.(*syntax.Stmt)
		if !ok {
			continue
		}
		switch kind := statement.Cmd.(type) {
		case *syntax.BinaryCmd:
		case *syntax.CallExpr:
			command, isWhole := newCommand(kind, statement.Redirs)
			commands = append(commands, command)
			isPlain = isPlain && isWhole
		default:
			isPlain = false
		}
	}
	return commands, isPlain
}
