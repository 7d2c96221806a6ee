package manual

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

const shells = "bash zsh fish"

// jobNames is the shell command that lists them.
const jobNames = `evt jobs 2>/dev/null | sed '1d; s/ .*//'`

// Completion returns the completion script for a shell.
func Completion(commands []Command, shell string) (string, error) {
	switch shell {
	case "bash":
		return bashCompletion(commands), nil
	case "zsh":
		return zshCompletion(commands), nil
	case "fish":
		return fishCompletion(commands), nil
	}
	return "", errors.New("name a shell: evt completion bash, zsh or fish")
}

// named returns the commands that can be the first argument.
func named(commands []Command) []Command { return slices.Concat(commands[1:], Documents) }

func names(commands []Command) string {
	var list []string
	for _, c := range commands {
		list = append(list, c.Name)
	}
	return strings.Join(list, " ")
}

// caseOrder puts bare evt last, as the default of a case statement.
func caseOrder(commands []Command) []Command {
	ordered := slices.Concat(commands[1:], commands[:1])
	ordered[len(ordered)-1].Name = "*"
	return ordered
}

func quoted(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

func bashCompletion(commands []Command) string {
	var flagCases, valueCases strings.Builder
	seen := map[string]bool{}
	for _, c := range caseOrder(commands) {
		var words []string
		for _, f := range c.Flags {
			words = append(words, "--"+f.Name)
			if f.Value == "" || seen[f.Name] {
				continue
			}
			seen[f.Name] = true
			action := ""
			if f.takesFile() {
				action = "_evt_offer -f; "
			} else if f.Choices != nil {
				action = "_evt_offer -W " + quoted(strings.Join(f.Choices, " ")) + "; "
			}
			fmt.Fprintf(&valueCases, "\t%s) %sreturn ;;\n", strings.Join(f.spellings(), " | "), action)
		}
		files := ""
		if c.Takes&Files != 0 {
			files = " files=1"
		}
		if c.Takes&Jobs != 0 {
			files += " jobs=1"
		}
		if c.Takes == Program {
			files = " program=1"
		}
		fmt.Fprintf(&flagCases, "\t%s) flags=%s%s ;;\n", c.Name, quoted(strings.Join(words, " ")), files)
	}
	return `# bash completion for evt
_evt_offer() {
	local word
	[[ $1 == -f ]] && compopt -o filenames 2>/dev/null
	while IFS= read -r word; do COMPREPLY+=("$word"); done < <(compgen "$@" -- "$current")
}

_evt() {
	local flags='' files='' jobs='' program='' i current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
	COMPREPLY=()
	# The shell cuts --flag=value into three words.
	if [[ $current == = ]]; then
		current=
	elif [[ $previous == = ]]; then
		previous=${COMP_WORDS[COMP_CWORD - 2]}
	elif [[ $current == --*=* ]]; then
		previous=${current%%=*} current=${current#*=}
	fi
	for ((i = 1; i < COMP_CWORD; i++)); do
		if [[ ${COMP_WORDS[i]} == -- ]]; then
			if ((i + 1 == COMP_CWORD)); then _evt_offer -c; else _evt_offer -f; fi
			return
		fi
	done
	case $previous in
` + valueCases.String() + `	esac
	case ${COMP_WORDS[1]} in
	completion) ((COMP_CWORD == 2)) && _evt_offer -W '` + shells + `' ;;
	skill | man) ;;
` + flagCases.String() + `	esac
	if [[ $current == -* ]]; then
		_evt_offer -W "$flags"
	elif ((COMP_CWORD == 1)); then
		_evt_offer -W '` + names(named(commands)) + `'
	else
		[[ $files ]] && _evt_offer -f
		[[ $program ]] && _evt_offer -c
		[[ $jobs ]] && _evt_offer -W "$(` + jobNames + `)"
	fi
	return 0
}

complete -F _evt evt
`
}

func zshCompletion(commands []Command) string {
	var cases, subcommands strings.Builder
	for _, c := range named(commands) {
		fmt.Fprintf(&subcommands, "\t\t\t%s\n", quoted(c.Name+":"+c.Summary))
	}
	for _, c := range caseOrder(commands) {
		fmt.Fprintf(&cases, "\t%s)\n", c.Name)
		if c.Name != "*" {
			cases.WriteString("\t\tshift words; ((CURRENT--))\n")
		}
		cases.WriteString("\t\t_arguments -s")
		for _, f := range c.Flags {
			value := ""
			switch {
			case f.takesFile():
				value = ":FILE:_files"
			case f.Choices != nil:
				value = ":" + f.Name + ":(" + strings.Join(f.Choices, " ") + ")"
			case f.Value != "":
				value = ":" + strings.ReplaceAll(f.Value, ":", `\:`) + ": "
			}
			for _, spelling := range f.spellings() {
				if value != "" && strings.HasPrefix(spelling, "--") {
					spelling += "="
				}
				fmt.Fprintf(&cases, " \\\n\t\t\t%s", quoted("*"+spelling+"["+f.Help+"]"+value))
			}
		}
		if action := map[Arguments]string{
			Files: ":file:_files", Jobs: ":job:_evt_jobs", Files | Jobs: ":log:{_evt_jobs; _files}", Program: "::program:_normal",
		}[c.Takes]; action != "" {
			cases.WriteString(" \\\n\t\t\t'*" + action + "'")
		}
		cases.WriteString("\n\t\t;;\n")
	}
	return `#compdef evt

_evt_jobs() { compadd -- $(` + jobNames + `) }

_evt() {
	local dashes=${words[(i)--]}
	if ((dashes < CURRENT)); then
		shift $dashes words; ((CURRENT -= dashes))
		_normal
		return
	fi
	if ((CURRENT == 2)) && [[ $PREFIX != -* ]]; then
		local -a subcommands=(
` + subcommands.String() + `		)
		_describe command subcommands
		return
	fi
	case $words[2] in
	completion) ((CURRENT == 3)) && compadd ` + shells + ` ;;
	skill | man) ;;
` + cases.String() + `	esac
}

if [[ $funcstack[1] == _evt ]]; then _evt "$@"; else compdef _evt evt; fi
`
}

func fishCompletion(commands []Command) string {
	var out strings.Builder
	out.WriteString(`# fish completion for evt
function __evt_is
    set -l words (commandline -opc)
    set -l name ''
    contains -- "$words[2]" ` + names(named(commands)) + `; and set name $words[2]
    test "$name" = "$argv[1]"; and not contains -- -- $words
end

function __evt_jobs
    ` + jobNames + `
end

function __evt_program
    set -l words (commandline -opc)
    set -l dashes (contains -i -- -- $words); or return
    set -e words[1..$dashes]
    complete -C (string join ' ' -- (string escape -- $words) (commandline -ct))
end

complete -c evt -f -a '(__evt_program)'
complete -c evt -n '__evt_is completion' -a '` + shells + `'
`)
	for _, c := range named(commands) {
		fmt.Fprintf(&out, "complete -c evt -n 'test (count (commandline -opc)) = 1' -a %s -d %s\n", c.Name, quoted(c.Summary))
	}
	for _, c := range commands {
		start := "complete -c evt -n " + quoted(strings.TrimSpace("__evt_is "+c.Name))
		if c.Takes&Files != 0 {
			out.WriteString(start + " -F\n")
		}
		if c.Takes&Jobs != 0 {
			out.WriteString(start + " -a '(__evt_jobs)'\n")
		}
		for _, f := range c.Flags {
			options := " -l " + f.Name
			if f.Short != 0 {
				options += " -s " + string(f.Short)
			}
			switch {
			case f.takesFile():
				options += " -r -F"
			case f.Choices != nil:
				options += " -x -a " + quoted(strings.Join(f.Choices, " "))
			case f.Value != "":
				options += " -x"
			}
			out.WriteString(start + options + " -d " + quoted(f.Help) + "\n")
		}
	}
	return out.String()
}
