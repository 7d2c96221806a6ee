// Package manual writes evt's help, man page and completion scripts from one
// description of its commands, and holds the skill for coding agents.
package manual

import (
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"evt/emit"
)

// Skill is a SKILL.md that teaches a coding agent to use evt.
//
//go:embed SKILL.md
var Skill string

const tagline = "wait for long work; print only matches and one verdict"

// A Command is a way to call evt. The one without a Name is bare evt.
type Command struct {
	Name, Usage    string
	Summary, About string
	Examples       []Example
	Flags          []Flag
	Takes          Arguments
}

// Arguments says what follows a command's flags.
type Arguments uint8

// Files and Jobs may be combined.
const (
	Program Arguments = 1 << iota
	Files
	Jobs
)

// An Example is a command line and what it Does.
type Example struct{ Does, Line string }

// A Flag has a Value, such as RE or FILE, unless it is a switch.
type Flag struct {
	Name        string
	Short       rune
	Value       string
	Choices     []string
	Help, Group string
	// Tuning leaves it out of --help.
	Tuning bool
}

// Documents are the commands that only print a text.
var Documents = []Command{
	{Name: "skill", Usage: "evt skill", Summary: "print a SKILL.md for coding agents"},
	{Name: "man", Usage: "evt man", Summary: "print the man page"},
	{Name: "completion", Usage: "evt completion bash|zsh|fish", Summary: "print a completion script"},
}

// Title is how the command is typed.
func (c Command) Title() string { return strings.TrimSpace("evt " + c.Name) }

// watches reports a command that has the flags of a watch.
func (c Command) watches() bool {
	return slices.ContainsFunc(c.Flags, func(f Flag) bool { return f.Name == "timeout" })
}

// key tells flags apart that share a name but not a meaning.
func (f Flag) key() string { return f.Name + " " + f.Help }

func (f Flag) takesFile() bool { return f.Value == "FILE" }

// spellings returns the flag as it can be typed, the short form first.
func (f Flag) spellings() []string {
	if f.Short == 0 {
		return []string{"--" + f.Name}
	}
	return []string{fmt.Sprintf("-%c", f.Short), "--" + f.Name}
}

// byGroup sorts flags into their groups, in order of first appearance.
func byGroup(flags []Flag) (groups [][]Flag) {
	for _, f := range flags {
		i := slices.IndexFunc(groups, func(group []Flag) bool { return group[0].Group == f.Group })
		if i < 0 {
			i = len(groups)
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], f)
	}
	return groups
}

type exitStatus struct{ code, word, when string }

func exitStatuses() (all []exitStatus) {
	for _, m := range emit.Meanings {
		code := strconv.Itoa(m.Exit)
		if m.Word == emit.Interrupted {
			code += "+n"
		}
		all = append(all, exitStatus{code, string(m.Word), m.When})
	}
	return append(all, exitStatus{"141", "", "the reader of the output went away"})
}
