package cli

import (
	"os/exec"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// parse fills in a grammar. If the command takes a program, it returns that with
// its arguments: evt's flags end at -- or at its name.
func parse(parser *kong.Kong, args []string, takesProgram bool) (argv []string, err error) {
	split := splitArguments(parser, args, takesProgram)
	_, err = parser.Parse(slices.Concat(split.flags, split.words))
	for list, values := range split.repeated {
		*list = append(*list, values...)
	}
	return split.argv, err
}

// arguments are a command line, sorted by who reads each part.
type arguments struct {
	// flags and words, such as file names, go to the parser.
	flags, words []string
	// repeated has the values of flags such as --match. They bypass the parser,
	// whose cost grows with the square of its flags, since patterns may be thousands.
	repeated map[*texts]texts
	// argv is the program with its arguments.
	argv []string
}

func splitArguments(parser *kong.Kong, args []string, takesProgram bool) arguments {
	split := arguments{repeated: map[*texts]texts{}}
	for i := 0; i < len(args); i++ {
		arg := args[i]
		rest := args[i+1:]
		switch isFlag := strings.HasPrefix(arg, "-") && arg != "-"; {
		case arg == "--" && takesProgram:
			split.argv = rest
			return split
		case arg == "--":
			split.words = append(split.words, args[i:]...)
			return split
		case !isFlag && takesProgram && len(split.words) == 0 && !isStray(arg, rest):
			split.argv = args[i:]
			return split
		case !isFlag:
			split.words = append(split.words, arg)
		case len(rest) > 0 && valueFlag(parser, arg) != nil:
			split.addValue(valueFlag(parser, arg), arg, rest[0])
			i++
		default:
			split.flags = append(split.flags, arg)
		}
	}
	return split
}

func (a *arguments) addValue(flag *kong.Flag, arg, value string) {
	list, repeats := flag.Target.Addr().Interface().(*texts)
	// The parser has to see a cluster such as -ie for its other flags.
	cluster := len(arg) > 2 && arg[1] != '-'
	if repeats && !cluster {
		a.repeated[list] = append(a.repeated[list], value)
	} else {
		a.flags = append(a.flags, arg, value)
	}
}

// isStray reports a word before -- that is no program, as "up" in: run --done server up -- make.
// It is part of a pattern that lacks its quotes.
func isStray(word string, rest []string) bool {
	_, err := exec.LookPath(word)
	return err != nil && slices.Contains(rest, "--")
}

// valueFlag returns the flag that takes the argument after arg, if there is one.
func valueFlag(parser *kong.Kong, arg string) *kong.Flag {
	find := func(is func(*kong.Flag) bool) *kong.Flag {
		for _, flag := range parser.Model.Flags {
			if !flag.IsBool() && is(flag) {
				return flag
			}
		}
		return nil
	}
	if name, long := strings.CutPrefix(arg, "--"); long {
		return find(func(flag *kong.Flag) bool { return flag.Name == name })
	}
	shorts := arg[1:]
	for i, short := range shorts {
		flag := find(func(flag *kong.Flag) bool { return flag.Short == short })
		if flag == nil {
			continue
		}
		// In -A3 the rest of the cluster is the value.
		if i < len(shorts)-1 {
			return nil
		}
		return flag
	}
	return nil
}
