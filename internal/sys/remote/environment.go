package remote

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"evt/internal/text/spell"
)

const (
	// loginPatience is how long the start-up files of a login shell may take.
	loginPatience = 10 * time.Second
	// readingVariable names the file for the login shell's environment. Start-up files can test it.
	readingVariable = "EVT_READING_ENV"
	// lastVariable ends that file, and so shows it to be whole.
	lastVariable = "EVT_END=1"
	// functionPrefix starts the variables in which bash exports a function, such as module.
	functionPrefix = "BASH_FUNC_"
)

// startLogin runs env, whose path is $1, in the login shell. tcsh takes no other flag with -l. The
// others do not get the command as their input, where a prompt in a start-up file would take it.
const startLogin = `exec >/dev/null 2>&1
set -- "$1"' -0 ` + lastVariable + ` >"$` + readingVariable + `"'
case $SHELL in
*csh) printf '%s\n' "$1" | "$SHELL" -l ;;
*) exec "$SHELL" -l -i -c "$1" ;;
esac`

// An Environment is how a program's variables differ from those of the link's shell. It is never stored here.
type Environment struct {
	set   map[string]string
	unset []string
}

// exports returns shell code that makes the changes. Unlike arguments to env, it does not show in ps.
func (e Environment) exports() string {
	var code strings.Builder
	// With command, a variable that is read-only in this shell does not end it.
	for _, name := range e.unset {
		fmt.Fprintf(&code, "command unset %s 2>/dev/null\n", name)
	}
	for _, name := range slices.Sorted(maps.Keys(e.set)) {
		if isShellName(name) {
			fmt.Fprintf(&code, "command export %s 2>/dev/null\n", quote(name+"="+e.set[name]))
		}
	}
	return code.String()
}

// functions returns words for env. A shell cannot export them, and dash drops them.
func (e Environment) functions() (words []string) {
	for _, name := range slices.Sorted(maps.Keys(e.set)) {
		if strings.HasPrefix(name, functionPrefix) {
			words = append(words, name+"="+e.set[name])
		}
	}
	return words
}

func isShellName(name string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
	return name != "" && strings.Contains(letters, name[:1]) && strings.Trim(name, letters+"0123456789") == ""
}

// parseVariables reads NAME=value words, less those that belong to one shell.
func parseVariables(words []string) map[string]string {
	variables := map[string]string{}
	for _, word := range words {
		if name, value, found := strings.Cut(word, "="); found {
			variables[name] = value
		}
	}
	for _, name := range []string{"PWD", "OLDPWD", "SHLVL", "_", readingVariable} {
		delete(variables, name)
	}
	return variables
}

func difference(from, to map[string]string) Environment {
	e := Environment{set: map[string]string{}}
	for name, value := range to {
		if old, had := from[name]; !had || old != value || strings.HasPrefix(name, functionPrefix) {
			e.set[name] = value
		}
	}
	for name := range from {
		if _, stays := to[name]; !stays && isShellName(name) {
			e.unset = append(e.unset, name)
		}
	}
	return e
}

var errSlowLogin = errors.New("the start-up files took more than " + spell.Duration(loginPatience))

// readLogin returns the environment of the user's login shell. The error is the link's, unless it is a *Refusal.
func readLogin(ctx context.Context, s *session) (Environment, error) {
	answer, err := s.ask(ctx, "env", "-0")
	if err != nil {
		return Environment{}, err
	}
	own := parseVariables(strings.Split(answer, "\x00"))
	shell := own["SHELL"]
	if shell == "" {
		return Environment{}, &Refusal{"SHELL is not set there"}
	}
	// This ends the session, and with it the login shell.
	ctx, cancel := context.WithTimeoutCause(ctx, loginPatience, errSlowLogin)
	defer cancel()
	answer, err = s.ask(ctx, "evt_login", newFolderName(), startLogin)
	if errors.Is(err, errSlowLogin) {
		return Environment{}, &Refusal{shell + ": " + err.Error()}
	}
	if err != nil {
		return Environment{}, err
	}
	answer, whole := strings.CutSuffix(answer, lastVariable+"\x00")
	if !whole {
		return Environment{}, &Refusal{shell + " did not get through its start-up files, as when one has exec or exit"}
	}
	return difference(own, parseVariables(strings.Split(answer, "\x00"))), nil
}
