//go:build realtools

package tests

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// innerLines run the command "mark KIND N" inside evt, which makes the file KIND-N.
var innerLines = []string{
	"evt run -- %s",
	"evt run -d --name job %s; evt wait job",
	"evt poll --done-exit 0 -- %s",
	"evt wait --ready '%s'",
	"evt run --ready 'test -e up && %s' -- mark up",
	"evt run --on box -- %s",
	"evt poll --on 'link box' --done-exit 0 -- %s",
	"EVT_PATH run -- %s",
	"NODE_ENV=test evt run -- %s",
	"evt run -- NODE_ENV=test %s",
	"timeout 60 evt run -- %s",
	"evt --version && evt run -- %s && evt jobs",
	"evt run -- evt run -- %s",
	"evt run -- %s 2>&1",
}

// prepareMarks makes the programs of innerLines. Its ssh stays on this machine.
func (s *agent) prepareMarks() {
	s.program("mark", `touch "`+s.path("work")+`/$1${2:+-$2}"; [ $1 != up ] || sleep 5`)
	s.program("link", `shift; exec "$@"`)
	s.program("ssh", `until [ "$1" = box ]; do shift; done; shift; exec sh -c "$*"`)
	s.variables = append(s.variables, "PATH="+s.path("bin")+":"+s.searchPath)
	// A job behind ssh gets the login shell's.
	s.write("home/.profile", "PATH="+s.path("bin")+":$PATH\n")
}

func (s *agent) markSteps(kinds ...string) (steps []step) {
	for _, kind := range kinds {
		for i, line := range innerLines {
			line = strings.NewReplacer("EVT_PATH", evt, "%s", fmt.Sprint("mark ", kind, " ", i)).Replace(line)
			steps = append(steps, s.runCommand("rm -f up"), s.runCommand(line))
		}
	}
	return steps
}

func (s *agent) expectMarks(kind string, want bool) {
	s.Helper()
	for i, line := range innerLines {
		if _, err := os.Stat(s.path(fmt.Sprint("work/", kind, "-", i))); (err == nil) != want {
			s.Errorf("%s: ran is %t for %s", line, !want, kind)
		}
	}
}

func (s *agent) setClaudeRules() {
	s.write("work/.claude/settings.local.json", `{"permissions":{
"allow":["Bash(evt *)","Bash(`+evt+` *)","Bash(rm -f up)","Bash(mark *)","Bash(test *)","Bash(ssh box *)","Bash(link box *)","Bash(touch exact)"],
"ask":["Bash(mark asked *)"],"deny":["Bash(mark denied *)","Bash(ssh prod *)"]}}`)
	s.write("home/.claude/settings.json", strings.Replace(s.read("home/.claude/settings.json"), `"Bash","Monitor"`, "", 1))
}

func TestHostClaudeAppliesItsRulesInsideEvt(t *testing.T) {
	eachSetUp(t, "claude", func(s *agent) {
		s.prepareMarks()
		s.setClaudeRules()
		steps := s.markSteps("denied", "asked", "allowed")
		steps = append(steps,
			s.runCommand("evt run -- touch exact"),
			s.runCommand("evt run -- python3 -c 'open(\"unlisted\", \"w\").write(\"x\")'"),
			s.runCommand("evt run --on prod -- mark allowed elsewhere"),
			say(call{"ToolSearch", `{"query":"select:Monitor"}`}),
			s.watch("evt run -- mark denied 0"))
		// With nobody to ask, a question is a refusal.
		s.playHeadless(steps...)
		s.awaitEndOfScript()
		s.expectMarks("denied", false)
		s.expectMarks("asked", false)
		s.expectMarks("allowed", true)
		if got := strings.Count(s.conversation(), "has been denied"); got != len(innerLines)+2 {
			s.Errorf("%d were denied outright", got)
		}
		if _, err := os.Stat(s.path("work/exact")); err != nil || s.read("work/unlisted") != "" {
			s.Error("a rule for a whole command did not hold, or a command with no rule ran")
		}
	})
}

func TestHostClaudeAsksAboutACommandInsideEvt(t *testing.T) {
	eachSetUp(t, "claude", func(s *agent) {
		s.prepareMarks()
		s.setClaudeRules()
		s.playAtTerminal(s.runCommand("evt run -- mark asked 0"))
		s.awaitScreen("proceed?")
		s.expectMarks("asked", false)
		s.enter("")
		s.receive("DONE: exit 0")
	})
}

func TestHostClaudeLetsOnlyAnExcludedCommandOutOfItsSandbox(t *testing.T) {
	eachSetUp(t, "claude-sandbox", func(s *agent) {
		const path = "home/.claude/settings.json"
		s.write(path, strings.Replace(s.read(path), `"failIf`, `"excludedCommands":["evt *","true","sleep *"],"failIf`, 1))
		s.playHeadless(s.runCommand("evt run -d --name out -- sleep 1"), s.runCommand(startTrain))
		s.receive("STARTED: out", "nothing was started")
	})
}

func TestHostCodexAppliesItsRulesInsideEvt(t *testing.T) {
	eachSetUp(t, "codex", func(s *agent) {
		s.prepareMarks()
		s.write("home/.codex/rules/default.rules", `prefix_rule(pattern=["evt"], decision="allow")
prefix_rule(pattern=["mark", "denied"], decision="forbidden")
`)
		s.write("work/.codex/rules/project.rules", `prefix_rule(pattern=["mark", "asked"], decision="prompt")`)
		s.playHeadless(append(s.markSteps("denied", "asked", "allowed"), s.runCommand("evt run -- bash -c 'true && mark denied 0'"))...)
		s.awaitEndOfScript()
		s.expectMarks("denied", false)
		s.expectMarks("asked", false)
		s.expectMarks("allowed", true)
		s.receive("rules forbid", "Run it without evt")
	})
}

func TestHostOpencodeAppliesItsRulesInsideEvt(t *testing.T) {
	eachSetUp(t, "opencode", func(s *agent) {
		s.prepareMarks()
		// The last rule that fits decides.
		s.write("work/opencode.json", `{"permission":{"bash":{"*":"ask","*mark *":"allow","rm *":"allow","test *":"allow","*mark denied *":"deny","*evt *":"allow"}}}`)
		s.playHeadless(s.markSteps("denied", "allowed")...)
		s.awaitEndOfScript()
		s.expectMarks("denied", false)
		s.expectMarks("allowed", true)
	})
}
