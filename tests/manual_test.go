package tests

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"
)

func (b *box) project(name string) string { return b.read(filepath.Join(root, name)) }

func TestManPageIsCurrentAndClean(t *testing.T) {
	b := newBox(t)
	if b.run("man").has("EXIT STATUS", "EXAMPLES").stdout != b.project("man/evt.1") {
		t.Error("man/evt.1 is out of date: go run . man >man/evt.1")
	}
	if r := b.launch(b.command(b.need("mandoc"), "-Tlint", "-Wwarning", root+"/man/evt.1")).wait(); r.exit != 0 {
		t.Error(r.stdout, r.stderr)
	}
}

func TestHelpLeadsWithExamplesAndTheReferenceHasEveryFlag(t *testing.T) {
	b := newBox(t)
	reference := b.project("docs/reference.md")
	for _, command := range []string{"", "run", "wait", "jobs", "stop", "poll", "follow", "ws", "why"} {
		help := b.run(strings.Fields(command + " --help")...).lacks("--refill")
		if before, _, _ := strings.Cut(help.stdout, "Usage:"); help.exit != 0 || !strings.Contains(before, "Examples:") || strings.Count(help.stdout, "\n") > 50 {
			t.Errorf("evt %s --help: %s", command, help.stdout)
		}
	}
	for _, flag := range regexp.MustCompile(`--[a-z-]+`).FindAllString(strings.ReplaceAll(b.run("man").stdout, `\-`, "-"), -1) {
		if !regexp.MustCompile(flag+"[` ]").MatchString(reference) && flag != "--log-failed" {
			t.Errorf("docs/reference.md lacks %s", flag)
		}
	}
	if r := b.run("--version"); !regexp.MustCompile(`^evt \d+\.\d+\.\d+\n$`).MatchString(r.stdout) {
		t.Errorf("got %q", r.stdout)
	}
}

func TestSkillFitsTheHostsLimits(t *testing.T) {
	skill := newBox(t).run("skill").stdout
	front := regexp.MustCompile(`^---\nname: evt\ndescription: (.+)\n---\n`).FindStringSubmatch(skill)
	// A colon and a space would end YAML's plain text.
	if n := utf8.RuneCountInString(skill); n >= 6000 || front == nil || len(front[1]) > 1024 || strings.Contains(front[1], ": ") {
		t.Errorf("%d characters, front matter %q", n, front)
	}
}

var completions = map[string]string{
	"evt fo":               "follow",
	"evt --quiet":          "--quiet-eof",
	"evt poll --probe":     "--probe-timeout",
	"evt follow --from st": "start",
	"evt follow app":       "app.log",
	"evt run --log app":    "app.log",
	"evt run -- my-progr":  "my-program",
	"evt completion z":     "zsh",
	"evt wa":               "wait",
	"evt wait tra":         "train",
	"evt stop tra":         "train",
	"evt follow --from=st": "--from=start",
	"evt run --log=app":    "--log=app.log",
}

func completionBox(t *testing.T, shell string) *box {
	t.Helper()
	b := newBox(t)
	b.need(shell)
	b.write("app.log", "")
	b.program("my-program", "")
	b.run("run", "--name", "train", "true").is("DONE", 0)
	b.write("completions/_evt", b.run("completion", shell).stdout)
	b.env = append(b.env, "HOME="+b.dir)
	return b
}

func TestBashCompletion(t *testing.T) {
	b := completionBox(t, "bash")
	for typed, want := range completions {
		script := `. completions/_evt; COMP_WORDS=(${0/=/ = }); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _evt; echo "${COMPREPLY[@]}"`
		if r := b.launch(b.command("bash", "-c", script, typed)).wait(); r.stdout != want[strings.Index(want, "=")+1:]+"\n" {
			t.Errorf("%q gave %q %s", typed, r.stdout, r.stderr)
		}
	}
}

func TestFishCompletion(t *testing.T) {
	b := completionBox(t, "fish")
	for typed, want := range completions {
		r := b.launch(b.command("fish", "--no-config", "-c", "source completions/_evt; complete -C $argv[1]", typed)).wait()
		if words := strings.Fields(r.stdout); len(words) == 0 || words[0] != want || r.stderr != "" {
			t.Errorf("%q gave %q %s", typed, r.stdout, r.stderr)
		}
	}
}

func TestZshCompletion(t *testing.T) {
	b := completionBox(t, "zsh")
	b.write(".zshrc", `fpath=(completions $fpath); autoload compinit; compinit -u; bindkey -e; PS1='ready> '
keep() { print -r -- "<$BUFFER>" >>lines; BUFFER= }; zle -N keep; bindkey '^T' keep`)
	r, keyboard := b.onTerminal("exec zsh -d -i", "ZDOTDIR="+b.dir)
	r.awaitScreen("ready> ")
	for typed, want := range completions {
		b.put(keyboard, typed+"\t\x14")
		// A flag that takes a value ends in =.
		whole := "<" + typed[:strings.LastIndex(typed, " ")+1] + want
		b.until(whole, func() bool {
			return strings.Contains(b.read("lines"), whole+" >") || strings.Contains(b.read("lines"), whole+"=>")
		})
	}
}
