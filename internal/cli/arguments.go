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
	// The parser's cost grows with the square of its flags, and patterns may be thousands.
	lists := map[*texts]texts{}
	args, argv = arrange(parser, args, takesProgram, lists)
	_, err = parser.Parse(args)
	for list, values := range lists {
		*list = append(*list, values...)
	}
	return argv, err
}

// arrange returns the arguments for the parser, and the program's. It moves the values of repeated flags to lists.
func arrange(parser *kong.Kong, args []string, takesProgram bool, lists map[*texts]texts) (flags, argv []string) {
	var words []string
	for i := 0; i < len(args); i++ {
		arg := args[i]
		switch isFlag := strings.HasPrefix(arg, "-") && arg != "-"; {
		case arg == "--" && takesProgram:
			return append(flags, words...), args[i+1:]
		case arg == "--":
			return slices.Concat(flags, words, args[i:]), nil
		case !isFlag && takesProgram && len(words) == 0 && !isStray(arg, args[i+1:]):
			return flags, args[i:]
		case !isFlag:
			words = append(words, arg)
		case i+1 < len(args) && valueFlag(parser, arg) != nil:
			i++
			if list, repeats := valueFlag(parser, arg).Target.Addr().Interface().(*texts); repeats && (len(arg) == 2 || arg[1] == '-') {
				lists[list] = append(lists[list], args[i])
			} else {
				flags = append(flags, arg, args[i])
			}
		default:
			flags = append(flags, arg)
		}
	}
	return append(flags, words...), nil
}

// isStray reports a word before -- that is no program, and so a part of a pattern that lacks its quotes.
func isStray(word string, rest []string) bool {
	_, err := exec.LookPath(word)
	return err != nil && slices.Contains(rest, "--")
}

// valueFlag returns the flag that takes the argument after arg, if there is one.
func valueFlag(parser *kong.Kong, arg string) *kong.Flag {
	name, long := strings.CutPrefix(arg, "--")
	for i, short := range arg {
		for _, flag := range parser.Model.Flags {
			if !flag.IsBool() && (long && flag.Name == name || !long && i > 0 && flag.Short == short) {
				if long || i == len(arg)-1 {
					return flag
				}
				return nil
			}
		}
		if long {
			break
		}
	}
	return nil
}
