// Package argv reads which programs a command line runs, behind wrappers such as env, npx and sh -c. It runs nothing.
package argv

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A wrapper is a program that runs the rest of its arguments.
type wrapper struct {
	// names are its spellings, each of one or two words.
	names []string
	// valued has the flags whose value is the next word.
	valued string
	// operands counts the words of its own that follow the flags.
	operands int
}

var wrappers = []wrapper{
	{names: []string{"env", "cross-env"}, valued: "-u --unset -C --chdir"},
	{names: []string{"exec", "nohup", "setsid", "time"}},
	{names: []string{"nice"}, valued: "-n"},
	{names: []string{"stdbuf"}, valued: "-i -o -e"},
	{names: []string{"sudo"}, valued: "-u -g"},
	{names: []string{"timeout"}, valued: "-s --signal -k --kill-after", operands: 1},
	{names: []string{"sshpass"}, valued: "-p -f -d -P"},
	{names: []string{"npx", "bunx", "npm exec", "pnpm exec", "pnpm dlx", "yarn exec", "yarn dlx"}, valued: "-p --package -w --workspace"},
	{names: []string{"uv run", "poetry run", "python -m"}, valued: "--with --project"},
}

var shells = []string{"sh", "bash", "dash", "zsh", "ksh"}

// Program returns the name of a command's program, with no folder, and with python for python3.12.
func Program(command []string) string {
	if len(command) == 0 {
		return ""
	}
	name := filepath.Base(command[0])
	if strings.TrimRight(name, "0123456789.") == "python" {
		return "python"
	}
	return name
}

// Whole returns the one program that a command runs, with its arguments.
// It is nil for a script that is more than one simple command.
func Whole(command []string) []string {
	command = unwrap(command)
	if script, ok := scriptOf(command); ok {
		return WholeScript(script)
	}
	return command
}

// WholeScript is Whole for a line of shell.
func WholeScript(script string) []string {
	statements := parse(script).Stmts
	if len(statements) != 1 || statements[0].Background {
		return nil
	}
	call, ok := statements[0].Cmd.(*syntax.CallExpr)
	if !ok {
		return nil
	}
	return Whole(wordsOf(call))
}

// All returns each program that a command runs, with its arguments.
func All(command []string) [][]string {
	command = unwrap(command)
	if script, ok := scriptOf(command); ok {
		return AllInScript(script)
	}
	if len(command) == 0 {
		return nil
	}
	return [][]string{command}
}

// AllInScript is All for a line of shell.
func AllInScript(script string) (commands [][]string) {
	for node := range syntax.Preorder(parse(script)) {
		if call, ok := node.(*syntax.CallExpr); ok {
			commands = append(commands, All(wordsOf(call))...)
		}
	}
	return commands
}

// SplitAssignments parts the NAME=value words before a program from the rest.
func SplitAssignments(command []string) (assignments, rest []string) {
	count := 0
	for count < len(command) && isAssignment(command[count]) {
		count++
	}
	return command[:count], command[count:]
}

func isAssignment(word string) bool {
	name, _, found := strings.Cut(word, "=")
	return found && syntax.ValidName(name)
}

func unwrap(command []string) []string {
	_, command = SplitAssignments(command)
	for _, w := range wrappers {
		if rest, ok := w.cut(command); ok {
			return unwrap(rest)
		}
	}
	return command
}

// cut returns the command that the wrapper runs, if the program is this wrapper.
func (w wrapper) cut(command []string) (rest []string, ok bool) {
	switch program := Program(command); {
	case slices.Contains(w.names, program):
		rest = command[1:]
	case len(command) > 1 && slices.Contains(w.names, program+" "+command[1]):
		rest = command[2:]
	default:
		return nil, false
	}
	for len(rest) > 1 && strings.HasPrefix(rest[0], "-") {
		if slices.Contains(strings.Fields(w.valued), rest[0]) {
			rest = rest[1:]
		}
		rest = rest[1:]
	}
	return rest[min(w.operands, len(rest)):], true
}

// scriptOf returns the script of a shell's -c, also in a cluster such as -ec.
func scriptOf(command []string) (script string, ok bool) {
	i := slices.IndexFunc(command, func(word string) bool {
		return strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "--") && strings.Contains(word, "c")
	})
	if !slices.Contains(shells, Program(command)) || i < 0 || i+1 == len(command) {
		return "", false
	}
	return command[i+1], true
}

// parse takes a script that is not valid for an empty one.
func parse(script string) *syntax.File {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return new(syntax.File)
	}
	return file
}

func wordsOf(call *syntax.CallExpr) (words []string) {
	for _, word := range call.Args {
		words = append(words, textOf(word.Parts))
	}
	return words
}

// textOf has a $ for each part that only a running shell could know.
func textOf(parts []syntax.WordPart) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(part.Value)
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(textOf(part.Parts))
		default:
			text.WriteString("$")
		}
	}
	return text.String()
}
