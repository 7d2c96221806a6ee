package inner

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var grammar = Grammar{
	Programs: []string{"evt"},
	Command: func(name string) (Flags, bool) {
		takesValue := func(flag string) bool { return slices.Contains(strings.Fields("--name --on --ready --done -t"), flag) }
		flags := Flags{TakesProgram: name == "run" || name == "poll", TakesValue: takesValue}
		return flags, flags.TakesProgram || name == "wait" || name == "follow"
	},
}

func TestCommandsThatEvtWouldRun(t *testing.T) {
	for line, want := range map[string]string{
		`evt run -- make deploy`:                             `make deploy`,
		`evt run -d --name x make deploy -t 1`:               `make deploy -t 1`,
		`evt run --done -- -- make`:                          `make`,
		`evt run ./deploy -- now`:                            `./deploy -- now`,
		`/opt/bin/evt poll --done ok -- "ma"k\e 'a b'`:       `make 'a b'`,
		`CI=1 timeout 5 evt run -- make >log 2>&1`:           `make`,
		`evt run -- A=1 'B=x y' "C=$c" make`:                 `A=1 B='x y' C="$c" make`,
		`cd x && evt run -- a || evt run -- b; evt run -- a`: `a | b`,
		`echo "$(evt run -- make)"`:                          `make`,
		`evt run -- evt poll -- make`:                        `evt poll -- make | make`,
		`evt run -- $CC "$f" *.c`:                            `$CC "$f" *.c`,
		`e"v"t run -- make`:                                  `make`,
		`evt run -- if`:                                      `''if`,
		`evt run -- { x`:                                     `''{ x`,
		`evt run --on gpu1 -- make`:                          `make | ssh gpu1 make`,
		`evt run --on='docker exec -i box' make`:             `make | docker exec -i box make`,
		`evt follow --on "$H" app.log`:                       `ssh "$H"`,
		`evt wait db --ready 'a 2>&1 | b >f && c'`:           `a 2>&1 | b > f | c`,
		`evt wait --ready="a \"b c\""`:                       `a 'b c'`,
		`evt wait --ready 'evt run -- make'`:                 `evt run -- make | make`,
		`evt wait --ready "ping $H"`:                         `sh -c "ping $H"`,
		`evt wait --ready '{ a; } >f'`:                       `a | sh -c '{ a; } >f'`,
		`evt wait --ready 'a ('`:                             `sh -c 'a ('`,
		`evt wait train`:                                     ``,
		`evt --done run -- x`:                                ``,
		`git commit -m 'evt run -- make'`:                    ``,
		`evt run -- make (`:                                  ``,
	} {
		var got []string
		for _, command := range grammar.Commands(line) {
			got = append(got, command.String())
		}
		if strings.Join(got, " | ") != want {
			t.Errorf("%s\n got %s\nwant %s", line, strings.Join(got, " | "), want)
		}
	}
}

func TestNamesOfACall(t *testing.T) {
	for line, want := range map[string]string{
		`evt run --name=a -- python3 b`: "a",
		`evt wait a -t 5 'b'`:           "a b",
		`evt run -- python3 train`:      "",
	} {
		if got := grammar.Calls(line)[0].Names; strings.Join(got, " ") != want {
			t.Errorf("%s: got %q", line, got)
		}
	}
}

func randomLine(random *rand.Rand) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	word := func() string {
		return pick("mark", "both", "a", "''", `'a b'`, `"it's"`, `a\ b`, `\;`, `';'`, `'&& mark'`, "'x\nmark'", "'#'", "a#b", "$V", `"$V"`,
			"${W:=set}", "$(mark)", "`mark`", "$((N+=1))", `$'\n'`, "*", "~", "{a,b}", "{", "}", "if", "fi", "!", "[[", "time", "function", "esac", "elif", "in", "coproc",
			"A=1", "A=$(mark)", `"A=$V"`, "A=", "a[1]=2", "=", "--", "é", `"\$(mark)"`, "\"$(cat <<E\n'\nE\n)\"", "a\\\nb")
	}
	call := func() string {
		text := pick("", "X=1 ", "Y=$V ") + "evt " + pick("run", "poll", "wait")
		for range random.IntN(3) {
			script := pick("mark", "both >f", "mark; mark &", "mark # c", "cat <<E\nmark\nE", "if mark; then exit; fi", "a=(1 2)", "> f", ")", "mark < <(mark)")
			text += pick(" -d", " --on "+word(), " --on="+word(), " --ready "+word(), " --ready '"+script+"'", " --on '"+script+"'")
		}
		text += pick(" --", "")
		for range 1 + random.IntN(3) {
			text += " " + word()
		}
		return text
	}
	line := pick("", "", "echo $?; ", "set -e; ", "# note\n", "! ", "V='x y'\n", "echo in | ")
	line += call()
	line += pick("", " 2>&1", " && "+call(), " || "+call(), " | cat", " # note", " & wait", " <<E\n$V\nE")
	return line + "\necho $? $W $N $A"
}

func TestExposingNeverChangesWhatALineDoes(t *testing.T) {
	// An alias of two commands would run the second, if an exposed command could name it.
	const prelude = `shopt -s expand_aliases; alias both='true; mark'
mark() { echo ran >>"$TRACE"; }
evt() { printf '[%s]' "$@"; cat; return $(($# % 3)); }
eval "$1"`
	run := func(line string) string {
		trace := filepath.Join(t.TempDir(), "trace")
		cmd := exec.Command("bash", "-c", prelude, "bash", line)
		cmd.Dir = t.TempDir()
		cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=/home", "TRACE=" + trace}
		output, _ := cmd.Output()
		marks, _ := os.ReadFile(trace)
		if made, _ := os.ReadDir(cmd.Dir); len(made) > 0 {
			t.Errorf("%s\nmade %v", line, made)
		}
		return string(output) + string(marks) + cmd.ProcessState.String()
	}
	exposed := 0
	for seed := range uint64(150) {
		line := randomLine(rand.New(rand.NewPCG(seed, 0)))
		expose := Expose
		if seed%2 == 1 {
			expose = ExposeBare
		}
		changed := expose(grammar.Commands(line), line)
		if changed == line {
			continue
		}
		exposed++
		if got, want := run(changed), run(line); got != want {
			t.Errorf("seed %d:\n%s\n got %q\nwant %q", seed, changed, got, want)
		}
	}
	if exposed < 100 {
		t.Errorf("only %d lines had a command to expose", exposed)
	}
}

func TestAnExtendedGlobIsExposedAsText(t *testing.T) {
	const line = "shopt -s extglob\nevt run -- echo !(x)"
	if got := Expose(grammar.Commands(line), line); got != "true || timeout 1 echo '!(x)'; "+line {
		t.Errorf("got %q", got)
	}
}
