package launch

import (
	"strings"
	"testing"

	"evt/internal/record/state"
)

func TestComplete(t *testing.T) {
	begins := []string{"go"}
	for name, c := range map[string]struct {
		command string
		rules   state.Rules
		// want is the command, or a part of the error.
		want   string
		passes bool
	}{
		"a program":             {command: "make test", want: "make test"},
		"variables go to env":   {command: "A=1 make", want: "env A=1 make"},
		"evt behind variables":  {command: "A=1 /bin/evt poll", want: "env A=1 /bin/evt poll", passes: true},
		"only variables":        {command: "A=1", want: "name the program"},
		"--begins with a sign":  {command: "w", rules: state.Rules{Begins: begins, Failed: begins}, want: "w"},
		"--begins with no sign": {command: "w", rules: state.Rules{Begins: begins}, want: "--begins needs a sign"},
	} {
		run := state.Run{Command: strings.Fields(c.command), Rules: c.rules}
		err := Complete(&run)
		got := strings.Join(run.Command, " ")
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, c.want) || run.PassesVerdict != c.passes {
			t.Errorf("%s: got %q, %v", name, got, run.PassesVerdict)
		}
	}
}

func TestIsRepeat(t *testing.T) {
	test := []string{"make", "test"}
	for name, c := range map[string]struct {
		last state.Run
		want bool
	}{
		"the same command":     {state.Run{Command: test}, true},
		"another command":      {state.Run{Command: test[:1]}, false},
		"one that ran with -d": {state.Run{Command: test, Detached: true}, false},
	} {
		if got := isRepeat(c.last, state.Run{Command: test}); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestFindProgram(t *testing.T) {
	for command, found := range map[string]bool{
		"sh":                      true,
		"no-such-program":         false,
		"env A=1 no-such-program": false,
		"env PATH=/opt only-here": true,
		"env -i sh":               true,
		"./sh":                    true,
	} {
		if err := findProgram(strings.Fields(command), "/bin"); (err == nil) != found {
			t.Errorf("%s: got %v", command, err)
		}
	}
}
