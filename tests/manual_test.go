package tests

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestManPageIsCurrent(t *testing.T) {
	b := newBox(t)
	if b.run("man").has("EXIT STATUS", "EXAMPLES").stdout != b.project("man/evt.1") {
		t.Error("man/evt.1 is out of date: go run . man >man/evt.1")
	}
}

func TestHelpLeadsWithExamplesAndTheDocsHaveEveryFlag(t *testing.T) {
	b := newBox(t)
	pages, _ := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	var reference string
	for _, page := range pages {
		reference += b.read(page)
	}
	for _, command := range []string{"", "run", "wait", "jobs", "stop", "poll", "follow", "ws", "why"} {
		help := b.run(strings.Fields(command + " --help")...).lacks("--refill")
		if before, _, _ := strings.Cut(help.stdout, "Usage:"); help.exit != 0 || !strings.Contains(before, "Examples:") || strings.Count(help.stdout, "\n") > 50 {
			t.Errorf("evt %s --help: %s", command, help.stdout)
		}
	}
	for _, flag := range regexp.MustCompile(`--[a-z-]+`).FindAllString(strings.ReplaceAll(b.run("man").stdout, `\-`, "-"), -1) {
		if !regexp.MustCompile(flag+"[` ]").MatchString(reference) && flag != "--log-failed" {
			t.Errorf("docs/ lacks %s", flag)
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
	if n := len(skill); n >= 5000 || front == nil || len(front[1]) > 1024 || strings.Contains(front[1], ": ") {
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
	"evt check tra":        "train",
	"evt logs tra":         "train",
	"evt ch":               "check",
	"evt run --repl":       "--replace",
	"evt stop tra":         "train",
	"evt follow --from=st": "--from=start",
	"evt run --log=app":    "--log=app.log",
}

func completionBox(t *testing.T, shell string) *box {
	t.Helper()
	b := newBox(t)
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
