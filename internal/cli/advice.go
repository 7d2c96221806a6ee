package cli

import (
	"fmt"
	"slices"
	"strings"

	"evt/internal/manual"
)

// habits are flags of grep and tail, with what does their job in evt.
var habits = []struct {
	flags []string
	fix   string
}{
	{[]string{"-m", "--max-count"}, "patterns go after -e or --match; to stop at the first match use --once, or --done RE"},
	{[]string{"-v", "--invert-match"}, "drop lines with --exclude RE"},
	{[]string{"-E", "-P", "--extended-regexp", "--perl-regexp"}, "leave it out: patterns are always those of grep -E"},
	{[]string{"-q", "--quiet"}, "wait for a line with --done RE, which exits 0 only if it comes"},
	{[]string{"-f", "--follow"}, "follow a file with evt follow FILE"},
	{[]string{"--line-buffered"}, "leave it out: evt never buffers past its window"},
	{[]string{"-a", "--text"}, "leave it out: evt reads everything as text"},
	{[]string{"-x", "--line-regexp"}, "anchor the pattern with ^ and $"},
	{[]string{"--regexp"}, "use -e or --match"},
	{[]string{"--color", "--colour"}, "colour is on at a terminal, unless NO_COLOR is set"},
	{[]string{"--interval"}, "set the pause with evt poll --every"},
}

// advise adds the fix to one of kong's errors.
func advise(c command, err error) error {
	message := err.Error()
	subject := func(prefix string) (string, bool) {
		rest, ok := strings.CutPrefix(message, prefix)
		rest, _, _ = strings.Cut(rest, ", did you mean")
		return rest, ok
	}
	if flag, ok := subject("unknown flag "); ok {
		if fix := fixForFlag(flag); fix != "" {
			return fmt.Errorf("there is no %s here; %s", flag, fix)
		}
	}
	argument, unexpected := subject("unexpected argument ")
	switch {
	case !unexpected:
		return fmt.Errorf("%s (see %s --help)", message, c.Title())
	case c.Takes == manual.Program:
		return fmt.Errorf("unexpected %q before --; quote a pattern that has spaces", argument)
	case c.Name != "":
		return fmt.Errorf("too many arguments: %s", c.Usage)
	case commandIndex(argument) > 0:
		return fmt.Errorf("the command comes first: %s", commands[commandIndex(argument)].Usage)
	}
	return fmt.Errorf("unexpected %q; a pattern goes after --match, a file after evt follow, and a program after evt run --", argument)
}

func fixForFlag(flag string) string {
	for _, habit := range habits {
		if slices.Contains(habit.flags, flag) {
			return habit.fix
		}
	}
	var owners []string
	for _, c := range describe() {
		if slices.ContainsFunc(c.Flags, func(f manual.Flag) bool { return "--"+f.Name == flag }) {
			form, _, _ := strings.Cut(c.Usage, " [")
			owners = append(owners, form)
		}
	}
	if len(owners) == 0 {
		return ""
	}
	return "it belongs to: " + strings.Join(owners, ", ")
}
