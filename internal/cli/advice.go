package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"evt/internal/cli/manual"
	"evt/internal/text/spell"
)

// A guess is some words that other tools have, and what does their job in evt.
type guess struct {
	words []string
	fix   string
}

func fixFor(guesses []guess, word string) string {
	for _, g := range guesses {
		if slices.Contains(g.words, word) {
			return g.fix
		}
	}
	return ""
}

var commandGuesses = []guess{
	{[]string{"status", "show", "info", "inspect", "state"}, "evt jobs lists the jobs, and evt check NAME says how one stands"},
	{[]string{"ls", "list", "ps", "job", "top"}, "evt jobs lists the jobs"},
	{[]string{"tail", "log", "cat", "output", "attach"}, "evt logs NAME prints a job's output (-f follows it), and evt follow FILE watches a file"},
	{[]string{"restart", "rerun", "retry", "reload"}, "a record keeps no environment, so give the command again: evt run --replace --name NAME -- PROGRAM"},
	{[]string{"start", "exec", "spawn", "add", "up"}, "evt run -d --name NAME -- PROGRAM starts a job"},
	{[]string{"kill", "cancel", "down", "abort"}, "evt stop NAME ends a job"},
	{[]string{"rm", "delete", "remove", "clean", "prune"}, "evt stop NAME ends a job, and old records are deleted by themselves"},
	{[]string{"watch", "monitor", "await", "until"}, "evt wait NAME watches a job, evt follow FILE a file, and evt poll -- PROGRAM a check"},
	{[]string{"explain", "errors"}, "evt why NAME or FILE shows the cause of a failure"},
	{[]string{"grep", "filter", "match"}, "a filter needs no command: evt --match RE"},
	{[]string{"install", "init"}, "evt setup installs the skill and the hook for agent hosts"},
	{[]string{"version"}, "use evt --version"},
}

// flagGuessesOf has the guesses that mean something else to one command.
var flagGuessesOf = map[string][]guess{
	"run": {
		{[]string{"-f", "--force", "--restart"}, "--replace stops a running job of that name first"},
		{[]string{"-n"}, "name the job with --name"},
		{[]string{"-b", "--background", "--bg", "--daemon"}, "-d leaves the job running in the background"},
		{[]string{"--env"}, "put variables before the program: evt run -- NAME=value PROGRAM"},
		{[]string{"--dir", "--chdir", "--workdir"}, "choose the folder with --cwd"},
		{[]string{"-c", "--shell"}, "run a script with evt run -- sh -c 'SCRIPT'"},
		{[]string{"--watch"}, "give the tool its own flag, after --, and ask evt check NAME after each edit"},
	},
	"wait":  {{[]string{"--name", "--all"}, "give names as arguments, or none for all of this project's jobs"}},
	"check": {{[]string{"--done", "--failed", "--begins", "--port", "--http"}, "give it to evt run, whose rules check applies"}},
	"jobs":  {{[]string{"-a"}, "--all lists the jobs of every project"}},
	"stop":  {{[]string{"-f", "--force", "-9", "--signal"}, "--grace 0 gives the job no time to save its work"}},
	"logs": {
		{[]string{"--tail"}, "use -n N, or -n all"},
		{[]string{"--since"}, "--new prints what has come since the last evt logs"},
		{[]string{"-e", "--match", "--grep"}, "search with evt logs NAME -n all | grep RE"},
	},
}

var flagGuesses = []guess{
	{[]string{"--until", "--success"}, "--done RE ends the watch at a line"},
	{[]string{"--error", "--failure"}, "--failed RE ends the watch at a line of failure"},
	{[]string{"--grep", "--pattern", "--filter"}, "use -e or --match"},
	{[]string{"--url"}, "wait for a URL with --http"},
	{[]string{"--tail"}, "evt logs NAME -n N prints a job's last lines"},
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
func advise(c command, args []string, err error) error {
	// First, since the flags of "evt tail -f web" are beside the point.
	if c.Name == "" && len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		if fix := fixForCommand(args[0]); fix != "" {
			return fmt.Errorf("there is no evt %s; %s", args[0], fix)
		}
	}
	message := err.Error()
	if c.Name == "logs" && slices.ContainsFunc(args, isNegativeNumber) {
		return errors.New("give the number of lines after -n, as in -n 100 or -n all")
	}
	subject := func(prefix string) (string, bool) {
		rest, ok := strings.CutPrefix(message, prefix)
		rest, _, _ = strings.Cut(rest, ", did you mean")
		return rest, ok
	}
	if flag, ok := subject("unknown flag "); ok {
		if fix := fixForFlag(c, flag); fix != "" {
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

func isNegativeNumber(arg string) bool {
	n, err := strconv.Atoi(arg)
	return err == nil && n < 0
}

// fixForCommand returns advice if word is a command of another tool, or a slip for one of evt's.
func fixForCommand(word string) string {
	if fix := fixFor(commandGuesses, word); fix != "" {
		return fix
	}
	for _, c := range slices.Concat(describe()[1:], manual.Documents) {
		if len(word) > 2 && spell.OneSlipApart(word, c.Name) {
			return "did you mean " + c.Title() + "?"
		}
	}
	return ""
}

func fixForFlag(c command, flag string) string {
	if fix := fixFor(slices.Concat(flagGuessesOf[c.Name], flagGuesses), flag); fix != "" {
		return fix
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
