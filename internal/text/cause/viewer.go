package cause

import (
	"slices"
	"strings"

	"evt/internal/text/argv"
)

// IsViewer reports a command that only shows text, so that no tally or error in its output is its own.
// "git log | head" is one, and "pytest | tail" is not.
func IsViewer(command []string) bool {
	shows := false
	for _, program := range argv.All(command) {
		switch argv.Program(program) {
		case "cat", "head", "tail", "sed", "grep", "rg":
			shows = true
		case "git":
			if !slices.Contains([]string{"log", "show", "diff", "grep", "blame"}, gitSubcommand(program[1:])) {
				return false
			}
			shows = true
		case "echo", "cd":
			// In a script, echo is how the script itself speaks.
		default:
			return false
		}
	}
	return shows || argv.Program(argv.Whole(command)) == "echo"
}

func gitSubcommand(args []string) string {
	for i := 0; i < len(args); i++ {
		switch args[i] {
		case "-C", "-c", "--git-dir", "--work-tree":
			i++
		default:
			if !strings.HasPrefix(args[i], "-") {
				return args[i]
			}
		}
	}
	return ""
}

// TallyCounts is false for a command whose exit 0 stands whatever failures it counts: a viewer,
// or gotestsum with --rerun-fails, which counts the attempts that it made good.
func TallyCounts(command []string) bool {
	isRerun := func(arg string) bool { return arg == "--rerun-fails" || strings.HasPrefix(arg, "--rerun-fails=") }
	return !IsViewer(command) && !slices.ContainsFunc(argv.Whole(command), isRerun)
}
